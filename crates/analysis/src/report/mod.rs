//! What a lead decides by: a run's report, a comparison of two runs, and the release gate.
//!
//! The serialised keys are the CLI's and the API's JSON.

mod comparison;
mod doubts;
mod gate;
mod groups;
mod process;
mod run;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use stepmark_model::{Facts, Outcome, ReviewState, RunAbout, SuiteSettings, Task, TaskKey};

pub use self::comparison::{Comparison, Shift, TaskChange, compare};
pub use self::doubts::{DoubtedTasks, Doubts, TaskHistory};
pub use self::gate::{Expected, Finding, Gate, GateRule, Ruling, gate};
pub use self::groups::{Count, Group, Rate, Slices};
pub use self::process::{LUCKY_LIMIT, Mean, Process};
pub use self::run::{Curves, Report, Split, Spread, ToolErrors, report};
use crate::estimate::Tally;

/// One trajectory, as reports see it.
#[derive(Clone, Debug)]
pub struct Trial {
    pub id: i64,
    pub task: Option<TaskKey>,
    pub by_code: Outcome,
    pub by_people: Outcome,
    pub review: ReviewState,
    /// A review of it is awaited, drafted or still hidden.
    pub awaits_review: bool,
    pub is_environment_failure: bool,
    pub damaged: bool,
    pub tokens: Option<i64>,
    pub cost_usd: Option<f64>,
    pub duration_ms: Option<i64>,
    /// When it started or, failing that, arrived.
    pub at: i64,
    pub facts: Facts,
    /// People's verdicts on the whole trajectory, by the default rubric's keys.
    pub verdicts: BTreeMap<String, String>,
    pub cannot_judge: bool,
    /// Where the first wrong step falls, from above 0 to 1.
    pub first_wrong: Option<f64>,
    pub definition: Arc<Task>,
    pub settings: Arc<SuiteSettings>,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub id: i64,
    pub name: String,
    pub about: RunAbout,
    pub trials: Vec<Trial>,
    /// Left out, because the reader is to grade them with something hidden.
    pub withheld: usize,
    /// Not yet screened or graded by code.
    pub pending: usize,
    /// The files of which it has only a part.
    pub partial_files: Vec<String>,
}

impl Trial {
    pub fn outcome(&self) -> Outcome {
        if self.by_people == Outcome::Unknown { self.by_code } else { self.by_people }
    }

    fn verdict(&self, criterion: &str) -> Option<&str> {
        self.verdicts.get(criterion).map(String::as_str)
    }

    /// Absent if it is left out of rates.
    fn passed(&self) -> Option<bool> {
        self.outcome().passed().filter(|_| !self.is_environment_failure)
    }
}

/// Trials with no task are each a task of their own.
fn tallies<'a>(
    trials: impl IntoIterator<Item = &'a Trial>,
    passed: impl Fn(&Trial) -> Option<bool>,
) -> BTreeMap<Result<&'a TaskKey, i64>, Tally> {
    let mut tasks: BTreeMap<_, Tally> = BTreeMap::new();
    for (trial, passed) in trials.into_iter().filter_map(|trial| Some((trial, passed(trial)?))) {
        let tally = tasks.entry(trial.task.as_ref().ok_or(trial.id)).or_default();
        *tally = Tally { passed: tally.passed + usize::from(passed), trials: tally.trials + 1 };
    }
    tasks
}

impl Run {
    /// The tasks that have a trial which counts.
    fn by_task(&self) -> BTreeMap<&TaskKey, Tally> {
        tallies(&self.trials, Trial::passed)
            .into_iter()
            .filter_map(|(task, tally)| Some((task.ok()?, tally)))
            .collect()
    }
}
