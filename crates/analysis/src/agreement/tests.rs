use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Metric::{Interval, Nominal, Ordinal};
use super::*;

const METRICS: [Metric; 3] = [Nominal, Ordinal, Interval];

#[track_caller]
fn assert_close(actual: Coefficient, expected: Coefficient, what: impl std::fmt::Debug) {
    match (actual, expected) {
        (Ok(a), Ok(b)) => assert!((a - b).abs() < 1e-9, "{what:?}: {a}, expected {b}"),
        _ => assert_eq!(actual, expected, "{what:?}"),
    }
}

fn map_scores(items: &[Vec<f64>], change: impl Fn(f64) -> f64) -> Vec<Vec<f64>> {
    items.iter().map(|item| item.iter().copied().map(&change).collect()).collect()
}

#[test]
fn a_worked_example() {
    // Pooled: three 0s, one 1 and two 3s, with mid-ranks 1.5, 3.5 and 5. They make 15 pairs, and one
    // item in three disagrees.
    let items = [vec![0.0, 0.0], vec![0.0, 1.0], vec![3.0, 3.0], vec![9.0]];
    assert_close(percent_agreement(&items), Ok(2.0 / 3.0), "percent");
    assert_close(alpha(&items, Nominal), Ok(1.0 - (1.0 / 3.0) / (11.0 / 15.0)), Nominal);
    assert_close(alpha(&items, Ordinal), Ok(1.0 - (4.0 / 3.0) / (90.0 / 15.0)), Ordinal);
    assert_close(alpha(&items, Interval), Ok(1.0 - (1.0 / 3.0) / (65.0 / 15.0)), Interval);
}

#[test]
fn percent_agreement_counts_pairs_and_weighs_items_equally() {
    let items = [vec![1.0, 2.0, 1.0], vec![1.0, 1.0]];
    assert_close(percent_agreement(&items), Ok((1.0 / 3.0 + 1.0) / 2.0), "percent");
}

#[test]
fn nothing_rated_twice_is_no_overlap() {
    for items in [vec![], vec![vec![], vec![1.0], vec![2.0]], vec![vec![1.0, f64::NAN, f64::INFINITY]]] {
        assert_eq!(percent_agreement(&items), Err(Undefined::NoOverlap));
        assert_eq!(METRICS.map(|metric| alpha(&items, metric)), [Err(Undefined::NoOverlap); 3]);
    }
}

#[test]
fn one_value_among_paired_items_is_no_variation() {
    for items in [[vec![0.1; 3], vec![0.1; 7], vec![5.0]], [vec![0.0, -0.0], vec![-0.0; 2], vec![]]] {
        assert_eq!(percent_agreement(&items), Ok(1.0));
        assert_eq!(METRICS.map(|metric| alpha(&items, metric)), [Err(Undefined::NoVariation); 3]);
    }
}

#[test]
fn many_distinct_values() {
    // The values 0 to n − 1, paired with their neighbours: the observed distance is 1.
    let items: Vec<_> = (0..20_000).map(|i| vec![f64::from(2 * i), f64::from(2 * i + 1)]).collect();
    let n = 40_000.0;
    assert_close(alpha(&items, Nominal), Ok(0.0), Nominal);
    for metric in [Ordinal, Interval] {
        assert_close(alpha(&items, metric), Ok(1.0 - 6.0 / (n * (n + 1.0))), metric);
    }
}

/// Alpha as it is defined, pair by pair.
fn alpha_by_definition(items: &[Vec<f64>], metric: Metric) -> Coefficient {
    let items: Vec<_> = items.iter().filter(|item| item.len() >= 2).cloned().collect();
    let pooled = items.concat();
    let count = |from: f64, to: f64| pooled.iter().filter(|score| (from..=to).contains(score)).count() as f64;
    let distance = |a: f64, b: f64| match metric {
        Nominal => f64::from(a != b),
        Ordinal => (count(a.min(b), a.max(b)) - (count(a, a) + count(b, b)) / 2.0).powi(2),
        Interval => (a - b).powi(2),
    };
    let weighted = |scores: &[f64]| {
        let total: f64 = scores.iter().flat_map(|&a| scores.iter().map(move |&b| distance(a, b))).sum();
        total / (scores.len() - 1) as f64
    };
    if pooled.is_empty() {
        Err(Undefined::NoOverlap)
    } else if pooled.iter().all(|&score| score == pooled[0]) {
        Err(Undefined::NoVariation)
    } else {
        Ok(1.0 - items.iter().map(|item| weighted(item)).sum::<f64>() / weighted(&pooled))
    }
}

fn tables() -> impl Strategy<Value = Vec<Vec<f64>>> {
    let score = prop::sample::select(vec![-2.0, -0.0, 0.0, 0.25, 1.0, 7.0]);
    prop::collection::vec(prop::collection::vec(score, 0..5), 0..10)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn alpha_follows_its_definition(items in tables()) {
        for metric in METRICS {
            assert_close(alpha(&items, metric), alpha_by_definition(&items, metric), metric);
        }
    }

    #[test]
    fn order_and_lone_ratings_change_nothing(items in tables()) {
        let mut changed = items.clone();
        changed.reverse();
        changed.iter_mut().for_each(|item| item.reverse());
        changed.push(vec![100.0]);
        assert_close(percent_agreement(&changed), percent_agreement(&items), "percent");
        for metric in METRICS {
            assert_close(alpha(&changed, metric), alpha(&items, metric), metric);
        }
    }

    #[test]
    fn unit_and_origin_change_nothing(items in tables()) {
        for (unit, origin) in [(-3.0, 1e5), (2.5e307, 0.0), (1e-300, 0.0)] {
            let changed = map_scores(&items, |score| score * unit + origin);
            for metric in METRICS {
                assert_close(alpha(&changed, metric), alpha(&items, metric), (metric, unit));
            }
        }
    }

    #[test]
    fn ordinal_alpha_minds_only_the_order(items in tables()) {
        assert_close(alpha(&map_scores(&items, f64::exp), Ordinal), alpha(&items, Ordinal), Ordinal);
    }
}

#[test]
fn a_unit_drawn_twice_is_not_merged_and_few_units_get_no_interval() {
    let table = |units: usize, steps: usize| {
        // The raters agree on every step of three units in four, and on none of the fourth.
        let rate = |(item, rater): (usize, usize)| {
            let unit = item / steps;
            Rating {
                unit,
                item,
                rater,
                score: ((item + if unit.is_multiple_of(4) { rater } else { 0 }) % 2) as f64,
            }
        };
        let ratings = (0..units * steps).flat_map(|item| [(item, 0), (item, 1)]).map(rate).collect();
        Table::new(Nominal, vec![0.0, 1.0], ratings).reliability()
    };
    assert_eq!((table(9, 20).shown(), table(19, 20).interval()), (None, None));
    assert!(table(10, 20).shown().is_some());
    // More steps of the same units are no more evidence.
    let width = |found: Reliability| found.interval().map(|(low, high)| high - low).unwrap();
    assert!((width(table(40, 2)) - width(table(40, 20))).abs() < 0.02);
    assert!(width(table(160, 2)) < 0.6 * width(table(40, 2)));
    assert_eq!(table(40, 2), table(40, 2));
    let standings = [0.1, 0.5, 0.9].map(|target| table(40, 2).against(target).unwrap());
    assert_eq!(standings, [Standing::Meets, Standing::Unclear, Standing::Misses]);
}

#[test]
fn the_icc_of_a_worked_example() {
    // Mean squares: items 8, raters 1.5, residual 0.
    let [single, average] = icc::icc(&[vec![1.0, 2.0], vec![3.0, 4.0], vec![5.0, 6.0]]);
    assert_close(single, Ok(8.0 / 9.0), "single");
    assert_close(average, Ok(8.0 / 8.5), "average");
}
