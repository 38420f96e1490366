//! One call to a model endpoint, and what it came to. It knows nothing of rubrics, and retries nothing that
//! may have been paid for: its caller counts every token.

mod anthropic;
mod client;
mod dialect;
mod errors;
mod openai;
mod settings;
#[cfg(feature = "testing")]
pub mod testing;

use std::time::Duration;

use stepmark_model::{CallFailure, Phrase, Tokens};

pub use self::client::Client;
pub use self::settings::{check_settings, key_of};

pub struct Attempt {
    /// The reply's text, with no thinking in it.
    pub reply: Result<String, Fault>,
    pub spent: Spent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spent {
    Nothing,
    Known(Tokens),
    /// The model may have worked, and nothing says how much.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// This call has no answer, and others may.
    Failed(CallFailure, String),
    /// The same call may work later.
    Passing { wait: Option<Duration>, is_rate_limit: bool, detail: String },
    /// No call will work until a person acts.
    Halting(Phrase),
}

/// A reply as its protocol gives it.
struct Completion {
    text: String,
    /// Absent unless it ended by itself.
    stopped: Option<(CallFailure, String)>,
    tokens: Option<Tokens>,
}

/// A count that an endpoint reports. One that cannot be true is none.
fn count(value: &serde_json::Value) -> Option<i64> {
    value.as_i64().filter(|count| (0..1 << 32).contains(count))
}

/// The blocks of type `text` in a message's content. Thinking comes in blocks of other types.
fn text_blocks(content: &serde_json::Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    blocks.filter_map(|block| block["text"].as_str()).collect()
}
