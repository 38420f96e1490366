//! Anthropic's Messages protocol.

use serde_json::{Value, json};
use stepmark_model::{CallFailure, EndpointSettings, Prompt, Tokens};

use crate::dialect::{Dialect, Format};
use crate::{Completion, count, text_blocks};

pub const PATH: &str = "/messages";
pub const VERSION: &str = "2023-06-01";

pub fn body(settings: &EndpointSettings, prompt: &Prompt, dialect: Dialect) -> Value {
    let mut body = json!({
        "model": settings.model,
        "max_tokens": settings.output_cap(),
        "system": prompt.system,
        "messages": [{"role": "user", "content": prompt.user_text()}],
    });
    if dialect.format == Format::Schema {
        body["output_config"] = json!({"format": {"type": "json_schema", "schema": prompt.schema}});
    }
    body
}

pub fn completion(reply: &Value) -> Option<Completion> {
    reply["content"].as_array()?;
    let usage = &reply["usage"];
    let stopped = match reply["stop_reason"].as_str().unwrap_or("no stop_reason") {
        "end_turn" => None,
        reason @ "refusal" => Some((CallFailure::Refused, reason.to_owned())),
        reason => Some((CallFailure::CutOff, reason.to_owned())),
    };
    // Its `input_tokens` leaves out both of these.
    let [cached, written] =
        ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|key| count(&usage[key]).unwrap_or(0));
    let tokens = count(&usage["input_tokens"]).zip(count(&usage["output_tokens"]));
    let tokens = tokens.map(|(input, output)| Tokens {
        input: input + cached + written,
        cached,
        output,
        unconfirmed: 0,
    });
    Some(Completion { text: text_blocks(&reply["content"]), stopped, tokens })
}
