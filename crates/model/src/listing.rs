//! The trajectory list: its rows, and what an import added to it.

use serde::{Deserialize, Serialize};

use crate::{Finding, Hidden, Phrase, Repetition, Summary, TaskKey, TrajectoryId, TriedTask, phrase};

crate::keyed_enum! {
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum Outcome {
        Passed = "passed", "Passed", "通过";
        Failed = "failed", "Failed", "未通过";
        Unknown = "unknown", "Unknown", "未知";
    }
}

impl Outcome {
    pub fn of(passed: Option<bool>) -> Outcome {
        passed.map_or(Outcome::Unknown, |passed| if passed { Outcome::Passed } else { Outcome::Failed })
    }

    /// People's verdict where there is one, else code's, else an approved judge's.
    pub fn that_counts(by_people: Outcome, by_code: Outcome, by_judge: Outcome) -> Outcome {
        Outcome::of(by_people.passed().or(by_code.passed()).or(by_judge.passed()))
    }

    pub fn passed(self) -> Option<bool> {
        (self != Outcome::Unknown).then_some(self == Outcome::Passed)
    }
}

crate::keyed_enum! {
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum ReviewState {
        Unreviewed = "unreviewed", "Not reviewed", "未评审";
        /// Someone has begun, or it waits in a queue or an unrevealed round.
        InProgress = "in_progress", "In review", "评审中";
        Reviewed = "reviewed", "Reviewed", "已评审";
        /// Its reviewers differ on whether it passed.
        Disputed = "disputed", "Disputed", "有分歧";
    }
}

/// A row of the list, as one viewer may see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub id: TrajectoryId,
    pub run: String,
    /// The suite that its task belongs to.
    pub suite: String,
    /// The suite that it was imported into, or its run's name if none was named.
    pub imported_suite: String,
    pub format: String,
    pub task: Option<String>,
    /// That of its task, as in [`TriedTask`].
    #[serde(skip)]
    pub statement: Option<String>,
    pub trial: Option<i64>,
    pub reward: Option<f64>,
    pub outcome: Outcome,
    /// By the reward and the task's checks.
    pub by_code: Outcome,
    /// Whether `outcome` is people's verdict. Otherwise it is `by_code` or, failing that, `by_judge`.
    pub by_people: bool,
    /// An approved judge's, where code gives none.
    pub by_judge: Outcome,
    pub review: ReviewState,
    pub damaged: bool,
    /// It is sent live, and has not ended.
    pub is_arriving: bool,
    /// From 0 to 1. Absent until it has been screened.
    pub suspicion: Option<f64>,
    /// A trial of its task failed in its run's base. It is hidden with the suspicion.
    pub failed_before: bool,
    /// When it started or, failing that, arrived, in milliseconds since 1970. Its arrival is hidden with its run.
    #[serde(skip)]
    pub at: Option<i64>,
    /// Whether it is absent because it would give away the outcome, or a spot check.
    pub suspicion_is_hidden: bool,
    /// What this viewer may not see yet. Those fields are blank.
    pub hidden: Hidden,
    /// Its `task_text` is only the opening, for a title.
    pub summary: Summary,
    pub tags: Vec<String>,
}

impl Listed {
    pub fn is_decided_by_judge(&self) -> bool {
        !self.by_people && self.by_judge != Outcome::Unknown
    }

    /// `people`, `code` or `model`, as the API and exports say it, given whether people have a verdict.
    pub fn outcome_by(&self, has_verdict: bool) -> Option<&'static str> {
        let sources = [
            (has_verdict, "people"),
            (self.by_code != Outcome::Unknown, "code"),
            (self.by_judge != Outcome::Unknown, "model"),
        ];
        sources.into_iter().find(|(decides, _)| *decides).map(|(_, source)| source)
    }

    pub fn tried_task(&self) -> Option<TriedTask> {
        let key = TaskKey { suite: self.suite.clone(), task: self.task.clone()? };
        Some(TriedTask { key, statement: self.statement.clone() })
    }

    /// The run, task and trial, as far as they are known.
    pub fn name(&self) -> Phrase {
        let Listed { run, id, .. } = self;
        match (&self.task, self.trial) {
            (Some(task), _) if self.hidden.models => phrase!("task {task}", "任务 {task}"),
            (None, _) if self.hidden.models => phrase!("#{id}", "#{id}"),
            (Some(task), Some(trial)) => {
                phrase!("{run} · task {task}, trial {trial}", "{run} · 任务 {task}，试次 {trial}")
            }
            (Some(task), None) => phrase!("{run} · task {task}", "{run} · 任务 {task}"),
            (None, _) => phrase!("{run} · #{id}", "{run} · #{id}"),
        }
    }
}

/// What an import found and stored. These keys are the CLI's and the API's JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ImportReport {
    pub runs: Vec<String>,
    pub trajectories: u64,
    pub tool_calls: u64,
    pub tool_calls_by_name: std::collections::BTreeMap<String, u64>,
    pub new_trajectories: u64,
    pub new_spans: u64,
    /// Within this import. Reading what an earlier import stored is no repetition.
    pub repetition: Repetition,
    /// How many of the trajectories are damaged.
    pub damaged: u64,
    pub problems: Vec<Finding>,
    /// Those with a problem come first, and a large folder's are not all here.
    #[serde(default)]
    pub files: Vec<FileReport>,
    #[serde(default)]
    pub file_count: u64,
}

/// What one file of an import gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileReport {
    pub name: String,
    pub trajectories: u64,
    pub formats: Vec<String>,
    /// The places of its own problems in the report's. Those of its trajectories come later.
    pub problems: std::ops::Range<usize>,
}
