//! Whether a run's rewards can be read as passes and failures.

use serde::Serialize;
use stepmark_model::{Phrase, phrase};
use utoipa::ToSchema;

use super::{Run, Trial};
use crate::code_graders::PassMark;

/// Nobody has set the least reward that passes, and it does not look like 1.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct RewardDoubt {
    /// If so, outcomes by reward are unknown. If not, no reward reaches 1, and they are all failures.
    pub goes_above_one: bool,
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
        } else {
            phrase!(
                "Its rewards never reach 1 (the highest is {highest}), so each counts as a failure. If a lower reward passes, set the least that does.",
                "奖励从未达到 1（最高为 {highest}），因此全部算作未通过。如果更低的奖励也算通过，请设定通过所需的最低奖励。"
            )
        }
    }

    /// A first guess at the least that passes.
    pub fn suggestion(&self) -> f64 {
        if self.highest > 0.0 { self.highest } else { 1.0 }
    }
}

pub(super) fn reward_doubt(run: &Run) -> Option<(RewardDoubt, Vec<&Trial>)> {
    let has_no_mark = |trial: &&Trial| {
        let mark = PassMark::of(run.pass_at, &trial.settings, run.rewards_above_one);
        trial.reward.is_some() && !matches!(mark, PassMark::AtLeast(_))
    };
    let trials: Vec<&Trial> = run.trials.iter().filter(has_no_mark).collect();
    let rewards = || trials.iter().filter_map(|trial| trial.reward);
    let (lowest, highest) = (rewards().reduce(f64::min)?, rewards().reduce(f64::max)?);
    let is_doubtful = run.rewards_above_one || PassMark::One.passes(highest) == Some(false);
    is_doubtful.then_some((RewardDoubt { goes_above_one: run.rewards_above_one, lowest, highest }, trials))
}
