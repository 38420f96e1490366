//! A model's job: what it is to do, and how far it has got.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Answer, CallFailure, EndpointId, GraderId, JudgingId, Lang, LeftOut, Phrase, Progress, RunId, ThemeId,
    Tokens, TrajectoryId, UserId,
};

/// How many trajectories a trial takes.
pub const TRIAL_SIZE: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Judge(GraderId),
    /// A question that is answered with yes or no.
    Ask(String),
    /// One call for each trajectory, about all of them.
    CountThemes(Vec<CountedTheme>),
    /// From the notes that its starter may see.
    ProposeThemes,
    /// New instructions for a judge, from its disagreements.
    Draft(GraderId),
}

impl Work {
    pub fn judge(&self) -> Option<GraderId> {
        match self {
            Work::Judge(judge) | Work::Draft(judge) => Some(*judge),
            _ => None,
        }
    }

    /// If not, it is one call about people's notes, and only its starter sees what comes of it.
    pub fn reads_trajectories(&self) -> bool {
        !matches!(self, Work::ProposeThemes | Work::Draft(_))
    }
}

/// A theme as it was worded when the counting began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountedTheme {
    pub id: ThemeId,
    pub name: String,
    pub description: String,
}

impl CountedTheme {
    /// What the model calls it.
    pub fn key(&self) -> String {
        format!("theme_{}", self.id)
    }
}

/// What a model made of people's notes, for a lead to edit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proposal {
    pub explanation: String,
    pub instructions: String,
    pub themes: Vec<ProposedTheme>,
    /// How many notes it read, and how many there were.
    pub notes: (usize, usize),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProposedTheme {
    pub name: String,
    pub description: String,
}

crate::keyed_enum! {
    pub enum JudgingState {
        Running = "running", "Running", "进行中";
        Paused = "paused", "Paused", "已暂停";
        Capped = "capped", "Paused at its cap", "已达上限，暂停";
        Cancelled = "cancelled", "Cancelled", "已取消";
        /// The first few are done, and the rest wait for a lead.
        Tried = "tried", "Trial done", "试判完成";
        Watching = "watching", "Watching", "持续评判中";
        Done = "done", "Done", "已完成";
    }
}

crate::keyed_enum! {
    pub enum ItemStatus {
        /// Until the lead goes on from a trial.
        Held = "held", "Held", "暂缓";
        Waiting = "waiting", "Waiting", "等待中";
        Done = "done", "Done", "已完成";
        Failed = "failed", "Failed", "失败";
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Judging {
    pub id: JudgingId,
    pub work: Work,
    pub endpoint: Option<EndpointId>,
    pub model: String,
    /// The run that its trajectories were taken from, if one was named.
    pub run: Option<RunId>,
    /// For a job that keeps judging: its share of what arrives in the run. Its cap is then for each day.
    pub live_share: Option<f64>,
    pub lang: Lang,
    /// Running, paused, capped or cancelled. [`Judging::state`] tells the others.
    pub told: JudgingState,
    /// Why it has paused or is waiting.
    pub reason: Option<Phrase>,
    pub not_before: i64,
    pub token_cap: i64,
    pub tokens: Tokens,
    /// Absent for the command line.
    pub started_by: Option<UserId>,
    pub created_at: i64,
    pub proposal: Option<Proposal>,
}

/// A job's trajectories, counted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JudgingCounts {
    pub held: i64,
    pub waiting: i64,
    /// With at least one call that was paid for.
    pub judged: i64,
    /// Answered from what was stored.
    pub reused: i64,
    pub failures: BTreeMap<CallFailure, i64>,
    /// Of those that are done, the ones that were not read as they stand.
    pub abridged: i64,
}

impl JudgingCounts {
    pub fn failed(&self) -> i64 {
        self.failures.values().sum()
    }

    pub fn progress(&self) -> Progress {
        let done = self.judged + self.reused + self.failed();
        Progress { done, total: done + self.waiting + self.held }
    }
}

impl Judging {
    pub fn state(&self, counts: &JudgingCounts) -> JudgingState {
        match self.told {
            JudgingState::Running if self.live_share.is_some() => JudgingState::Watching,
            JudgingState::Running if counts.waiting == 0 && counts.held > 0 => JudgingState::Tried,
            JudgingState::Running if counts.waiting == 0 => JudgingState::Done,
            told => told,
        }
    }
}

/// One trajectory in a job.
#[derive(Clone, Debug, PartialEq)]
pub struct JudgingItem {
    /// Absent where the job reads notes.
    pub trajectory: Option<TrajectoryId>,
    pub status: ItemStatus,
    pub failure: Option<CallFailure>,
    /// The endpoint's own words about a failure, or the start of the reply.
    pub detail: String,
    /// To a question or about themes. A judge's answers are labels.
    pub answer: Answer,
    pub left_out: Option<LeftOut>,
}
