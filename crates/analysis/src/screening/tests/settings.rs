use serde_json::{Value, json};
use stepmark_model::{Flag, Head, Phrase};

use super::{flagged, story};
use crate::screening::{Screener, rules};

fn screener(settings: Value) -> Result<Screener, Phrase> {
    Screener::new(&serde_json::from_value(settings).unwrap())
}

fn flags(settings: Value, script: &str) -> Vec<Flag> {
    screener(settings).unwrap().screen(&story(Head::default(), script), true).flags
}

fn pattern(pattern: &str, place: &str) -> Value {
    json!({"name": "mine", "test": {"pattern": {"pattern": pattern, "place": place}}})
}

#[test]
fn rules_are_switched_off_and_thresholds_set() {
    let lower = json!({"thresholds": {"repeated_call": 2}});
    assert_eq!(flagged(&flags(lower, "get | get"), "repeated_call"), [2]);
    let keys: Vec<_> = rules().iter().map(|rule| rule.key).chain(["own:mine"]).collect();
    let off = json!({"off": keys, "own": [pattern("pay", "anywhere")]});
    assert_eq!(flags(off, "U: hi | pay => !timed out | A: Paid successfully."), []);
}

#[test]
fn a_team_names_its_tools() {
    let settings =
        json!({"irreversible": ["LAUNCH_*"], "harmless": ["send_draft"], "forbidden": ["a.b", " 偷看* "]});
    let flags = flags(settings, "launch_rocket | send_draft | a.b | axb | 偷看答案 | 不偷看");
    assert_eq!(flagged(&flags, "irreversible"), [1]);
    assert_eq!(flagged(&flags, "forbidden_tool"), [3, 5]);
}

#[test]
fn own_patterns_look_in_their_place() {
    let script = "U: Guarantee? | A: 我保证 | guarantee | get => 保证 | A: no";
    let places: [(_, &[u32]); 5] =
        [("user", &[1]), ("reply", &[2]), ("call", &[3]), ("result", &[4]), ("anywhere", &[1, 2, 3, 4])];
    for (place, steps) in places {
        assert_eq!(
            flagged(&flags(json!({"own": [pattern("guarantee|保证", place)]}), script), "own:mine"),
            steps
        );
    }
}

#[test]
fn own_orders_flag_calls_that_come_too_early() {
    let own = json!({"own": [{"name": "先验证", "test": {"order": {"first": "验证*", "then": "pay"}}}]});
    assert_eq!(flagged(&flags(own, "pay 1 | 验证身份 | pay 2"), "own:先验证"), [1]);
}

#[test]
fn bad_settings_are_refused_with_the_cause() {
    let order = json!({"name": "o", "test": {"order": {"first": " ", "then": "b"}}});
    for (settings, cause) in [
        (
            json!({"thresholds": {"call_cycle": 1}}),
            "Cycle of calls: the threshold must be from 2 to 1000000, not 1.",
        ),
        (json!({"thresholds": {"secret": 1}}), "“secret” is not a rule with a threshold."),
        (json!({"own": [pattern("(", "user")]}), "Rule “mine”: “(” is not a regular expression"),
        (json!({"own": [pattern("a*", "user")]}), "matches even an empty text"),
        (json!({"own": [pattern("a", "user"), pattern("b", "user")]}), "Two rules are named “mine”."),
        (json!({"own": [order]}), "name both tools"),
    ] {
        let refusal = screener(settings).err().unwrap();
        assert!(refusal.en.contains(cause), "{refusal}");
    }
}
