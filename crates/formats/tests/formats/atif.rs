use serde_json::{Value, json};
use stepmark_model::{Part, ProblemKind, SpanKind};

use crate::inputs::{folder, import_files, import_path};
use crate::{only, outline, span};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

fn document(mut steps: Value) -> Value {
    for (step, id) in steps.as_array_mut().unwrap().iter_mut().zip(1..) {
        step["step_id"] = id.into();
    }
    json!({"schema_version": "ATIF-v1.7", "session_id": "same", "agent": {"name": "a", "model_name": "m"}, "steps": steps})
}

fn calling(result: Value) -> Value {
    json!({"source": "agent", "message": "", "tool_calls": [{"tool_call_id": "c", "function_name": "f", "arguments": {}}],
        "observation": {"results": [result]}})
}

fn bytes(value: Value) -> Vec<u8> {
    value.to_string().into_bytes()
}

#[test]
fn a_result_without_an_id_answers_its_own_step_or_is_context() {
    let found = only(document(json!([
        calling(json!({"content": "one"})),
        {"source": "agent", "message": "ls", "observation": {"results": [{"content": "two"}]}},
    ])));
    assert_eq!(
        outline(&found),
        [
            "step1 Model ()",
            "step1/call/1 < step1 Tool f({})",
            "step1/result/1 < step1/call/1 Result () one",
            "step2 Model () ls",
            "step2/result/1 < step2 State () two"
        ]
    );
}

#[test]
fn a_reply_split_over_steps_is_one() {
    let mut call = calling(json!({"source_call_id": "c", "content": "ok"}));
    (call["message"], call["reasoning_content"]) = (json!("Executed f c"), json!("why"));
    let found =
        only(document(json!([{"source": "agent", "message": "Look", "reasoning_content": "why"}, call])));
    assert_eq!(
        outline(&found)[..3],
        ["step1 Model () Look", "step1/thought < step1 Thought () why", "step1/call/1 < step1 Tool f({})"]
    );
    assert_eq!((found.spans.len(), found.head.problems), (4, vec![]));
}

#[test]
fn a_repeated_opening_is_folded_and_a_missing_step_is_a_gap() {
    let [system, user, agent] =
        ["system", "user", "agent"].map(|source| json!({"source": source, "message": source}));
    let mut record = document(json!([system, user, agent, system, user, agent]));
    record["steps"][5]["step_id"] = 8.into();
    let found = only(record);
    assert_eq!(found.spans.iter().filter(|span| span.kind == SpanKind::Plumbing).count(), 2);
    assert_eq!(found.head.problems[0].kind, ProblemKind::Gap);
}

#[test]
fn an_embedded_sub_agent_nests_under_its_call() {
    let mut record = document(json!([calling(
        json!({"source_call_id": "c", "subagent_trajectory_ref": [{"trajectory_id": "t"}]})
    )]));
    record["subagent_trajectories"] = json!([document(json!([{"source": "agent", "message": "inner"}]))]);
    record["subagent_trajectories"][0]["trajectory_id"] = "t".into();
    let found = only(record);
    let agent = span(&found, span(&found, "d2/step1").parent.as_ref().unwrap());
    assert_eq!((agent.kind, agent.parent.as_deref()), (SpanKind::Agent, Some("step1/call/1")));
}

#[test]
fn a_trial_folder_is_one_trajectory() {
    let image = json!([{"type": "image", "source": {"path": "images/a.png"}}]);
    let mut main = document(json!([calling(
        json!({"content": image, "subagent_trajectory_ref": [{"trajectory_path": "trajectory.a.json"}]})
    )]));
    main["continued_trajectory_ref"] = "trajectory.cont-1.json".into();
    let mut next = document(json!([{"source": "agent", "message": "later"}]));
    next["final_metrics"] = json!({"total_prompt_tokens": 9});
    let result = |name: &str| json!({"id": name, "task_name": "t", "trial_name": name, "agent_info": {}, "verifier_result": {"rewards": {"reward": 1}}});
    let (found, problems) = import_files(&[
        ("result.json", bytes(json!({"n_total_trials": 2}))),
        ("t1/result.json", bytes(result("t1"))),
        ("t1/config.json", bytes(json!({"task": {}}))),
        ("t1/agent/trajectory.json", bytes(main)),
        ("t1/agent/trajectory.a.json", bytes(document(json!([{"source": "agent", "message": "inner"}])))),
        ("t1/agent/trajectory.cont-1.json", bytes(next)),
        ("t1/agent/images/a.png", PNG.to_vec()),
        ("t2/result.json", bytes(result("t2"))),
    ]);
    assert_eq!((found.len(), problems), (2, vec![]));
    let (whole, crashed) = (&found[0], &found[1]);
    assert_eq!(
        (whole.head.task.as_deref(), whole.head.reward, whole.head.usage.input_tokens),
        (Some("t"), Some(1.0), Some(9))
    );
    assert!(matches!(span(whole, "step1/result/1").body[..], [Part::Image { .. }]));
    assert_eq!(outline(whole)[4..], ["d2/step1 < agent3 Model () inner", "d3/step1 Model () later"]);
    assert_eq!(crashed.head.problems[0].kind, ProblemKind::CutShort);
}

#[test]
fn files_that_refer_to_each_other_are_read_once() {
    let leading_to = |next: &str| {
        let mut record = document(json!([{"source": "agent", "message": next}]));
        record["continued_trajectory_ref"] = next.into();
        bytes(record)
    };
    let (found, _) = import_files(&[("a.json", leading_to("b.json")), ("b.json", leading_to("a.json"))]);
    assert_eq!((found.len(), found[0].spans.len()), (1, 2));
}

#[test]
fn references_stay_beside_the_file() {
    let root = folder(&[("private.png", PNG), ("in/own.png", PNG)]);
    let private = root.path().join("private.png");
    #[cfg(unix)]
    std::os::unix::fs::symlink(&private, root.path().join("in/link.png")).unwrap();
    let paths = ["own.png", "../private.png", private.to_str().unwrap(), "link.png"];
    let images = paths.map(|path| json!({"type": "image", "source": {"path": path}}));
    let file = root.path().join("in/t.json");
    std::fs::write(&file, bytes(document(json!([{"source": "user", "message": images}])))).unwrap();
    let shown: Vec<bool> =
        import_path(file).0[0].spans[0].body.iter().map(|part| part.text().is_none()).collect();
    assert_eq!(shown, [true, false, false, false]);
}
