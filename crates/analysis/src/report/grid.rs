//! Tasks by trials: what always, sometimes and never fails.

use std::collections::HashSet;

use serde::Serialize;
use stepmark_model::{TaskKey, TrajectoryId};
use utoipa::ToSchema;

use super::{Count, Figure, Slice, Slices, Trial, by_task};

#[derive(Debug)]
pub struct GridTask {
    pub task: TaskKey,
    /// Whether each passed, the failures first. Absent for one that is left out of rates.
    pub trials: Vec<(TrajectoryId, Option<bool>)>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct GridBand {
    pub tasks: usize,
    /// Their trials.
    #[serde(flatten)]
    pub count: Count,
    /// The most failing first.
    #[serde(skip)]
    pub rows: Vec<GridTask>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Grid {
    pub always_fail: GridBand,
    pub sometimes_fail: GridBand,
    pub never_fail: GridBand,
    /// A trial that is hidden or has no outcome keeps them from being called either.
    pub undecided: GridBand,
}

fn band_of(trials: &[&Trial], has_withheld: bool) -> Figure {
    let has = |outcome| trials.iter().any(|trial| trial.passed() == outcome);
    match (has(Some(false)), has(Some(true)), has(None) || has_withheld) {
        (true, true, _) => Figure::SometimesFail,
        (_, _, true) => Figure::UndecidedTasks,
        (true, false, false) => Figure::AlwaysFail,
        (false, _, false) => Figure::NeverFail,
    }
}

/// `withheld` are the tasks of trials that the reader may not see.
pub(super) fn grid(trials: &[Trial], withheld: &HashSet<TaskKey>, slices: &mut Slices) -> Grid {
    let tasks = by_task(trials);
    let mut band = |figure: Figure| {
        let own = Vec::from_iter(
            tasks.iter().filter(|(task, trials)| band_of(trials, withheld.contains(&task.key)) == figure),
        );
        let mut rows = Vec::from_iter(own.iter().map(|(task, trials)| {
            let mut trials = Vec::from_iter(trials.iter().map(|trial| (trial.id, trial.passed())));
            trials.sort_by_key(|&(id, passed)| (passed.is_none(), passed, id));
            GridTask { task: task.key.clone(), trials }
        }));
        rows.sort_by_cached_key(|row| {
            let failures = row.trials.iter().filter(|(_, passed)| *passed == Some(false)).count();
            // So that 3 comes before 28.
            (std::cmp::Reverse(failures), row.task.task.len(), row.task.task.clone())
        });
        let trials = own.iter().flat_map(|(_, trials)| trials.iter().copied());
        GridBand { tasks: rows.len(), count: slices.count(Slice::Figure(figure), trials), rows }
    };
    Grid {
        always_fail: band(Figure::AlwaysFail),
        sometimes_fail: band(Figure::SometimesFail),
        never_fail: band(Figure::NeverFail),
        undecided: band(Figure::UndecidedTasks),
    }
}
