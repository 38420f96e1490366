//! Rates with their uncertainty. Intervals are two-sided and 95%.

mod corrected;
mod strata;
mod tasks;
#[cfg(test)]
mod tests;
mod weighted;

pub use corrected::{CorrectedRate, LABELS_FOR_CORRECTION, corrected_rate};
pub use strata::{FailureRate, Found, Strata};
pub use tasks::{Paired, PassRate, Tally, mcnemar, paired_difference, pass_k, pass_rate};
pub use weighted::{Weighted, WeightedShare, weighted_share};

/// The 97.5th percentile of the normal distribution.
pub(crate) const Z: f64 = 1.959_963_984_540_054;

pub type Interval = (f64, f64);

/// The score interval for `hits` of `count` independent trials.
pub fn wilson(hits: usize, count: usize) -> Option<Interval> {
    (count > 0).then(|| wilson_at(Z, hits as f64, count as f64))
}

/// The counts may be effective ones, and so need not be whole.
fn wilson_at(z: f64, hits: f64, count: f64) -> Interval {
    let centre = (hits + z * z / 2.0) / (count + z * z);
    let half = z * (hits * (count - hits) / count + z * z / 4.0).sqrt() / (count + z * z);
    // Rounding must not leave a rate of 0 or 1 outside its own interval.
    (if hits == 0.0 { 0.0 } else { centre - half }, if hits == count { 1.0 } else { centre + half })
}

/// Interpolated between the two nearest values.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let place = sorted.len().checked_sub(1)? as f64 * share;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    Some(below + (above - below) * place.fract())
}

/// A part of a whole, if there is a whole.
pub fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
