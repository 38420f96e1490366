//! What the team's suites and cases ask of a run.

use std::collections::{BTreeMap, BTreeSet};

use stepmark_model::{ByTask, Case, Purpose, RunId, TaskKey, TaskSet, TrajectoryId, TriedTask};

use super::namesakes::Namesakes;
use super::{ListedTask, Run, Standards};

#[derive(Default)]
pub struct Expected {
    /// Those that it must have tried.
    pub tasks: TaskSet,
    /// Those that it must not fail.
    pub regression: TaskSet,
    /// The tasks of the suite's previous run.
    pub last_time: TaskSet,
    /// Tasks that other suites guard, and that may well be this run's.
    pub namesakes: Vec<TaskKey>,
    /// Guarded tasks that may be this run's, but for what redaction took out of a statement.
    pub restated: Vec<TaskKey>,
    /// Copies that people had reviewed, and that left the run when its records were read again.
    pub reviewed_copies: Vec<TrajectoryId>,
    /// Regression cases whose task no run has.
    pub unmatched: Vec<Case>,
}

/// `declared` are the suites that the run was put in. `last_time`, `reviewed_copies` and `unmatched` are left to the caller.
pub fn expected(run: &Run, declared: &[String], standards: &Standards) -> Expected {
    let Standards { listed, cases, tried, .. } = standards;
    let own: TaskSet = run.trials.iter().filter_map(|trial| trial.task.as_ref()).collect();
    let runs_of: ByTask<Vec<RunId>> = tried.iter().map(|(run, task)| (task, *run)).collect();
    let mut tasks_of: BTreeMap<RunId, TaskSet> = BTreeMap::new();
    for (run, task) in tried {
        tasks_of.entry(*run).or_default().entry(task);
    }
    tasks_of.retain(|_, tasks| tasks.overlaps(&own));
    let has_any_listed = listed.iter().any(|each| !each.task.key.is_declared() && own.contains(&each.task));
    // Unrelated runs share the default suite, so one is held only to the tasks of runs like it.
    let is_asked = |task: &TriedTask, purpose| match runs_of.matching(task).collect::<Vec<_>>().as_slice() {
        _ if task.key.is_declared() => true,
        [] => has_any_listed && purpose == Purpose::Capability,
        found => found.iter().flat_map(|(_, runs)| *runs).any(|run| tasks_of.contains_key(run)),
    };

    let mut expected = Expected::default();
    let of_cases = cases.iter().map(|case| ListedTask {
        suite: case.points_to.suite.clone(),
        purpose: Purpose::Regression,
        task: case.task(),
        risk: None,
        has_grader: false,
    });
    let (of_cases, namesakes) = (Vec::from_iter(of_cases), Namesakes::new(run, standards));
    let mut of_other_suites = Vec::new();
    for each @ ListedTask { suite, purpose, task, .. } in listed.iter().chain(&of_cases) {
        let is_regression = *purpose == Purpose::Regression;
        let runs_its_suite = *suite != task.key.suite && declared.contains(suite);
        if runs_its_suite || declared.contains(&task.key.suite) {
            if is_regression {
                expected.regression.entry(task);
            }
            if *purpose != Purpose::Exploration && (runs_its_suite || is_asked(task, *purpose)) {
                expected.tasks.entry(task);
            }
        } else {
            of_other_suites.push(each);
        }
    }
    // A regression suite may have no tasks listed, and be known only by its runs.
    let of_regression = run.trials.iter().filter(|trial| trial.settings.purpose == Purpose::Regression);
    for task in of_regression.filter_map(|trial| trial.task.as_ref()) {
        expected.regression.entry(task);
    }
    for each in of_other_suites {
        if namesakes.escapes(each, &expected.regression) {
            expected.namesakes.push(each.task.key.clone());
        }
    }
    for case in cases {
        if namesakes.fails_in_another_suite(case, &expected.regression) {
            expected.namesakes.push(case.points_to.clone());
        }
    }
    let restated =
        listed.iter().chain(&of_cases).filter(|each| namesakes.may_differ_by_redaction(&each.task));
    expected.restated = Vec::from_iter(BTreeSet::from_iter(restated.map(|each| each.task.key.clone())));
    expected.namesakes.sort();
    expected.namesakes.dedup();
    expected
}
