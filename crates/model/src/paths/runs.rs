//! Runs, their reports, comparisons and the gate.

use super::with_query;

pub const LIST: &str = "/runs";
pub const REPORT: &str = "/runs/report";
pub const REPORT_FILE: &str = "/runs/report.html";
pub const COMPARE_FILE: &str = "/compare.html";
pub const PROMOTE_MASTERED: &str = "/runs/mastered";
pub const PASS_AT: &str = "/runs/pass-at";
pub const DISMISS_FILE: &str = "/runs/dismiss-file";
pub const DISMISS_DELETIONS: &str = "/runs/dismiss-deletions";
pub const COMPARE: &str = "/compare";
pub const GATE: &str = "/gate";
pub const GATE_API: &str = "/api/v1/gate";
pub const ACCEPT_DOUBT: &str = "/gate/doubts/accept";
pub const WITHDRAW_ACCEPTANCE: &str = "/gate/doubts/withdraw";

/// The path of a run's report.
pub fn run_path(run: &str) -> String {
    with_query(REPORT, &[("run", run)])
}
