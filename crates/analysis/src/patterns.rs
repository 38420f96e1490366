//! Built-in regular expressions.

use std::sync::LazyLock;

use regex::Regex;

/// A pattern that is compiled on first use.
pub type Pattern = LazyLock<Regex>;

pub fn pattern(source: &str) -> Regex {
    // An ASCII word boundary keeps the fast engine on Chinese text, and falls between Chinese and Latin.
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("built-in patterns are tested")
}
