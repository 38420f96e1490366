//! OpenAI chat messages: a list of `{role, content}`, bare or under a key, perhaps with the response.

use serde_json::Value;
use stepmark_model::{Head, Trajectory};

use super::{Format, Reading};
use crate::conversation::Conversation;
use crate::fields::{self, Fields, field};
use crate::head::take_head;
use crate::messages::{self, is_message};
use crate::output::Output;
use crate::{json, time};

pub const NAME: &str = "openai-chat";

pub const DOCUMENT: Format = Format {
    name: NAME,
    recognises: |record| !is_message(record) && message_list(record).is_some(),
    reading: Reading::Each(|record, output| read_document(NAME, record, output)),
};

pub struct MessageList<'a> {
    /// The record's key that holds the conversation.
    pub key: &'a str,
    /// The object that the list is in.
    pub request: &'a Value,
    pub list: &'a [Value],
}

pub fn message_list(record: &Value) -> Option<MessageList<'_>> {
    const USUAL_KEYS: [&str; 4] = ["messages", "conversation_history", "conversation", "conversations"];
    let usual = USUAL_KEYS.into_iter().map(|key| MessageList {
        key,
        request: record,
        list: json::items(field(record, key)),
    });
    // A request log keeps the list in the request's body.
    let in_request = ["request", "body"].into_iter().map(|key| {
        let request = field(record, key);
        MessageList { key, request, list: json::items(field(request, "messages")) }
    });
    let any_other = || {
        let lists = record.as_object()?.iter().map(|(key, value)| MessageList {
            key,
            request: record,
            list: json::items(value),
        });
        lists
            .filter(|MessageList { list, .. }| !list.is_empty() && list.iter().all(is_message))
            .max_by_key(|found| found.list.len())
    };
    usual.chain(in_request).find(|MessageList { list, .. }| list.iter().any(is_message)).or_else(any_other)
}

/// Reads a request or a saved conversation, in OpenAI's shape or Anthropic's.
pub fn read_document(format: &str, record: Value, output: &mut Output) {
    let Some(MessageList { key, request, list }) = message_list(&record) else { return };
    let mut fields = Fields::of(&record);
    fields.skip(&[key, "system"]);
    let mut conversation = Conversation::default();
    conversation.add_system(messages::body(field(request, "system")));
    for item in list {
        conversation.add(messages::entry(item, output));
    }

    let mut head = take_head(&mut fields);
    head.model = fields.label(&["model"]).or_else(|| json::label(field(request, "model")));
    if head.tools.is_empty() {
        head.tools = fields::tool_names(field(request, "tools")).unwrap_or_default();
    }
    if let Some((response, reply)) = fields.take(&["response"], response_and_reply) {
        let usage = fields::usage(&response["usage"]).unwrap_or_default();
        // Some loggers append the reply to the list before they write it.
        if list.last().map(messages::read) != Some(messages::read(reply)) {
            let mut reply = messages::entry(reply, output);
            reply.span.start = time::moment(&response["created"]);
            reply.span.usage = usage;
            conversation.add(reply);
        } else if head.usage.is_empty() {
            head.usage = usage;
        }
        head.model = json::label(&response["model"]).or(head.model);
        let reasons = [&response["choices"][0]["finish_reason"], &response["stop_reason"]];
        head.stop_reason = head.stop_reason.or_else(|| reasons.into_iter().find_map(json::label));
    }
    head.usage = fields.take(&["usage"], fields::usage).unwrap_or(head.usage);
    head.usage.cost_usd = fields.take(&["cost_usd", "cost"], json::number).or(head.usage.cost_usd);
    let run = fields.label(&["run"]);
    let spans_have_calls = list.iter().any(|item| fields::has_any(item, &["tool_calls"]));
    let repeats_the_run = |key: &str, value: &Value| {
        key == "tool_calls" && spans_have_calls
            || json::items(value).first().is_some_and(|item| Some(item) == list.first())
    };
    head.metadata.extend(fields.rest().into_iter().filter(|(key, value)| !repeats_the_run(key, value)));
    output.problems(fields.complaints);
    output.trajectory(Trajectory { run, ..trajectory(format, head, conversation, record) });
}

/// A response, and the message in it. Anthropic's response is the message.
fn response_and_reply(response: &Value) -> Option<(&Value, &Value)> {
    let chosen = Some(&response["choices"][0]["message"]).filter(|reply| reply.is_object());
    Some((response, chosen.or(is_message(response).then_some(response))?))
}

/// A trajectory whose record has no id of its own.
pub fn trajectory(format: &str, head: Head, conversation: Conversation, record: Value) -> Trajectory {
    Trajectory {
        format: format.into(),
        source_id: json::hash(&record),
        head,
        spans: conversation.into_spans(),
        source: Some(record),
        ..Trajectory::default()
    }
}
