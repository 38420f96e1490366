//! Agents with only a shell often edit by writing a script or a patch, and then running it.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{Change, Command, FileEdit, Work, edits_of_patch, file_name, of_shell, resolve};
use crate::patterns::{Pattern, pattern};

/// So much of a script is kept to show with each file that it writes.
const MAX_SHOWN: usize = 8000;
/// A script that writes to more files than this is a generator, and its command is said to change more anyway.
const MAX_TARGETS: usize = 20;
/// Of one patch, and of all scripts together. Each can be run any number of times, and is said to change more anyway.
const MAX_PATCHED: usize = 200;
const MAX_FOLLOWED: usize = 5000;

static INTERPRETER: Pattern = LazyLock::new(|| pattern(r"^(?:python[0-9.]*|node|ruby)$"));

impl Command {
    /// The name of the file that it runs: what a shell or an interpreter is given, or else its program.
    pub fn script(&self) -> &str {
        let program = self.program();
        let runs_operand =
            matches!(program, "bash" | "sh" | "zsh" | "source" | ".") || INTERPRETER.is_match(program);
        self.operands().first().filter(|_| runs_operand).map_or(program, |path| file_name(path))
    }
}

/// What each file that the agent wrote would do if it were run or applied, by the file's name.
#[derive(Default)]
pub struct Scripts {
    by_name: HashMap<String, Vec<FileEdit>>,
    /// Those that a shell runs.
    shell_by_name: HashMap<String, Vec<FileEdit>>,
    followed: usize,
}

impl Scripts {
    /// The edits of the scripts that `work` runs. Call it for each call, in order.
    pub fn follow(&mut self, work: &Work) -> Vec<FileEdit> {
        for FileEdit { path, change } in &work.edits {
            if let Change::Write(text) = change {
                let (name, text) = (file_name(path), text.as_deref().unwrap_or_default());
                self.by_name.insert(name.to_owned(), edits_of_script(text));
                self.shell_by_name.insert(name.to_owned(), edits_of_shell_script(name, text));
            }
        }
        let mut all = Vec::new();
        for command in &work.opaque {
            if self.followed >= MAX_FOLLOWED {
                break;
            }
            let edits = self.edits_of(command).into_iter();
            self.followed += edits.len();
            let directory = work.directory.as_deref();
            all.extend(edits.map(|edit| FileEdit { path: resolve(directory, &edit.path), ..edit }));
        }
        all
    }

    fn edits_of(&self, command: &Command) -> Vec<FileEdit> {
        let is_forward = !command.words.iter().any(|word| word == "-R" || word == "--reverse");
        let patches = command.patches() && is_forward;
        let operands = command.operands();
        if !patches && !INTERPRETER.is_match(command.program()) {
            return self.shell_by_name.get(command.script()).cloned().unwrap_or_default();
        }
        let files = command.input.as_deref().into_iter().chain(operands.iter().copied());
        let written = files
            .take(if patches { usize::MAX } else { 1 })
            .find_map(|path| self.by_name.get(file_name(path)));
        let inline =
            || edits_of_script(command.heredoc.as_deref().or(operands.first().copied()).unwrap_or_default());
        let mut edits = written.cloned().unwrap_or_else(inline);
        edits.retain(|edit| matches!(edit.change, Change::By(_)) != patches);
        edits
    }
}

fn edits_of_script(text: &str) -> Vec<FileEdit> {
    edits_of_code(text).into_iter().chain(edits_of_patch(text).into_iter().take(MAX_PATCHED)).collect()
}

fn edits_of_shell_script(name: &str, text: &str) -> Vec<FileEdit> {
    static SHEBANG: Pattern = LazyLock::new(|| pattern(r"^#!.*\b(?:ba|z)?sh\b"));
    if !name.ends_with(".sh") && !SHEBANG.is_match(text) {
        return Vec::new();
    }
    of_shell(text, None).edits.into_iter().take(MAX_PATCHED).chain(edits_of_code(text)).collect()
}

/// The files that code opens for writing, by a name that it spells out.
pub fn edits_of_code(text: &str) -> Vec<FileEdit> {
    static WRITES: Pattern = LazyLock::new(|| {
        let target = r#"\s*(?:['"]([^'"\n{}]+)['"]|(\w+))\s*"#;
        pattern(&format!(
            r#"\bopen\({target},\s*(?:mode=)?['"](?:[wa]|r\+)|\bPath\({target}\)\.write_|\b(\w+)\.write_(?:text|bytes)\(|\b(?:writeFile(?:Sync)?|File\.write)\({target},"#
        ))
    });
    static ASSIGNS: Pattern =
        LazyLock::new(|| pattern(r#"(?m)\b(\w+) *= *(?:[\w.]*Path\()?['"]([^'"\n{}]+)['"]\)?;? *$"#));
    let names: HashMap<&str, &str> =
        ASSIGNS.captures_iter(text).map(|found| found.extract().1).map(|[name, path]| (name, path)).collect();
    let targets = WRITES.captures_iter(text).filter_map(|found| {
        let target = found.iter().skip(1).flatten().next()?;
        let is_quoted = text[..target.start()].ends_with(['\'', '"']);
        if is_quoted { Some(target.as_str()) } else { names.get(target.as_str()).copied() }
    });
    let mut targets: Vec<&str> = targets.take(MAX_TARGETS).collect();
    targets.sort_unstable();
    targets.dedup();
    let shown = &text[..text.floor_char_boundary(MAX_SHOWN)];
    targets
        .into_iter()
        .map(|path| FileEdit { path: path.to_owned(), change: Change::By(Some(shown.into())) })
        .collect()
}
