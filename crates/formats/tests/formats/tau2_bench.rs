//! tau2-bench results.

use serde_json::{Value, json};
use stepmark_analysis::story::agent_tool_calls;

use crate::only;
use crate::stories::{story, told};

fn results() -> Value {
    let call = |id, name| json!([{"id": id, "name": name, "arguments": {}}]);
    json!({
        "info": {"agent_info": {"llm": "m"}, "user_info": {"implementation": "user_simulator"},
                 "environment_info": {"domain_name": "telecom", "policy": "Rules"}},
        "tasks": [{"id": "[a]b|c:d", "ticket": "Ticket", "user_scenario": {"instructions": {"reason_for_call": "No data"}},
                   "evaluation_criteria": {"communicate_info": ["42"], "actions": [
                       {"requestor": "assistant", "name": "refuel", "arguments": {"gb": 2}},
                       {"requestor": "user", "name": "reboot", "arguments": {}}]}}],
        "simulations": [{
            "id": "sim", "task_id": "[a]b|c:d", "trial": 2, "termination_reason": "user_stop", "duration": 1.5, "agent_cost": 0.5,
            "reward_info": {"reward": 0.0, "reward_basis": ["DB"], "reward_breakdown": {"DB": 0.0}, "db_check": {"db_match": false},
                "action_checks": [{"action": {"name": "refuel", "arguments": {"gb": 2}}, "action_match": true}],
                "nl_assertions": [{"nl_assertion": "Is polite", "met": false, "justification": "Curt"}]},
            "messages": [
                {"role": "user", "content": null, "tool_calls": call("", "reboot"), "usage": {"prompt_tokens": 100}, "cost": 9},
                {"role": "tool", "id": "", "content": "Up", "requestor": "user", "error": false},
                {"role": "assistant", "tool_calls": [call("a", "look")[0], call("b", "refuel")[0]],
                 "usage": {"prompt_tokens": 5, "completion_tokens": 2}, "raw_data": {"message": {"tool_calls": call("a", "look")}}},
                {"role": "tool", "tool_messages": [{"role": "tool", "id": "b", "content": "No", "error": true},
                                                   {"role": "tool", "id": "a", "content": "Seen", "error": false}]},
            ]}],
    })
}

#[test]
fn the_users_calls_and_tokens_are_not_the_agents() {
    let story = story(&[results()]);
    assert_eq!(
        told(&story),
        [
            "System Rules",
            "User",
            ".Tool reboot {}",
            "..Result Up",
            "Model",
            ".Tool look {}",
            "..Result Seen",
            ".Tool! refuel {}",
            "..Result! No"
        ]
    );
    let summary = story.summary;
    assert_eq!((summary.tokens, summary.cost_usd, summary.duration_ms), (Some(7), Some(0.5), Some(1500)));
    assert_eq!(
        agent_tool_calls(&only(results()).spans).map(|call| &call.name).collect::<Vec<_>>(),
        ["look", "refuel"]
    );
}

#[test]
fn the_reward_comes_with_its_checks_and_the_task_with_its_expectations() {
    let trajectory = only(results());
    let head = &trajectory.head;
    assert_eq!(
        json!([
            trajectory.source_id,
            trajectory.suite,
            head.task,
            head.trial,
            head.model,
            head.instruction,
            head.reference_answer
        ]),
        json!(["sim", "tau2-bench/telecom", "[a]b|c:d", 2, "m", "No data", "42"])
    );
    assert_eq!(head.expected_calls.iter().map(|call| &call.name).collect::<Vec<_>>(), ["refuel"]);
    assert_eq!(head.reward, Some(0.0));
    assert_eq!(
        json!(head.scores[0].checks),
        json!([{"name": "DB", "passed": false, "detail": null},
               {"name": "ACTION: refuel", "passed": true, "detail": "{\"gb\":2}"},
               {"name": "NL_ASSERTION: Is polite", "passed": false, "detail": "Curt"}])
    );
}

#[test]
fn a_solo_agent_has_the_ticket_and_every_action() {
    let mut results = results();
    results["info"]["user_info"]["implementation"] = json!("dummy_user");
    results["simulations"][0]["reward_info"]["action_checks"] = json!(null);
    let head = only(results).head;
    assert_eq!((head.instruction.as_deref(), head.expected_calls.len()), (Some("Ticket"), 2));
}

#[test]
fn an_infrastructure_error_has_no_outcome() {
    let mut results = results();
    results["simulations"][0]["termination_reason"] = json!("infrastructure_error");
    assert_eq!(only(results).head.reward, None);
}

#[test]
fn a_simulation_reads_without_its_header() {
    let alone = only(&results()["simulations"][0]);
    assert_eq!((&*alone.format, &*alone.source_id, alone.head.trial), ("tau2-bench", "sim", Some(2)));
    assert_eq!(alone.head.expected_calls, only(results()).head.expected_calls);
}

#[test]
fn tasks_that_are_numbered_differently_lend_no_text() {
    for (checked, instruction) in [("7_0", Some("No data")), ("9_0", None)] {
        let mut results = results();
        results["tasks"][0]["evaluation_criteria"]["actions"][0]["action_id"] = json!("7_0");
        results["simulations"][0]["reward_info"]["action_checks"][0]["action"]["action_id"] = json!(checked);
        assert_eq!(only(results).head.instruction.as_deref(), instruction);
    }
}

#[test]
fn the_folder_layout_reads_as_the_single_file_does() {
    let mut header = results();
    let simulation = header["simulations"].take()[0].to_string();
    let files = [("run/results.json", header.to_string()), ("run/simulations/sim.json", simulation)];
    assert_eq!(crate::inputs::import_files(&files), (vec![only(results())], vec![]));
}
