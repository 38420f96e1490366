//! Percentile intervals that resample whole units, and the rules for when one may be shown.

use std::collections::{BTreeMap, BTreeSet};

use super::alpha::Patterns;
use super::{Coefficient, Metric, tally};
use crate::estimate::{Interval, quantile};
use crate::verdict::mean;

const RESAMPLES: usize = 2000;
const SEED: u64 = 1;
/// With fewer units than this, alpha says more about the sample than about the raters.
pub const MIN_UNITS: usize = 10;
pub const UNITS_FOR_INTERVAL: usize = 20;

stepmark_model::keyed_enum! {
    /// Where a whole interval lies.
    pub enum Standing {
        Meets = "meets_target", "Meets the target", "达到目标";
        Misses = "below_target", "Misses the target", "未达目标";
        Unclear = "not_yet_clear", "Not yet clear", "尚不明确";
    }
}

impl Standing {
    pub fn at_least((low, high): Interval, target: f64) -> Standing {
        match (low >= target, high < target) {
            (true, _) => Standing::Meets,
            (_, true) => Standing::Misses,
            _ => Standing::Unclear,
        }
    }

    pub fn at_most((low, high): Interval, target: f64) -> Standing {
        Standing::at_least((-high, -low), -target)
    }
}

/// The interval of `statistic`, which is given the drawn units' members, and how many resamples had no value.
fn resample<T: Copy>(units: &[Vec<T>], statistic: impl Fn(&[T]) -> Option<f64>) -> (Option<Interval>, usize) {
    let (mut random, mut drawn) = (fastrand::Rng::with_seed(SEED), Vec::new());
    let draw = |_| {
        drawn.clear();
        // A unit that is drawn twice counts twice.
        units.iter().for_each(|_| drawn.extend_from_slice(&units[random.u64(..units.len() as u64) as usize]));
        statistic(&drawn)
    };
    let mut values: Vec<f64> = (0..RESAMPLES).filter_map(draw).collect();
    values.sort_by(f64::total_cmp);
    (quantile(&values, 0.025).zip(quantile(&values, 0.975)), RESAMPLES - values.len())
}

fn by_unit<T>(members: impl IntoIterator<Item = (usize, T)>) -> Vec<Vec<T>> {
    let mut units: BTreeMap<usize, Vec<T>> = BTreeMap::new();
    for (unit, member) in members {
        units.entry(unit).or_default().push(member);
    }
    units.into_values().collect()
}

/// The interval of the values' mean, each given with its unit, if there are units enough and it has a width.
pub fn mean_interval(values: &[(usize, f64)]) -> Option<Interval> {
    let units = by_unit(values.iter().copied());
    if units.len() < UNITS_FOR_INTERVAL {
        return None;
    }
    let (interval, _) = resample(&units, |drawn| mean(drawn.iter().copied()));
    interval.filter(|(low, high)| high - low > 1e-12)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reliability {
    pub alpha: Coefficient,
    /// Those that hold a paired item.
    pub units: usize,
    /// Those with a rating other than the commonest.
    pub varied_units: usize,
    /// As the resamples gave it. People are shown [`Reliability::interval`].
    pub resampled: Option<Interval>,
    pub undefined_resamples: usize,
}

impl Reliability {
    /// `units` has each item's unit.
    pub(super) fn of(items: &[Vec<f64>], units: &[usize], metric: Metric) -> Reliability {
        let patterns = Patterns::new(items);
        let paired = || (0..items.len()).filter_map(|item| Some((item, patterns.of_item[item]?)));
        let alpha_of = |drawn: &[usize]| patterns.alpha(&patterns.count(drawn.iter().copied()), metric);
        let grouped = by_unit(paired().map(|(item, pattern)| (units[item], pattern)));
        let alpha = alpha_of(&grouped.concat());
        let (resampled, undefined_resamples) =
            if alpha.is_ok() { resample(&grouped, |drawn| alpha_of(drawn).ok()) } else { (None, RESAMPLES) };
        let pooled = tally(paired().flat_map(|(item, _)| items[item].clone()).collect());
        let commonest = pooled.iter().max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(score, _)| *score);
        let varied = paired().filter(|(item, _)| items[*item].iter().any(|score| Some(*score) != commonest));
        let varied_units = varied.map(|(item, _)| units[item]).collect::<BTreeSet<_>>().len();
        Reliability { alpha, units: grouped.len(), varied_units, resampled, undefined_resamples }
    }

    /// Alpha, if there are units enough to show it at all.
    pub fn shown(&self) -> Option<f64> {
        if self.units >= MIN_UNITS { self.alpha.ok() } else { None }
    }

    /// Absent where it would cover the truth too seldom. Alpha is then provisional.
    pub fn interval(&self) -> Option<Interval> {
        let is_sound = self.units >= UNITS_FOR_INTERVAL
            && self.varied_units >= MIN_UNITS
            && self.undefined_resamples * 20 <= RESAMPLES;
        self.resampled.filter(|(low, high)| is_sound && high - low > 1e-12)
    }

    pub fn against(&self, target: f64) -> Option<Standing> {
        self.interval().map(|interval| Standing::at_least(interval, target))
    }
}
