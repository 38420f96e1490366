//! What the team has laid down in its suites and cases.

use std::collections::BTreeSet;

use stepmark_model::{Case, Purpose, Risk, RunId, TriedTask};

/// A task as a suite lists it.
pub struct ListedTask {
    /// The suite that lists it, which may only refer to it.
    pub suite: String,
    pub purpose: Purpose,
    pub task: TriedTask,
    pub risk: Option<Risk>,
    pub has_grader: bool,
}

/// All that the team has laid down, and what its runs have tried.
#[derive(Default)]
pub struct Standards {
    pub listed: Vec<ListedTask>,
    /// Those in the regression suite.
    pub cases: Vec<Case>,
    /// Each with its run's id.
    pub tried: Vec<(RunId, TriedTask)>,
    /// The suites that runs were moved out of, each after its run's id.
    pub former_suites: BTreeSet<(RunId, String)>,
}
