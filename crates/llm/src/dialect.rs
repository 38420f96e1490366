//! What an endpoint has shown that it takes. It is asked for the most, and then for less as it refuses.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    #[default]
    Schema,
    JsonObject,
    Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dialect {
    pub format: Format,
    /// Only after a refusal, since some servers drop a cap of that name unseen.
    pub caps_completion_tokens: bool,
}

const FORMAT_WORDS: &[&str] = &[
    "response_format",
    "json_schema",
    "json_object",
    "output_config",
    "output format",
    "output_format",
    "structured output",
    "json mode",
];

impl Dialect {
    /// What to try after a refusal with this message, in lower case.
    pub fn after(self, message: &str) -> Option<Dialect> {
        if message.contains("max_completion_tokens") && !self.caps_completion_tokens {
            return Some(Dialect { caps_completion_tokens: true, ..self });
        }
        let format = match self.format {
            Format::Schema => Format::JsonObject,
            Format::JsonObject => Format::Text,
            Format::Text => return None,
        };
        FORMAT_WORDS.iter().any(|word| message.contains(word)).then_some(Dialect { format, ..self })
    }
}
