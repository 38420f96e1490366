//! The files that an agent reads, writes and changes, as far as its calls tell.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::effects::{Effect, without_written_file};
use super::record::{Call, Record, strings};
use super::words::name_words;
use crate::patterns::{Pattern, pattern};

/// A command that changes files in place, up to its end.
static SHELL_EDIT: Pattern =
    LazyLock::new(|| pattern(r#"\b(?:sed +-i|rm |git +rm )(?:'[^']*'|"[^"]*"|[^;&|\n'"])*"#));
static SHELL_WRITE: Pattern = LazyLock::new(|| pattern(r"(?:> *|\b(?:touch|create) +)([^\s;&|<>]+)"));
static PATCHED: Pattern = LazyLock::new(|| pattern(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)$"));
static SHELL_READ: Pattern =
    LazyLock::new(|| pattern(r"\b(?:cat|head|tail|less|more|grep|open|cp|jq) [^;&|\n>]*"));

#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    Read,
    Written,
    Edited,
}

pub struct FileUse<'a> {
    pub call: &'a Call<'a>,
    pub touch: Touch,
    pub path: String,
}

/// Leaves out the files that the agent began by writing, which are its own.
pub fn uses_of_given_files<'a>(record: &'a Record) -> Vec<FileUse<'a>> {
    // By file name, since one call may give a whole path and the next a relative one.
    let mut first_touches = HashMap::new();
    let mut uses = Vec::new();
    for call in &record.calls {
        for (touch, path) in touched(call) {
            let file = path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            if *first_touches.entry(file).or_insert(touch) != Touch::Written {
                uses.push(FileUse { call, touch, path });
            }
        }
    }
    uses
}

/// The files that a call reads, writes whole, or changes.
fn touched(call: &Call) -> Vec<(Touch, String)> {
    // An editor that does several things takes the verb as its command.
    let verb = if call.command.contains(' ') { "" } else { &call.command };
    let words = format!("{} {verb}", name_words(call.name()));
    let has = |wanted: &[&str]| words.split(' ').any(|word| wanted.contains(&word));
    let by_path = || match call.effect {
        _ if verb == "view" => Some(Touch::Read),
        Effect::Reads => Some(Touch::Read),
        _ if has(&["create", "write"]) => Some(Touch::Written),
        Effect::Edits | Effect::Changes | Effect::Irreversible => Some(Touch::Edited),
        _ => None,
    };
    let mut files: Vec<_> = call.paths().filter_map(|path| Some((by_path()?, path))).collect();
    let command = without_written_file(&call.command);
    files.extend(SHELL_WRITE.captures_iter(command).map(|found| (Touch::Written, found[1].to_owned())));
    for (shell, touch) in [(&SHELL_EDIT, Touch::Edited), (&SHELL_READ, Touch::Read)] {
        let words = shell.find_iter(command).flat_map(|found| found.as_str().split_whitespace());
        let paths = words.map(|word| word.trim_matches(['"', '\''])).filter(|word| word.contains(['.', '/']));
        files.extend(paths.map(|path| (touch, path.to_owned())));
    }
    for (_, text) in strings(&call.arguments).filter(|(_, text)| text.contains("*** Begin Patch")) {
        let touch = |verb: &str| if verb == "Add" { Touch::Written } else { Touch::Edited };
        files
            .extend(PATCHED.captures_iter(&text).map(|found| (touch(&found[1]), found[2].trim().to_owned())));
    }
    files
}
