//! Pass rates across runs of the same tasks.

use std::collections::BTreeMap;

use stepmark_model::{RunId, TaskSet};

use crate::report::{Rate, TaskHistory};

/// Runs of one suite that share their tasks, the oldest first, each with its pass rate.
pub struct Trend {
    pub suite: String,
    pub runs: Vec<(String, Rate)>,
}

/// The run before this one among runs of the same tasks.
pub fn previous_run(history: &[TaskHistory], run: &str) -> Option<String> {
    let trends = trends(history);
    let mut pairs = trends.iter().flat_map(|trend| trend.runs.windows(2));
    pairs.find(|pair| pair[1].0 == run).map(|pair| pair[0].0.clone())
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
