//! A share of trajectories that were drawn with unequal chances, and that come in tasks.

use std::collections::BTreeMap;

use super::{Interval, Z, wilson_at};

#[derive(Clone, Copy, Debug)]
pub struct Weighted {
    pub task: usize,
    pub weight: f64,
    pub is_hit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightedShare {
    pub share: f64,
    pub interval: Interval,
}

/// The interval is Wilson's, on as many independent trials as the weights and the tasks leave.
pub fn weighted_share(all: &[Weighted]) -> Option<WeightedShare> {
    let mut tasks: BTreeMap<usize, (f64, f64)> = BTreeMap::new();
    for each in all {
        let (hits, weight) = tasks.entry(each.task).or_default();
        *hits += if each.is_hit { each.weight } else { 0.0 };
        *weight += each.weight;
    }
    let total = Some(tasks.values().map(|(_, weight)| weight).sum::<f64>()).filter(|total| *total > 0.0)?;
    let share = tasks.values().map(|(hits, _)| hits).sum::<f64>() / total;
    let count = tasks.len() as f64;
    // As if a task's trials were always alike.
    let fewest = total * total / tasks.values().map(|(_, weight)| weight * weight).sum::<f64>();
    let spread: f64 = tasks.values().map(|(hits, weight)| (hits - share * weight).powi(2)).sum();
    let effective = if count > 1.0 && spread > 1e-12 {
        let variance = count / (count - 1.0) * spread / (total * total);
        let most = total * total / all.iter().map(|each| each.weight * each.weight).sum::<f64>();
        (share * (1.0 - share) / variance).min(most)
    } else {
        fewest
    };
    Some(WeightedShare { share, interval: wilson_at(Z, share * effective, effective) })
}
