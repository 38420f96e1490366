//! The estimates against independently computed answers.

use serde_json::{Value, json};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::estimate::corrected::{tuned_weight, weighted};
use crate::estimate::tasks::clustered;
use crate::estimate::*;
use crate::examples::shared_file;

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
    let cases: Value = serde_json::from_slice(&shared_file("agreement/estimates.json")).unwrap();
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
#[ignore = "it needs ../shared"]
fn wilson_matches_the_reference() {
    check("wilson", |input| {
        let z = Normal::standard().inverse_cdf(0.5 + input["confidence"].as_f64().unwrap() / 2.0);
        let (hits, n) = (count(&input["successes"]), count(&input["n"]));
        json!({"rate": share(hits, n), "ci": (n > 0).then(|| wilson_at(z, hits as f64, n as f64))})
    });
}

#[test]
#[ignore = "it needs ../shared"]
fn pass_k_matches_the_reference() {
    check("pass_k", |input| {
        let found = pass_k(&tallies(&input["c"], &input["n"]), count(&input["k"]));
        json!({"pass_at_k": found.map(|k| k.0), "pass_hat_k": found.map(|k| k.1), "tasks_used": found.map_or(0, |k| k.2)})
    });
}

#[test]
#[ignore = "it needs ../shared"]
fn mcnemar_matches_the_reference() {
    check(
        "mcnemar_exact",
        |input| json!({"p_value": mcnemar(count(&input["only_a_passes"]), count(&input["only_b_passes"]))}),
    );
}

#[test]
#[ignore = "it needs ../shared"]
fn the_clustered_rate_matches_the_reference() {
    check("clustered_pass_rate", |input| {
        let tasks = tallies(&input["c"], &input["n"]);
        let (rate, se) = clustered(&tasks).unwrap();
        json!({"rate": rate, "se": se, "task_mean_rate": pass_rate(&tasks).unwrap().task_mean})
    });
}

#[test]
#[ignore = "it needs ../shared"]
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
#[ignore = "it needs ../shared"]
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
#[ignore = "it needs ../shared"]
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
