//! Krippendorff's alpha, in a form that is quick to work out again for a resample.

use std::collections::HashMap;

use super::{Coefficient, Metric, Undefined, finite, rescaler, tally};

/// 1 is perfect agreement, 0 is chance, and below 0 is worse than chance.
pub fn alpha(items: &[Vec<f64>], metric: Metric) -> Coefficient {
    let patterns = Patterns::new(items);
    patterns.alpha(&patterns.count(patterns.of_item.iter().flatten().copied()), metric)
}

/// The distinct ways in which items were rated. On a short scale there are few, however many items there are.
pub(super) struct Patterns {
    /// The distinct scores, the lowest first.
    scores: Vec<f64>,
    /// For each pattern, the scores that it holds, by index, and how often.
    tallies: Vec<Vec<(usize, f64)>>,
    /// Absent for an item with fewer than two ratings.
    pub of_item: Vec<Option<usize>>,
}

impl Patterns {
    pub fn new(items: &[Vec<f64>]) -> Patterns {
        let is_paired = |item: &&Vec<f64>| finite(item).count() > 1;
        let pooled = items.iter().filter(is_paired).flatten().copied().collect();
        let scores: Vec<f64> = tally(pooled).into_iter().map(|(score, _)| score).collect();
        let (mut known, mut tallies) = (HashMap::new(), Vec::new());
        let mut pattern_of = |item: &Vec<f64>| {
            let place = |(score, count)| (scores.partition_point(|&other| other < score), count);
            let own: Vec<(usize, f64)> = tally(item.clone()).into_iter().map(place).collect();
            let key: Vec<(usize, u64)> = own.iter().map(|&(index, count)| (index, count as u64)).collect();
            *known.entry(key).or_insert_with(|| {
                tallies.push(own);
                tallies.len() - 1
            })
        };
        let of_item = items.iter().map(|item| is_paired(&item).then(|| pattern_of(item))).collect();
        let rescale = rescaler(scores.clone());
        Patterns { scores: scores.into_iter().map(rescale).collect(), tallies, of_item }
    }

    /// How often each pattern is among those drawn.
    pub fn count(&self, drawn: impl Iterator<Item = usize>) -> Vec<f64> {
        let mut counts = vec![0.0; self.tallies.len()];
        drawn.for_each(|pattern| counts[pattern] += 1.0);
        counts
    }

    pub fn alpha(&self, counts: &[f64], metric: Metric) -> Coefficient {
        let mut totals = vec![0.0; self.scores.len()];
        for (tally, times) in self.tallies.iter().zip(counts) {
            for &(index, count) in tally {
                totals[index] += times * count;
            }
        }
        let pooled: Vec<(usize, f64)> = totals.into_iter().enumerate().collect();
        match pooled.iter().filter(|(_, count)| *count > 0.0).count() {
            0 => return Err(Undefined::NoOverlap),
            1 => return Err(Undefined::NoVariation),
            _ => {}
        }
        // The ordinal distance is the squared difference of the two scores' mid-ranks.
        let mid_rank = |below: &mut f64, &(_, count): &(usize, f64)| {
            *below += count;
            Some(*below - count / 2.0)
        };
        let ranks: Vec<f64> = pooled.iter().scan(0.0, mid_rank).collect();
        let places = match metric {
            Metric::Nominal => None,
            Metric::Ordinal => Some(&ranks[..]),
            Metric::Interval => Some(&self.scores[..]),
        };
        let drawn = self.tallies.iter().zip(counts).filter(|(_, times)| **times > 0.0);
        let observed: f64 = drawn.map(|(tally, times)| times * spread(tally, places)).sum();
        Ok(1.0 - observed / spread(&pooled, places))
    }
}

/// The number of ratings times the mean distance between two of them.
fn spread(tally: &[(usize, f64)], places: Option<&[f64]>) -> f64 {
    let sum = |term: &dyn Fn(usize, f64) -> f64| {
        tally.iter().map(|&(index, count)| term(index, count)).sum::<f64>()
    };
    let size = sum(&|_, count| count);
    let over_pairs = match places {
        None => size * size - sum(&|_, count| count * count),
        Some(places) => {
            let mean = sum(&|index, count| count * places[index]) / size;
            2.0 * size * sum(&|index, count| count * (places[index] - mean).powi(2))
        }
    };
    over_pairs / (size - 1.0)
}
