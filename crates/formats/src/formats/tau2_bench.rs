//! tau2-bench results: `{info, tasks, simulations}`, or a header and a file for each simulation.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use stepmark_model::{Call, Check, Head, Problem, ProblemKind, Score, SpanKind, Trajectory, phrase};

use super::{Format, Gatherer, Reading};
use crate::conversation::{Conversation, Entry};
use crate::fields::{self, Fields, has_any};
use crate::output::Output;
use crate::time::{self, Unit};
use crate::{content, json, messages};

pub const NAME: &str = "tau2-bench";

/// The `results.json` of the folder layout. Its simulations follow it.
pub const HEADER: Format = Format {
    name: NAME,
    recognises: |record| has_header(record) && json::items(&record["simulations"]).is_empty(),
    reading: Reading::Gathered(|| Box::<Header>::default()),
};

pub const RESULTS: Format = Format {
    name: NAME,
    recognises: |record| {
        has_header(record) || json::items(&record["simulations"]).iter().any(SIMULATION.recognises)
    },
    reading: Reading::Each(read_results),
};

pub const SIMULATION: Format = Format {
    name: NAME,
    recognises: |record| {
        record.get("termination_reason").is_some()
            && record.get("reward_info").is_some()
            && has_any(record, &["task_id"])
    },
    reading: Reading::Each(|simulation, output| {
        let trajectory = read_simulation(&simulation, &Value::Null, &Value::Null, output);
        output.trajectory(Trajectory { source: Some(simulation), ..trajectory });
    }),
};

fn has_header(record: &Value) -> bool {
    record["info"]["agent_info"].is_object() && record["tasks"].is_array()
}

/// What a file of results says of all its simulations.
#[derive(Default)]
struct Header {
    fields: Map<String, Value>,
    tasks: HashMap<Option<String>, Value>,
}

/// Whether the header's tasks are those that its simulations ran.
#[derive(Clone, Copy, PartialEq)]
enum Tasks {
    Fit,
    DoNotFit,
}

impl Header {
    /// The header, and the list of simulations.
    fn of(record: Value) -> (Header, Value) {
        let Value::Object(mut fields) = record else { return Default::default() };
        let [tasks, simulations, _] = ["tasks", "simulations", "simulation_index"]
            .map(|key| fields.shift_remove(key).unwrap_or_default());
        let tasks = json::items(&tasks).iter().map(|task| (json::label(&task["id"]), task.clone())).collect();
        (Header { fields, tasks }, simulations)
    }

    fn read(&self, simulation: &Value, tasks: Tasks, output: &mut Output) {
        let info = self.fields.get("info").unwrap_or(&Value::Null);
        let task = self.tasks.get(&json::label(&simulation["task_id"]));
        let described = match task {
            Some(task) if tasks == Tasks::Fit => task,
            _ => &Value::Null,
        };
        let trajectory = read_simulation(simulation, described, info, output);
        // Its source is the file as it would be with this simulation alone.
        let mut source = self.fields.clone();
        source.insert("tasks".into(), json!(task.as_slice()));
        source.insert("simulations".into(), json!([simulation]));
        output.trajectory(Trajectory { source: Some(source.into()), ..trajectory });
    }
}

impl Gatherer for Header {
    fn continues_with(&self, record: &Value) -> bool {
        (SIMULATION.recognises)(record)
    }

    fn add(&mut self, record: Value, output: &mut Output) {
        if self.fields.is_empty() {
            let (header, _) = Header::of(record);
            *self = header;
        } else {
            self.read(&record, Tasks::Fit, output);
        }
    }

    fn finish(self: Box<Self>, _: &mut Output) {}
}

fn read_results(record: Value, output: &mut Output) {
    let (header, simulations) = Header::of(record);
    let tasks =
        if tasks_fit(&header.tasks, json::items(&simulations)) { Tasks::Fit } else { Tasks::DoNotFit };
    for simulation in json::items(&simulations).iter().filter(|simulation| !simulation.is_null()) {
        if simulation.is_object() {
            header.read(simulation, tasks, output);
        } else {
            output.problem(phrase!(
                "An item of `simulations` is not a JSON object, and was left out.",
                "`simulations` 中有一项不是 JSON 对象，已略过。"
            ));
        }
    }
}

/// Results converted from another harness may number their tasks in another way than `tasks` does.
/// Most runs were then checked against other actions, and would be shown with another task's text.
fn tasks_fit(tasks: &HashMap<Option<String>, Value>, simulations: &[Value]) -> bool {
    let fits = |simulation: &Value| {
        let checked = json::label(&simulation["reward_info"]["action_checks"][0]["action"]["action_id"])?;
        let task = tasks.get(&json::label(&simulation["task_id"]))?;
        let actions = json::items(&task["evaluation_criteria"]["actions"]);
        Some(actions.iter().any(|action| json::label(&action["action_id"]).as_ref() == Some(&checked)))
    };
    let (fitting, others): (Vec<bool>, Vec<bool>) =
        simulations.iter().filter_map(fits).partition(|&fits| fits);
    fitting.len() >= others.len()
}

fn read_simulation(simulation: &Value, task: &Value, info: &Value, output: &mut Output) -> Trajectory {
    let mut fields = Fields::of(simulation);
    let environment = &info["environment_info"];
    let mut conversation = Conversation::default();
    let own_policy = Some(fields.parts(&["policy"])).filter(|policy| !policy.is_empty());
    conversation.add_system(own_policy.unwrap_or_else(|| content::parts(&environment["policy"])));
    let list = json::items(fields.value(&["messages"]));
    list.iter().for_each(|message| conversation.add(entry(message, output)));

    let reward_info = fields.value(&["reward_info"]);
    let mut reward = Fields::of(reward_info);
    let mut head = Head {
        task: fields.label(&["task_id"]),
        trial: fields.number("trial", json::integer),
        model: json::label(&info["agent_info"]["llm"]),
        reward: reward.number("reward", json::score),
        stop_reason: fields.label(&["termination_reason"]),
        duration: fields.number("duration", |seconds| time::nanos(seconds, Unit::Seconds)),
        tools: environment["tool_defs"].as_object().into_iter().flat_map(Map::keys).cloned().collect(),
        scores: scores(reward_info),
        ..Head::default()
    };
    head.usage.cost_usd = fields.number("agent_cost", json::number);
    // The benchmark's own metrics leave these runs out, so their outcome is unknown.
    if head.stop_reason.as_deref() == Some("infrastructure_error") {
        (head.reward, head.scores) = (None, Vec::new());
    }
    let solo = info["user_info"]["implementation"] == "dummy_user";
    describe_task(&mut head, task, solo);
    head.expected_calls = expected_calls(task, reward_info, solo);
    if !json::items(fields.value(&["ticks"])).is_empty() && list.is_empty() {
        let message = phrase!(
            "This voice simulation has only `ticks`, which are not read. They are in the source record.",
            "这条语音模拟只有 `ticks`，暂不支持读取，可在原始记录中查看。"
        );
        head.problems.push(Problem { kind: ProblemKind::Unreadable, message, span: None });
    }

    let id = fields.label(&["id"]);
    head.metadata = fields.rest();
    head.metadata.extend(json::label(&info["user_info"]["llm"]).map(|llm| ("user_llm".into(), llm.into())));
    output.problems([fields.complaints, reward.complaints].concat());
    Trajectory {
        format: NAME.into(),
        source_id: id.unwrap_or_else(|| json::hash(simulation)),
        suite: json::label(&environment["domain_name"]).map(|domain| format!("{NAME}/{domain}")),
        head,
        spans: conversation.into_spans(),
        ..Trajectory::default()
    }
}

fn entry(message: &Value, output: &mut Output) -> Entry {
    let read = |message: &Value, output: &mut Output| {
        let mut entry = messages::entry(message, output);
        for result in entry.messages.iter_mut().filter(|said| said.kind == SpanKind::Result) {
            result.call_id = result.call_id.take().or_else(|| json::label(&message["id"]));
            result.failed |= std::mem::take(&mut entry.span.failed);
        }
        entry.span.usage.cost_usd = json::number(&message["cost"]);
        entry
            .span
            .attributes
            .retain(|key, _| !["id", "cost", "raw_data", "turn_idx"].contains(&key.as_str()));
        entry
    };
    // The results of parallel calls may come as one message.
    let packed = json::items(&message["tool_messages"]).iter().map(|result| read(result, output));
    let packed = packed.reduce(|mut all, next| {
        all.absorb(next);
        all
    });
    packed.unwrap_or_else(|| read(message, output))
}

/// A solo agent is given the ticket.
fn describe_task(head: &mut Head, task: &Value, solo: bool) {
    let instructions = &task["user_scenario"]["instructions"];
    let scenario = ["reason_for_call", "known_info", "unknown_info", "task_instructions"];
    let scenario = content::lines(&scenario.iter().map(|key| instructions[key].clone()).collect());
    let ticket = content::text(&task["ticket"]);
    head.instruction =
        if solo && ticket.is_some() { ticket } else { scenario.or(content::text(instructions)).or(ticket) };
    head.reference_answer = content::lines(&task["evaluation_criteria"]["communicate_info"]);
}

/// The actions that the run was checked against, else the task's. A solo agent takes the user's too.
fn expected_calls(task: &Value, reward_info: &Value, solo: bool) -> Vec<Call> {
    let mut actions: Vec<_> =
        json::items(&reward_info["action_checks"]).iter().map(|check| &check["action"]).collect();
    if actions.is_empty() {
        actions.extend(json::items(&task["evaluation_criteria"]["actions"]));
    }
    actions.into_iter().filter(|action| solo || action["requestor"] != "user").map(messages::call).collect()
}

/// The reward with every check that was run, and then the factors that it is the product of.
fn scores(reward_info: &Value) -> Vec<Score> {
    let Some(mut reward) = fields::numeric_score("reward", &reward_info["reward"]) else { return Vec::new() };
    if let Some(passed) = json::boolean(&reward_info["db_check"]["db_match"]) {
        reward.checks.push(Check { name: "DB".into(), passed: Some(passed), detail: None });
    }
    let lists = [
        ("ACTION", "action_checks", "action"),
        ("ENV_ASSERTION", "env_assertions", "env_assertion"),
        ("COMMUNICATE", "communicate_checks", "info"),
        ("NL_ASSERTION", "nl_assertions", "nl_assertion"),
    ];
    for (kind, list, subject) in lists {
        reward.checks.extend(json::items(&reward_info[list]).iter().map(|check| {
            let subject = &check[subject];
            let name = json::label(fields::first_field(subject, &["name", "func_name"]));
            Check {
                name: format!("{kind}: {}", name.or_else(|| content::text(subject)).unwrap_or_default()),
                passed: json::boolean(fields::first_field(check, &["met", "action_match"])),
                detail: content::text(&check["justification"])
                    .or_else(|| content::text(&subject["arguments"])),
            }
        }));
    }
    // Checks outside the basis are run, but do not count.
    let basis = content::lines(&reward_info["reward_basis"]);
    let basis = basis.map(|basis| format!("reward_basis: {}", basis.replace('\n', ", ")));
    reward.explanation = content::text(&reward_info["info"]["note"]).or(basis);
    let factors = reward_info["reward_breakdown"].as_object().into_iter().flatten();
    [reward]
        .into_iter()
        .chain(factors.filter_map(|(name, value)| fields::numeric_score(name, value)))
        .collect()
}
