use serde_json::{Value, json};
use stepmark_model::SpanKind;

use crate::inputs::import_files;
use crate::{only, outline};

fn v0() -> Value {
    let metadata = |call| {
        json!({"function_name": "execute_bash", "tool_call_id": call, "total_calls_in_response": 2,
            "model_response": {"id": "r", "usage": {"prompt_tokens": 5, "completion_tokens": 1}}})
    };
    json!([
        {"id": 0, "source": "user", "action": "message", "args": {"content": "go"}},
        {"id": 1, "source": "user", "action": "recall", "args": {}},
        {"id": 2, "source": "agent", "action": "run", "args": {"command": "a", "thought": "why"}, "tool_call_metadata": metadata("x")},
        {"id": 3, "source": "agent", "observation": "run", "content": "A", "extras": {}, "cause": 2, "tool_call_metadata": metadata("x")},
        {"id": 9, "source": "agent", "action": "run", "args": {"command": "b"}, "tool_call_metadata": metadata("y")},
        {"id": 10, "source": "agent", "observation": "error", "content": "B", "extras": {}, "cause": 9},
    ])
}

#[test]
fn the_calls_of_one_response_are_one_reply() {
    let found = only(v0());
    assert_eq!(
        outline(&found),
        [
            "e0 User () go",
            "e2 Model ()",
            "e2/thought < e2 Thought () why",
            r#"e2/call/1 < e2 Tool execute_bash({"command":"a"})"#,
            r#"e2/call/2 < e2 Tool execute_bash({"command":"b"})"#,
            "e3 < e2/call/1 Result () A",
            "e10 < e2/call/2 Result! () B"
        ]
    );
    assert_eq!(found.spans.iter().filter_map(|span| span.usage.tokens()).sum::<i64>(), 6);
}

#[test]
fn a_folder_of_events_is_read_in_number_order() {
    let events = v0();
    let names: Vec<_> =
        events.as_array().unwrap().iter().map(|event| format!("s/events/{}.json", event["id"])).collect();
    let mut files: Vec<_> =
        names.iter().enumerate().map(|(at, name)| (name.as_str(), events[at].to_string())).collect();
    files.push(("s/event_cache/0-25.json", events.to_string()));
    assert_eq!(import_files(&files), (vec![only(events)], vec![]));
}

#[test]
fn an_evaluation_line_has_the_task_and_outcome() {
    let found = only(
        json!({"instance_id": "t", "history": v0(), "report": {"resolved": true}, "metadata": {"llm_config": {"model": "m"}}}),
    );
    assert_eq!(
        (found.head.task.as_deref(), found.head.reward, found.head.model.as_deref()),
        (Some("t"), Some(1.0), Some("m"))
    );
    assert_eq!(found.spans, only(v0()).spans);
    let crashed = only(json!({"instance_id": "t", "test_result": {}, "history": null, "error": "boom"}));
    assert_eq!(crashed.head.stop_reason.as_deref(), Some("boom"));
}

#[test]
fn version_1_pairs_results_and_takes_the_last_totals() {
    let stats = |tokens| json!({"usage_to_metrics": {"agent": {"accumulated_token_usage": {"prompt_tokens": tokens}}}});
    let mut events = json!([
        {"kind": "ConversationStateUpdateEvent", "key": "stats", "value": stats(4)},
        {"kind": "ActionEvent", "tool_name": "terminal", "tool_call_id": "c", "action": {"command": "ls"},
            "reasoning_content": "why", "thought": [{"type": "text", "text": "<think>why</think> Look"}]},
        {"kind": "ObservationEvent", "tool_call_id": "c", "observation": {"content": [{"type": "text", "text": "no"}], "is_error": true}},
        {"kind": "ObservationEvent", "tool_call_id": "lost", "observation": {"content": []}},
        {"kind": "ConversationStateUpdateEvent", "key": "stats", "value": stats(9)},
    ]);
    for (event, id) in events.as_array_mut().unwrap().iter_mut().zip('a'..) {
        (event["id"], event["source"], event["timestamp"]) =
            (json!(id), json!("agent"), json!("2026-01-28T12:46:49"));
    }
    let found = only(events);
    assert_eq!(outline(&found)[0], "eb Model () Look");
    assert_eq!(outline(&found)[3..], ["ec < eb/call/1 Result! () no", "ed Result ()"]);
    assert_eq!((found.spans[1].kind, found.head.usage.input_tokens), (SpanKind::Thought, Some(9)));
}
