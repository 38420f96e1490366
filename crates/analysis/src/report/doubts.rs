//! Signs that the evaluation, and not the agent, is at fault.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use stepmark_model::{Keyed, TaskKey, Tier};
use utoipa::ToSchema;

use super::{Count, Run, Slices};
use crate::estimate::Tally;

/// Basic, advanced and stress tasks, as 3:5:2.
const TIER_MIX: [f64; 3] = [0.3, 0.5, 0.2];
const TIER_TOLERANCE: f64 = 0.15;
const MASTERY_RUNS: usize = 3;

/// One task's result in one run.
#[derive(Clone, Debug)]
pub struct TaskHistory {
    pub run_id: i64,
    pub run: String,
    pub is_control: bool,
    pub task: TaskKey,
    pub tally: Tally,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DoubtedTasks {
    pub tasks: Vec<TaskKey>,
    /// This run's trials of them.
    #[serde(flatten)]
    pub count: Count,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Doubts {
    /// Tried at least twice, in any run, and never passed.
    pub never_pass: DoubtedTasks,
    pub cannot_judge: DoubtedTasks,
    /// People blamed the evaluation itself.
    pub blamed: DoubtedTasks,
    pub passed_by_control: DoubtedTasks,
    /// Above 90% in this run and the two before.
    pub mastered: DoubtedTasks,
    /// How many tasks are basic, advanced and stress.
    pub tier_mix: [usize; 3],
    pub tier_mix_is_off: bool,
}

/// `history` comes the oldest run first.
pub(super) fn doubts(run: &Run, history: &[TaskHistory], slices: &mut Slices) -> Doubts {
    let mut by_task: BTreeMap<&TaskKey, Vec<&TaskHistory>> =
        run.trials.iter().filter_map(|trial| Some((trial.task.as_ref()?, Vec::new()))).collect();
    for each in history {
        by_task.get_mut(&each.task).into_iter().for_each(|all| all.push(each));
    }
    let mut doubted = |slice: &str, tasks: BTreeSet<&TaskKey>| DoubtedTasks {
        count: slices.count(
            slice.to_owned(),
            run.trials.iter().filter(|trial| trial.task.as_ref().is_some_and(|task| tasks.contains(task))),
        ),
        tasks: tasks.into_iter().cloned().collect(),
    };
    let by_history = |test: &dyn Fn(&[&TaskHistory]) -> bool| {
        by_task.iter().filter(|(_, all)| test(all)).map(|(task, _)| *task).collect()
    };
    let by_trial = |test: &dyn Fn(&super::Trial) -> bool| {
        run.trials.iter().filter(|trial| test(trial)).filter_map(|trial| trial.task.as_ref()).collect()
    };
    let never_passes = |all: &[&TaskHistory]| {
        let real = || all.iter().filter(|each| !each.is_control);
        real().all(|each| each.tally.passed == 0) && real().map(|each| each.tally.trials).sum::<usize>() > 1
    };
    let is_mastered = |all: &[&TaskHistory]| {
        let latest =
            all.iter().rev().filter(|each| !each.is_control && each.run_id <= run.id).take(MASTERY_RUNS);
        latest.filter(|each| each.tally.rate() > 0.9).count() == MASTERY_RUNS
    };
    let tiers: BTreeMap<_, Tier> =
        run.trials.iter().filter_map(|trial| trial.task.as_ref().zip(trial.definition.tier)).collect();
    let tier_mix: [usize; 3] =
        std::array::from_fn(|at| tiers.values().filter(|tier| **tier == Tier::ALL[at]).count());
    let is_off =
        |(count, wanted): (&usize, f64)| (*count as f64 / tiers.len() as f64 - wanted).abs() > TIER_TOLERANCE;
    Doubts {
        never_pass: doubted("never_pass", by_history(&never_passes)),
        cannot_judge: doubted("cannot_judge", by_trial(&|trial| trial.cannot_judge)),
        blamed: doubted("evaluation_blamed", by_trial(&|trial| trial.verdict("blame") == Some("evaluation"))),
        passed_by_control: doubted(
            "passed_by_control",
            by_history(&|all| all.iter().any(|each| each.is_control && each.tally.passed > 0)),
        ),
        mastered: doubted("mastered", by_history(&is_mastered)),
        tier_mix_is_off: tiers.len() >= 10 && tier_mix.iter().zip(TIER_MIX).any(is_off),
        tier_mix,
    }
}
