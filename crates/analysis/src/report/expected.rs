//! What the team's suites and cases ask of a run.

use std::collections::{BTreeMap, HashMap};

use stepmark_model::{ByTask, Case, Purpose, Risk, TaskKey, TaskSet, TriedTask};

use super::{Run, Trial};

/// A task as a suite lists it.
pub struct ListedTask {
    /// The suite that lists it, which may only refer to it.
    pub suite: String,
    pub purpose: Purpose,
    pub task: TriedTask,
    pub risk: Option<Risk>,
}

/// All that the team has laid down, and what its runs have tried.
#[derive(Default)]
pub struct Standards {
    pub listed: Vec<ListedTask>,
    /// Those in the regression suite.
    pub cases: Vec<Case>,
    /// Each with its run's id.
    pub tried: Vec<(i64, TriedTask)>,
}

#[derive(Default)]
pub struct Expected {
    /// Those that it must have tried.
    pub tasks: TaskSet,
    /// Those that it must not fail.
    pub regression: TaskSet,
    /// The tasks of the suite's previous run.
    pub last_time: TaskSet,
    /// Regression and high-risk tasks of other suites that may well be this run's.
    pub namesakes: Vec<TaskKey>,
    /// Regression cases whose task no run has.
    pub unmatched: Vec<Case>,
}

/// `declared` are the suites that the run was put in. `last_time` and `unmatched` are left to the caller.
pub fn expected(run: &Run, declared: &[String], Standards { listed, cases, tried }: &Standards) -> Expected {
    let own: TaskSet = run.trials.iter().filter_map(|trial| trial.task.as_ref()).collect();
    let runs_of: ByTask<Vec<i64>> = tried.iter().map(|(run, task)| (task, *run)).collect();
    let mut tasks_of: BTreeMap<i64, TaskSet> = BTreeMap::new();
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
    });
    let (of_cases, namesakes) = (Vec::from_iter(of_cases), Namesakes::new(run, tried));
    for ListedTask { suite, purpose, task, risk } in listed.iter().chain(&of_cases) {
        let is_regression = *purpose == Purpose::Regression;
        let runs_its_suite = *suite != task.key.suite && declared.contains(suite);
        if runs_its_suite || declared.contains(&task.key.suite) {
            if is_regression {
                expected.regression.entry(task);
            }
            if *purpose != Purpose::Exploration && (runs_its_suite || is_asked(task, *purpose)) {
                expected.tasks.entry(task);
            }
        } else if (is_regression || *risk == Some(Risk::High)) && namesakes.has_with_no_suite(task) {
            expected.namesakes.push(task.key.clone());
        }
    }
    // A regression suite may have no tasks listed, and be known only by its runs.
    let of_regression = run.trials.iter().filter(|trial| trial.settings.purpose == Purpose::Regression);
    for task in of_regression.filter_map(|trial| trial.task.as_ref()) {
        expected.regression.entry(task);
    }
    for case in cases {
        if namesakes.fails_in_another_suite(&case.task(), &expected.regression) {
            expected.namesakes.push(case.points_to.clone());
        }
    }
    expected.namesakes.sort();
    expected.namesakes.dedup();
    expected
}

/// Finds the run's trials of a task that belongs to another suite.
struct Namesakes<'a> {
    by_id: HashMap<&'a str, Vec<(&'a TriedTask, &'a Trial)>>,
    statements: HashMap<&'a TaskKey, Vec<&'a TriedTask>>,
}

impl<'a> Namesakes<'a> {
    fn new(run: &'a Run, tried: &'a [(i64, TriedTask)]) -> Namesakes<'a> {
        let mut found = Namesakes { by_id: HashMap::new(), statements: HashMap::new() };
        for (task, trial) in run.trials.iter().filter_map(|trial| Some((trial.task.as_ref()?, trial))) {
            found.by_id.entry(&task.key.task).or_default().push((task, trial));
        }
        for (_, task) in tried.iter().filter(|(_, task)| task.statement.is_some()) {
            found.statements.entry(&task.key).or_default().push(task);
        }
        found
    }

    fn with_id(&self, task: &TriedTask) -> impl Iterator<Item = (&'a TriedTask, &'a Trial)> {
        self.by_id.get(task.key.task.as_str()).into_iter().flatten().copied()
    }

    /// Whether someone may have forgotten to name the run's suite.
    fn has_with_no_suite(&self, task: &TriedTask) -> bool {
        let stated = self.statements.get(&task.key).into_iter().flatten().copied();
        let stated: Vec<&TriedTask> = stated.chain(task.statement.as_ref().map(|_| task)).collect();
        self.with_id(task).any(|(own, _)| {
            !own.key.is_declared()
                && (stated.is_empty() || stated.iter().any(|each| !each.is_stated_unlike(own)))
        })
    }

    /// Whether the run and the case may have been parted by moving one of them.
    fn fails_in_another_suite(&self, case: &TriedTask, regression: &TaskSet) -> bool {
        self.with_id(case).any(|(own, trial)| {
            let is_alike = if case.key.is_declared() {
                case.statement.is_some() && case.statement == own.statement
            } else {
                !case.is_stated_unlike(own)
            };
            is_alike && own.key.is_declared() && trial.passed() == Some(false) && !regression.contains(own)
        })
    }
}
