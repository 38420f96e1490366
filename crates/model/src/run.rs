//! Runs, and taking trajectories away.

use serde::{Deserialize, Serialize};

use crate::{Losses, TrajectoryId};

/// A run's trajectories, counted. These keys are the CLI's JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RunCounts {
    pub run: String,
    pub trajectories: i64,
    pub passed: i64,
    pub failed: i64,
    pub unknown: i64,
    /// How many of the outcomes are people's verdicts.
    pub by_people: i64,
    /// How many are an approved judge's. The others come from code.
    pub by_judge: i64,
    pub damaged: i64,
    /// Whether all of it is there, checked and undamaged.
    pub whole: bool,
    /// The mean share of checkpoints passed, and how many trajectories have had theirs graded.
    pub checkpoint_credit: Option<f64>,
    pub with_checkpoints: i64,
}

impl RunCounts {
    pub fn by_code(&self) -> i64 {
        self.passed + self.failed - self.by_people - self.by_judge
    }

    /// Whether most outcomes are unknown and the rest failed, as under checks that can fail a trial but not pass it.
    /// A rate of 0% would then describe the checks, not the agent.
    pub fn knows_only_failures(&self) -> bool {
        self.passed == 0 && self.failed > 0 && self.unknown > self.failed
    }
}

/// How much of what was sent had been sent before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Repetition {
    /// Distinct steps, messages or traced spans.
    pub records: i64,
    /// Further copies of those, which were not stored.
    pub duplicates: i64,
}

impl Repetition {
    /// Records received for each one stored.
    pub fn inflation(self) -> Option<f64> {
        (self.records > 0).then(|| (self.records + self.duplicates) as f64 / self.records as f64)
    }
}

/// Which trajectories to delete. At least a run or an age is needed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Removal {
    pub run: Option<String>,
    /// Only those to which nothing has been added for this many days.
    pub older_than_days: Option<u32>,
    /// Labelled trajectories to delete all the same, with their labels.
    pub including: Vec<TrajectoryId>,
    /// The fingerprint of a dry run. If anything else would go now, nothing does.
    pub seen: Option<String>,
}

/// What a removal did, or would do. These keys are the CLI's JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Removed {
    pub deleted: i64,
    /// The compressed size of their records.
    pub bytes: i64,
    /// The ids of those that matched and stay, because people have worked on them or are waiting to.
    pub kept: Vec<TrajectoryId>,
    /// What goes with the deleted ones.
    pub losses: Losses,
    /// The run that holds this one's joined conversations, which stays.
    #[serde(skip)]
    pub joined_run: Option<String>,
    /// Of exactly what goes.
    pub fingerprint: String,
}
