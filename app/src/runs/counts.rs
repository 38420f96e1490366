//! A run's counts, each leading to its trajectories.

use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, Outcome, RunCounts};

use crate::ui::language::name_of;

pub struct LinkedCount {
    pub name: &'static str,
    pub number: i64,
    pub link: String,
}

/// `all` selects the trajectories that were counted.
pub fn linked_counts(counts: &RunCounts, all: &Filter) -> [LinkedCount; 5] {
    let linked = |name, number: i64, filter: Filter| LinkedCount { name, number, link: list_path(&filter) };
    let by_outcome =
        |outcome, number| linked(name_of(outcome), number, Filter { outcome: Some(outcome), ..all.clone() });
    [
        linked(t!("Trajectories", "轨迹"), counts.trajectories, all.clone()),
        by_outcome(Outcome::Passed, counts.passed),
        by_outcome(Outcome::Failed, counts.failed),
        by_outcome(Outcome::Unknown, counts.unknown),
        linked(t!("Damaged", "记录受损"), counts.damaged, Filter { damaged: Some(true), ..all.clone() }),
    ]
}
