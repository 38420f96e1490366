//! What a lead makes of a theme: cases, a criterion, or a queue of trajectories like its examples.

use std::collections::HashSet;

use stepmark_analysis::similar::{ALIKE, Texts};
use stepmark_analysis::themes::agent_step_texts;
use stepmark_analysis::verdict::Rubrics;
use stepmark_model::{
    Answer, CaseKind, CaseText, Criterion, Error, ErrorKind, Filter, Level, Outcome, Phrase, Question,
    Result, Role, RubricVersion, RubricVersionId, SortKey, Theme, ThemeCriterion, ThemeId, TrajectoryId,
    opening, phrase, unused_key, yes_and_no,
};
use stepmark_store::{Conn, Lock};

use super::book::{NO, YES};
use super::examples::{EXCERPT, steps_under};
use super::{Evidence, ExampleText, ThemeBook};
use crate::rubrics::{newest_version, store_rubric};
use crate::{Actor, PAGE_SIZE, Service, compute};

/// How many trajectories, and how many steps of each, are read in looking for similar ones.
const MAX_COMPARED: usize = 500;
const MAX_STEPS: usize = 100;
const MAX_SIMILAR: usize = 20;

/// The newest version of the theme's rubric, if that still asks its criterion.
pub(super) async fn asked_in(conn: &mut Conn, theme: &Theme) -> Result<Option<RubricVersion>> {
    let Some(ThemeCriterion { rubric_version, key, .. }) = &theme.criterion else { return Ok(None) };
    let rubrics = Rubrics::new(conn.rubric_versions().await?);
    let newest =
        rubrics.version(*rubric_version).and_then(|first| rubrics.versions_of(first.rubric_id).last());
    let asked =
        Answer { question: Question { span: String::new(), criterion: key.clone() }, ..Answer::default() };
    let still_asks = |newest: &&RubricVersion| {
        let restated = rubrics.restate(&asked, *rubric_version, newest.id);
        restated.is_some_and(|answer| newest.rubric.criterion(&answer.question.criterion).is_some())
    };
    Ok(newest.filter(still_asks).cloned())
}

fn criterion_for(theme: &Theme, key: String) -> Criterion {
    let (name, [yes, no]) = (&theme.text.name, yes_and_no());
    let description = if theme.text.description.is_empty() { name } else { &theme.text.description };
    let level = |key: &str, name, anchor| Level { key: key.to_owned(), name, anchor, ..Level::default() };
    Criterion {
        key,
        question: phrase!("Does it show this: {name}?", "是否出现：{name}？"),
        levels: vec![
            level(YES, yes, Phrase::in_each(|_| description.clone())),
            level(NO, no, phrase!("The record does not show that.", "记录未表明这一点。")),
        ],
        ..Criterion::default()
    }
}

impl Service {
    /// Adds a question about the theme to a rubric, as a new version. If one asks it already, gives that.
    pub async fn make_criterion(
        &self,
        actor: &Actor,
        id: ThemeId,
        rubric: RubricVersionId,
    ) -> Result<RubricVersionId> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Themes).await?;
        tx.lock(Lock::Rubrics).await?;
        let book = ThemeBook::load(&mut tx, actor).await?;
        let theme = book.current(id)?.clone();
        if let Some(version) = asked_in(&mut tx, &theme).await? {
            return Ok(version.id);
        }
        let RubricVersion { id: based_on, rubric_id, mut rubric, .. } =
            newest_version(&mut tx, rubric).await?;
        let versions = tx.rubric_versions().await?;
        // The answers so far count for as long as the theme points at the version and the key that they were given under.
        let is_earlier = |earlier: &ThemeCriterion| {
            versions
                .iter()
                .any(|version| version.id == earlier.rubric_version && version.rubric_id == rubric_id)
        };
        let is_taken = |key: &str| versions.iter().any(|version| version.rubric.criterion(key).is_some());
        let earlier = theme.criterion.clone().filter(is_earlier);
        let key =
            earlier.as_ref().map_or_else(|| unused_key("theme", is_taken), |earlier| earlier.key.clone());
        rubric.criteria.push(criterion_for(&theme, key.clone()));
        let rubric_version = store_rubric(&mut tx, actor, Some(based_on), rubric.into()).await?;
        let covers = book.catalogue.parts(theme.id);
        let criterion = Some(earlier.unwrap_or(ThemeCriterion { rubric_version, key, covers }));
        tx.update_theme(&Theme { criterion, ..theme }).await?;
        tx.commit().await.map(|()| rubric_version)
    }

    /// Makes a case of each reviewed example that has none, up to a page of them. Returns how many.
    pub async fn make_cases(&self, actor: &Actor, id: ThemeId) -> Result<usize> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let evidence = Evidence::load(&mut conn, actor, None).await?;
        let has_case: HashSet<TrajectoryId> =
            conn.cases(actor.viewer()?).await?.into_iter().filter_map(|case| case.trajectory_id).collect();
        drop(conn);
        let (theme, mut made) = (evidence.book.current(id)?, 0);
        for trajectory in evidence.findings.showing(theme.id).filter(|id| !has_case.contains(id)) {
            let draft = match self.case_draft(actor, trajectory).await {
                // It has no review, or is blind.
                Err(error) if !error.is_servers_fault() => continue,
                draft => draft?.text,
            };
            let text = CaseText {
                kind: CaseKind::Bad,
                failure_category: theme.text.name.clone(),
                risk_shown: theme.text.description.clone(),
                severity: theme.text.severity.or(draft.severity),
                ..draft
            };
            // With this id, a second request at the same time makes no second case.
            match self
                .create_case(actor, trajectory, Some(&format!("theme-{}-{trajectory}", theme.id)), Some(text))
                .await
            {
                Err(error) if error.kind == ErrorKind::Invalid => continue,
                case => case?,
            };
            made += 1;
            if made == PAGE_SIZE as usize {
                break;
            }
        }
        if made == 0 && !evidence.findings.showing(theme.id).any(|id| has_case.contains(&id)) {
            return Err(Error::invalid(phrase!(
                "None of its examples has a review that you may see. A case rests on its reviews.",
                "它的示例都还没有你可见的评审。案例以评审为依据。"
            )));
        }
        Ok(made)
    }

    /// Trajectories of the run that did not pass, were not checked for the theme, and have a step worded like one of
    /// its examples. The nearest come first.
    pub async fn similar_to_theme(&self, actor: &Actor, id: ThemeId, run: &str) -> Result<Vec<TrajectoryId>> {
        actor.require(Role::Lead)?;
        let viewer = actor.viewer()?;
        let mut conn = self.store.read().await?;
        conn.visible_run(viewer, run).await?;
        let evidence = Evidence::load(&mut conn, actor, None).await?;
        let (theme, mut candidates) = (evidence.book.current(id)?.id, Vec::new());
        for outcome in [Outcome::Failed, Outcome::Unknown] {
            let filter = Filter {
                outcome: Some(outcome),
                sort: Some(SortKey::Suspicion),
                desc: true,
                ..Filter::of_run(run)
            };
            candidates.extend(conn.trajectory_ids(viewer, &filter, 0, i64::MAX).await?);
        }
        drop(conn);
        candidates.retain(|&id| evidence.findings.shows(theme, id).is_none());
        candidates.truncate(MAX_COMPARED);

        let mut steps = steps_under(&evidence, theme);
        steps.truncate(PAGE_SIZE as usize);
        let examples = self.examples(actor, &evidence, &steps, ExampleText::AsStored).await?;
        let mut texts = Vec::from_iter(examples.into_iter().map(|example| example.text));
        let (models, mut places) = (0..texts.len(), Vec::new());
        for id in candidates {
            let Some(record) = self.record_if_there(actor, id).await? else { continue };
            let start = texts.len();
            texts.extend(
                agent_step_texts(&record.story).iter().take(MAX_STEPS).map(|text| opening(text, EXCERPT)),
            );
            places.push((id, start..texts.len()));
        }
        compute(move || {
            let texts = Texts::new(texts);
            let nearest = |own: std::ops::Range<usize>| {
                own.map(|step| texts.nearest(step, models.clone())).fold(0.0, f64::max)
            };
            let mut alike = Vec::from_iter(
                places.into_iter().map(|(id, own)| (nearest(own), id)).filter(|each| each.0 > ALIKE),
            );
            alike.sort_by(|a, b| b.0.total_cmp(&a.0));
            Ok(alike.into_iter().take(MAX_SIMILAR).map(|(_, id)| id).collect())
        })
        .await
    }
}
