//! A sample's messages, with what Inspect moved out to save space put back: long text and images
//! (attachments), and the messages that prompts repeat (the pool).

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};
use stepmark_model::{Message, Phrase, SpanKind, phrase, plain_text};

use crate::records::MAX_RECORD_BYTES;
use crate::{json, messages};

/// What a sample may grow by. A few bytes can refer to a great many.
pub const MAX_GROWTH: usize = 2 * MAX_RECORD_BYTES;
/// About what a message costs in a prompt, where its text is shared.
const PROMPT_ITEM_BYTES: usize = 256;

/// A message, read once however many prompts repeat it.
pub struct Parsed {
    /// In the shape that `messages` reads.
    pub value: Value,
    pub said: Vec<Message>,
    pub id: Option<String>,
    /// Equal for two copies of it, whose ids may differ.
    pub key: blake3::Hash,
    /// The bytes of its attachments.
    pub attached: usize,
}

pub struct Sample<'a> {
    pub record: &'a Value,
    /// By the address of a message, and by its hash.
    by_place: RefCell<HashMap<*const Value, Rc<Parsed>>>,
    by_content: RefCell<HashMap<String, Rc<Parsed>>>,
    growth: Cell<usize>,
    dangling: Cell<bool>,
}

impl<'a> Sample<'a> {
    pub fn new(record: &'a Value) -> Self {
        Sample {
            record,
            by_place: RefCell::default(),
            by_content: RefCell::default(),
            growth: Cell::new(0),
            dangling: Cell::new(false),
        }
    }

    /// `value` with its attachments in place.
    pub fn resolved(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => {
                let Some(hash) = text.strip_prefix("attachment://").or_else(|| text.strip_prefix("tc://"))
                else {
                    return value.clone();
                };
                let attachments =
                    self.record.get("attachments").unwrap_or(&self.record["transcript"]["content"]);
                let attached = attachments[hash].as_str();
                self.dangling.set(self.dangling.get() || attached.is_none());
                attached.filter(|attached| self.grows_by(attached.len())).unwrap_or(text).into()
            }
            Value::Array(items) => items.iter().map(|item| self.resolved(item)).collect(),
            Value::Object(map) => map.iter().map(|(key, item)| (key.clone(), self.resolved(item))).collect(),
            _ => value.clone(),
        }
    }

    pub fn message(&self, message: &Value) -> Rc<Parsed> {
        let parse = || {
            let before = self.growth.get();
            let value = in_common_shape(self.resolved(message));
            let attached = self.growth.get() - before;
            let said = messages::read(&value);
            Rc::new(Parsed { id: json::label(&value["id"]), key: key(&said), said, value, attached })
        };
        self.by_content.borrow_mut().entry(json::hash(message)).or_insert_with(parse).clone()
    }

    /// What a model event was given.
    pub fn prompt(&self, event: &'a Value) -> Vec<Rc<Parsed>> {
        let pool =
            json::items(self.record["events_data"].get("messages").unwrap_or(&self.record["message_pool"]));
        let pooled = |range: &Value| {
            let bound = |at: usize| usize::try_from(json::integer(&range[at])?).ok();
            let messages = bound(0).zip(bound(1)).and_then(|(start, end)| pool.get(start..end));
            self.dangling.set(self.dangling.get() || messages.is_none());
            messages.filter(|messages| self.grows_by(messages.len() * PROMPT_ITEM_BYTES)).unwrap_or_default()
        };
        let input = json::items(&event["input"])
            .iter()
            .chain(json::items(&event["input_refs"]).iter().flat_map(pooled));
        let read = |message: &Value| {
            self.by_place.borrow_mut().entry(message).or_insert_with(|| self.message(message)).clone()
        };
        input.filter(|message| message.is_object()).map(read).collect()
    }

    /// What could not be put back.
    pub fn losses(&self) -> impl Iterator<Item = Phrase> {
        let dangling = self.dangling.get().then(|| {
            phrase!(
                "The sample refers to an attachment or a pooled message that it does not hold.",
                "样本引用了其中不存在的附件或消息池中的消息。"
            )
        });
        let too_large = (self.growth.get() > MAX_GROWTH).then(|| {
            phrase!(
                "The sample's attachments and prompts come to more than {limit} MiB, which is the limit. The rest are only in the source record.",
                "样本的附件和提示词展开后超过 {limit} MiB 的上限，其余内容只保留在原始记录中。",
                limit = MAX_GROWTH >> 20
            )
        });
        dangling.into_iter().chain(too_large)
    }

    pub fn grows_by(&self, bytes: usize) -> bool {
        self.growth.set(self.growth.get().saturating_add(bytes));
        self.growth.get() <= MAX_GROWTH
    }
}

/// Calls and results are known by their ids, since solvers edit their text.
fn key(said: &[Message]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for message in said {
        let ids: Vec<_> =
            message.calls.iter().map(|call| &call.id).chain([&message.call_id]).flatten().collect();
        let by_text = ids.is_empty() || message.kind == SpanKind::User;
        let text = if by_text { plain_text(&message.body) } else { String::new() };
        hasher.update(format!("{:?}{ids:?}", message.kind).as_bytes()).update(text.trim().as_bytes());
    }
    hasher.finalize()
}

fn in_common_shape(mut message: Value) -> Value {
    if let Some(error) = message.get_mut("error").filter(|error| error["message"].is_string()) {
        *error = error["message"].take();
    }
    if let Some(Value::Array(blocks)) = message.get_mut("content") {
        *blocks = blocks.drain(..).flat_map(common_blocks).collect();
    }
    message
}

fn common_blocks(mut block: Value) -> Vec<Value> {
    match block["type"].as_str() {
        Some("image") if block["image"].is_string() => {
            vec![json!({"type": "image_url", "image_url": block["image"].take()})]
        }
        // Redacted reasoning is encrypted.
        Some("reasoning") if block["redacted"] == true || block["reasoning"] == "" => {
            vec![json!({"type": "reasoning", "reasoning": block["summary"].take()})]
        }
        // A tool that the provider ran.
        Some("tool_use") => {
            let failed = block["error"].is_string();
            let content = block[if failed { "error" } else { "result" }].take();
            let result = json!({"type": "tool_result", "tool_use_id": block["id"], "content": content, "is_error": failed});
            vec![block, result]
        }
        _ => vec![block],
    }
}
