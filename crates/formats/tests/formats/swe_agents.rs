//! SWE-agent and mini-swe-agent.

use std::ops::ControlFlow;

use serde_json::{Value, json};
use stepmark_formats::Found;

use crate::stories::{story, told};
use crate::{only, span};

fn says(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

#[test]
fn swe_agent_tells_its_run_once_after_the_demonstration() {
    let config =
        json!({"problem_statement": {"id": "bug-1", "text": "Broken"}, "agent": {"model": {"name": "m"}}});
    let record = json!({
        "history": [says("system", "Rules"), {"role": "assistant", "content": "Demo", "action": "ls -l", "is_demo": true},
            says("user", "Fix"), {"role": "assistant", "content": "Look", "action": "ls -l"}, says("user", "a.py"),
            {"role": "assistant", "content": "Done", "action": "submit", "tool_calls": [{"id": "a", "function": {"name": "finish", "arguments": "{}"}}]},
            {"role": "tool", "content": "diff", "tool_call_ids": ["a"]}],
        "trajectory": [
            {"thought": "Look", "action": "ls -l\n", "response": "Look ls -l", "observation": "a.py", "state": "{\"dir\": \"/\"}", "messages": [says("user", "Fix")]},
            {"thought": "Done", "action": "submit", "response": "Done", "observation": "diff", "execution_time": 0.5}],
        "replay_config": config.to_string(),
        "info": {"exit_status": "submitted", "submission": "diff", "model_stats": {"tokens_sent": 9, "tokens_received": 1, "instance_cost": 0.5, "total_cost": 7}},
    });
    let story = story(&[&record]);
    assert_eq!(
        told(&story),
        [
            "System Rules",
            "State demonstration Demo",
            "User Fix",
            "Model",
            ".Thought Look",
            ".Tool ls ls -l",
            "..Result a.py",
            "Model",
            ".Thought Done",
            ".Tool finish {}",
            "..Result diff",
        ]
    );
    let head = story.head;
    assert_eq!(
        json!([head.task, head.model, head.stop_reason, head.final_answer, head.reward]),
        json!(["bug-1", "m", "submitted", "diff", null])
    );
    assert_eq!((story.summary.tokens, story.summary.cost_usd), (Some(10), Some(0.5)));
    assert_eq!(story.summary.duration_ms, None);
    let trajectory = only(record);
    assert_eq!(span(&trajectory, "step2/observation").duration, Some(500_000_000));
    assert_eq!(span(&trajectory, "step1").message_index, Some(4));
    assert_eq!(span(&trajectory, "step1/observation").attributes["state"], json!({"dir": "/"}));
}

#[test]
fn a_fenced_block_is_a_call_only_if_it_is_the_only_one() {
    let two = "```bash\na\n```\n```bash\nb\n```";
    let list = json!([
        says("user", "Fix"),
        says("assistant", two),
        says("user", "One action, please"),
        says("assistant", "Look\n\n```bash\ncat x\n```"),
        says("user", "<returncode>1</returncode>"),
    ]);
    for record in [json!({"trajectory_format": "mini-swe-agent-1", "messages": list}), list] {
        assert_eq!(
            told(&story(&[&record])),
            [
                "User Fix",
                &format!("Model {two}"),
                "State One action, please",
                "Model Look",
                ".Tool! bash cat x",
                "..Result! <returncode>1</returncode>"
            ]
        );
        let trajectory = only(record);
        assert_eq!((&*trajectory.format, trajectory.head.task.as_deref()), ("mini-swe-agent", None));
    }
}

#[test]
fn mini_swe_agent_with_native_calls_ends_in_an_exit() {
    let calls = json!([{"id": "a", "function": {"name": "bash", "arguments": "{}"}}]);
    let response = json!({"usage": {"prompt_tokens": 5}, "choices": [{"message": {"role": "assistant", "tool_calls": calls}}]});
    let asks = json!({"role": "assistant", "tool_calls": calls, "extra": {"cost": 0.25, "timestamp": 1769851800.5, "response": response}});
    let story = story(&[json!({
        "trajectory_format": "mini-swe-agent-1.1", "instance_id": "bug-1", "info": {"config": {"model": {"model_name": "m"}}},
        "messages": [asks, {"role": "tool", "tool_call_id": "a", "content": "No", "extra": {"returncode": 2}}, asks,
                     {"role": "exit", "content": "diff", "extra": {"exit_status": "Submitted", "submission": "diff"}}],
    })]);
    assert_eq!(told(&story), ["Model", ".Tool! bash {}", "..Result! No", "Model", ".Tool bash {}"]);
    let (head, summary) = (story.head, story.summary);
    assert_eq!(
        json!([head.task, head.model, head.stop_reason, head.final_answer]),
        json!(["bug-1", "m", "Submitted", "diff"])
    );
    assert_eq!(
        (summary.tokens, summary.cost_usd, summary.started_at),
        (Some(10), Some(0.5), Some(1_769_851_800_500))
    );
}

#[test]
fn a_file_that_the_agent_named_gives_the_task() {
    let record = json!({"trajectory": [], "history": [says("user", "Fix")]}).to_string();
    let mut tasks = Vec::new();
    for name in ["out/bug-1.2.traj", "bug-1.2.traj.json", "all.jsonl"] {
        stepmark_formats::read(record.as_bytes(), name, &mut |found| {
            if let Found::Trajectory(trajectory) = found {
                tasks.push(trajectory.head.task);
            }
            ControlFlow::Continue(())
        });
    }
    assert_eq!(json!(tasks), json!(["bug-1.2", "bug-1.2", null]));
}

#[test]
fn counters_that_never_moved_are_unknown() {
    let stats = json!({"tokens_sent": 0, "tokens_received": 0, "instance_cost": 0});
    assert!(
        only(json!({"trajectory": [], "history": [], "info": {"model_stats": stats}})).head.usage.is_empty()
    );
}
