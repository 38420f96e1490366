mod coverage;

use serde_json::{Value, json};
use statrs::distribution::{ContinuousCDF, Normal};

use super::corrected::{tuned_weight, weighted};
use super::tasks::clustered;
use super::*;
use crate::examples::reference;

fn matches(found: &Value, expected: &Value, key: &str) -> bool {
    match (found, expected) {
        (Value::Object(found), _) => found.iter().all(|(key, value)| matches(value, &expected[key], key)),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| matches(a, b, key))
        }
        _ => match found.as_f64().zip(expected.as_f64()) {
            Some((a, b)) => (a - b).abs() <= 1e-6 * if key == "p_value" { b } else { 1.0 },
            None => found.is_null() && expected.is_null(),
        },
    }
}

/// Compares every key that `work` gives with the reference's.
fn check(section: &str, work: impl Fn(&Value) -> Value) {
    let Some(text) = reference("estimates.json") else { return };
    let cases: Value = serde_json::from_str(&text).unwrap();
    for case in cases[section].as_array().unwrap() {
        let found = work(&case["input"]);
        assert!(matches(&found, &case["expected"], ""), "{found}\n{case}");
    }
}

fn count(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn tallies(passed: &Value, trials: &Value) -> Vec<Tally> {
    let both = passed.as_array().unwrap().iter().zip(trials.as_array().unwrap());
    both.map(|(passed, trials)| Tally { passed: count(passed), trials: count(trials) }).collect()
}

#[test]
fn wilson_matches_the_reference() {
    check("wilson", |input| {
        let z = Normal::standard().inverse_cdf(0.5 + input["confidence"].as_f64().unwrap() / 2.0);
        let (hits, n) = (count(&input["successes"]), count(&input["n"]));
        json!({"rate": share(hits, n), "ci": (n > 0).then(|| wilson_at(z, hits as f64, n as f64))})
    });
}

#[test]
fn pass_k_matches_the_reference() {
    check("pass_k", |input| {
        let found = pass_k(&tallies(&input["c"], &input["n"]), count(&input["k"]));
        json!({"pass_at_k": found.map(|k| k.0), "pass_hat_k": found.map(|k| k.1), "tasks_used": found.map_or(0, |k| k.2)})
    });
}

#[test]
fn mcnemar_matches_the_reference() {
    check(
        "mcnemar_exact",
        |input| json!({"p_value": mcnemar(count(&input["only_a_passes"]), count(&input["only_b_passes"]))}),
    );
}

#[test]
fn the_clustered_rate_matches_the_reference() {
    check("clustered_pass_rate", |input| {
        let tasks = tallies(&input["c"], &input["n"]);
        let (rate, se) = clustered(&tasks).unwrap();
        json!({"rate": rate, "se": se, "task_mean_rate": pass_rate(&tasks).unwrap().task_mean})
    });
}

#[test]
fn the_paired_difference_matches_the_reference() {
    check("paired_difference", |input| {
        let both =
            tallies(&input["c_a"], &input["n_a"]).into_iter().zip(tallies(&input["c_b"], &input["n_b"]));
        let tasks: Vec<_> = both.filter(|(a, b)| a.trials > 0 && b.trials > 0).collect();
        let found = paired_difference(&tasks);
        json!({
            "tasks_used": tasks.len(), "difference": found.map(|found| found.difference),
            "ci": found.and_then(|found| found.interval), "p_value": found.and_then(|found| found.p),
        })
    });
}

#[test]
fn the_stratified_rate_matches_the_reference() {
    check("stratified_failure_rate", |input| {
        let [flagged, flagged_failures, unflagged, sampled, sampled_failures] =
            ["flagged", "flagged_failures", "unflagged", "sampled", "sampled_failures"]
                .map(|key| count(&input[key]));
        let rate =
            Strata { flagged, flagged_failures, flagged_waiting: 0, unflagged, sampled, sampled_failures }
                .failure_rate();
        json!({"estimate": rate.and_then(|rate| rate.estimate), "ci": rate.map(|rate| rate.interval)})
    });
}

#[test]
fn the_corrected_rate_matches_the_reference() {
    check("prediction_powered", |input| {
        let column = |part: &str, key: &str| -> Vec<f64> {
            let both =
                input[part][key].as_array().unwrap().iter().zip(input[part]["count"].as_array().unwrap());
            both.flat_map(|(value, times)| vec![value.as_f64().unwrap(); count(times)]).collect()
        };
        let (people, grader, rest) =
            (column("labelled", "human"), column("labelled", "judge"), column("unlabelled", "judge"));
        let with = |weight| {
            let (estimate, se) = weighted(&people, &grader, &rest, weight).unwrap();
            json!({"lambda": weight, "estimate": estimate, "se": se})
        };
        json!({"classic": with(1.0), "tuned": with(tuned_weight(&people, &grader, &rest).unwrap())})
    });
}

#[test]
fn a_small_or_unanimous_sample_is_not_corrected() {
    let sample = |size: usize, wrong: usize| {
        Vec::from_iter((0..size).map(|at| (at % 2 == 0 && at >= wrong, at % 2 == 0)))
    };
    let rest = [true, true, true, false].repeat(100);
    for plain in [sample(98, 20), sample(200, 0)] {
        let found = corrected_rate(&plain, &rest).unwrap();
        assert_eq!((found.is_corrected, found.estimate), (false, found.by_people));
    }
    let found = corrected_rate(&sample(100, 20), &rest).unwrap();
    assert!(found.is_corrected && found.by_people < found.estimate && found.estimate < found.by_grader);
    assert_eq!(corrected_rate(&[], &rest), None);
}

fn interval_of(passes: &[usize], trials: usize) -> Option<Interval> {
    pass_rate(&Vec::from_iter(passes.iter().map(|&passed| Tally { passed, trials }))).unwrap().interval
}

/// The ends were worked out with SciPy.
#[test]
fn the_pass_rate_has_wilsons_interval_with_t_on_the_effective_trials() {
    for (why, passes, trials, expected) in [
        ("between the tasks and the trials", [vec![4; 16], vec![2; 4]].concat(), 4, (0.764090, 0.961551)),
        ("a small group", vec![4, 2, 1], 4, (0.075369, 0.960072)),
        ("never more than the trials", vec![2, 2, 2, 3], 4, (0.228467, 0.848080)),
        ("one trial each", [vec![1; 7], vec![0; 3]].concat(), 1, (0.357216, 0.907381)),
        ("no spread", vec![2; 10], 4, (0.209093, 0.790907)),
        ("few tasks with a failure", [vec![4; 17], vec![3; 3]].concat(), 4, (0.763677, 0.995119)),
    ] {
        let found = interval_of(&passes, trials);
        assert!(matches(&json!(found), &json!(expected), ""), "{why}: {found:?}");
    }
}

#[test]
fn a_sweep_reaches_the_end_of_the_scale_and_one_mixed_task_has_no_interval() {
    for tasks in 1..40 {
        assert_eq!(interval_of(&vec![4; tasks], 4).unwrap().1, 1.0);
        assert_eq!(interval_of(&vec![0; tasks], 4).unwrap().0, 0.0);
    }
    assert_eq!(interval_of(&[3], 4), None);
}

#[test]
fn an_unfinished_queue_gives_a_range_that_holds_the_finished_interval() {
    let done = Strata {
        flagged: 10,
        flagged_failures: 8,
        unflagged: 90,
        sampled: 9,
        sampled_failures: 1,
        ..Strata::default()
    };
    let (early, late) = (
        Strata { flagged_failures: 5, flagged_waiting: 4, ..done }.failure_rate().unwrap(),
        done.failure_rate().unwrap(),
    );
    assert_eq!((early.estimate, late.estimate, late.missed), (None, Some(0.18), 10.0));
    assert!(early.interval.0 < late.interval.0 && late.interval.1 < early.interval.1);
    assert_eq!(Strata { sampled: 0, sampled_failures: 0, ..done }.failure_rate(), None);
}
