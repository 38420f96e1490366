//! The people's answers that a judge may be held to, each with how it came about and which split it is in.

use std::collections::{HashMap, HashSet};

use stepmark_analysis::judging::{Basis, Split};
use stepmark_analysis::verdict::Rubrics;
use stepmark_model::{
    Answer, Draw, Judge, Listed, Question, Result, Review, RubricVersion, TrajectoryId, Worklist, WorklistId,
    WorklistKind,
};
use stepmark_store::{Conn, ReviewScope};

use super::versions::versions_of;
use crate::access::Viewer;
use crate::trajectories::units;

/// One trajectory that people have reviewed under the judge's rubric.
pub(super) struct Reviewed {
    pub row: Listed,
    pub task: usize,
    pub split: Split,
    pub basis: Basis,
    /// Each person's name and first answers, in the keys of the judge's rubric version.
    pub people: Vec<(String, Vec<Answer>)>,
    /// The queues and rounds that anyone reviewed it in.
    worklists: Vec<WorklistId>,
    /// Whether anyone reviewed it who could not know a judge's answer.
    has_unaided_review: bool,
}

pub(super) struct PeoplesAnswers {
    pub rubric: RubricVersion,
    pub reviewed: Vec<Reviewed>,
    /// Trajectories left out because the viewer is yet to review them, or may not know their run.
    pub withheld: usize,
    /// Held-out trajectories left out because all who reviewed them could know a judge's answer.
    pub could_know_judge: usize,
}

impl Reviewed {
    pub fn answers_to<'a>(
        &'a self,
        question: &'a Question,
    ) -> impl Iterator<Item = (&'a String, &'a Answer)> {
        self.people.iter().filter_map(|(name, answers)| Some((name, question.answer_in(answers)?)))
    }

    /// In the order in which they were first answered.
    pub fn questions_on(&self, criterion: &str) -> Vec<&Question> {
        let all = self.people.iter().flat_map(|(_, answers)| answers).map(|answer| &answer.question);
        let mut seen = HashSet::new();
        all.filter(|question| question.criterion == criterion && seen.insert(*question)).collect()
    }
}

/// The weight of each that was drawn and reviewed there, with a mean of 1. The suspicious come worst first, so
/// until all of them are in, none gives a rate.
async fn weights_in(
    conn: &mut Conn,
    queue: WorklistId,
    done: &HashSet<TrajectoryId>,
) -> Result<Vec<(TrajectoryId, f64)>> {
    let (flagged, rest): (Vec<_>, Vec<_>) =
        conn.candidates(queue).await?.into_iter().partition(|each| each.flagged);
    let sampled = Vec::from_iter(
        rest.iter().filter(|each| each.probability.is_some() && done.contains(&each.trajectory)),
    );
    if flagged.iter().any(|each| !done.contains(&each.trajectory)) || sampled.is_empty() && !rest.is_empty() {
        return Ok(Vec::new());
    }
    let unit = (flagged.len() + sampled.len()) as f64 / (flagged.len() + rest.len()) as f64;
    let stands_for = rest.len() as f64 / sampled.len() as f64;
    let sampled = sampled.into_iter().map(|each| (each.trajectory, unit * stands_for));
    Ok(flagged.iter().map(|each| (each.trajectory, unit)).chain(sampled).collect())
}

/// Where several queues have drawn one, the largest counts. A queue gives no rate if over a tenth of it was reviewed only
/// by people who could know a judge's answer, since those are not left out at random. A round counts if no judge could have picked it.
async fn assign_bases(conn: &mut Conn, reviewed: &mut [Reviewed]) -> Result<()> {
    let judge_made_at = conn.judges().await?.iter().map(|judge| judge.created_at).min().unwrap_or(i64::MAX);
    let (mut draws, mut bases) = (Vec::new(), HashMap::new());
    for Worklist { id, kind, draw, created_at, .. } in conn.worklists().await? {
        let done: HashSet<TrajectoryId> =
            reviewed.iter().filter(|each| each.worklists.contains(&id)).map(|each| each.row.id).collect();
        let usable =
            reviewed.iter().filter(|each| done.contains(&each.row.id) && each.has_unaided_review).count();
        if kind == WorklistKind::Round && created_at < judge_made_at {
            bases.extend(done.into_iter().map(|id| (id, Basis::Round)));
        } else if !done.is_empty()
            && draw.as_ref().is_some_and(Draw::is_fair)
            && usable * 10 >= done.len() * 9
        {
            draws.push(weights_in(conn, id, &done).await?);
        }
    }
    draws.sort_by_key(Vec::len);
    bases.extend(draws.into_iter().flatten().map(|(id, weight)| (id, Basis::Drawn(weight))));
    for each in reviewed {
        each.basis = bases.get(&each.row.id).copied().unwrap_or(Basis::Picked);
    }
    Ok(())
}

/// Each person's earliest of one trajectory's `reviews`, since they may have read a judge's answer after that.
fn earliest(reviews: &[Review]) -> impl Iterator<Item = &Review> {
    let mut earliest = Vec::from_iter(reviews);
    earliest.sort_by_key(|review| (review.reviewer_id, review.id));
    earliest.dedup_by_key(|review| review.reviewer_id);
    earliest.into_iter()
}

pub(super) fn unaided(reviews: &[Review]) -> impl Iterator<Item = &Review> {
    earliest(reviews).filter(|review| !review.could_know_judge)
}

/// The development split gives no figure, so any review will do there that does not just repeat a suggestion.
fn first_answers(
    reviews: &[Review],
    split: Split,
    rubric: &RubricVersion,
    rubrics: &Rubrics,
) -> Vec<(String, Vec<Answer>)> {
    let restated = |review: &Review| {
        let answers = review
            .first
            .iter()
            .filter_map(|answer| rubrics.restate(answer, review.key.rubric_version, rubric.id));
        (review.reviewer.clone(), answers.filter(Answer::is_given).collect())
    };
    match split {
        Split::Development => earliest(reviews).filter(|review| !review.suggested).map(restated).collect(),
        Split::HeldOut => unaided(reviews).map(restated).collect(),
    }
}

impl PeoplesAnswers {
    /// On the runs that any version of the judge has read or, if none has read any, on all.
    pub async fn load(conn: &mut Conn, viewer: Viewer, judge: &Judge) -> Result<PeoplesAnswers> {
        let (rubric, rubrics) = (
            conn.rubric_version(judge.setup.rubric_version).await?,
            Rubrics::new(conn.rubric_versions().await?),
        );
        let versions = versions_of(conn, judge).await?;
        let mut runs = conn.judged_runs(Viewer::SYSTEM).await?;
        runs.retain(|(other, _)| versions.iter().any(|version| version.id == *other));
        let ids = conn.reviewed_for(judge.id).await?;
        let mut rows = conn.listed(Viewer::SYSTEM, &ids).await?;
        rows.retain(|row| runs.is_empty() || runs.iter().any(|(_, run)| *run == row.run));
        let task_of = units(&rows);

        let mut tuned_on = conn.discussed_before(judge.id).await?;
        for version in versions.iter().filter(|version| version.number <= judge.number) {
            let judgements = conn.judgements(Viewer::SYSTEM, Some(version.id), None).await?;
            tuned_on.extend(judgements.iter().filter(|each| each.is_example).map(|each| each.trajectory));
        }
        let tuned_on: HashSet<usize> = tuned_on.into_iter().map(&task_of).collect();
        let kept_back = conn.kept_from_models(viewer).await?;
        let withheld = rows.extract_if(.., |row| kept_back.contains(&row.id)).count();

        let mut reviewed = Vec::new();
        for rows in rows.chunks(200) {
            let ids = Vec::from_iter(rows.iter().map(|row| row.id));
            let mut reviews = conn.visible_reviews(viewer, ReviewScope::Trajectories(&ids)).await?;
            reviews.retain(|review| {
                rubrics
                    .version(review.key.rubric_version)
                    .is_some_and(|own| own.rubric_id == rubric.rubric_id)
            });
            for own in reviews.chunk_by(|a, b| a.key.trajectory == b.key.trajectory) {
                let Some(row) = rows.iter().find(|row| row.id == own[0].key.trajectory) else { continue };
                let task = task_of(row.id);
                let split = match tuned_on.contains(&task) {
                    true => Split::Development,
                    false => Split::of(row.task.as_deref(), row.id),
                };
                reviewed.push(Reviewed {
                    split,
                    has_unaided_review: unaided(own).next().is_some(),
                    row: row.clone(),
                    task,
                    basis: Basis::Picked,
                    people: first_answers(own, split, &rubric, &rubrics),
                    worklists: own.iter().filter_map(|review| review.key.worklist).collect(),
                });
            }
        }
        assign_bases(conn, &mut reviewed).await?;
        let could_know_judge =
            reviewed.iter().filter(|each| each.split == Split::HeldOut && !each.has_unaided_review).count();
        reviewed.retain(|each| !each.people.is_empty());
        Ok(PeoplesAnswers { rubric, reviewed, withheld, could_know_judge })
    }

    pub fn in_split(&self, split: Split) -> impl Iterator<Item = &Reviewed> {
        self.reviewed.iter().filter(move |each| each.split == split)
    }

    /// What a version of the judge answered to those trajectories, in the same keys.
    pub async fn answers_of(
        &self,
        conn: &mut Conn,
        viewer: Viewer,
        judge: &Judge,
    ) -> Result<HashMap<TrajectoryId, Vec<Answer>>> {
        let (rubrics, mut all) =
            (Rubrics::new(conn.rubric_versions().await?), HashMap::<_, Vec<Answer>>::new());
        for ids in Vec::from_iter(self.reviewed.iter().map(|each| each.row.id)).chunks(200) {
            for label in conn.machine_labels(viewer, Some(judge.id), Some(ids)).await? {
                let answer = rubrics.restate(&label.answer, judge.setup.rubric_version, self.rubric.id);
                all.entry(label.trajectory).or_default().extend(answer);
            }
        }
        Ok(all)
    }
}
