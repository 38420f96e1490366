//! Which score is the reward, and when the harness says that it does not count.

use serde_json::{Value, json};

use crate::audited::{Import, fixture};

fn reward(import: &Import) -> Option<f64> {
    import.trajectories()[0].head.reward
}

fn voided(import: &Import) -> Vec<Option<String>> {
    import.trajectories().iter().map(|trajectory| trajectory.head.voided()).collect()
}

fn inspect_log(results: Value) -> Import {
    let scores = json!({"format": {"value": "C"}, "judge": {"value": {"tone": 0.25, "facts": 0.5}}});
    Import::of(json!({"status": "success", "eval": {"task": "quiz", "model": "m"}, "results": results,
        "samples": [{"id": 1, "epoch": 1, "scores": scores}]}))
}

#[test]
fn inspects_reward_is_the_headline_score() {
    assert_eq!(reward(&Import::of_path(fixture("inspect-headline.json"))), Some(0.0));

    let scores = json!([{"scorer": "judge", "name": "tone"}, {"scorer": "judge", "name": "facts"},
        {"scorer": "format", "name": "format"}]);
    let with = |headline: Value| reward(&inspect_log(json!({"scores": scores, "headline": headline})));
    assert_eq!(with(json!({"scorer": "judge", "score": "facts"})), Some(0.5));
    assert_eq!(with(json!({"scorer": "format"})), Some(1.0));
    assert_eq!(with(Value::Null), Some(0.25));
    assert_eq!(reward(&inspect_log(Value::Null)), Some(1.0));
}

#[test]
fn a_sample_without_the_headline_score_has_no_reward() {
    assert_eq!(reward(&inspect_log(json!({"headline": {"scorer": "correct"}}))), None);
}

#[test]
fn a_reward_stored_from_the_first_scorer_is_corrected_without_a_conflict() {
    let path = fixture("inspect-headline.json");
    let mut stored = Import::of_path(&path);
    stored.pieces[0].head.reward = Some(1.0);
    assert_eq!(reward(&stored), Some(0.0));
    stored.pieces.extend(Import::of_path(&path).pieces);
    assert_eq!(reward(&stored), Some(0.0));
    stored.is_whole();
}

#[test]
fn an_invalidated_sample_is_voided() {
    let invalidated = Import::of_path(fixture("inspect-invalidated.json"));
    assert_eq!(voided(&invalidated), [Some("ana: sandbox broke".into())]);
    assert_eq!(voided(&inspect_log(Value::Null)), [None]);
}

#[test]
fn an_invalid_reward_is_voided_even_if_it_was_stored_without_its_mark() {
    let (path, expected) = (fixture("harbor-invalid-reward"), [None, Some("ApiRateLimitError: 429".into())]);
    let mut import = Import::of_path(&path);
    assert_eq!(voided(&import), expected);
    for piece in &mut import.pieces {
        piece.head.metadata.shift_remove("reward_valid");
    }
    assert_eq!(voided(&import), expected);
    import.pieces.extend(Import::of_path(&path).pieces);
    import.is_whole();
}
