//! The intraclass correlation for two-way random effects and absolute agreement.

use super::{Coefficient, Undefined, rescaler};

/// ICC(2,1) and ICC(2,k). A row is an item that every rater rated, with the raters in one order.
pub fn icc(rows: &[Vec<f64>]) -> [Coefficient; 2] {
    if rows.len() < 2 {
        return [Err(Undefined::TooFewCompleteItems); 2];
    }
    if rows.iter().flatten().all(|score| *score == rows[0][0]) {
        return [Err(Undefined::NoVariation); 2];
    }
    let rescale = rescaler(rows.concat());
    let rows: Vec<Vec<f64>> =
        rows.iter().map(|row| row.iter().map(|&score| rescale(score)).collect()).collect();
    let (n, k) = (rows.len() as f64, rows[0].len() as f64);
    let grand = rows.iter().flatten().sum::<f64>() / (n * k);
    let square = |mean: f64| (mean - grand).powi(2);
    let of_items = k * rows.iter().map(|row| square(row.iter().sum::<f64>() / k)).sum::<f64>();
    let column = |rater: usize| square(rows.iter().map(|row| row[rater]).sum::<f64>() / n);
    let of_raters = n * (0..rows[0].len()).map(column).sum::<f64>();
    let total: f64 = rows.iter().flatten().map(|&score| square(score)).sum();
    let (items, raters) = (of_items / (n - 1.0), of_raters / (k - 1.0));
    let residual = (total - of_items - of_raters) / ((n - 1.0) * (k - 1.0));
    let drift = (raters - residual) / n;
    // A denominator that is zero on paper may be a rounding error away from it.
    let zero = 1e-10 * total / (n * k);
    [items + (k - 1.0) * residual + k * drift, items + drift].map(|below| {
        if below > zero { Ok((items - residual) / below) } else { Err(Undefined::NonpositiveVariance) }
    })
}
