//! What the common programs of a shell do to the files that they name. Any other may do anything.

use std::sync::LazyLock;

use stepmark_model::opening;

use super::shell::{Command, Output, commands};
use super::{Change, FileEdit, Work, edits_of_patch, file_name, has_extension, resolve};
use crate::patterns::{Pattern, pattern};

/// What may stand before the program.
static PREFIX: Pattern =
    LazyLock::new(|| pattern(r"^(?:\w+=|(?:sudo|time|env|nohup|if|then|else|elif|while|until|do|[{!])$)"));
/// A shell that is handed a script, as one argument or as the rest of the line.
static WRAPPER: Pattern = LazyLock::new(|| pattern(r"^\s*(?:/[\w/]*/)?(?:ba|z)?sh +-l?c +"));

const SHOW_FILES: &[&str] = &["cat", "head", "tail", "less", "more", "nl", "open", "wc", "diff"];
/// Their first operand is a pattern or a program.
const FILTER_FILES: &[&str] = &["grep", "egrep", "rg", "sed", "awk", "jq"];
const LOOK: &[&str] = &[
    "ls",
    "tree",
    "pwd",
    "which",
    "type",
    "file",
    "stat",
    "du",
    "df",
    "sort",
    "uniq",
    "cut",
    "tr",
    "date",
    "whoami",
    "uname",
    "ps",
    "basename",
    "dirname",
    "realpath",
    "od",
    "xxd",
    "md5sum",
    "sha256sum",
];
/// They neither look at anything nor change a file.
const QUIET: &[&str] = &[
    "", "cd", "echo", "printf", "yes", "sleep", "true", "false", "test", "[", "[[", "export", "set", "mkdir",
    "for", "done", "fi", "}", "exit",
];
const GIT_READS: &[&str] = &["status", "diff", "log", "show", "blame", "grep", "ls-files", "rev-parse"];
/// A command is shown again with each file that it edits.
const MAX_SOURCE: usize = 2000;

pub fn of_shell(script: &str, directory: Option<&str>) -> Work {
    let mut work = Work { directory: directory.map(|path| resolve(None, path)), ..Work::default() };
    // A `cd` in parentheses ends with them. Each entry is a depth, and the directory outside it.
    let mut outside: Vec<(usize, Option<String>)> = Vec::new();
    let mut previous = None;
    for mut command in commands(&unwrapped(script)) {
        while let Some((_, directory)) = outside.pop_if(|(depth, _)| *depth > command.depth) {
            work.directory = directory;
        }
        let prefixes = command.words.iter().take_while(|word| PREFIX.is_match(word)).count();
        command.words.drain(..prefixes);
        if command.program() == "cd" {
            if command.depth > outside.last().map_or(0, |(depth, _)| *depth) {
                outside.push((command.depth, work.directory.clone()));
            }
            let next = match command.operands().first() {
                Some(path) => Some(resolve(work.directory.as_deref(), path)),
                None if command.has_any(&["-"]) => previous,
                None => Some("~".to_owned()),
            };
            previous = std::mem::replace(&mut work.directory, next);
        }
        let outputs_are_known = work.redirect(&command);
        if !(work.run(&command) && outputs_are_known) {
            work.opaque.push(command);
        }
    }
    work
}

fn unwrapped(script: &str) -> String {
    let Some(wrapper) = WRAPPER.find(script) else { return script.to_owned() };
    let inside = &script[wrapper.end()..];
    let quoted = shlex::split(inside).filter(|words| words.len() == 1);
    quoted.map_or_else(|| inside.to_owned(), |words| words.concat())
}

impl Command {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| file_name(word))
    }

    pub fn operands(&self) -> Vec<&str> {
        self.words.iter().skip(1).map(String::as_str).filter(|word| !word.starts_with('-')).collect()
    }

    /// Whether it applies the patch that it is given.
    pub fn patches(&self) -> bool {
        let only_tries = self.has_any(&["--dry-run", "--check", "--stat"]);
        let is_git = self.program() == "git" && self.operands().first() == Some(&"apply");
        !only_tries && (is_git || matches!(self.program(), "patch" | "apply_patch"))
    }

    fn has_any(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    fn edits_in_place(&self) -> bool {
        static IN_PLACE: Pattern = LazyLock::new(|| pattern(r"^-(?:[Enprsz0]*i|-in-place)"));
        self.words.iter().any(|word| IN_PLACE.is_match(word))
    }

    /// The operands of a filter, less its patterns or programs.
    fn filtered_files(&self) -> Vec<&str> {
        let gives_program = |word: &str| matches!(word, "-e" | "-f" | "-pe" | "--expression");
        let pairs = self.words.windows(2).filter(|pair| !gives_program(&pair[0]));
        let operands =
            pairs.map(|pair| pair[1].as_str()).filter(|word| !word.starts_with('-') && !word.is_empty());
        operands.skip(usize::from(!self.words.iter().any(|word| gives_program(word)))).collect()
    }

    /// What it prints, where that is written out in it.
    fn printed(&self) -> Option<String> {
        let operands = self.operands();
        match self.program() {
            "cat" if operands.is_empty() => self.heredoc.clone(),
            "echo" if operands.len() + 1 == self.words.len() => Some(operands.join(" ") + "\n"),
            _ => None,
        }
    }

    fn as_change(&self) -> Change {
        let is_long = self.source.len() > MAX_SOURCE;
        Change::By(Some(if is_long {
            opening(&self.source, MAX_SOURCE).into()
        } else {
            self.source.as_str().into()
        }))
    }
}

fn written(text: Option<String>, appends: bool) -> Change {
    let text = text.map(Into::into);
    if appends { Change::Insert(text) } else { Change::Write(text) }
}

/// Each method returns whether it could tell all that is changed.
impl Work {
    fn redirect(&mut self, command: &Command) -> bool {
        // The text goes to one file, however many are named.
        let mut text = command.printed();
        let mut is_known = true;
        for Output { path, appends } in &command.outputs {
            if !path.starts_with("/dev/") {
                is_known &= self.edit(&[path], &written(text.take(), *appends));
            }
        }
        is_known
    }

    fn run(&mut self, command: &Command) -> bool {
        let (program, operands) = (command.program(), command.operands());
        match (program, &operands[..]) {
            _ if command.patches() => return self.patch(command),
            ("sed" | "perl", _) if command.edits_in_place() => {
                return self.edit(&command.filtered_files(), &command.as_change());
            }
            ("rm" | "unlink", paths) | ("git", ["rm", paths @ ..]) => {
                return self.edit(paths, &Change::Delete);
            }
            ("touch" | "create", paths) => return self.edit(paths, &Change::Write(None)),
            ("tee", [first, others @ ..]) => {
                let appends = command.has_any(&["-a", "--append"]);
                return self.edit(&[first], &written(command.heredoc.clone(), appends))
                    & (others.is_empty() || self.edit(others, &written(None, appends)));
            }
            ("cp", [from, to]) => {
                self.read(&[from]);
                return self.copy(from, to);
            }
            ("mv", [from, to]) | ("git", ["mv", from, to]) => {
                return self.edit(&[from], &Change::Delete) & self.copy(from, to);
            }
            ("git", ["checkout" | "restore", paths @ ..]) => {
                let files: Vec<&str> = paths.iter().copied().filter(|path| has_extension(path)).collect();
                return self.edit(&files, &command.as_change()) && files.len() == paths.len();
            }
            ("git", [verb, ..]) if GIT_READS.contains(verb) => {}
            ("find" | "xargs", _) if only_looks(command) => {}
            _ if SHOW_FILES.contains(&program) => self.read(&operands),
            _ if FILTER_FILES.contains(&program) => self.read(&command.filtered_files()),
            _ if LOOK.contains(&program)
                || operands.is_empty() && command.has_any(&["--version", "--help"]) => {}
            _ => return QUIET.contains(&program),
        }
        self.lookups.push(program.to_owned());
        true
    }

    fn read(&mut self, words: &[&str]) {
        let paths =
            words.iter().filter(|word| word.contains(['.', '/']) && !word.contains(char::is_whitespace));
        self.reads.extend(paths.map(|path| resolve(self.directory.as_deref(), path)));
    }

    /// A variable could be any file, and a wildcard any number of them.
    fn edit(&mut self, paths: &[&str], change: &Change) -> bool {
        for path in paths.iter().filter(|path| !path.is_empty() && !path.contains(['$', '`'])) {
            self.edits
                .push(FileEdit { path: resolve(self.directory.as_deref(), path), change: change.clone() });
        }
        !paths.is_empty() && paths.iter().all(|path| !path.contains(['$', '`', '*', '?', '{']))
    }

    fn copy(&mut self, from: &str, to: &str) -> bool {
        let is_into_folder = to.ends_with('/') || has_extension(from) && !has_extension(to);
        let target = if is_into_folder { format!("{to}/{}", file_name(from)) } else { to.to_owned() };
        self.edit(&[&target], &Change::From(from.into()))
    }

    fn patch(&mut self, command: &Command) -> bool {
        let edits = edits_of_patch(command.heredoc.as_ref().unwrap_or(&command.words[1..].join(" ")));
        let is_known = !edits.is_empty() && !command.has_any(&["-R", "--reverse"]);
        if is_known {
            for FileEdit { path, change } in edits {
                self.edit(&[&path], &change);
            }
        }
        is_known
    }
}

/// For a program that runs another on many files.
fn only_looks(command: &Command) -> bool {
    let runs = if command.program() == "xargs" {
        command.operands().into_iter().find(|word| word.starts_with(char::is_alphabetic))
    } else {
        command.words.windows(2).find(|pair| pair[0].starts_with("-exec")).map(|pair| pair[1].as_str())
    };
    let is_harmless = |program: &str| {
        [SHOW_FILES, LOOK, &["grep", "rg", "echo"]].iter().any(|list| list.contains(&program))
    };
    !command.has_any(&["-delete"]) && runs.is_none_or(is_harmless)
}
