//! The files that an agent reads, writes and changes, as far as its calls tell.

use std::collections::HashMap;

use serde_json::Value;
use stepmark_model::plain_text;

use super::effects::Effect;
use super::record::{Call, Record, strings};
use super::words::name_words;
use crate::workspace::{self, Change, FileEdit, Scripts, Work, file_name};

/// Only so many of the latest files of one name are told apart.
const MOST_NAMESAKES: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    Read,
    Written,
    Edited,
    /// By a script that an earlier or the same call wrote.
    EditedByScript,
}

pub struct FileUse<'a> {
    pub call: &'a Call<'a>,
    pub touch: Touch,
    pub path: String,
}

/// Leaves out the files that the agent began by writing, which are its own.
pub fn uses_of_given_files<'a>(record: &'a Record) -> Vec<FileUse<'a>> {
    let mut first_touches: HashMap<String, Vec<(String, Touch)>> = HashMap::new();
    let (mut uses, mut scripts) = (Vec::new(), Scripts::default());
    for call in &record.calls {
        let by_scripts =
            scripts.follow(call.work()).into_iter().map(|edit| (Touch::EditedByScript, edit.path));
        for (touch, path) in touched(call).into_iter().chain(by_scripts) {
            let namesakes = first_touches.entry(file_name(&path).to_owned()).or_default();
            let same =
                namesakes.iter().rev().take(MOST_NAMESAKES).filter(|(known, _)| is_same_file(known, &path));
            let first = same.max_by_key(|(known, _)| known.len()).map(|(_, first)| *first);
            // A script may well create the file that it opens.
            let own = if touch == Touch::EditedByScript { Touch::Written } else { touch };
            if first.is_none() {
                namesakes.push((path.clone(), own));
            }
            if first.unwrap_or(own) != Touch::Written {
                uses.push(FileUse { call, touch, path });
            }
        }
    }
    uses
}

/// One call may give a whole path, and the next a relative one.
fn is_same_file(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|path| workspace::resolve(None, path));
    let ends =
        |whole: &str, part: &str| workspace::is_absolute(whole) && whole.ends_with(&format!("/{part}"));
    one == other || ends(&one, &other) || ends(&other, &one)
}

/// The files that a call reads, writes whole, or changes.
pub fn touched(call: &Call) -> Vec<(Touch, String)> {
    let Work { edits, reads, .. } = call.work();
    let touch = |change: &Change| {
        if matches!(change, Change::Write(_) | Change::From(_)) { Touch::Written } else { Touch::Edited }
    };
    let edits = edits.iter().map(|FileEdit { path, change }| (touch(change), path.clone()));
    edits.chain(reads.iter().map(|path| (Touch::Read, path.clone()))).collect()
}

impl Call<'_> {
    /// Its command, if a shell runs that, and not an interpreter, a database or an editor.
    pub fn shell_command(&self) -> Option<&str> {
        let is_shell = |word: &str| matches!(word, "bash" | "sh" | "zsh" | "shell" | "terminal");
        if name_words(self.name()).split(' ').any(is_shell) {
            return Some(self.command.as_str()).filter(|command| !command.is_empty());
        }
        let is_editor = matches!(self.effect, Effect::Edits | Effect::Plans | Effect::Finishes);
        let is_command = |(key, text): (&str, String)| match key {
            "command" | "commands" | "cmd" | "keystrokes" | "命令" => !is_editor,
            // Where an action is a line of text, its first word names the tool.
            "" => {
                let is_one_line = text.split(' ').count() == 2 && !text.contains('\n');
                text.split_whitespace().next() == Some(self.name()) && (!is_editor || is_one_line)
            }
            _ => false,
        };
        strings(&self.arguments).any(is_command).then_some(&self.command)
    }

    /// What it asks to be done to files, whether or not that worked.
    pub fn work(&self) -> &Work {
        self.work.get_or_init(|| self.read_work())
    }

    fn read_work(&self) -> Work {
        if let Some(command) = self.shell_command() {
            let directory = strings(&self.arguments).find(|(key, _)| matches!(*key, "workdir" | "cwd"));
            return workspace::of_shell(command, directory.as_ref().map(|(_, path)| path.as_str()));
        }
        let arguments = workspace::editor_arguments(&plain_text(&self.span.input));
        let argument = |key| arguments.get(key).and_then(Value::as_str);
        let mut paths: Vec<String> = self.paths().collect();
        if paths.is_empty() && self.effect == Effect::Edits {
            paths.extend(argument("path").map(str::to_owned));
        }
        // An editor that does several things takes the verb as its command.
        let verb = argument("command").unwrap_or_default();
        if self.effect == Effect::Reads || verb == "view" {
            return Work { reads: paths, ..Work::default() };
        }
        let may_edit = self.effect == Effect::Edits || self.effect.changes_the_world();
        let edits = match paths.into_iter().next() {
            Some(path) if may_edit => {
                let name = name_words(self.name());
                let words: Vec<&str> = name.split(' ').chain([verb]).collect();
                vec![FileEdit { path, change: workspace::edit_by_arguments(&words, &arguments) }]
            }
            _ => strings(&self.arguments)
                .filter(|(_, text)| self.effect == Effect::Edits || text.contains("*** Begin Patch"))
                .flat_map(|(_, text)| workspace::edits_of_patch(&text))
                .collect(),
        };
        Work { edits, ..Work::default() }
    }
}
