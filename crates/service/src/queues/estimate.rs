//! What a queue, which is biased towards failures, says about everything that it was drawn from.

use std::collections::{BTreeMap, HashMap, HashSet};

use stepmark_analysis::estimate::{Found, Strata};
use stepmark_analysis::ranking::Separation;
use stepmark_model::{
    Outcome, Phrase, Result, Review, ReviewState, Role, Rubric, Scale, TrajectoryId, WorklistId,
};
use stepmark_store::{Conn, Pace, ReviewScope, Standing};

use crate::access::Viewer;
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
    /// How well the suspicion that it drew by ranks the outcomes that are known.
    pub separation: Option<Separation>,
}

/// What has become of the trajectories in a queue.
pub(crate) struct DrawnItems {
    pub standings: HashMap<TrajectoryId, Standing>,
    entering: HashSet<TrajectoryId>,
}

impl DrawnItems {
    pub async fn load(conn: &mut Conn, viewer: Viewer, queue: WorklistId) -> Result<DrawnItems> {
        let entering = super::entering(conn, queue).await?.into_iter().collect();
        let standings =
            conn.standings(viewer, queue).await?.into_iter().map(|each| (each.trajectory, each)).collect();
        Ok(DrawnItems { standings, entering })
    }

    pub fn is_deleted(&self, drawn: TrajectoryId) -> bool {
        !self.standings.contains_key(&drawn) && !self.entering.contains(&drawn)
    }

    fn failure_in(&self, drawn: TrajectoryId) -> Found {
        match self.standings.get(&drawn).filter(|each| each.complete && each.review == ReviewState::Reviewed)
        {
            None if self.is_deleted(drawn) => Found::Deleted,
            None => Found::Waiting,
            Some(each) => {
                each.verdict.map_or(Found::Unknown, |verdict| Found::Known(verdict == Outcome::Failed))
            }
        }
    }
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
        let separation = self.draw_separation(actor, id).await?;
        let mut conn = self.store.read().await?;
        let queue = conn.worklist(id).await?;
        let items = DrawnItems::load(&mut conn, actor.viewer()?, id).await?;
        let (standings, candidates) = (&items.standings, conn.candidates(id).await?);
        let strata = Strata::of(&candidates, |candidate| items.failure_in(candidate.trajectory));
        let (mut sampled_waiting, mut unknown, mut deleted, mut sampled) = (0, 0, 0, HashSet::new());
        for candidate in candidates.iter().filter(|each| each.probability.is_some()) {
            match items.failure_in(candidate.trajectory) {
                Found::Deleted => deleted += 1,
                Found::Unknown => unknown += 1,
                _ if candidate.flagged => {}
                Found::Waiting => sampled_waiting += 1,
                Found::Known(_) => _ = sampled.insert(candidate.trajectory),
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
            separation,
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
