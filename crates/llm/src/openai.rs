//! The Chat Completions protocol, which most servers speak.

use serde_json::{Value, json};
use stepmark_model::{CallFailure, EndpointSettings, Prompt, Tokens};

use crate::dialect::{Dialect, Format};
use crate::{Completion, count, text_blocks};

pub const PATH: &str = "/chat/completions";

pub fn body(settings: &EndpointSettings, prompt: &Prompt, dialect: Dialect) -> Value {
    let mut body = json!({"model": settings.model, "messages": [
        {"role": "system", "content": prompt.system},
        {"role": "user", "content": prompt.user_text()},
    ]});
    let cap = if dialect.caps_completion_tokens { "max_completion_tokens" } else { "max_tokens" };
    body[cap] = settings.output_cap().into();
    match dialect.format {
        Format::Schema => {
            let schema = json!({"name": "answer", "strict": true, "schema": prompt.schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        Format::JsonObject => body["response_format"] = json!({"type": "json_object"}),
        Format::Text => {}
    }
    body
}

pub fn completion(reply: &Value) -> Option<Completion> {
    let choice = reply["choices"].get(0)?;
    let (content, usage) = (&choice["message"]["content"], &reply["usage"]);
    let refusal = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let stopped = match (refusal, choice["finish_reason"].as_str().unwrap_or("no finish_reason")) {
        (Some(refusal), _) => Some((CallFailure::Refused, refusal.to_owned())),
        (None, "stop") => None,
        (None, reason @ "content_filter") => Some((CallFailure::Refused, reason.to_owned())),
        (None, reason) => Some((CallFailure::CutOff, reason.to_owned())),
    };
    let tokens = count(&usage["prompt_tokens"]).zip(count(&usage["completion_tokens"]));
    let tokens = tokens.map(|(input, output)| Tokens {
        input,
        cached: count(&usage["prompt_tokens_details"]["cached_tokens"]).unwrap_or(0),
        // Some count thinking only in the total.
        output: output.max(count(&usage["total_tokens"]).unwrap_or(0) - input),
        unconfirmed: 0,
    });
    Some(Completion {
        text: content.as_str().map_or_else(|| text_blocks(content), str::to_owned),
        stopped,
        tokens,
    })
}
