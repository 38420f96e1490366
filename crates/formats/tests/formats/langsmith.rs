use serde_json::{Value, json};
use stepmark_model::{SpanKind, plain_text};

use crate::{only, outline, span};

fn constructed(class: &str, fields: Value) -> Value {
    json!({"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", class], "kwargs": fields})
}

#[test]
fn a_post_and_its_patch_are_one_run_in_either_order() {
    let asked = [constructed("SystemMessage", json!({"content": "Be kind"})), json!(["human", "Hi"])];
    let said = constructed(
        "AIMessageChunk",
        json!({"content": "Hello", "tool_calls": [{"id": "1", "name": "f", "args": {}}],
        "invalid_tool_calls": [{"id": "2", "name": "g", "args": "{oops"}], "additional_kwargs": {"reasoning_content": "Greet"},
        "usage_metadata": {"input_tokens": 3, "output_tokens": 4}}),
    );
    let post = json!({"operation": "post", "id": "a", "trace_id": "a", "name": "chat", "run_type": "llm", "start_time": 1_767_225_600_000i64,
        "dotted_order": "20260101T000000000002Za", "inputs": {"messages": [asked]}, "extra": {"metadata": {"ls_model_name": "m"}}});
    let patch = json!({"operation": "patch", "id": "a", "trace_id": "a", "end_time": "2026-01-01T00:00:01", "inputs": null,
        "outputs": {"generations": [[{"text": "Hello", "message": said}]]}});
    let files = [
        format!("{post}\n{patch}"),
        format!("{patch}\n{post}\n{patch}\n{post}"),
        json!({"post": [post], "patch": [patch]}).to_string(),
    ];
    for file in files {
        let trajectory = only(file);
        assert_eq!(outline(&trajectory), ["a Model chat() Hello", "a/thought < a Thought () Greet"]);
        let reply = span(&trajectory, "a");
        assert_eq!(
            reply.prompt.iter().map(|said| said.kind).collect::<Vec<_>>(),
            [SpanKind::System, SpanKind::User]
        );
        assert_eq!(
            reply.calls.iter().map(|call| plain_text(&call.arguments)).collect::<Vec<_>>(),
            ["{}", "{oops"]
        );
        assert_eq!(
            (reply.model.as_deref(), reply.usage.tokens(), reply.duration),
            (Some("m"), Some(7), Some(999_998_000))
        );
    }
}

#[test]
fn an_exported_run_holds_its_children_task_and_grades() {
    let child = json!({"id": "b", "name": "f", "run_type": "tool", "inputs": {"input": "x"}, "outputs": {}, "error": "Boom", "total_tokens": 0,
        "feedback_stats": {"kind": {"n": 1, "avg": null, "values": {"slow": 1}}}});
    let trajectory = only(
        json!({"id": "a", "name": "app", "run_type": "chain", "session_id": "project", "reference_example_id": "e1",
        "inputs": {"messages": [{"type": "human", "content": "Hi"}]}, "outputs": {"output": "Bye"}, "child_runs": [child],
        "extra": {"metadata": {"thread_id": "chat-1"}}, "prompt_tokens": 5, "completion_tokens": 1, "total_cost": "0.25",
        "feedback_stats": {"correct": {"n": 2, "avg": 0.5}, "user_score": {"n": 1, "avg": 0, "comments": ["Wrong"]}}}),
    );
    assert_eq!(outline(&trajectory), ["a Agent app(Hi) Bye", "b < a Tool! f(x)"]);
    let head = &trajectory.head;
    assert_eq!((head.task.as_deref(), head.conversation.as_deref()), (Some("e1"), Some("chat-1")));
    let scores: Vec<_> = head.scores.iter().map(|score| (&*score.value, score.span.as_deref())).collect();
    assert_eq!(scores, [("0.5", None), ("slow", Some("b"))]);
    assert_eq!(head.feedback[0].explanation.as_deref(), Some("Wrong"));
    assert_eq!(
        (trajectory.spans[0].usage.tokens(), trajectory.spans[0].usage.cost_usd),
        (Some(6), Some(0.25))
    );
    assert!(trajectory.spans[1].usage.is_empty());
}

#[test]
fn the_project_is_no_conversation() {
    let trajectory =
        only(json!({"id": "b", "run_type": "chain", "session_id": "project", "dotted_order": "1Za.2Zb"}));
    assert_eq!((&*trajectory.source_id, trajectory.head.conversation), ("a", None));
}
