//! What a queue, which is biased towards failures, says about everything that it was drawn from.

use std::collections::{BTreeMap, HashMap, HashSet};

use stepmark_analysis::estimate::Strata;
use stepmark_model::{
    Outcome, Phrase, Result, Review, ReviewState, Role, Rubric, Scale, TrajectoryId, WorklistId,
};
use stepmark_store::{Pace, ReviewScope, Standing};

use crate::{Actor, Service};

/// How many spot checks must find one kind of problem before a wider sample is offered.
const RECURRING: usize = 3;

pub struct QueueReport {
    pub pace: Pace,
    /// Of every item, hand-picked ones too: those that people failed, and those that they judged.
    pub raw: (usize, usize),
    pub disputed: usize,
    /// The names of the reviewers to whom it is to hand gold, and for whom it has none.
    pub without_gold: Vec<String>,
    /// Absent if nothing was drawn.
    pub strata: Option<Strata>,
    /// Spot checks whose outcome is not in yet.
    pub sampled_waiting: usize,
    /// Drawn, and reviewed with no outcome. They are left out.
    pub unknown: usize,
    /// Drawn, and deleted before a verdict. They allow for either outcome, so there is only a range.
    pub deleted: usize,
    /// The runs that it was drawn from of which trajectories have been deleted.
    pub remnants: Vec<String>,
    /// How many trajectories the draw looked at, and how many it took.
    pub candidates: usize,
    pub drawn: usize,
    /// A kind of problem that spot checks keep finding, and how many found it.
    pub recurring: Option<(Phrase, usize)>,
}

/// The commonest answer to a question that is asked only after a fault. The finer its categories, the more it says.
fn recurring(rubric: &Rubric, reviews: &[Review]) -> Option<(Phrase, usize)> {
    let mut found: BTreeMap<(usize, &Phrase), HashSet<TrajectoryId>> = BTreeMap::new();
    for (review, answer) in
        reviews.iter().flat_map(|review| review.latest.iter().map(move |answer| (review, answer)))
    {
        let criterion = rubric.criterion(&answer.question.criterion);
        let Some(criterion) = criterion.filter(|each| {
            each.only_if.is_some() && matches!(each.scale, Scale::Category | Scale::Categories)
        }) else {
            continue;
        };
        // An answer that only leads on to a finer question is no kind of problem.
        let leads_on = |key: &str| {
            let mut conditions = rubric.criteria.iter().filter_map(|other| other.only_if.as_ref());
            conditions.any(|condition| {
                condition.criterion == criterion.key && condition.levels.iter().any(|level| level == key)
            })
        };
        for level in answer.choices().filter(|key| !leads_on(key)).filter_map(|key| criterion.level(key)) {
            found.entry((criterion.levels.len(), &level.name)).or_default().insert(review.key.trajectory);
        }
    }
    let often = found.into_iter().filter(|(_, trajectories)| trajectories.len() >= RECURRING);
    often
        .max_by_key(|((fineness, _), trajectories)| (*fineness, trajectories.len()))
        .map(|((_, name), each)| (name.clone(), each.len()))
}

impl Service {
    pub async fn queue_report(&self, actor: &Actor, id: WorklistId) -> Result<QueueReport> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let queue = conn.worklist(id).await?;
        let entering = super::entering(&mut conn, id).await?;
        let standings: HashMap<TrajectoryId, Standing> = conn
            .standings(actor.viewer()?, id)
            .await?
            .into_iter()
            .map(|each| (each.trajectory, each))
            .collect();
        let candidates = conn.candidates(id).await?;
        let (mut strata, mut sampled_waiting, mut unknown, mut sampled) =
            (Strata::default(), 0, 0, HashSet::new());
        let mut deleted = 0;
        for candidate in &candidates {
            let standing = standings.get(&candidate.trajectory);
            let waits = standing.is_none_or(|each| !each.complete || each.review != ReviewState::Reviewed);
            let failed =
                standing.and_then(|each| each.verdict).map(|verdict| usize::from(verdict == Outcome::Failed));
            strata.unflagged += usize::from(!candidate.flagged);
            match (candidate.flagged, waits, failed) {
                _ if candidate.probability.is_none() => {}
                // Deleting spares what was reviewed, so what is left of a draw is no random part of it.
                _ if standing.is_none() && !entering.contains(&candidate.trajectory) => {
                    deleted += 1;
                    strata.unflagged -= usize::from(!candidate.flagged);
                    strata.flagged += 1;
                    strata.flagged_waiting += 1;
                }
                (true, true, _) => {
                    (strata.flagged, strata.flagged_waiting) =
                        (strata.flagged + 1, strata.flagged_waiting + 1)
                }
                (false, true, _) => sampled_waiting += 1,
                (_, false, None) => unknown += 1,
                (true, false, Some(failed)) => {
                    strata.flagged += 1;
                    strata.flagged_failures += failed;
                }
                (false, false, Some(failed)) => {
                    strata.sampled += 1;
                    strata.sampled_failures += failed;
                    sampled.insert(candidate.trajectory);
                }
            }
        }
        let mut reviews = conn.visible_reviews(actor.viewer()?, ReviewScope::Worklist(id)).await?;
        reviews.retain(|review| sampled.contains(&review.key.trajectory));
        let verdicts: Vec<Outcome> =
            standings.values().filter(|each| each.complete).filter_map(|each| each.verdict).collect();
        let mut remnants = conn.runs_of_candidates(id).await?;
        let missing = conn.missing_parts(None).await?;
        remnants.retain(|run| missing.iter().any(|(name, part)| name == run && part.is_deletion()));
        Ok(QueueReport {
            deleted,
            remnants,
            without_gold: conn.reviewers_without_gold(id).await?,
            pace: conn.pace(id).await?,
            raw: (verdicts.iter().filter(|verdict| **verdict == Outcome::Failed).count(), verdicts.len()),
            disputed: standings.values().filter(|each| each.review == ReviewState::Disputed).count(),
            strata: (!candidates.is_empty()).then_some(strata),
            sampled_waiting,
            unknown,
            candidates: candidates.len(),
            drawn: candidates.iter().filter(|each| each.probability.is_some()).count(),
            recurring: recurring(&conn.rubric_version(queue.rubric_version).await?.rubric, &reviews),
        })
    }
}
