//! Chat messages. Vendors agree on a role and content, and differ in the blocks that content is made
//! of. Gateways and tracers mix them freely, so each block is offered to every shape.

mod anthropic;
mod gemini;
mod genai;
pub mod langchain;
mod openai;
pub mod responses;
mod vercel;

use std::collections::HashSet;

use serde_json::Value;
use stepmark_model::{Call, Message, Part, ProblemKind, Span, SpanKind, phrase};

use crate::conversation::Entry;
use crate::fields::{self, Fields, field, first_field, has_any};
use crate::output::Output;
use crate::unread::Unread;
use crate::{content, json, time};

/// A reader for each vendor's blocks. It is given the block's `type`, if any, and declines the others'.
const SHAPES: &[fn(&str, &Value) -> Option<Block>] =
    &[openai::block, anthropic::block, genai::block, gemini::block, vercel::block];
const ROLE: &[&str] = &["role", "from"];
pub const CONTENT: &[&str] = &["content", "parts", "contents", "value"];

/// One piece of a message's content.
enum Block {
    Body(Vec<Part>),
    Reasoning(Vec<Part>),
    Call(Call),
    Result(Message),
}

impl Block {
    fn image(base64: &Value) -> Option<Block> {
        Some(Block::Body(vec![content::image(base64.as_str()?)?]))
    }
}

fn tool_result(call_id: &Value, content: &Value) -> Message {
    Message {
        kind: SpanKind::Result,
        call_id: json::label(call_id),
        body: body(content),
        ..Message::default()
    }
}

/// Who speaks, under any vendor's name for them.
pub fn role(role: &Value) -> Option<SpanKind> {
    Some(match role.as_str()?.trim().to_lowercase().as_str() {
        "system" | "developer" | "系统" => SpanKind::System,
        "user" | "human" | "customer" | "用户" => SpanKind::User,
        "assistant" | "agent" | "model" | "ai" | "gpt" | "bot" | "助手" => SpanKind::Model,
        "tool" | "function" | "ipython" | "tool-response" | "observation" | "工具" => SpanKind::Result,
        _ => return None,
    })
}

pub fn is_message(value: &Value) -> bool {
    let says_something = has_any(value, CONTENT) || has_any(value, &["tool_calls", "function_call"]);
    role(first_field(value, ROLE)).is_some() && (says_something || value.get("content").is_some())
        || field(value, "role").is_string() && says_something
}

/// An item of a message list, with its other fields. One that is no message is reported, and only
/// keeps its place in the count.
pub fn entry(item: &Value, output: &mut Output) -> Entry {
    if !item.is_object() {
        if !item.is_null() {
            output.problem(phrase!(
                "An item of the message list is not a JSON object, and was left out.",
                "消息列表中有一项不是 JSON 对象，已略过。"
            ));
        }
        return Entry::default();
    }
    if let Some(text) = json::label(field(item, "tool_calls"))
        && !["null", "None", "0"].contains(&text.as_str())
        && !json::decode(&text).is_some_and(|calls| calls.is_array())
    {
        let what =
            phrase!("a `tool_calls` field that is not a JSON list", "不是 JSON 列表的 `tool_calls` 字段");
        output.report(ProblemKind::UnreadContent, Unread::new(what, None).into_problem().message);
    }
    let mut fields = Fields::of(item);
    let messages = take_messages(&mut fields, ServerResults::EndTheReply);
    fields.take(&["error"], |error| error.as_bool());
    if messages.iter().any(|message| message.kind == SpanKind::State) {
        let reason = phrase!(
            "A message has the role {role}, not system, developer, user, assistant or tool. It is shown as context.",
            "有一条消息的角色是 {role}，而不是 system、developer、user、assistant 或 tool，已按上下文显示。",
            role = first_field(item, ROLE).to_string().chars().take(40).collect::<String>()
        );
        output.report(ProblemKind::OddValue, reason);
    }
    let span = Span {
        name: fields.label(&["name"]).unwrap_or_default(),
        start: fields.moment("timestamp").or_else(|| fields.take(&["created_at"], time::moment)),
        model: fields.label(&["model"]),
        usage: fields.take(&["usage"], fields::usage).unwrap_or_default(),
        error: fields.take(&["error"], |error| content::error(error).filter(|_| !error.is_boolean())),
        attributes: fields.rest(),
        ..Span::default()
    };
    output.problems(fields.complaints);
    let failed = span.error.is_some() || field(item, "error") == true;
    Entry { messages, span: Span { failed, ..span } }
}

/// The `timestamp` of something that wraps a message. One that is no time is reported.
pub fn timestamp(wrapper: &Value, output: &mut Output) -> Option<i64> {
    let mut fields = Fields::of(wrapper);
    let moment = fields.moment("timestamp");
    output.problems(fields.complaints);
    moment
}

/// What one item says: a message, and any tool results packed into it.
pub fn read(item: &Value) -> Vec<Message> {
    take_messages(&mut Fields::of(item), ServerResults::FollowTheReply)
}

/// Where the results of tools that the provider ran, in the middle of a reply, are put.
#[derive(PartialEq)]
enum ServerResults {
    /// What the model says after them is a reply of its own.
    EndTheReply,
    /// The reply stays one message, as a tracer's one model span needs.
    FollowTheReply,
}

fn take_messages(fields: &mut Fields, server_results: ServerResults) -> Vec<Message> {
    let speaker = fields.take(ROLE, role);
    if speaker.is_none()
        && let Some(messages) = responses::take_item(fields)
    {
        return messages;
    }
    let splits = speaker == Some(SpanKind::Model) && server_results == ServerResults::EndTheReply;
    let says_nothing = |message: &Message| {
        message.body.is_empty() && message.calls.is_empty() && message.reasoning.is_empty()
    };
    let mut message = openai::take_envelope(fields);
    let mut results = Vec::new();
    // LangChain lists a call both beside the content and in it.
    let listed: HashSet<_> = message.calls.iter().filter_map(|call| call.id.clone()).collect();
    for block in blocks(fields.value(CONTENT)) {
        match block {
            Block::Body(parts) => message.body.extend(parts),
            Block::Reasoning(parts) => message.reasoning.extend(parts),
            Block::Call(call) if call.id.as_ref().is_some_and(|id| listed.contains(id)) => {}
            Block::Call(call) => message.calls.push(call),
            Block::Result(result) => {
                if splits && !says_nothing(&message) {
                    results.push(Message { kind: SpanKind::Model, ..std::mem::take(&mut message) });
                }
                results.push(result);
            }
        }
    }
    message.kind = speaker.unwrap_or(match message {
        Message { call_id: Some(_), .. } => SpanKind::Result,
        _ if !message.calls.is_empty() => SpanKind::Model,
        _ => SpanKind::State,
    });
    if results.is_empty() || !says_nothing(&message) {
        // A reply's own results answer its server-side calls. A user's answer the reply before.
        results.insert(if message.kind == SpanKind::Model && !splits { 0 } else { results.len() }, message);
    }
    results
}

/// Content that may be a string, a list of blocks or any other value.
pub fn body(content: &Value) -> Vec<Part> {
    let only_body = |block| match block {
        Block::Body(parts) => Some(parts),
        _ => None,
    };
    let bodies: Option<Vec<_>> = blocks(content).into_iter().map(only_body).collect();
    bodies.map_or_else(|| content::parts(content), |bodies| bodies.concat())
}

/// Whether `content` is a list of blocks, and not data that happens to be a list.
pub fn is_block_list(content: &Value) -> bool {
    json::items(content).iter().any(|item| known_block(item).is_some())
}

fn blocks(content: &Value) -> Vec<Block> {
    let as_data = |value| Block::Body(content::parts(value));
    let uncut = anthropic::join_cited(json::items(content));
    let items = uncut.as_deref().unwrap_or(json::items(content));
    let known: Vec<_> = items.iter().map(known_block).collect();
    if content.is_array() && (items.is_empty() || known.iter().any(Option::is_some)) {
        return known
            .into_iter()
            .zip(items)
            .map(|(block, item)| block.unwrap_or_else(|| as_data(item)))
            .collect();
    }
    vec![as_data(content)]
}

fn known_block(block: &Value) -> Option<Block> {
    let kind = block.as_object()?.get("type").and_then(Value::as_str).unwrap_or_default();
    SHAPES.iter().find_map(|shape| shape(kind, block))
}

/// A tool call, flat or with its name and arguments under `function` or `custom`.
pub fn call(call: &Value) -> Call {
    let inner =
        Some(first_field(call, &["function", "custom"])).filter(|inner| inner.is_object()).unwrap_or(call);
    Call {
        id: json::label(first_field(call, &["call_id", "tool_call_id", "id"])),
        name: json::label(first_field(inner, &["name", "function", "tool_name", "tool"])).unwrap_or_default(),
        arguments: content::parts(first_field(
            inner,
            &["arguments", "input", "args", "kwargs", "parameters"],
        )),
    }
}
