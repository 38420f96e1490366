//! Among reviewers who each chose a step: whether it was the same one.

use super::pairs;
use crate::agreement::mean_interval;
use crate::estimate::{Interval, quantile};
use crate::verdict::mean;

/// Shares are of pairs of reviewers, averaged within each trajectory first.
#[derive(Clone, Debug, PartialEq)]
pub struct StepAgreement {
    pub trajectories: usize,
    pub same: f64,
    pub same_interval: Option<Interval>,
    pub within_one: f64,
    pub within_one_interval: Option<Interval>,
    pub median_gap: f64,
    /// The share on the same step if people chose at random. Errors that cluster early make true chance higher.
    pub chance: f64,
}

/// Each trajectory is its unit, its number of steps, and the numbers of the steps chosen.
pub fn step_agreement(trajectories: &[(usize, i64, Vec<u32>)]) -> Option<StepAgreement> {
    let paired: Vec<_> = trajectories.iter().filter(|(.., chosen)| chosen.len() > 1).collect();
    let gaps = |chosen: &[u32]| pairs(chosen).map(|(a, b)| f64::from(a.abs_diff(*b))).collect::<Vec<f64>>();
    let within = |most: f64| {
        let share = |chosen| mean(gaps(chosen).into_iter().map(|gap| f64::from(gap <= most)));
        let shares: Vec<(usize, f64)> =
            paired.iter().filter_map(|(unit, _, chosen)| Some((*unit, share(chosen)?))).collect();
        Some((mean(shares.iter().map(|(_, share)| *share))?, mean_interval(&shares)))
    };
    let ((same, same_interval), (within_one, within_one_interval)) = (within(0.0)?, within(1.0)?);
    let mut all: Vec<f64> = paired.iter().flat_map(|(.., chosen)| gaps(chosen)).collect();
    all.sort_by(f64::total_cmp);
    Some(StepAgreement {
        trajectories: paired.len(),
        same,
        same_interval,
        within_one,
        within_one_interval,
        median_gap: quantile(&all, 0.5)?,
        chance: mean(paired.iter().map(|(_, steps, _)| 1.0 / *steps as f64))?,
    })
}
