//! Cohen's kappa, for two raters.

use super::{Coefficient, Undefined, rescaler, tally};

/// How much a disagreement counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    /// All alike.
    Plain,
    /// By the difference of the scores.
    Linear,
    /// By its square.
    Quadratic,
}

impl Weights {
    fn distance(self, a: f64, b: f64) -> f64 {
        match self {
            Weights::Plain => f64::from(a != b),
            Weights::Linear => (a - b).abs(),
            Weights::Quadratic => (a - b).powi(2),
        }
    }

    /// The sum of the distances from each score of one tally to each of the other.
    pub(super) fn sum_over_pairs(self, first: &[(f64, f64)], second: &[(f64, f64)]) -> f64 {
        let from = |a: f64| second.iter().map(|&(b, count)| count * self.distance(a, b)).sum::<f64>();
        first.iter().map(|&(a, count)| count * from(a)).sum()
    }
}

/// Each pair is the two raters' scores for an item that both rated.
pub fn cohen_kappa(pairs: &[(f64, f64)], weights: Weights) -> Coefficient {
    let &(any, _) = pairs.first().ok_or(Undefined::NoOverlap)?;
    if pairs.iter().all(|&(a, b)| a == any && b == any) {
        return Err(Undefined::NoVariation);
    }
    let rescale = rescaler(pairs.iter().flat_map(|&(a, b)| [a, b]));
    let (first, second): (Vec<f64>, Vec<f64>) = pairs.iter().map(|&(a, b)| (rescale(a), rescale(b))).unzip();
    let observed: f64 = first.iter().zip(&second).map(|(&a, &b)| weights.distance(a, b)).sum();
    Ok(1.0 - observed * pairs.len() as f64 / weights.sum_over_pairs(&tally(first), &tally(second)))
}
