//! How common a theme is. Only a draw can tell.

use std::collections::HashSet;

use serde::Serialize;
use stepmark_model::{Candidate, Filter, Outcome, TrajectoryId, WorklistId, share_for};
use utoipa::ToSchema;

use crate::estimate::{Found, Strata};

/// What a draw was from, within its run. The first says most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Population {
    Failures,
    All,
    Passes,
    /// What another filter matched.
    Filtered,
}

impl Population {
    pub fn of(filter: &Filter) -> Population {
        if (Filter { run: None, outcome: None, ..filter.conditions() }) != Filter::default() {
            return Population::Filtered;
        }
        match filter.outcome {
            None => Population::All,
            Some(Outcome::Failed) => Population::Failures,
            Some(Outcome::Passed) => Population::Passes,
            Some(Outcome::Unknown) => Population::Filtered,
        }
    }

    /// Whether it holds every failure of the run.
    pub fn has_all_failures(self) -> bool {
        self <= Population::All
    }
}

/// What one queue drew from one run.
pub struct RunDraw {
    pub queue: WorklistId,
    pub population: Population,
    pub candidates: Vec<Candidate>,
    /// Those whose reviews are in.
    pub read: HashSet<TrajectoryId>,
    pub deleted: HashSet<TrajectoryId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Share {
    pub estimate: f64,
    /// The 95% interval.
    #[schema(value_type = Vec<f64>)]
    pub ci: (f64, f64),
    pub of: Population,
    /// How many trajectories that is.
    pub population: usize,
    /// How many of them were drawn and checked, and how many of those show the theme.
    pub checked: usize,
    pub showing: usize,
    /// The id of the queue that drew them.
    #[schema(value_type = i64)]
    pub queue_id: WorklistId,
    /// How many of the population were taken for their suspicion, and not at random.
    #[serde(skip)]
    pub ranked: usize,
}

impl Share {
    /// The queue's random share that would draw this many more.
    pub fn wider_by(&self, more: usize) -> f64 {
        share_for(self.checked - self.ranked + more, self.population - self.ranked)
    }
}

impl RunDraw {
    /// Absent while one that was read is unchecked. Filing an example checks it, so the checked ones alone would lean that way.
    pub(super) fn share(&self, shows: impl Fn(TrajectoryId) -> Option<bool>) -> Option<Share> {
        if self.read.iter().any(|&trajectory| shows(trajectory).is_none()) {
            return None;
        }
        let strata = Strata::of(&self.candidates, |&Candidate { trajectory, .. }| match shows(trajectory) {
            _ if self.deleted.contains(&trajectory) => Found::Deleted,
            Some(shows) if self.read.contains(&trajectory) => Found::Known(shows),
            _ => Found::Waiting,
        });
        let rate = strata.failure_rate()?;
        Some(Share {
            estimate: rate.estimate?,
            ci: rate.interval,
            of: self.population,
            population: strata.flagged + strata.unflagged,
            checked: strata.flagged + strata.sampled,
            showing: strata.flagged_failures + strata.sampled_failures,
            queue_id: self.queue,
            ranked: strata.flagged,
        })
    }
}
