//! The simple random samples of a run, with the verdicts that no judge has swayed.

use std::collections::{HashMap, HashSet};

use stepmark_analysis::estimate::LABELS_FOR_CORRECTION;
use stepmark_analysis::verdict::{Rubrics, Verdicts};
use stepmark_model::{Draw, Filter, Outcome, Result, Review, ReviewState, RunId, TrajectoryId, WorklistId};
use stepmark_store::{Conn, ReviewScope};

use super::verdicts::unaided;
use crate::access::Viewer;

pub(super) struct Sample {
    pub queue: WorklistId,
    pub population: Vec<TrajectoryId>,
    /// The run may have grown since the draw.
    is_of_whole_run: bool,
    /// How many it has yet to give a verdict on.
    awaited: usize,
    /// Whether people passed each.
    pub verdicts: HashMap<TrajectoryId, bool>,
    /// The same, for those that were reviewed only by people who could know a judge's answer.
    pub could_know_judge: HashMap<TrajectoryId, bool>,
}

impl Sample {
    pub fn size(&self) -> usize {
        self.verdicts.len() + self.could_know_judge.len()
    }

    /// In a small run, one in ten may lack a verdict. In any, one in ten may not be blind.
    fn would_be_enough(&self, more: usize) -> bool {
        let size = self.size() + more;
        size >= LABELS_FOR_CORRECTION.min((self.population.len() * 9).div_ceil(10))
            && self.could_know_judge.len() * 10 <= size
    }

    pub fn could_be_enough(&self) -> bool {
        self.would_be_enough(self.awaited)
    }

    /// Whether the gate and comparisons can go by it.
    pub fn is_complete(&self) -> bool {
        self.is_of_whole_run && self.would_be_enough(0)
    }

    pub fn could_be_completed(&self) -> bool {
        self.is_of_whole_run && self.could_be_enough()
    }

    /// Whether it is still being reviewed, or has a verdict.
    pub fn is_of_use(&self) -> bool {
        self.size() + self.awaited > 0
    }

    /// By first answers, since a reviewer may read the judge's on submitting and then revise. Where those leave
    /// it open, the verdict as it stands settles it.
    async fn take_verdicts(&mut self, conn: &mut Conn, standing: &HashMap<TrajectoryId, bool>) -> Result<()> {
        let rubrics = Rubrics::new(conn.rubric_versions().await?);
        for ids in Vec::from_iter(standing.keys().copied()).chunks(200) {
            let mut reviews = conn.visible_reviews(Viewer::SYSTEM, ReviewScope::Trajectories(ids)).await?;
            reviews.retain(|review| {
                rubrics.version(review.key.rubric_version).is_some_and(|own| own.rubric.outcome.is_some())
            });
            let decisions = conn.visible_decisions(Viewer::SYSTEM, ids).await?;
            for own in reviews.chunk_by(|a, b| a.key.trajectory == b.key.trajectory) {
                let id = own[0].key.trajectory;
                let as_first_given =
                    |review: &Review| Review { latest: review.first.clone(), ..review.clone() };
                let first = Vec::from_iter(unaided(own).map(as_first_given));
                if first.is_empty() {
                    self.could_know_judge.insert(id, standing[&id]);
                } else {
                    let (outcome, _) = Verdicts::new(&first, &decisions, &rubrics).standing();
                    self.verdicts.insert(id, outcome.and_then(Outcome::passed).unwrap_or(standing[&id]));
                }
            }
        }
        Ok(())
    }
}

/// Those that can decide outcomes.
pub(super) async fn samples_of(
    conn: &mut Conn,
    run: RunId,
    of_run: &HashSet<TrajectoryId>,
) -> Result<Vec<Sample>> {
    let is_unfiltered =
        |draw: &Draw| draw.is_fair() && Filter { run: None, ..draw.filter.conditions() } == Filter::default();
    let mut samples = Vec::new();
    for queue in conn.queues_drawn_from(run).await? {
        let list = conn.worklist(queue).await?;
        let mut candidates = conn.candidates(queue).await?;
        candidates.retain(|each| of_run.contains(&each.trajectory));
        if !list.draw.as_ref().is_some_and(is_unfiltered)
            || candidates.iter().any(|each| each.flagged)
            || conn.rubric_version(list.rubric_version).await?.rubric.outcome.is_none()
        {
            continue;
        }
        let drawn: HashSet<TrajectoryId> =
            candidates.iter().filter(|each| each.probability.is_some()).map(|each| each.trajectory).collect();
        let mut standings = conn.standings(Viewer::SYSTEM, queue).await?;
        standings.retain(|each| drawn.contains(&each.trajectory));
        let mut open = standings.extract_if(.., |each| !each.complete).count();
        if list.closed_at.is_some() {
            open = 0;
        }
        // A lead may yet decide a dispute.
        let disputed =
            standings.iter().filter(|each| each.review == ReviewState::Disputed && each.verdict.is_none());
        let awaited = open + disputed.count();
        let standing = HashMap::from_iter(
            standings.iter().filter_map(|each| Some((each.trajectory, each.verdict?.passed()?))),
        );
        let mut sample = Sample {
            queue,
            population: candidates.iter().map(|each| each.trajectory).collect(),
            is_of_whole_run: candidates.len() == of_run.len(),
            awaited,
            verdicts: HashMap::new(),
            could_know_judge: HashMap::new(),
        };
        sample.take_verdicts(conn, &standing).await?;
        samples.push(sample);
    }
    Ok(samples)
}
