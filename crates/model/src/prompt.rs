//! What is sent to a model, and how many tokens that takes with a tokenizer that is not known.

use serde_json::Value;

/// For the chat template, and what an endpoint adds to explain the schema.
const OVERHEAD_TOKENS: i64 = 300;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Prompt {
    pub system: String,
    /// It comes before the question, so that an endpoint can cache it for the next.
    pub material: String,
    pub question: String,
    /// Of the reply.
    pub schema: Value,
}

/// On the high side: three ASCII characters, or one of any other script, to a token.
pub fn estimated_tokens(text: &str) -> i64 {
    let thirds: usize = text.chars().map(|letter| if letter.is_ascii() { 1 } else { 3 }).sum();
    thirds.div_ceil(3) as i64
}

/// Tokenizers seldom join two words, or more than three letters of a script that has no spaces.
fn fewest_tokens(text: &str) -> i64 {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let others = text.chars().filter(|letter| !letter.is_ascii() && letter.is_alphanumeric());
    (words.count() * 4 / 5 + others.count() / 6).min(text.len() / 6) as i64
}

impl Prompt {
    fn sum(&self, measure: fn(&str) -> i64) -> i64 {
        measure(&self.system) + measure(&self.material) + measure(&self.question)
    }

    pub fn estimated_tokens(&self) -> i64 {
        self.sum(estimated_tokens)
    }

    /// An endpoint that reports fewer has not read all of it.
    pub fn fewest_tokens(&self) -> i64 {
        self.sum(fewest_tokens)
    }

    /// No token is shorter than a byte.
    pub fn most_tokens(&self) -> i64 {
        self.sum(|text| text.len() as i64) + self.schema.to_string().len() as i64 + OVERHEAD_TOKENS
    }

    pub fn user_text(&self) -> String {
        format!("{}\n\n{}", self.material, self.question)
    }
}
