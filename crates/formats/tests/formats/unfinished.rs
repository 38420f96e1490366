//! Logs that stop before their end.

use serde_json::{Value, json};
use stepmark_model::ProblemKind::{self, CutShort};

use crate::audited::{Import, fixture};
use crate::codex::{calls, completes, event, returns, rollout, says};
use crate::stories::json_lines;

fn file_problems(import: &Import) -> Vec<ProblemKind> {
    import.problems.iter().map(|problem| problem.kind).collect()
}

#[test]
fn a_rollout_cut_inside_a_turn_is_damaged_until_the_rest_is_imported() {
    let started = || event(json!({"type": "task_started"}));
    let lines = [
        started(),
        says("user", "Look"),
        says("assistant", "Broken"),
        completes("Broken"),
        started(),
        says("user", "Fix"),
        says("assistant", "Fixing"),
        calls("c", "shell"),
        returns("c", "ok"),
        says("assistant", "Fixed"),
        completes("Fixed"),
    ];
    let first = |count: usize| rollout(json!({"id": "t"}), &lines[..count]);
    for count in [0, 1, 2, 3, 5, 6, 7, 8, 9, 10] {
        let cut = Import::of(first(count));
        cut.has(CutShort, "stops inside a turn");
        let completed = cut.and(first(lines.len()));
        completed.is_whole();
        assert_eq!(completed.trajectories()[0].head.final_answer.as_deref(), Some("Fixed"));
    }
    Import::of(first(4)).is_whole();
}

#[test]
fn a_rollout_that_marks_no_turns_ends_with_a_reply() {
    let lines = [says("user", "Fix"), calls("c", "shell"), returns("c", "ok"), says("assistant", "Fixed")];
    let first = |count: usize| Import::of(rollout(json!({"id": "t"}), &lines[..count]));
    (1..4).for_each(|count| first(count).has(CutShort, "stops inside a turn"));
    first(4).is_whole();
}

#[test]
fn a_turn_that_the_user_stopped_has_ended() {
    let (started, aborted) = (json!({"type": "task_started"}), json!({"type": "turn_aborted"}));
    Import::of(rollout(json!({"id": "t"}), &[event(started), says("user", "Fix"), event(aborted)]))
        .is_whole();
}

#[test]
fn a_stream_needs_its_closing_line() {
    let codex = [
        json!({"type": "thread.started", "thread_id": "t"}),
        json!({"type": "turn.started"}),
        json!({"type": "item.completed", "item": {"id": "i", "type": "agent_message", "text": "Hi"}}),
        json!({"type": "turn.completed"}),
    ];
    let claude_code = [
        json!({"type": "system", "subtype": "init", "session_id": "s"}),
        json!({"type": "assistant", "uuid": "a", "session_id": "s", "message": {"role": "assistant", "content": "Hi"}}),
        json!({"type": "result", "subtype": "success", "result": "Hi", "session_id": "s"}),
    ];
    for lines in [&codex[..], &claude_code] {
        let cut = Import::of(json_lines(&lines[..lines.len() - 1]));
        cut.has(CutShort, "cut short");
        cut.and(json_lines(lines)).is_whole();
    }
}

/// An Inspect log that holds one scored sample.
fn log(status: &str, dataset: Value, config: Value) -> Value {
    json!({"status": status, "eval": {"task": "quiz", "model": "m", "dataset": dataset, "config": config},
        "samples": [{"id": 1, "epoch": 1, "uuid": "u", "scores": {"match": {"value": "C"}}}]})
}

#[test]
fn a_cancelled_inspect_log_is_cut_short_though_its_finished_sample_is_not() {
    let import = Import::of_path(fixture("inspect-cancelled.json"));
    assert_eq!((file_problems(&import), import.damage()), (vec![CutShort], vec![]));
    assert!(import.problems[0].message.en.contains("1 of 20 samples"));
}

#[test]
fn an_inspect_log_needs_the_samples_that_were_chosen_in_every_epoch() {
    let of = |dataset, config| Import::of(log("success", dataset, config));
    assert_eq!(file_problems(&of(json!({"samples": 2}), json!({}))), [CutShort]);
    assert_eq!(file_problems(&of(json!({"samples": 1}), json!({"epochs": 2}))), [CutShort]);
    of(json!({"samples": 20}), json!({"limit": 1})).is_whole();
    of(json!({"samples": 20}), json!({"limit": [4, 5]})).is_whole();
    of(json!({"samples": 20, "sample_ids": [1]}), json!({})).is_whole();
}

#[test]
fn a_sample_that_was_stopped_is_cut_short() {
    let mut log = log("cancelled", json!({"samples": 1}), json!({}));
    log["samples"][0]["scores"] = json!({});
    Import::of(log).has(CutShort, "before this sample had ended");
}
