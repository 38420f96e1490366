//! What a shell command, a patch or an editor's arguments do to files. Nothing here is ever run.

mod editor;
mod patches;
mod programs;
mod scripts;
mod shell;
#[cfg(test)]
mod tests;

use stepmark_model::Text;

pub use editor::{edit_by_arguments, editor_arguments};
pub use patches::{edits_of_patch, paths_of_git_diff};
pub use programs::of_shell;
pub use scripts::{Scripts, edits_of_code};
pub use shell::Command;

#[derive(Clone, Debug, PartialEq)]
pub struct FileEdit {
    pub path: String,
    pub change: Change,
}

impl FileEdit {
    /// Whether it copies a file to the same name with something after it, such as `a.py.bak`.
    pub fn makes_backup(&self) -> bool {
        let Change::From(original) = &self.change else { return false };
        let rest = file_name(&self.path).strip_prefix(file_name(original));
        has_extension(original) && rest.is_some_and(|rest| rest.starts_with(['.', '_', '-', '~']))
    }
}

/// A text that is `None` is not in the record, as when a program's output is sent to the file.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Write(Option<Text>),
    /// Adds text, and keeps what was there.
    Insert(Option<Text>),
    /// Each old text with its new one.
    Replace(Vec<[String; 2]>),
    /// The lines of a diff.
    Patch(Text),
    /// Only the command or script that makes the change is known.
    By(Option<Text>),
    /// It becomes a copy of the file at this path, or that file is moved here.
    From(Text),
    Delete,
}

/// What one call does.
#[derive(Clone, Debug, Default)]
pub struct Work {
    pub edits: Vec<FileEdit>,
    pub reads: Vec<String>,
    /// The programs that only look at something.
    pub lookups: Vec<String>,
    /// The commands that may change files which they do not name.
    pub opaque: Vec<Command>,
    /// The directory that it ends in, if it says.
    pub directory: Option<String>,
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default()
}

pub fn has_extension(path: &str) -> bool {
    file_name(path).trim_end_matches('.').contains('.')
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~', '\\']) || path.get(1..2) == Some(":")
}

/// No system allows a longer path, and each `cd` of a long script would otherwise add to the cost of the next.
const MAX_PATH: usize = 4096;

/// `path` as seen from `directory`, with forward slashes and without `.` or `..` where those can be resolved.
pub fn resolve(directory: Option<&str>, path: &str) -> String {
    let whole = match directory {
        Some(directory) if !is_absolute(path) && directory.len() < MAX_PATH => format!("{directory}/{path}"),
        _ => path.to_owned(),
    };
    let mut parts = Vec::new();
    for part in whole.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    match parts.join("/") {
        path if whole.starts_with('/') => format!("/{path}"),
        path if path.is_empty() => ".".to_owned(),
        path => path,
    }
}
