//! Process health, the composite, and lucky successes.

use serde::Serialize;
use stepmark_model::{ByTask, CriterionRole, LevelRole};
use utoipa::ToSchema;

use super::groups::group_of;
use super::{Count, Figure, Group, Grouping, Slice, Slices, Trial, by_task};
use crate::estimate::share;
use crate::verdict::mean;

/// The share of passes that may be lucky.
pub const LUCKY_LIMIT: f64 = 0.1;

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Mean {
    pub mean: f64,
    /// How many have a value.
    pub trajectories: usize,
}

impl Mean {
    pub(super) fn of(values: impl Iterator<Item = f64>) -> Option<Mean> {
        let values: Vec<f64> = values.collect();
        Some(Mean { trajectories: values.len(), mean: mean(values.into_iter())? })
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Process {
    /// Optimal steps over actual, and at most 1.
    pub efficiency: Option<Mean>,
    pub tool_use: Option<Mean>,
    pub recovery: Option<Mean>,
    /// The weighted mean of those three. It tells how smoothly calls went, and not whether they were the right ones.
    pub health: Option<Mean>,
    pub health_of_passes: Option<Mean>,
    pub health_of_failures: Option<Mean>,
    pub composite: Option<Mean>,
    /// Passes whose process is poor, by people's verdict or else by its health.
    pub lucky: Count,
    /// Of the passes.
    pub lucky_share: Option<f64>,
    /// Process health in tenths, each named by its lower end.
    pub of_passes: Vec<Group>,
    pub of_failures: Vec<Group>,
}

/// Where a task states no optimum, the shortest of two or more passing trials stands in.
fn shortest_passes(trials: &[Trial]) -> ByTask<Option<usize>> {
    let mut shortest = ByTask::default();
    for (task, passes) in by_task(trials.iter().filter(|trial| trial.passed() == Some(true))).iter() {
        if passes.len() > 1 {
            *shortest.entry(task) = passes.iter().map(|trial| trial.facts.agent_steps).min();
        }
    }
    shortest
}

pub(super) fn process(trials: &[Trial], slices: &mut Slices) -> Process {
    let shortest = shortest_passes(trials);
    let parts = |Trial { facts, definition, task, .. }: &Trial| {
        let optimal =
            definition.optimal_steps.map(|steps| steps as usize).or_else(|| *shortest.get(task.as_ref()?)?);
        let (calls, errors) = facts
            .tools
            .values()
            .fold((0, 0), |(calls, errors), tool| (calls + tool.calls, errors + tool.errors));
        let efficiency = optimal.and_then(|optimal| share(optimal.min(facts.agent_steps), facts.agent_steps));
        [efficiency, share(facts.sensible_calls, calls), share(facts.recovered, errors)]
    };
    let health = |trial: &Trial| {
        let weights = trial
            .definition
            .kind
            .as_ref()
            .and_then(|kind| trial.settings.process_weights.get(kind))
            .unwrap_or(&[1.0; 3]);
        let known = parts(trial)
            .into_iter()
            .zip(weights)
            .filter_map(|(part, weight)| Some((part? * weight, *weight)));
        let (sum, weight) =
            known.fold((0.0, 0.0), |(sum, total), (part, weight)| (sum + part, total + weight));
        (weight > 0.0).then(|| sum / weight)
    };
    let composite = |trial: &Trial| {
        let weight = trial.settings.outcome_weight;
        Some(weight * f64::from(trial.passed()?) + (1.0 - weight) * health(trial)?)
    };
    let is_poor = |trial: &&Trial| match trial.is_judged(CriterionRole::Process, LevelRole::Poor) {
        Some(is_poor) => is_poor,
        None => health(trial).is_some_and(|health| health < trial.settings.poor_process),
    };
    let passes = || trials.iter().filter(|trial| trial.passed() == Some(true));
    let failures = || trials.iter().filter(|trial| trial.passed() == Some(false));
    let lucky = slices.count(Slice::Figure(Figure::Lucky), passes().filter(is_poor));
    let tenth = |trial: &Trial| Some(((health(trial)? * 10.0 + 1e-9) as u32).min(9));
    let lower_end = |tenth| format!("0.{tenth}");
    let of_passes = slices.split(group_of(Grouping::HealthOfPasses), passes(), tenth, lower_end);
    let of_failures = slices.split(group_of(Grouping::HealthOfFailures), failures(), tenth, lower_end);
    let [efficiency, tool_use, recovery] =
        [0, 1, 2].map(|part| Mean::of(trials.iter().filter_map(|trial| parts(trial)[part])));
    Process {
        efficiency,
        tool_use,
        recovery,
        health: Mean::of(trials.iter().filter_map(health)),
        health_of_passes: Mean::of(passes().filter_map(health)),
        health_of_failures: Mean::of(failures().filter_map(health)),
        composite: Mean::of(trials.iter().filter_map(composite)),
        lucky_share: share(lucky.trajectories, passes().count()),
        lucky,
        of_passes,
        of_failures,
    }
}
