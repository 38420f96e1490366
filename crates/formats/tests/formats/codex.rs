//! Codex rollouts.

use serde_json::{Value, json};

use crate::read;
use crate::stories::{json_lines, story, told};

const CHILD: &str = "01900000-5000-7000-8000-000000000000";

pub fn rollout(header: Value, lines: &[(&str, Value)]) -> String {
    let header = ("session_meta", header);
    let line = |(n, (kind, payload)): (usize, &(&str, Value))| json!({"timestamp": format!("2026-01-31T09:30:{n:02}Z"), "ordinal": n, "type": kind, "payload": payload});
    json_lines(&[&header].into_iter().chain(lines).enumerate().map(line).collect::<Vec<_>>())
}

fn child_of(parent: &str, id: &str) -> Value {
    json!({"id": id, "source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}})
}

pub fn says(role: &str, text: &str) -> (&'static str, Value) {
    (
        "response_item",
        json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
    )
}

pub fn calls(id: &str, name: &str) -> (&'static str, Value) {
    ("response_item", json!({"type": "function_call", "call_id": id, "name": name, "arguments": ""}))
}

pub fn returns(id: &str, output: &str) -> (&'static str, Value) {
    ("response_item", json!({"type": "function_call_output", "call_id": id, "output": output}))
}

pub fn event(event: Value) -> (&'static str, Value) {
    ("event_msg", event)
}

fn tokens(last: u32, total: u32) -> (&'static str, Value) {
    event(
        json!({"type": "token_count", "info": {"last_token_usage": {"input_tokens": last, "cached_input_tokens": 1},
                                                "total_token_usage": {"input_tokens": total}}}),
    )
}

pub fn completes(answer: &str) -> (&'static str, Value) {
    event(json!({"type": "task_complete", "last_agent_message": answer}))
}

#[test]
fn events_add_failures_and_tokens_but_repeat_nothing() {
    let story = story(&[rollout(
        json!({"id": "t", "base_instructions": {"text": "Rules"}}),
        &[
            says("user", "<environment_context>here</environment_context>"),
            ("turn_context", json!({"model": "m"})),
            says("user", "Fix"),
            event(json!({"type": "user_message", "message": "Fix"})),
            (
                "response_item",
                json!({"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]}),
            ),
            calls("a", "shell"),
            calls("b", "shell"),
            (
                "response_item",
                json!({"type": "custom_tool_call", "call_id": "c", "name": "apply_patch", "input": "*** Begin"}),
            ),
            tokens(10, 10),
            tokens(10, 10),
            event(json!({"type": "exec_command_end", "call_id": "a", "exit_code": 1})),
            returns("b", "Exit code: 2"),
            returns("a", "No"),
            returns("c", "Output:\nExit code: 2"),
            ("response_item", json!({"type": "reasoning", "summary": [], "encrypted_content": "gAAA"})),
            event(json!({"type": "agent_message", "message": "Fixed"})),
            says("assistant", "Fixed"),
            tokens(20, 30),
            completes("Fixed"),
        ],
    )]);
    assert_eq!(
        told(&story),
        [
            "System Rules",
            "State <environment_context>here</environment_context>",
            "User Fix",
            "Model",
            ".Thought Hm",
            ".Tool! shell",
            "..Result! No",
            ".Tool! shell",
            "..Result! Exit code: 2",
            ".Tool apply_patch *** Begin",
            "..Result Output:\nExit code: 2",
            "Model Fixed",
        ]
    );
    assert_eq!((story.summary.tokens, story.summary.model.as_deref()), (Some(30), Some("m")));
    assert_eq!(story.head.final_answer.as_deref(), Some("Fixed"));
}

#[test]
fn sub_agents_files_join_their_calls_in_any_order() {
    let parent = rollout(
        json!({"id": "t"}),
        &[
            calls("a", "spawn_agent"),
            calls("b", "spawn_agent"),
            calls("c", "spawn_agent"),
            calls("d", "spawn_agent"),
            tokens(100, 100),
            event(
                json!({"type": "collab_agent_spawn_end", "call_id": "b", "new_thread_id": "x", "new_agent_nickname": "Ada"}),
            ),
            event(
                json!({"type": "sub_agent_activity", "kind": "started", "event_id": "d", "agent_thread_id": "z", "agent_path": "/z"}),
            ),
            returns("a", "Refused"),
            returns("c", r#"{"agent_id":"y"}"#),
            completes("All done"),
        ],
    );
    let [x, y, z] = ["x", "y", "z"].map(|id| {
        rollout(child_of("t", id), &[says("user", "Go"), says("assistant", id), tokens(1, 1), completes(id)])
    });
    let joined = [&*y, &parent, &x, &z].concat();
    for files in [vec![&parent, &x, &y, &z], vec![&z, &y, &x, &parent], vec![&joined]] {
        let story = story(&files);
        assert_eq!(
            told(&story),
            [
                "Model",
                ".Tool! spawn_agent",
                "..Result! Refused",
                ".Tool spawn_agent",
                "..Agent Ada",
                "...User Go",
                "...Model x",
                ".Tool spawn_agent",
                "..Agent",
                "...User Go",
                "...Model y",
                r#"..Result {"agent_id":"y"}"#,
                ".Tool spawn_agent",
                "..Agent /z",
                "...User Go",
                "...Model z",
            ]
        );
        assert_eq!((story.summary.tokens, story.head.final_answer.as_deref()), (Some(103), Some("All done")));
    }
    assert_eq!(told(&story(&[x])), ["Agent", ".User Go", ".Model x"]);
}

#[test]
fn a_forked_sub_agent_does_not_repeat_its_parents_history() {
    let turn = |id: &str| event(json!({"type": "task_started", "turn_id": id}));
    for (old, new, first_own_line) in [
        ("01900000-4fff-7fff-8000-000000000000", "01900000-5000-7000-7000-000000000000", None),
        ("old", "new", Some(5)),
    ] {
        let mut header = child_of("t", CHILD);
        (header["forked_from_id"], header["subagent_history_start_ordinal"]) =
            (json!("t"), json!(first_own_line));
        let copied = [("session_meta", json!({"id": "t"})), turn(old), calls("a", "shell"), tokens(100, 100)];
        let own = [turn(new), says("assistant", "Mine"), tokens(1, 101)];
        let story = story(&[rollout(header, &[&copied[..], &own[..]].concat())]);
        assert_eq!(told(&story), ["Agent", ".Model Mine"]);
        assert_eq!(story.summary.tokens, Some(1));
    }
}

#[test]
fn each_rollout_is_a_trajectory_that_can_grow_or_repeat() {
    let lines = [says("user", "Again"), calls("a", "shell"), returns("a", "Ok"), says("user", "Again")];
    let (early, whole) = (rollout(json!({"id": "t"}), &lines[..2]), rollout(json!({"id": "t"}), &lines));
    assert_eq!(story(&[&whole]).summary.steps, 3);
    assert_eq!(story(&[&early, &whole]), story(&[&whole]));
    assert_eq!(story(&[early + &whole]), story(&[&whole]));

    let mut grandchild = child_of("x", "y");
    grandchild["session_id"] = json!("t");
    let (found, _) = read(whole + &rollout(json!({"id": "u"}), &lines) + &rollout(grandchild, &lines));
    assert_eq!(found.iter().map(|piece| &piece.source_id).collect::<Vec<_>>(), ["t", "u", "t"]);
}

#[test]
fn exec_events_read_as_replies_with_their_calls_however_much_was_printed() {
    let done = |item: Value| json!({"type": "item.completed", "item": item});
    let events = [
        json!({"type": "thread.started", "thread_id": "t"}),
        json!({"type": "turn.started"}),
        done(json!({"id": "item_0", "type": "reasoning", "text": "Look first"})),
        done(json!({"id": "item_1", "type": "agent_message", "text": "Looking"})),
        json!({"type": "item.started", "item": {"id": "item_2", "type": "command_execution", "command": "ls",
               "aggregated_output": "", "exit_code": null, "status": "in_progress"}}),
        done(json!({"id": "item_2", "type": "command_execution", "command": "ls",
                    "aggregated_output": "No", "exit_code": 2, "status": "failed"})),
        done(
            json!({"id": "item_3", "type": "mcp_tool_call", "server": "s", "tool": "find", "arguments": {"q": 1},
                    "result": {"content": [{"type": "text", "text": "Found"}]}, "status": "completed"}),
        ),
        done(json!({"id": "item_4", "type": "agent_message", "text": "Done"})),
        json!({"type": "turn.completed", "usage": {"input_tokens": 10, "cached_input_tokens": 4, "output_tokens": 2}}),
    ];
    let whole = story(&[json_lines(&events[..5]), json_lines(&events)]);
    let expected = [
        "Model Looking",
        ".Thought Look first",
        r#".Tool! command_execution {"command":"ls"}"#,
        "..Result! No",
        "Model",
        r#".Tool find {"q":1}"#,
        "..Result Found",
        "Model Done",
    ];
    assert_eq!(told(&whole), expected);
    let head = crate::only(json_lines(&events)).head;
    assert_eq!((head.final_answer.as_deref(), head.usage.tokens()), (Some("Done"), Some(12)));
}
