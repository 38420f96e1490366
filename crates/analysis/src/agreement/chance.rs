//! Fleiss' kappa and Gwet's AC, which take chance from the share of each level. Items rated once count towards it.

use std::collections::BTreeMap;

use super::{Coefficient, Undefined, Weights, mean_distance, rescaler, tally};

struct Concentration {
    /// The sum of the levels' squared shares.
    chance: f64,
    levels_used: usize,
}

fn concentration(items: &[Vec<f64>]) -> Concentration {
    let mut shares: BTreeMap<u64, f64> = BTreeMap::new();
    for item in items {
        for (score, count) in tally(item.clone()) {
            *shares.entry(score.to_bits()).or_default() += count / item.len() as f64;
        }
    }
    let total: f64 = shares.values().sum();
    let chance = shares.values().map(|share| (share / total).powi(2)).sum();
    Concentration { chance, levels_used: shares.len() }
}

pub fn fleiss_kappa(items: &[Vec<f64>]) -> Coefficient {
    let observed = mean_distance(items, Weights::Plain)?;
    match concentration(items) {
        Concentration { levels_used: 1, .. } => Err(Undefined::NoVariation),
        Concentration { chance, .. } => Ok(1.0 - observed / (1.0 - chance)),
    }
}

/// AC1 with plain weights, and AC2 with others. `levels` are the declared scores, used or not.
pub fn gwet(items: &[Vec<f64>], levels: &[f64], weights: Weights) -> Coefficient {
    let rescale = rescaler(levels.to_vec());
    let rescaled = |scores: &[f64]| scores.iter().map(|&score| rescale(score)).collect::<Vec<f64>>();
    let observed = mean_distance(&items.iter().map(|item| rescaled(item)).collect::<Vec<_>>(), weights)?;
    let (scale, q) = (tally(rescaled(levels)), levels.len() as f64);
    if levels.len() < 2 {
        return Err(Undefined::NoVariation);
    }
    let closeness = q * q - weights.sum_over_pairs(&scale, &scale);
    let chance = closeness * (1.0 - concentration(items).chance) / (q * (q - 1.0));
    Ok(1.0 - observed / (1.0 - chance))
}
