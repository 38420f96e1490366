//! How well raters agree.
//!
//! An item is the scores that its raters gave it: a level's position, or the number itself. An absent
//! rating is left out, as is a score that is not finite. Only items with two or more ratings count.

mod alpha;
mod bootstrap;
mod chance;
mod icc;
mod kappa;
mod table;

pub use alpha::alpha;
pub use bootstrap::{MIN_UNITS, Reliability, Standing, UNITS_FOR_INTERVAL, mean_interval};
pub use kappa::{Weights, cohen_kappa};
pub use table::{Rating, Table};

stepmark_model::keyed_enum! {
    /// How far apart two scores are.
    pub enum Metric {
        /// Equal or not.
        Nominal = "nominal", "nominal", "定类";
        /// By the number of ratings that lie between them.
        Ordinal = "ordinal", "ordinal", "定序";
        /// By their difference.
        Interval = "interval", "interval", "定距";
    }
}

stepmark_model::keyed_enum! {
    /// Why a coefficient has no value.
    pub enum Undefined {
        NoOverlap = "no_overlap", "no item was answered by two people", "没有任何条目由两人作答";
        TooFewCompleteItems = "too_few_complete_items", "fewer than two items were answered by everyone", "所有人都作答的条目不足两个";
        NoVariation = "no_variation", "every answer was the same, which cannot show that people tell cases apart", "所有答案都相同，无法说明评审员能区分不同情况";
        NonpositiveVariance = "nonpositive_variance", "its estimated variance is not positive", "估计的方差不是正数";
    }
}

pub type Coefficient = Result<f64, Undefined>;

/// The share of an item's pairs of ratings that are equal, averaged over items. From 0 to 1.
pub fn percent_agreement(items: &[Vec<f64>]) -> Coefficient {
    mean_distance(items, Weights::Plain).map(|distance| 1.0 - distance)
}

/// The mean distance between two ratings of an item, averaged over items.
fn mean_distance(items: &[Vec<f64>], weights: Weights) -> Coefficient {
    let within = |item: &Vec<f64>| {
        let (counts, size) = (tally(item.clone()), finite(item).count() as f64);
        (size > 1.0).then(|| weights.sum_over_pairs(&counts, &counts) / (size * (size - 1.0)))
    };
    crate::verdict::mean(items.iter().filter_map(within)).ok_or(Undefined::NoOverlap)
}

fn finite(scores: &[f64]) -> impl Iterator<Item = f64> {
    // Adding zero turns -0 into 0.
    scores.iter().filter(|score| score.is_finite()).map(|score| score + 0.0)
}

/// Each distinct score, the lowest first, and how often it occurs.
fn tally(scores: Vec<f64>) -> Vec<(f64, f64)> {
    let mut scores: Vec<f64> = finite(&scores).collect();
    scores.sort_by(f64::total_cmp);
    scores.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as f64)).collect()
}

/// Maps the span of `scores` onto about 0 to 1. No coefficient minds that, and squares neither overflow nor vanish.
fn rescaler(scores: impl IntoIterator<Item = f64>) -> impl Fn(f64) -> f64 {
    let ends = |(low, high): (f64, f64), score: f64| (low.min(score), high.max(score));
    let (low, high) = scores.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), ends);
    let half_span = if high > low { high / 2.0 - low / 2.0 } else { 1.0 };
    move |score| (score / 2.0 - low / 2.0) / half_span
}

#[cfg(test)]
mod tests;
