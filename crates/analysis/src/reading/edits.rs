//! File edits as lines of a diff, known by their shape and not by the tool's name.

use std::time::Duration;

use serde_json::{Map, Value};
use similar::{ChangeTag, TextDiff};

use super::colours::Run;

pub const ADDED: &str = "added";
pub const REMOVED: &str = "removed";
pub const HEADER: &str = "hunk";
pub const KEPT: &str = "kept";

/// Two arguments of a call, of which one replaces the other.
pub struct Replacement<'a> {
    pub keys: [&'a str; 2],
    pub old: &'a str,
    pub new: &'a str,
}

impl<'a> Replacement<'a> {
    /// Finds such pairs as `old_string` and `new_string`, `oldText` and `newText`, or `search` and `replace`.
    pub fn among(arguments: &'a Map<String, Value>) -> Option<Replacement<'a>> {
        const PAIRS: [(&str, &str); 3] = [("old", "new"), ("search", "replace"), ("find", "replace")];
        const OF_TEXT: [&str; 8] = ["", "str", "string", "text", "content", "code", "source", "snippet"];
        arguments.iter().find_map(|(key, old)| {
            let (rest, word) = PAIRS.iter().find_map(|(old, new)| Some((key.strip_prefix(old)?, new)))?;
            let (other, new) = arguments.iter().find(|(other, _)| other.strip_prefix(word) == Some(rest))?;
            let is_text = OF_TEXT.contains(&rest.trim_start_matches('_').to_lowercase().as_str());
            is_text.then_some(Replacement { keys: [key, other], old: old.as_str()?, new: new.as_str()? })
        })
    }

    pub fn lines(&self) -> Vec<Run> {
        diff(self.old, self.new)
    }
}

/// Every line of both texts, each after its sign.
pub fn diff(old: &str, new: &str) -> Vec<Run> {
    // Without this, adding a line at the end would also show the one before it as changed.
    let is_ended = |text: &str| text.is_empty() || text.ends_with('\n');
    let end = if is_ended(old) && is_ended(new) { "" } else { "\n" };
    let [old, new] =
        [old, new].map(|text| if text.is_empty() { String::new() } else { format!("{text}{end}") });
    // Out of time, the diff is still right, though longer than it need be.
    let diff =
        TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(old.as_str(), new.as_str());
    let line = |change: similar::Change<&str>| {
        let (style, sign) = match change.tag() {
            ChangeTag::Equal => (KEPT, ' '),
            ChangeTag::Delete => (REMOVED, '-'),
            ChangeTag::Insert => (ADDED, '+'),
        };
        Run { style, text: format!("{sign}{}", change.value()) }
    };
    diff.iter_all_changes().map(line).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Nothing,
    Hunk,
    Envelope,
    Search,
    Replace,
}

/// The lines of `text`, unchanged, if it holds a unified diff, an `apply_patch` envelope or a
/// search-and-replace block. Whatever stands around these, such as a shell command, has no style.
pub fn patch(text: &str) -> Option<Vec<Run>> {
    styled(text, Within::Nothing)
}

/// The same, for the lines that follow a file's name in a patch.
pub fn hunks(text: &str) -> Option<Vec<Run>> {
    styled(text, Within::Hunk)
}

fn styled(text: &str, mut within: Within) -> Option<Vec<Run>> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let names_files = |at: usize| {
        lines[at].starts_with("--- ") && lines.get(at + 1).is_some_and(|next| next.starts_with("+++ "))
    };
    let mut styles = Vec::with_capacity(lines.len());
    for (at, line) in lines.iter().map(|line| line.trim_end_matches(['\r', '\n'])).enumerate() {
        let fence = |signs: &[char], word| line.starts_with(signs) && line.trim_start_matches(signs) == word;
        let style;
        (within, style) = match within {
            Within::Search if fence(&['='], "") => (Within::Replace, HEADER),
            Within::Search => (within, REMOVED),
            Within::Replace if fence(&['>', '+'], " REPLACE") => (Within::Nothing, HEADER),
            Within::Replace => (within, ADDED),
            Within::Envelope if line.starts_with("*** End Patch") => (Within::Nothing, HEADER),
            Within::Envelope if line.starts_with("*** ") || line.starts_with("@@") => (within, HEADER),
            Within::Nothing | Within::Hunk if line.ends_with("*** Begin Patch") => (Within::Envelope, HEADER),
            Within::Nothing if fence(&['<', '-'], " SEARCH") => (Within::Search, HEADER),
            Within::Nothing | Within::Hunk
                if line.starts_with("@@ -") || names_files(at) || at > 0 && names_files(at - 1) =>
            {
                (Within::Hunk, HEADER)
            }
            Within::Nothing | Within::Hunk if line.starts_with("diff --git ") => (Within::Nothing, HEADER),
            Within::Nothing => (within, ""),
            _ if line.starts_with('+') => (within, ADDED),
            _ if line.starts_with('-') => (within, REMOVED),
            _ if line.starts_with("@@") => (within, HEADER),
            // A hunk's own line counts are not used, since agents often get them wrong.
            Within::Hunk if !line.is_empty() && !line.starts_with([' ', '\\']) => (Within::Nothing, ""),
            _ => (within, KEPT),
        };
        styles.push(style);
    }
    let changes = styles.iter().any(|style| [ADDED, REMOVED].contains(style));
    changes.then(|| {
        styles.into_iter().zip(lines).map(|(style, line)| Run { style, text: line.to_owned() }).collect()
    })
}
