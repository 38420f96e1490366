//! Turns signs into the numbers that a model weighs, and those back into words.

use std::collections::{BTreeMap, HashMap};

use stepmark_model::{Keyed, Lang, Phrase, phrase};

use crate::screening::{Count, Signs, describe_trait};

/// A rarer trait tells of its examples and of nothing else.
const LEAST_EXAMPLES: usize = 3;
const MOST_TRAITS: usize = 1500;
/// Counts are scaled to the spread of a trait that half of the examples have, so that one penalty suits both.
const SPREAD: f64 = 0.5;

pub fn log_odds(suspicion: f64) -> f64 {
    let bounded = suspicion.clamp(0.001, 0.999);
    (bounded / (1.0 - bounded)).ln()
}

/// Each count on a log scale, then the rules' own suspicion, so that the model can trust it more or less.
fn measures(signs: &Signs, suspicion: f64) -> Vec<f64> {
    let counts = Count::ALL.iter().map(|count| signs.counts.get(count.key()).copied().unwrap_or(0));
    counts.map(|count| (count as f64).ln_1p()).chain([log_odds(suspicion)]).collect()
}

struct Scale {
    mean: f64,
    factor: f64,
}

/// The inputs are numbered: the measures, then the traits. Nothing here depends on an outcome.
pub struct Inputs {
    scales: Vec<Scale>,
    traits: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Inputs {
    /// From each example's signs and suspicion.
    pub fn of(examples: &[(&Signs, f64)]) -> Inputs {
        let rows = Vec::from_iter(examples.iter().map(|(signs, suspicion)| measures(signs, *suspicion)));
        let scale = |at: usize| {
            let mean = rows.iter().map(|row| row[at]).sum::<f64>() / rows.len() as f64;
            let variance = rows.iter().map(|row| (row[at] - mean).powi(2)).sum::<f64>() / rows.len() as f64;
            Scale { mean, factor: if variance > 1e-9 { SPREAD / variance.sqrt() } else { 0.0 } }
        };
        let scales = Vec::from_iter((0..=Count::ALL.len()).map(scale));
        let mut frequencies: BTreeMap<&String, usize> = BTreeMap::new();
        for name in examples.iter().flat_map(|(signs, _)| &signs.traits) {
            *frequencies.entry(name).or_default() += 1;
        }
        let telling = LEAST_EXAMPLES..=examples.len().saturating_sub(LEAST_EXAMPLES);
        let mut common = Vec::from_iter(frequencies.into_iter().filter(|(_, times)| telling.contains(times)));
        common.sort_by_key(|(_, times)| std::cmp::Reverse(*times));
        let traits = Vec::from_iter(common.into_iter().take(MOST_TRAITS).map(|(name, _)| name.clone()));
        let numbers = traits.iter().cloned().zip(scales.len()..).collect();
        Inputs { scales, traits, numbers }
    }

    pub fn count(&self) -> usize {
        self.scales.len() + self.traits.len()
    }

    /// Each input's number and value. Traits that it lacks are left out.
    pub fn values(&self, signs: &Signs, suspicion: f64) -> Vec<(usize, f64)> {
        let measured = measures(signs, suspicion).into_iter().zip(&self.scales);
        let scaled = measured.map(|(value, Scale { mean, factor })| (value - mean) * factor).enumerate();
        scaled.chain(signs.traits.iter().filter_map(|name| Some((*self.numbers.get(name)?, 1.0)))).collect()
    }

    /// Nothing for the rules' own suspicion, whose reasons are the flags.
    pub fn describe(&self, input: usize, value: f64) -> Option<Phrase> {
        if let Some(at) = input.checked_sub(self.scales.len()) {
            return Some(describe_trait(&self.traits[at]));
        }
        let count = Count::ALL.get(input)?;
        let (en, zh) = (count.name(Lang::En), count.name(Lang::Zh));
        Some(if value > 0.0 {
            phrase!("more {en} than usual", "{zh}比平常多")
        } else {
            phrase!("fewer {en} than usual", "{zh}比平常少")
        })
    }
}
