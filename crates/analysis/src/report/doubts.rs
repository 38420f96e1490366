//! Signs that the evaluation, and not the agent, is at fault.

use serde::Serialize;
use stepmark_model::{ByTask, CriterionRole, Keyed, LevelRole, RunId, TaskKey, Tier, TriedTask};
use utoipa::ToSchema;

use super::rewards::reward_doubt;
use super::{Count, Figure, RewardDoubt, Run, Slice, Slices, Trial, by_task};
use crate::estimate::Tally;

/// Basic, advanced and stress tasks, as 3:5:2.
const TIER_MIX: [f64; 3] = [0.3, 0.5, 0.2];
const TIER_TOLERANCE: f64 = 0.15;
const MASTERY_RUNS: usize = 3;

/// One task's result in one run.
#[derive(Clone, Debug)]
pub struct TaskHistory {
    pub run_id: RunId,
    /// Absent if it is hidden from the viewer.
    pub run: Option<String>,
    pub is_control: bool,
    pub task: TriedTask,
    pub tally: Tally,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DoubtedTasks {
    pub tasks: Vec<TaskKey>,
    #[serde(skip)]
    pub tried: Vec<TriedTask>,
    /// This run's trials of them.
    #[serde(flatten)]
    pub count: Count,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Doubts {
    pub rewards: Option<RewardDoubt>,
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
    let own = by_task(&run.trials);
    let past: ByTask<Vec<&TaskHistory>> = history.iter().map(|each| (&each.task, each)).collect();
    let mut doubted = |figure: Figure, found: Vec<(&TriedTask, &Vec<&Trial>)>| {
        let mut trials: Vec<&Trial> = found.iter().flat_map(|(_, trials)| trials.iter().copied()).collect();
        trials.sort_by_key(|trial| trial.id);
        DoubtedTasks {
            count: slices.count(Slice::Figure(figure), trials),
            tasks: found.iter().map(|(task, _)| task.key.clone()).collect(),
            tried: found.iter().map(|&(task, _)| task.clone()).collect(),
        }
    };
    let by_history = |test: &dyn Fn(&[&TaskHistory]) -> bool| {
        own.iter().filter(|(task, _)| past.get(task).is_some_and(|all| test(all))).collect()
    };
    let by_trial = |test: &dyn Fn(&Trial) -> bool| {
        own.iter().filter(|(_, trials)| trials.iter().any(|trial| test(trial))).collect()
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
    let tiers: Vec<Tier> = own.iter().filter_map(|(_, trials)| trials[0].definition.tier).collect();
    let tier_mix: [usize; 3] =
        std::array::from_fn(|at| tiers.iter().filter(|tier| **tier == Tier::ALL[at]).count());
    let is_off =
        |(count, wanted): (&usize, f64)| (*count as f64 / tiers.len() as f64 - wanted).abs() > TIER_TOLERANCE;
    Doubts {
        rewards: reward_doubt(run, None).map(|(doubt, _)| doubt),
        never_pass: doubted(Figure::NeverPass, by_history(&never_passes)),
        cannot_judge: doubted(Figure::CannotJudge, by_trial(&|trial| trial.cannot_judge)),
        blamed: doubted(
            Figure::EvaluationBlamed,
            by_trial(&|trial| trial.is_judged(CriterionRole::Blame, LevelRole::Evaluation) == Some(true)),
        ),
        passed_by_control: doubted(
            Figure::PassedByControl,
            by_history(&|all| all.iter().any(|each| each.is_control && each.tally.passed > 0)),
        ),
        mastered: doubted(Figure::Mastered, by_history(&is_mastered)),
        tier_mix_is_off: tiers.len() >= 10 && tier_mix.iter().zip(TIER_MIX).any(is_off),
        tier_mix,
    }
}
