//! tau-bench results: `{task_id, trial, reward, info, traj}`, where `traj` is OpenAI chat messages.

use serde_json::Value;
use stepmark_model::{Check, Part, Score, SpanKind, Trajectory, phrase};

use super::{Format, Reading};
use crate::conversation::Conversation;
use crate::fields::{self, Fields, first_field, has_any};
use crate::head::take_head;
use crate::output::Output;
use crate::{content, json, messages};

pub const NAME: &str = "tau-bench";

pub const RESULT: Format = Format {
    name: NAME,
    recognises: |record| has_any(record, &["traj"]) && has_any(record, &["task_id"]),
    reading: Reading::Each(read),
};

fn read(record: Value, output: &mut Output) {
    let mut fields = Fields::of(&record);
    let Some(list) = fields.take(&["traj"], Value::as_array) else {
        return output.problem(phrase!("`traj` is not a list of messages.", "`traj` 不是消息列表。"));
    };
    let mut conversation = Conversation::default();
    for item in list {
        let mut entry = messages::entry(item, output);
        for result in entry.messages.iter_mut().filter(|message| message.kind == SpanKind::Result) {
            // The benchmark's tools have no other way to say that they failed.
            result.failed |=
                result.body.first().and_then(Part::text).is_some_and(|text| text.starts_with("Error"));
        }
        conversation.add(entry);
    }

    let mut head = take_head(&mut fields);
    let info = fields.take(&["info"], |info| info.is_object().then_some(info)).unwrap_or(&Value::Null);
    let mut about = Fields::of(info);
    let mut task = Fields::of(about.value(&["task"]));
    head.instruction = head.instruction.or(task.take(&["instruction"], content::text));
    head.expected_calls.extend(json::items(task.value(&["actions"])).iter().map(messages::call));
    head.reference_answer = head.reference_answer.or(content::lines(task.value(&["outputs"])));
    head.scores.extend(score(about.value(&["reward_info"])));
    head.metadata.extend(task.rest().into_iter().chain(about.rest()));
    if head.stop_reason.is_none() && content::error(&info["error"]).is_some() {
        head.stop_reason = Some("error".into());
    }
    head.model = fields.label(&["model"]);
    let run = fields.label(&["run"]);
    head.metadata.extend(fields.rest());
    output.problems(fields.complaints);

    let domain =
        [&record, info].into_iter().find_map(|part| json::label(first_field(part, &["domain", "env"])));
    let task = head.task.as_deref().unwrap_or_default();
    output.trajectory(Trajectory {
        format: RESULT.name.into(),
        source_id: head.trial.map_or_else(|| task.to_owned(), |trial| format!("{task}#{trial}")),
        digest: json::hash(&record),
        run,
        suite: domain.map(|domain| format!("{}/{domain}", RESULT.name)),
        head,
        spans: conversation.into_spans(),
        source: Some(record),
        ..Trajectory::default()
    });
}

/// The benchmark compares the database with the one that the reference actions give, and then looks
/// for each expected output in what the agent said.
fn score(reward_info: &Value) -> Option<Score> {
    let info = &reward_info["info"];
    let check =
        |name: String, result| Some(Check { name, passed: Some(json::score(result)? >= 1.0), detail: None });
    let outputs = info["outputs"].as_object().into_iter().flatten();
    let outputs = outputs.filter_map(|(output, found)| check(format!("outputs: {output}"), found));
    let checks = check("r_actions".into(), &info["r_actions"]).into_iter().chain(outputs).collect();
    Some(Score { checks, ..fields::numeric_score("reward", &reward_info["reward"])? })
}
