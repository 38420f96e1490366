//! Claude Code's session logs and streams.

use serde_json::{Value, json};

use crate::stories::{json_lines, story, told};
use crate::{only, read};

fn with(mut line: Value, more: Value) -> Value {
    line.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    line
}

/// The line whose `uuid` is `n`, written `n` seconds in.
fn line(n: u32, role: &str, content: Value) -> Value {
    json!({"type": role, "uuid": n.to_string(), "parentUuid": null, "sessionId": "s", "isSidechain": false,
           "timestamp": format!("2026-01-31T09:30:{n:02}Z"), "message": {"role": role, "content": content}})
}

fn user(n: u32, text: &str) -> Value {
    line(n, "user", json!(text))
}

fn reply(n: u32, id: &str, block: Value, output_tokens: u32) -> Value {
    let mut line = line(n, "assistant", json!([block]));
    line["message"]["id"] = json!(id);
    line["message"]["usage"] =
        json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": output_tokens});
    line
}

fn says(n: u32, text: &str) -> Value {
    reply(n, text, json!({"type": "text", "text": text}), 1)
}

fn task(n: u32, id: &str, prompt: &str) -> Value {
    let input = json!({"prompt": prompt, "subagent_type": "Scout"});
    reply(n, "tasks", json!({"type": "tool_use", "id": id, "name": "Task", "input": input}), 1)
}

fn result(n: u32, id: &str, text: &str) -> Value {
    line(n, "user", json!([{"type": "tool_result", "tool_use_id": id, "content": text}]))
}

#[test]
fn a_reply_split_over_lines_is_one_step_and_counts_once() {
    let story = story(&[json_lines(&[
        json!({"type": "summary", "summary": "Listing", "leafUuid": "0"}),
        json!({"type": "file-history-snapshot", "snapshot": {}}),
        user(1, "List"),
        reply(2, "r", json!({"type": "thinking", "thinking": "Hm"}), 2),
        reply(3, "r", json!({"type": "tool_use", "id": "a", "name": "ls", "input": {}}), 2),
        json!({"type": "a-kind-from-a-later-release"}),
        with(result(4, "a", "x.rs"), json!({"toolUseResult": {"stdout": "x.rs"}})),
        reply(5, "r", json!({"type": "tool_use", "id": "b", "name": "cat", "input": {}}), 7),
        line(
            6,
            "user",
            json!([{"type": "tool_result", "tool_use_id": "b", "content": "No", "is_error": true}]),
        ),
    ])]);
    assert_eq!(
        told(&story),
        [
            "User List",
            "Model",
            ".Thought Hm",
            ".Tool ls {}",
            "..Result x.rs",
            ".Tool! cat {}",
            "..Result! No"
        ]
    );
    assert_eq!((story.summary.steps, story.summary.tokens, story.summary.errors), (2, Some(107), 1));
}

#[test]
fn what_the_harness_says_is_not_the_task() {
    let story = story(&[json_lines(&[
        with(user(1, "Injected"), json!({"isMeta": true})),
        user(2, "<local-command-stdout>ok</local-command-stdout>"),
        user(
            3,
            "<command-message>fix</command-message><command-name>/fix</command-name><command-args>the bug</command-args>",
        ),
    ])]);
    assert_eq!((story.summary.steps, &*story.summary.task_text), (1, "/fix the bug"));
    assert_eq!(told(&story)[0], "State Injected");
}

#[test]
fn interleaved_sidechains_find_their_calls_by_prompt() {
    let side = |line, parent: Option<&str>| with(line, json!({"isSidechain": true, "parentUuid": parent}));
    let story = story(&[json_lines(&[
        task(1, "a", "A"),
        task(2, "b", "B"),
        side(user(3, "B"), None),
        side(user(4, "A"), None),
        side(says(5, "Did B"), Some("3")),
        side(says(6, "Did A"), Some("4")),
        result(7, "b", "B done"),
        result(8, "a", "A done"),
    ])]);
    assert_eq!(
        told(&story)[1..],
        [
            r#".Tool Task {"prompt":"A","subagent_type":"Scout"}"#,
            "..Agent Scout",
            "...User A",
            "...Model Did A",
            "..Result A done",
            r#".Tool Task {"prompt":"B","subagent_type":"Scout"}"#,
            "..Agent Scout",
            "...User B",
            "...Model Did B",
            "..Result B done",
        ]
    );
}

#[test]
fn a_sub_agents_own_file_joins_its_call_in_any_order() {
    let side = |line| with(line, json!({"isSidechain": true, "agentId": "x"}));
    let child = json_lines(&[side(user(2, "A")), side(says(3, "Did A"))]);
    let finished = with(result(4, "a", "Done"), json!({"toolUseResult": {"agentId": "x"}}));
    let interrupted = json!({"type": "progress", "parentToolUseID": "a", "data": {"type": "agent_progress", "agentId": "x"}});
    for ending in [vec![finished], vec![interrupted, result(4, "a", "Done")]] {
        let parent = json_lines(&[task(1, "a", "A")]) + &json_lines(&ending);
        let joined = parent.clone() + &child;
        for files in [vec![&parent, &child], vec![&child, &parent], vec![&child, &joined, &parent]] {
            let story = story(&files);
            assert_eq!(told(&story)[2..], ["..Agent Scout", "...User A", "...Model Did A", "..Result Done"]);
            assert_eq!(story.summary.tokens, Some(202));
        }
    }
    assert_eq!(told(&story(&[child])), ["Agent", ".User A", ".Model Did A"]);
}

#[test]
fn a_stream_gives_its_totals_and_each_resent_call_once() {
    let call = json!([{"type": "tool_use", "id": "a", "name": "Task", "input": {}}]);
    let event = |role, id, content: &Value, tokens, parent: Option<&str>| {
        json!({"type": role, "session_id": "s", "parent_tool_use_id": parent,
               "message": {"id": id, "role": role, "content": content, "usage": {"input_tokens": tokens}}})
    };
    let answer =
        event("user", "", &json!([{"type": "tool_result", "tool_use_id": "a", "content": "Ok"}]), 0, None);
    let story = story(&[json_lines(&[
        json!({"type": "system", "subtype": "init", "session_id": "s", "model": "m", "tools": ["Task"]}),
        event("assistant", "broke off", &call, 0, None),
        event("assistant", "again", &call, 5, None),
        event("assistant", "inner", &json!("Inside"), 5, Some("a")),
        with(answer, json!({"tool_use_result": {"agentId": "x"}})),
        json!({"type": "result", "subtype": "success", "session_id": "s", "result": "Done", "duration_ms": 1500,
               "total_cost_usd": 0.25, "usage": {"input_tokens": 5}, "modelUsage": {"m": {"inputTokens": 10, "outputTokens": 3}}}),
    ])]);
    assert_eq!(told(&story), ["Model", ".Tool Task {}", "..Agent", "...Model Inside", "..Result Ok"]);
    let (head, summary) = (story.head, story.summary);
    assert_eq!((summary.tokens, summary.cost_usd, summary.duration_ms), (Some(13), Some(0.25), Some(1500)));
    assert_eq!(
        json!([head.model, head.tools, head.stop_reason, head.final_answer]),
        json!(["m", ["Task"], "success", "Done"])
    );
}

#[test]
fn each_session_is_a_trajectory_that_can_grow_or_repeat() {
    let lines = [user(1, "Hi"), task(2, "a", "A"), result(3, "a", "Done"), says(4, "Bye")];
    let (early, whole) = (json_lines(&lines[..2]), json_lines(&lines));
    assert_eq!(only(&whole).source_id, "s");
    assert_eq!(story(&[&early, &whole]), story(&[&whole]));
    assert_eq!(story(&[early + &whole]), story(&[&whole]));
    let other = with(user(5, "Hi"), json!({"sessionId": "t"}));
    assert_eq!(read(format!("{whole}{other}")).0.len(), 2);
}
