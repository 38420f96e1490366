//! Regular expressions: the built-in ones, and a team's.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

/// A pattern that is compiled on first use.
pub type Pattern = LazyLock<Regex>;

pub fn pattern(source: &str) -> Regex {
    // An ASCII word boundary keeps the fast engine on Chinese text, and falls between Chinese and Latin.
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("built-in patterns are tested")
}

/// It matches in any letter case, and its size is limited.
pub fn compile_team_pattern(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).size_limit(4 << 20).build()
}
