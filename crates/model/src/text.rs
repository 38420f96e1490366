//! Small rules about text that several crates share.

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

/// The start of `text` on one line, with an ellipsis if there is more than `length` characters.
pub fn opening(text: &str, length: usize) -> String {
    let spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let mut characters = spaced.skip(1);
    let mut line: String = characters.by_ref().take(length).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

/// The path of a step's page, or with an empty `span` of its trajectory's.
pub fn step_path(trajectory: i64, span: &str) -> String {
    review_path(trajectory, None, span)
}

/// Like [`step_path`], and it opens the reader's review in that queue or round, if they have one.
pub fn review_path(trajectory: i64, worklist: Option<i64>, span: &str) -> String {
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(worklist.map(|id| ("in", id.to_string())))
        .extend_pairs((!span.is_empty()).then_some(("span", span)))
        .finish();
    format!("/trajectories/{trajectory}{}{query}", if query.is_empty() { "" } else { "?" })
}

pub fn with_query(path: &str, query: &impl Serialize) -> String {
    match serde_html_form::to_string(query).unwrap_or_default().as_str() {
        "" => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

pub fn path_with(path: &str, query: &[(&str, &str)]) -> String {
    format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish())
}

/// The path of a run's report.
pub fn run_path(run: &str) -> String {
    path_with("/runs/report", &[("run", run)])
}

/// Text as it is compared: in lower case, with single spaces, and full-width letters and digits made plain.
pub fn folded(text: &str) -> String {
    let narrow = |letter: char| match letter {
        '！'..='～' => char::from_u32(letter as u32 - 0xfee0).unwrap_or(letter),
        '−' => '-',
        _ => letter,
    };
    let words: Vec<String> = text.split_whitespace().map(|word| word.nfc().map(narrow).collect()).collect();
    words.join(" ").to_lowercase()
}
