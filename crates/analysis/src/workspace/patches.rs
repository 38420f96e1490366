//! Takes a patch apart by file.

use std::sync::LazyLock;

use stepmark_model::Text;

use super::{Change, FileEdit};
use crate::patterns::{Pattern, pattern};

/// The lines that name a file, in an `apply_patch` envelope or in a unified diff.
static FILE_HEADER: Pattern = LazyLock::new(|| {
    pattern(concat!(
        r"(?mR)^\*\*\* (?<verb>Add|Update|Delete) File: (?<path>.+)$(?:\s*^\*\*\* Move to: (?<moved>.+)$)?",
        r"|^--- (?:a/)?(?<old>[^\t\r\n]+).*\r?\n\+\+\+ (?:b/)?(?<new>[^\t\r\n]+).*$",
    ))
});

pub fn edits_of_patch(text: &str) -> Vec<FileEdit> {
    let headers: Vec<_> = FILE_HEADER.captures_iter(text).collect();
    let ends = headers.iter().skip(1).map(|next| next.get_match().start()).chain([text.len()]);
    let mut edits = Vec::new();
    for (header, end) in headers.iter().zip(ends) {
        let is_of_diff = |line: &&str| line.is_empty() || line.starts_with(['+', '-', ' ', '@', '\\']);
        let lines = text[header.get_match().end()..end].lines().skip(1).take_while(is_of_diff);
        let created = || Change::Write(Some(joined(lines.clone().filter_map(|line| line.strip_prefix('+')))));
        let patch = || Change::Patch(joined(lines.clone()));
        let [verb, path, moved, old, new] = ["verb", "path", "moved", "old", "new"]
            .map(|name| header.name(name).map_or("", |found| found.as_str().trim()));
        let mut add = |path: &str, change| edits.push(FileEdit { path: path.to_owned(), change });
        match (verb, old, new) {
            ("Add", ..) => add(path, created()),
            ("Delete", ..) => add(path, Change::Delete),
            ("Update", ..) if moved.is_empty() => add(path, patch()),
            ("Update", ..) => {
                add(path, Change::Delete);
                add(moved, patch());
            }
            (_, "/dev/null", _) => add(new, created()),
            (_, _, "/dev/null") => add(old, Change::Delete),
            _ => add(new, patch()),
        }
    }
    edits
}

/// Every file of a text that is a diff of git's and nothing else, renamed and binary ones too. None if a name cannot be read.
pub fn paths_of_git_diff(text: &str) -> Option<Vec<String>> {
    const HEADER: &str = "diff --git ";
    let text = Some(text.trim_start()).filter(|text| text.starts_with(HEADER))?;
    let mut paths = Vec::new();
    for names in text.lines().filter_map(|line| line.strip_prefix(HEADER)) {
        let (old, new) = names.strip_prefix("a/")?.split_once(" b/")?;
        paths.extend([old, new].map(str::to_owned));
    }
    paths.dedup();
    Some(paths)
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> Text {
    lines.flat_map(|line| [line, "\n"]).collect::<String>().into()
}
