//! Pass rates across runs of the same tasks.

use std::collections::BTreeMap;

use stepmark_model::{RunId, TaskSet};

use crate::report::{Rate, TaskHistory};

/// Runs of one suite that share their tasks, the oldest first, each with its pass rate.
pub struct Trend {
    pub suite: String,
    pub runs: Vec<(String, Rate)>,
}

/// The latest run before this one that has outcomes for the same `tasks`. Control runs and hidden ones are left out.
pub fn previous_run(history: &[TaskHistory], run: RunId, tasks: &TaskSet) -> Option<RunId> {
    let mut earlier: BTreeMap<RunId, TaskSet> = BTreeMap::new();
    for each in history.iter().filter(|each| each.run_id < run && !each.is_control && each.run.is_some()) {
        earlier.entry(each.run_id).or_default().entry(&each.task);
    }
    earlier.into_iter().rfind(|(_, tried)| tried.overlaps(tasks)).map(|(run, _)| run)
}

/// Those of two runs or more. A run continues the first trend whose latest run it overlaps. Control runs and hidden ones are left out.
pub fn trends(history: &[TaskHistory]) -> Vec<Trend> {
    let mut runs: BTreeMap<(&str, RunId), Vec<&TaskHistory>> = BTreeMap::new();
    for each in history.iter().filter(|each| !each.is_control) {
        runs.entry((&each.task.key.suite, each.run_id)).or_default().push(each);
    }
    let mut all: Vec<(Trend, TaskSet)> = Vec::new();
    for ((suite, _), results) in runs {
        let Some(run) = results[0].run.clone() else { continue };
        let tasks: TaskSet = results.iter().map(|each| &each.task).collect();
        let Some(rate) = Rate::of_tasks(&results.iter().map(|each| each.tally).collect::<Vec<_>>()) else {
            continue;
        };
        let point = (run, rate);
        match all.iter_mut().find(|(trend, latest)| trend.suite == suite && latest.overlaps(&tasks)) {
            Some((trend, latest)) => {
                trend.runs.push(point);
                *latest = tasks;
            }
            None => all.push((Trend { suite: suite.to_owned(), runs: vec![point] }, tasks)),
        }
    }
    all.into_iter().map(|(trend, _)| trend).filter(|trend| trend.runs.len() > 1).collect()
}
