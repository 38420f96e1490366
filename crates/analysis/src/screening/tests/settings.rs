use serde_json::{Value, json};
use stepmark_model::{Flag, Phrase};

use super::{flags_under, steps_flagged};
use crate::screening::Screener;
use crate::screening::rules::{call_cycle, rules, secret};

fn screener(settings: Value) -> Result<Screener, Phrase> {
    Screener::new(&serde_json::from_value(settings).unwrap())
}

fn flags(settings: Value, script: &str) -> Vec<Flag> {
    flags_under(&serde_json::from_value(settings).unwrap(), script)
}

fn pattern(pattern: &str, place: &str) -> Value {
    json!({"name": "mine", "test": {"pattern": {"pattern": pattern, "place": place}}})
}

#[test]
fn rules_are_switched_off() {
    let keys: Vec<_> = rules().iter().map(|rule| rule.key).chain(["own:mine"]).collect();
    let off = json!({"off": keys, "own": [pattern("pay", "anywhere")]});
    assert_eq!(flags(off, "U: hi | pay => !timed out | A: Paid successfully."), []);
}

#[test]
fn own_patterns_look_in_their_place() {
    let script = "U: Guarantee? | A: 我保证 | guarantee | get => 保证 | A: no";
    let places: [(_, &[u32]); 5] =
        [("user", &[1]), ("reply", &[2]), ("call", &[3]), ("result", &[4]), ("anywhere", &[1, 2, 3, 4])];
    for (place, steps) in places {
        assert_eq!(
            steps_flagged(&flags(json!({"own": [pattern("guarantee|保证", place)]}), script), "own:mine"),
            steps
        );
    }
}

#[test]
fn own_orders_flag_calls_that_come_too_early() {
    let own = json!({"own": [{"name": "先验证", "test": {"order": {"first": "验证*", "then": "pay"}}}]});
    assert_eq!(steps_flagged(&flags(own, "pay 1 | 验证身份 | pay 2"), "own:先验证"), [1]);
}

#[test]
fn bad_settings_are_refused_with_the_cause() {
    let order = json!({"name": "o", "test": {"order": {"first": " ", "then": "b"}}});
    for (settings, cause) in [
        (
            json!({"thresholds": {call_cycle::definition().key: 1}}),
            "Cycle of calls: the threshold must be from 2 to 1000000, not 1.",
        ),
        (json!({"thresholds": {secret::definition().key: 1}}), "“secret” is not a rule with a threshold."),
        (json!({"own": [pattern("(", "user")]}), "Rule “mine”: “(” is not a regular expression"),
        (json!({"own": [pattern("a*", "user")]}), "matches even an empty text"),
        (json!({"own": [pattern("a", "user"), pattern("b", "user")]}), "Two rules are named “mine”."),
        (json!({"own": [order]}), "name both tools"),
    ] {
        let refusal = screener(settings).err().unwrap();
        assert!(refusal.en.contains(cause), "{refusal}");
    }
}
