//! Anthropic's Messages API: a chat request whose content has Anthropic's own blocks.

use serde_json::Value;

use super::openai_chat::{self, MessageList};
use super::{Format, Reading};
use crate::fields::has_any;
use crate::json;

pub const NAME: &str = "anthropic-messages";

pub const DOCUMENT: Format = Format {
    name: NAME,
    recognises: |record| {
        (openai_chat::DOCUMENT.recognises)(record)
            && openai_chat::message_list(record).is_some_and(|MessageList { request, list, .. }| {
                wrote(list)
                    || has_any(request, &["anthropic_version"])
                    || record["response"]["type"] == "message"
            })
    },
    reading: Reading::Each(|record, output| openai_chat::read_document(NAME, record, output)),
};

/// Whether the list has Anthropic's blocks. Gateways also put them in OpenAI's messages.
pub fn wrote(list: &[Value]) -> bool {
    let blocks = list.iter().flat_map(|message| json::items(&message["content"]));
    let is_its_own =
        |kind: &str| ["tool_use", "tool_result", "thinking"].iter().any(|end| kind.ends_with(end));
    blocks.filter_map(|block| block["type"].as_str()).any(is_its_own)
        && !list.iter().any(|message| has_any(message, &["tool_calls", "tool_call_id"]))
}
