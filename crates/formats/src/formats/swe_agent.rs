//! SWE-agent's `.traj`: the run as `trajectory` steps, and again as `history` messages. The steps tell
//! the story; the messages add the opening prompt and native tool calls.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;
use stepmark_model::{Call, Head, Message, Span, SpanKind};

use super::{Format, Reading, openai_chat};
use crate::conversation::{Conversation, Entry};
use crate::fields::{Fields, field, first_field};
use crate::head::take_head;
use crate::output::Output;
use crate::time::{self, Unit};
use crate::{content, json, messages};

pub const DOCUMENT: Format = Format {
    name: "swe-agent",
    recognises: |record| {
        let is_step =
            |step: &Value| ["action", "observation", "response"].iter().all(|key| step.get(key).is_some());
        record["trajectory"].as_array().is_some_and(|steps| match steps.first() {
            Some(step) => {
                is_step(step) && record["info"].is_object()
                    || step.get("action").is_some() && record["history"].is_array()
            }
            None => record["history"].is_array(),
        })
    },
    reading: Reading::Each(read),
};

fn read(record: Value, output: &mut Output) {
    let mut fields = Fields::of(&record);
    let steps = json::items(fields.value(&["trajectory"]));
    let first_prompt = steps.first().map(|step| first_field(step, &["query", "messages"]));
    let history = Some(fields.value(&["history"])).filter(|history| history.is_array()).or(first_prompt);
    let history = history.map_or(&[][..], json::items);
    let is_reply = |message: &Value| message["role"] == "assistant" && message["is_demo"] != true;

    let mut conversation = Conversation::default();
    for message in history.iter().take_while(|message| steps.is_empty() || !is_reply(message)) {
        conversation.add(opening(message, output));
    }
    let mut replies: HashMap<&str, VecDeque<(u32, &Value)>> = HashMap::new();
    for (place, message) in (1..).zip(history).filter(|(_, message)| is_reply(message)) {
        replies.entry(action(message)).or_default().push_back((place, message));
    }
    for (step, number) in steps.iter().zip(1..).filter(|(step, _)| !step.is_null()) {
        let reply = replies.get_mut(action(step)).and_then(VecDeque::pop_front);
        add_step(&mut conversation, step, number, reply);
    }

    let config = json::decoded(fields.value(&["replay_config"]).clone());
    let mut head = take_head(&mut fields);
    take_info(&mut head, fields.value(&["info"]));
    head.task =
        head.task.or(json::label(&config["problem_statement"]["id"])).or_else(|| task_of_file(output));
    head.instruction = head.instruction.or(content::text(&config["problem_statement"]["text"]));
    head.model = json::label(&config["agent"]["model"]["name"]);
    head.metadata.extend(fields.rest());
    output.problems(fields.complaints);
    output.trajectory(openai_chat::trajectory(DOCUMENT.name, head, conversation, record));
}

fn action(step: &Value) -> &str {
    step["action"].as_str().unwrap_or_default().trim()
}

/// A message from before the first step. A demonstration is another run, shown to the agent.
fn opening(message: &Value, output: &mut Output) -> Entry {
    if message["is_demo"] != true {
        return messages::entry(message, output);
    }
    let mut entry = Entry::context(messages::body(&message["content"]));
    entry.span.name = "demonstration".into();
    entry
}

/// Adds a step. `listed` is its message in `history`, with its place there.
fn add_step(conversation: &mut Conversation, step: &Value, number: u32, listed: Option<(u32, &Value)>) {
    let mut fields = Fields::of(step);
    let native =
        listed.and_then(|(_, message)| messages::read(message).into_iter().next()).unwrap_or_default();
    let mut reply = Message { kind: SpanKind::Model, body: Vec::new(), ..native };
    reply.reasoning.extend(fields.parts(&["thought"]));
    if reply.calls.is_empty()
        && let Some(command) = action(step).split_whitespace().next()
    {
        let arguments = content::parts(&action(step).into());
        reply.calls.push(Call { id: None, name: command.into(), arguments });
    }
    // The response is the thought and the action, unless they could not be told apart.
    let response = fields.parts(&["response"]);
    if reply.calls.is_empty() && response != reply.reasoning {
        reply.body = response;
    }
    let acted = !reply.calls.is_empty();
    let body = fields.parts(&["observation"]);
    let duration = fields.take(&["execution_time"], |seconds| time::nanos(seconds, Unit::Seconds));
    let state = json::decoded(fields.value(&["state"]).clone());
    fields.skip(&["action", "messages", "query"]);

    let message_index = listed.map(|(place, _)| place);
    let id = format!("step{number}");
    let span = Span { id: id.clone(), message_index, attributes: fields.rest(), ..Span::default() };
    conversation.add(Entry { messages: vec![reply], span });
    if acted || !body.is_empty() {
        let kind = if acted { SpanKind::Result } else { SpanKind::State };
        let mut result = Entry::of(Message { kind, body, ..Message::default() });
        (result.span.id, result.span.message_index) =
            (format!("{id}/observation"), message_index.map(|at| at + 1));
        // It times the command alone. On the step it would pass for the model's time too.
        result.span.duration = if acted { duration } else { None };
        if !state.is_null() {
            result.span.attributes.insert("state".to_owned(), state);
        }
        conversation.add(result);
    }
}

/// Reads the `info` that SWE-agent and mini-swe-agent both write.
pub fn take_info(head: &mut Head, info: &Value) {
    let mut fields = Fields::of(info);
    head.stop_reason = fields.label(&["exit_status"]).or(head.stop_reason.take());
    head.final_answer = fields.take(&["submission"], content::text).or(head.final_answer.take());
    let stats = fields.value(&["model_stats"]);
    // The counters start at zero, and stay there for a model that reports nothing.
    head.usage.input_tokens = json::integer(field(stats, "tokens_sent")).filter(|&tokens| tokens > 0);
    head.usage.output_tokens = json::integer(field(stats, "tokens_received")).filter(|&tokens| tokens > 0);
    head.usage.cost_usd = json::number(field(stats, "instance_cost")).filter(|&cost| cost > 0.0);
    fields.skip(&["config", "submission"]);
    // These show the submission again, with more lines around it.
    head.metadata.extend(fields.rest().into_iter().filter(|(key, _)| !key.starts_with("edited_files")));
}

/// Both agents name each file after its task.
pub fn task_of_file(output: &Output) -> Option<String> {
    let name = output.file_name.rsplit(['/', '\\']).next()?;
    Some(name.rsplit_once(".traj")?.0.to_owned()).filter(|task| !task.is_empty())
}
