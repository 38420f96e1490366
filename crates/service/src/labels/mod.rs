//! Filtering by themes, answers and graders.

use std::collections::HashSet;

use stepmark_analysis::labels::{describe, keys_of_answer, keys_of_verdicts};
use stepmark_analysis::verdict::{Rubrics, Verdicts, current};
use stepmark_model::{
    Filter, GraderKey, Keyed, LabelKey, OUTCOME, Outcome, Phrase, Result, RubricId, ThemeId, ThingKind,
    TrajectoryId,
};
use stepmark_store::{Conn, ReviewScope};

use crate::access::Viewer;
use crate::themes::{Evidence, ThemeBook};
use crate::{Actor, Service};

/// What those filters offer.
#[derive(Default)]
pub struct LabelChoices {
    pub themes: Vec<(ThemeId, String)>,
    pub graders: Vec<(GraderKey, String)>,
    /// By question, with its rubric's name.
    pub labels: Vec<(Phrase, Vec<(LabelKey, Phrase)>)>,
}

/// One grader's answers about the trajectories or, with no grader, people's verdicts.
pub(crate) async fn answers_by(
    conn: &mut Conn,
    viewer: Viewer,
    grader: Option<GraderKey>,
    trajectories: &HashSet<TrajectoryId>,
    rubrics: &Rubrics,
) -> Result<Vec<(TrajectoryId, LabelKey)>> {
    let mut ids = conn.labelled_ids(viewer).await?;
    ids.retain(|id| trajectories.contains(id));
    ids.sort();
    let mut answers = Vec::new();
    for ids in ids.chunks(200) {
        if let Some(GraderKey::Machine(grader)) = grader {
            for label in conn.machine_labels(viewer, Some(grader), Some(ids)).await? {
                let keys = keys_of_answer(&label.answer, label.rubric_version, rubrics);
                answers.extend(keys.into_iter().map(|key| (label.trajectory, key)));
            }
            continue;
        }
        let reviews = conn.visible_reviews(viewer, ReviewScope::Trajectories(ids)).await?;
        let decisions = conn.visible_decisions(viewer, ids).await?;
        for own in reviews.chunk_by(|a, b| a.key.trajectory == b.key.trajectory) {
            let keys = match grader {
                None => keys_of_verdicts(&Verdicts::new(own, &decisions, rubrics), rubrics),
                Some(person) => {
                    let theirs = current(own, rubrics)
                        .into_iter()
                        .filter(|review| GraderKey::Person(review.reviewer_id) == person);
                    let given = theirs.flat_map(|review| {
                        review.latest.iter().map(|answer| (answer, review.key.rubric_version))
                    });
                    given
                        .flat_map(|(answer, version)| keys_of_answer(answer, Some(version), rubrics))
                        .collect()
                }
            };
            answers.extend(keys.into_iter().map(|key| (own[0].key.trajectory, key)));
        }
    }
    Ok(answers)
}

/// Those of the `trajectories` that have the filter's theme, label and grader.
pub(crate) async fn members_by_labels(
    conn: &mut Conn,
    actor: &Actor,
    filter: &Filter,
    trajectories: &[TrajectoryId],
) -> Result<HashSet<TrajectoryId>> {
    let mut members: HashSet<TrajectoryId> = trajectories.iter().copied().collect();
    if let Some(theme) = filter.theme {
        let Evidence { book, findings, .. } = Evidence::load(conn, actor, None).await?;
        let theme = book.current(theme).ok();
        members.retain(|&id| theme.is_some_and(|theme| findings.shows(theme.id, id) == Some(true)));
    }
    if filter.label.is_some() || filter.grader.is_some() {
        let rubrics = Rubrics::new(conn.rubric_versions().await?);
        let answers = answers_by(conn, actor.viewer()?, filter.grader, &members, &rubrics).await?.into_iter();
        members = answers
            .filter(|(_, key)| filter.label.as_ref().is_none_or(|label| label == key))
            .map(|(id, _)| id)
            .collect();
    }
    Ok(members)
}

impl Service {
    /// With whatever the filter names, even if that is no longer on offer.
    pub async fn label_choices(&self, actor: &Actor, filter: &Filter) -> Result<LabelChoices> {
        let offered = self.offered_rubrics(actor).await?;
        let mut conn = self.store.read().await?;
        let book = ThemeBook::load(&mut conn, actor).await?;
        let mut choices = LabelChoices::default();
        choices.themes.extend(book.in_use().map(|theme| (theme.id, theme.text.name.clone())));
        if let Some(id) = filter.theme.filter(|id| choices.themes.iter().all(|(other, _)| other != id)) {
            choices
                .themes
                .push((id, book.current(id).map_or(format!("#{id}"), |theme| theme.text.name.clone())));
        }

        let people = conn.visible_reviewers(actor.viewer()?).await?.into_iter();
        choices.graders.extend(people.map(|(id, name)| (GraderKey::Person(id), name)));
        let archived = conn.archived_keys(ThingKind::Grader).await?;
        let machines = conn.graders().await?.into_iter();
        let machines = machines.filter(|(id, _)| {
            !archived.contains(&id.to_string()) || filter.grader == Some(GraderKey::Machine(*id))
        });
        let people = choices.graders.len();
        choices.graders.extend(machines.map(|(id, grader)| (GraderKey::Machine(id), grader.title())));

        let mut keys = Vec::new();
        for newest in offered.chunk_by(|a, b| a.rubric_id == b.rubric_id).map(|versions| &versions[0]) {
            for criterion in &newest.rubric.criteria {
                let key =
                    |value| LabelKey { rubric: newest.rubric_id, criterion: criterion.key.clone(), value };
                keys.extend(criterion.levels.iter().map(|level| key(level.key.clone())));
            }
        }
        if choices.graders.len() > people {
            let key = |outcome: Outcome| LabelKey {
                rubric: RubricId(0),
                criterion: OUTCOME.to_owned(),
                value: outcome.key().to_owned(),
            };
            keys.extend([Outcome::Passed, Outcome::Failed].map(key));
        }
        keys.extend(filter.label.clone().filter(|label| !keys.contains(label)));
        let rubrics = Rubrics::new(conn.rubric_versions().await?);
        for own in keys.chunk_by(|a, b| (a.rubric, &a.criterion) == (b.rubric, &b.criterion)) {
            let question = describe(&own[0], &rubrics).0;
            let question = match rubrics.versions_of(own[0].rubric).last() {
                Some(newest) => newest.rubric.name.beside(&question),
                None => question,
            };
            choices
                .labels
                .push((question, own.iter().map(|key| (key.clone(), describe(key, &rubrics).1)).collect()));
        }
        Ok(choices)
    }
}
