//! A machine grader's pass rate, corrected by people's verdicts on a random sample: prediction-powered inference.

use super::{Interval, Z, wilson, wilson_at};
use crate::verdict::mean;

/// With fewer verdicts than this, the corrected interval covers the truth too seldom.
pub const LABELS_FOR_CORRECTION: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CorrectedRate {
    /// Over the sample and the rest.
    pub by_grader: f64,
    pub by_people: f64,
    pub estimate: f64,
    pub interval: Interval,
    /// If not, the estimate and its Wilson interval rest on people's verdicts alone.
    pub is_corrected: bool,
}

fn covariance(a: &[f64], b: &[f64]) -> Option<f64> {
    let (mean_a, mean_b) = (mean(a.iter().copied())?, mean(b.iter().copied())?);
    mean(a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)))
}

/// How much to rely on the grader, from 0 to 1, for the narrowest interval.
pub(super) fn tuned_weight(people: &[f64], grader: &[f64], rest: &[f64]) -> Option<f64> {
    let all = [grader, rest].concat();
    let variance = covariance(&all, &all)? * all.len() as f64 / (all.len() as f64 - 1.0);
    let weight = covariance(people, grader)? / ((1.0 + grader.len() as f64 / rest.len() as f64) * variance);
    Some(if variance > 1e-24 { weight.clamp(0.0, 1.0) } else { 0.0 })
}

/// The estimate and its standard error.
pub(super) fn weighted(people: &[f64], grader: &[f64], rest: &[f64], weight: f64) -> Option<(f64, f64)> {
    let errors: Vec<f64> =
        people.iter().zip(grader).map(|(person, grader)| person - weight * grader).collect();
    let variance = weight * weight * covariance(rest, rest)? / rest.len() as f64
        + covariance(&errors, &errors)? / errors.len() as f64;
    Some((weight * mean(rest.iter().copied())? + mean(errors.into_iter())?, variance.sqrt()))
}

/// Wilson's, on as many verdicts as would give this standard error. The normal interval is too narrow where failures are rare.
fn score_interval(estimate: f64, se: f64, verdicts: usize) -> Interval {
    let rate = estimate.clamp(0.0, 1.0);
    let effective = (rate * (1.0 - rate) / (se * se)).max(verdicts as f64);
    wilson_at(Z, rate * effective, effective)
}

/// `sample` is whether people and the grader passed each; `rest`, whether the grader passed the others.
pub fn corrected_rate(sample: &[(bool, bool)], rest: &[bool]) -> Option<CorrectedRate> {
    let (people, grader): (Vec<f64>, Vec<f64>) =
        sample.iter().map(|&(a, b)| (f64::from(a), f64::from(b))).unzip();
    let rest: Vec<f64> = rest.iter().map(|&passed| f64::from(passed)).collect();
    let by_people = mean(people.iter().copied())?;
    let can_correct = sample.len() >= LABELS_FOR_CORRECTION && people != grader;
    let weight = if can_correct { tuned_weight(&people, &grader, &rest) } else { None };
    let corrected =
        weight.and_then(|weight| weighted(&people, &grader, &rest, weight)).filter(|(_, se)| *se > 1e-12);
    let (estimate, interval) = match corrected {
        Some((estimate, se)) => (estimate.clamp(0.0, 1.0), score_interval(estimate, se, sample.len())),
        None => (by_people, wilson(sample.iter().filter(|(passed, _)| *passed).count(), sample.len())?),
    };
    let by_grader = mean(grader.into_iter().chain(rest))?;
    Some(CorrectedRate { by_grader, by_people, estimate, interval, is_corrected: corrected.is_some() })
}
