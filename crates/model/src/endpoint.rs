//! Where a model answers, and what a call to it can come to.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::{EndpointId, Usage};

/// How the name of a variable that holds a key starts. No other variable is ever read for one.
pub const KEY_PREFIX: &str = "STEPMARK_KEY_";
/// Thinking counts against a reply's cap.
const USUAL_OUTPUT_TOKENS: i64 = 8192;

crate::keyed_enum! {
    #[derive(Default)]
    pub enum Protocol {
        #[default]
        OpenAi = "openai", "OpenAI-compatible", "OpenAI 兼容";
        Anthropic = "anthropic", "Anthropic", "Anthropic";
    }
}

/// What an admin says of an endpoint. It never holds a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EndpointSettings {
    pub name: String,
    pub protocol: Protocol,
    /// The base, such as `http://127.0.0.1:11434/v1`.
    pub url: String,
    pub model: String,
    /// The variable that holds its key, or nothing.
    pub key_env: String,
    /// The header that carries the key, if it is not the protocol's own.
    pub key_header: String,
    pub context_tokens: i64,
    pub output_tokens: Option<i64>,
    /// How many calls it gets at once, from all servers together.
    pub concurrency: i64,
    /// Whether it is the team's own, so that text goes to it unredacted.
    pub is_own: bool,
    /// A JSON object of fields to add to each request, or nothing.
    pub extra_body: String,
}

impl Default for EndpointSettings {
    fn default() -> Self {
        EndpointSettings {
            name: String::new(),
            protocol: Protocol::default(),
            url: String::new(),
            model: String::new(),
            key_env: String::new(),
            key_header: String::new(),
            context_tokens: 32_768,
            output_tokens: None,
            concurrency: 4,
            is_own: false,
            extra_body: String::new(),
        }
    }
}

impl EndpointSettings {
    /// The most that a reply may take. Some servers refuse a call unless the prompt and this fit together.
    pub fn output_cap(&self) -> i64 {
        self.output_tokens.unwrap_or(USUAL_OUTPUT_TOKENS.min(self.context_tokens / 4))
    }

    pub fn prompt_room(&self) -> i64 {
        self.context_tokens - self.output_cap()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub id: EndpointId,
    pub settings: EndpointSettings,
}

crate::keyed_enum! {
    /// Why there is no answer. None of these is a verdict.
    pub enum CallFailure {
        CutOff = "cut_off", "Cut off", "回复被截断";
        Refused = "refused", "Refused", "模型拒绝回答";
        Unparsable = "unparsable", "Unparsable", "回复无法解析";
        FalseQuote = "false_quote", "False quote", "引文不实";
        TooLong = "too_long", "Too long", "内容过长";
        Rejected = "rejected", "Request rejected", "请求被拒";
        Unavailable = "unavailable", "No reply", "没有回复";
        /// Its steps are no longer those that were read.
        Changed = "changed", "Changed since", "轨迹此后有变";
    }
}

/// What calls have cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    /// Cached tokens included.
    pub input: i64,
    pub cached: i64,
    pub output: i64,
    /// The most that calls with no known cost can have taken.
    pub unconfirmed: i64,
}

impl Tokens {
    pub fn total(self) -> i64 {
        self.input + self.output + self.unconfirmed
    }

    pub fn as_usage(self) -> Usage {
        Usage {
            input_tokens: Some(self.input),
            output_tokens: Some(self.output),
            cached_tokens: Some(self.cached),
            ..Usage::default()
        }
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Tokens) {
        self.input += more.input;
        self.cached += more.cached;
        self.output += more.output;
        self.unconfirmed += more.unconfirmed;
    }
}
