//! Ridge-penalised logistic regression with an offset. The Rust libraries take no offset.

const MOST_SWEEPS: usize = 300;
const TOLERANCE: f64 = 1e-4;

/// One input's values that are not zero, each with the number of its example.
pub type Column = Vec<(usize, f64)>;

pub fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The columns' weights that minimise the log loss plus `penalty / 2` times their squares. An intercept is fitted
/// too, with no penalty.
///
/// It moves one weight at a time. The loss curves by at most a quarter, so no step can overshoot.
pub fn fit(columns: &[Column], offsets: &[f64], outcomes: &[bool], penalty: f64) -> Vec<f64> {
    let intercept: Column = (0..outcomes.len()).map(|row| (row, 1.0)).collect();
    let (mut log_odds, mut weights) = (offsets.to_vec(), vec![0.0; columns.len() + 1]);
    for _ in 0..MOST_SWEEPS {
        let mut largest_step: f64 = 0.0;
        let penalised = columns.iter().map(|column| (column, penalty)).chain([(&intercept, 0.0)]);
        for ((column, penalty), weight) in penalised.zip(&mut weights) {
            let (mut slope, mut curvature) = (penalty * *weight, penalty);
            for &(row, value) in column {
                slope += (sigmoid(log_odds[row]) - f64::from(outcomes[row])) * value;
                curvature += value * value / 4.0;
            }
            let step = -slope / curvature;
            *weight += step;
            for &(row, value) in column {
                log_odds[row] += step * value;
            }
            largest_step = largest_step.max(step.abs());
        }
        if largest_step < TOLERANCE {
            break;
        }
    }
    weights.truncate(columns.len());
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    fn data() -> (Vec<Column>, Vec<bool>) {
        let column = |value: fn(usize) -> f64| (0..60).map(|row| (row, value(row))).collect();
        let columns = vec![
            column(|row| (row % 7) as f64 / 3.0 - 1.0),
            column(|row| f64::from(row % 3 == 0)),
            column(|row| f64::from(row % 4 == 1)),
        ];
        (columns, (0..60).map(|row| row % 7 + 3 * usize::from(row % 3 == 0) + row % 5 > 5).collect())
    }

    #[track_caller]
    fn assert_near(found: &[f64], expected: &[f64]) {
        assert_eq!(found.len(), expected.len());
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 2e-3), "{found:?}");
    }

    /// The figures are `LogisticRegression(C=0.5, tol=1e-10).coef_` in scikit-learn.
    #[test]
    fn it_agrees_with_scikit_learn() {
        let (columns, outcomes) = data();
        assert_near(&fit(&columns, &[0.0; 60], &outcomes, 2.0), &[1.7534, 1.0139, 0.0058]);
    }

    /// scikit-learn takes no offset. With no penalty, one that is a multiple of a column only takes that much off its weight.
    #[test]
    fn an_offset_stands_in_for_part_of_a_weight() {
        let (columns, outcomes) = data();
        let offsets = Vec::from_iter(columns[0].iter().map(|(_, value)| 1.5 * value));
        let mut expected = fit(&columns, &[0.0; 60], &outcomes, 0.0);
        expected[0] -= 1.5;
        assert_near(&fit(&columns, &offsets, &outcomes, 0.0), &expected);
    }
}
