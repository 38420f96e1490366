//! Whether a run's rewards can be read as passes and failures.

use serde::Serialize;
use stepmark_model::{Phrase, phrase};
use utoipa::ToSchema;

use super::{Run, Trial};
use crate::code_graders::PassMark;

/// Nobody has set the least reward that passes, and it does not look like 1.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct RewardDoubt {
    /// If so, outcomes by reward are unknown. If not, only a reward of 1 passes.
    pub goes_above_one: bool,
    /// Its base or a run of its suite, if that one's rewards go above 1.
    pub above_one_in: Option<String>,
    pub lowest: f64,
    pub highest: f64,
}

impl RewardDoubt {
    pub fn describe(&self) -> Phrase {
        let RewardDoubt { lowest, highest, .. } = self;
        if self.goes_above_one {
            phrase!(
                "Its rewards are not from 0 to 1 (those here are from {lowest} to {highest}), so outcomes by reward are unknown until someone sets the least that passes.",
                "奖励不在 0 到 1 的范围内（此处为 {lowest} 到 {highest}），在设定通过所需的最低奖励之前，按奖励判定的结果均为未知。"
            )
        } else if let Some(other) = &self.above_one_in {
            phrase!(
                "Its rewards go no higher than {highest}, while those of {other} go above 1, so 1 may not be a pass. Set the least that passes.",
                "其奖励最高为 {highest}，而 {other} 的奖励高于 1，因此 1 未必表示通过。请设定通过所需的最低奖励。"
            )
        } else {
            phrase!(
                "Its rewards never reach 1 (the highest is {highest}), so each counts as a failure. If a lower reward passes, set the least that does.",
                "奖励从未达到 1（最高为 {highest}），因此全部算作未通过。如果更低的奖励也算通过，请设定通过所需的最低奖励。"
            )
        }
    }

    /// A first guess at the least that passes, unless the run may have only the low end of its scale.
    pub fn suggestion(&self) -> Option<f64> {
        if self.highest <= 1.0 && (self.goes_above_one || self.above_one_in.is_some()) {
            return None;
        }
        Some(if self.highest > 0.0 { self.highest } else { 1.0 })
    }
}

fn pass_mark(run: &Run, trial: &Trial) -> PassMark {
    PassMark::of(run.pass_at, &trial.settings, run.rewards_above_one)
}

fn is_scored_above_one(run: &Run) -> bool {
    run.trials.iter().any(|trial| pass_mark(run, trial).passes(1.0) != Some(true))
}

/// `compared` is the run that it is held against, if any.
pub(super) fn reward_doubt<'a>(
    run: &'a Run,
    compared: Option<&Run>,
) -> Option<(RewardDoubt, Vec<&'a Trial>)> {
    let has_no_mark =
        |trial: &&Trial| trial.reward.is_some() && !matches!(pass_mark(run, trial), PassMark::AtLeast(_));
    let trials: Vec<&Trial> = run.trials.iter().filter(has_no_mark).collect();
    let rewards = || trials.iter().filter_map(|trial| trial.reward);
    let (lowest, highest) = (rewards().reduce(f64::min)?, rewards().reduce(f64::max)?);
    let compared = compared.filter(|other| is_scored_above_one(other)).map(|other| other.name.clone());
    let (goes_above_one, above_one_in) = (run.rewards_above_one, compared.or(run.peer_above_one.clone()));
    let is_doubtful =
        goes_above_one || above_one_in.is_some() || PassMark::One.passes(highest) == Some(false);
    is_doubtful.then_some((RewardDoubt { goes_above_one, above_one_in, lowest, highest }, trials))
}
