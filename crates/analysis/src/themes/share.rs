//! How common a theme is. Only a draw can tell.

use std::collections::HashSet;

use serde::Serialize;
use stepmark_model::{Candidate, Filter, Outcome, TrajectoryId, WorklistId, share_for};
use utoipa::ToSchema;

use crate::estimate::{Found, Strata};

/// How many must have been drawn and checked before a theme can be called fixed, unless that is all of them.
const TO_CALL_FIXED: usize = 10;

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
    pub drift: Drift,
}

/// How a run has moved away from a draw, as in [`Share`].
#[derive(Clone, Copy, Default)]
pub struct Drift {
    pub has_changed: bool,
    pub outside: usize,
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
    /// Whether the run has other such trajectories now than it had at the draw.
    pub has_changed: bool,
    /// How many that may be failures it says nothing of: they came or failed after the draw, or have no outcome.
    pub outside: usize,
    /// How many of the population were drawn and checked, and how many of those show the theme.
    pub checked: usize,
    pub showing: usize,
    /// The id of the queue that drew them.
    #[schema(value_type = i64)]
    pub queue_id: WorklistId,
    /// How many of the population were taken for their suspicion, and not at random.
    #[serde(skip)]
    pub ranked: usize,
    /// How many were drawn and are still to be read.
    #[serde(skip)]
    pub waiting: usize,
}

impl Share {
    /// Whether it stands for the run's failures, but for at most one in ten.
    pub fn speaks_for_run(&self) -> bool {
        self.of.has_all_failures() && self.outside * 10 <= self.population
    }

    /// Whether finding no example in it is ground for calling a theme fixed.
    pub fn can_show_fix(&self) -> bool {
        self.speaks_for_run() && self.waiting == 0 && self.checked >= TO_CALL_FIXED.min(self.population)
    }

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
        let drawn = self.candidates.iter().filter(|each| each.probability.is_some()).count();
        Some(Share {
            has_changed: self.drift.has_changed,
            outside: self.drift.outside,
            waiting: drawn - self.read.union(&self.deleted).count(),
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
