use serde_json::json;
use stepmark_model::SpanKind;

use crate::{only, outline, read, span};

#[test]
fn a_document_with_every_field() {
    let trajectory = only(json!({
        "task_id": 7, "run": "v2", "trial": "1", "reward": true, "instruction": "Refund it", "final_answer": "Done",
        "final_state": {"refunded": true}, "stop_reason": "finished", "total_tokens": 900, "total_latency_ms": 1.5,
        "team": "billing",
        "steps": [
            {"step_id": 1, "role": "User", "content": "Refund order 9"},
            {"step_id": 2, "thought": "Look it up", "confidence": 0.5, "action": "lookup", "action_input": "{\"id\": 9}",
             "observation": "timed out", "status": "ERROR", "duration_ms": 20, "timestamp": 1767225600, "shard": 3,
             "context": [{"type": "sql", "query": "select 1", "result": [1]}, "cache cold"]},
            {"step_id": 3, "parent_step_id": 2, "action": {"name": "retry", "args": {}}, "observation": ""},
            {"step_id": 4, "thought": "Give up", "action": null, "observation": "Page closed"},
        ],
    }));
    assert_eq!(
        outline(&trajectory),
        [
            "1 User () Refund order 9",
            "2 Model ()",
            "2/thought < 2 Thought () Look it up",
            "2/call < 2 Tool! lookup({\"id\":9})",
            "2/context/1 < 2/call Sql sql(select 1) [1]",
            "2/context/2 < 2/call State () cache cold",
            "2/result < 2/call Result! () timed out",
            "3 < 2 Model ()",
            "3/call < 3 Tool retry({})",
            "3/result < 3/call Result ()",
            "4 Model ()",
            "4/thought < 4 Thought () Give up",
            "4/result < 4 State () Page closed",
        ]
    );
    let (head, step) = (&trajectory.head, span(&trajectory, "2"));
    assert_eq!(trajectory.run.as_deref(), Some("v2"));
    assert_eq!((head.task.as_deref(), head.trial, head.reward), (Some("7"), Some(1), Some(1.0)));
    assert_eq!(
        (head.instruction.as_deref(), head.final_answer.as_deref()),
        (Some("Refund it"), Some("Done"))
    );
    assert_eq!(
        (head.stop_reason.as_deref(), &head.final_state),
        (Some("finished"), &Some(json!({"refunded": true})))
    );
    assert_eq!((head.usage.tokens(), head.duration), (Some(900), Some(1_500_000)));
    assert_eq!(json!(head.metadata), json!({"team": "billing"}));
    assert_eq!((step.start, step.duration), (Some(1_767_225_600_000_000_000), Some(20_000_000)));
    assert_eq!(json!(step.attributes), json!({"shard": 3}));
    assert_eq!(span(&trajectory, "2/thought").confidence, Some(0.5));
    assert!(step.source.is_some() && trajectory.source.unwrap().get("steps").is_none());
}

#[test]
fn a_line_is_the_same_piece_wherever_it_stands() {
    let line = |step| format!("{}\n", json!({"session_id": "s", "step_id": step, "action": "go"}));
    let resent: String = (1..=20).flat_map(|last| (1..=last).map(line)).collect();
    let (pieces, problems) = read(resent);
    assert_eq!((pieces.len(), problems.len()), (210, 0));
    for piece in pieces {
        assert_eq!(piece, only(line(piece.spans[0].position.unwrap())));
        assert_eq!(piece.source_id, "s");
    }
}

#[test]
fn a_closing_line_carries_the_outcome() {
    let piece = only(json!({"session_id": "s", "reward": 0, "stop_reason": "max_steps"}));
    assert_eq!((piece.head.reward, piece.spans.len()), (Some(0.0), 0));
}

#[test]
fn repeated_lines_without_ids_or_times_are_separate_steps() {
    let (pieces, _) = read("{\"session_id\": 1, \"action\": \"poll\"}\n".repeat(2));
    let (first, second) = (&pieces[0].spans[0], &pieces[1].spans[0]);
    assert!(first.id != second.id && first.position < second.position);
}

#[test]
fn steps_without_a_session_are_one_problem() {
    let (_, problems) = read("{\"step_id\": 1}\n{\"step_id\": 2}\n");
    assert!(
        matches!(&problems[..], [problem] if problem.contains("2 records from line 1 to line 2: The step has no `session_id`"))
    );
}

#[test]
fn keys_may_be_in_another_case() {
    let trajectory =
        only(json!({"TaskId": "t", "Steps": [{"stepId": "a", "Action": "go", "Action Input": "north"}]}));
    assert_eq!(outline(&trajectory), ["a Model ()", "a/call < a Tool go(north)"]);
    assert_eq!(trajectory.spans[1].kind, SpanKind::Tool);
}

#[test]
fn every_spelling_of_a_time_is_the_same_moment() {
    let spellings = json!([
        1767259800.25,
        1767259800250_i64,
        "1767259800250000",
        1767259800250000000_i64,
        "2026-01-01T09:30:00.25Z",
        "2026-01-01T09:30:00.250",
        "2026-01-01 09:30:00,250",
        "2026/1/1 9:30:00.25",
        "2026-01-01T17:30:00.25+08:00",
        "2026-01-01 17:30:00.25 +0800",
        "2026-01-01 09:30:00.25 UTC",
        "2026-01-01 10:30:00.25+01",
        "2026年1月1日 09:30:00.25",
    ]);
    for time in spellings.as_array().unwrap() {
        let piece = only(json!({"session_id": "s", "step_id": 1, "timestamp": time}));
        assert_eq!(piece.spans[0].start, Some(1_767_259_800_250_000_000), "{time}");
    }
}

#[test]
fn an_unclear_value_is_reported_and_kept() {
    let (pieces, problems) = read(
        json!({"session_id": "s", "step_id": 1, "timestamp": "01/02/2026", "reward": "0,5"}).to_string(),
    );
    assert!(
        problems[0].contains("`reward` is \"0,5\"") && problems[1].contains("`timestamp` is \"01/02/2026\"")
    );
    assert_eq!((pieces[0].head.reward, pieces[0].spans[0].start), (None, None));
    assert_eq!(pieces[0].spans[0].attributes["timestamp"], "01/02/2026");
}
