//! The few words by which a call or a message is known.

use std::sync::LazyLock;

use anstream::adapter::strip_str;
use serde_json::{Map, Value};
use stepmark_model::{opening, plain_text};

use crate::patterns::{Pattern, pattern};
use crate::screening::record::Call;
use crate::screening::words::name_words;
use crate::workspace::{Command, Work, file_name};

const LENGTH: usize = 160;
/// Enough to leave a line's worth once escapes and tags are gone.
const LOOKED_AT: usize = 2000;

/// The start of `text`, without terminal escapes, a heading's marks, or the tags that a harness wraps it in.
pub fn one_line(text: &str) -> String {
    static TAG: Pattern = LazyLock::new(|| pattern(r"</?[a-z][\w-]*>"));
    let text = text.trim_start();
    let plain = strip_str(&text[..text.floor_char_boundary(LOOKED_AT)]).to_string();
    let plain = if plain.starts_with('<') { TAG.replace_all(&plain, " ").into_owned() } else { plain };
    opening(if plain.starts_with("##") { plain.trim_start_matches('#') } else { &plain }, LENGTH)
}

fn arguments(call: &Call) -> Map<String, Value> {
    serde_json::from_str(&plain_text(&call.span.input)).unwrap_or_default()
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub fn subject(call: &Call, work: &Work) -> String {
    static PREAMBLE: Pattern =
        LazyLock::new(|| pattern(r"^\s*(?:\S*sh +-l?c +)?(?:(?:cd +\S+ *(?:&&|;|\n)|#.*\n)\s*)*"));
    if let Some(command) = call.shell_command() {
        return one_line(&PREAMBLE.replace(command, ""));
    }
    let arguments = arguments(call);
    let under = |keys: &[&str]| keys.iter().find_map(|&key| scalar(arguments.get(key)?));
    let files = || {
        let paths = work.edits.iter().map(|edit| &edit.path).chain(&work.reads);
        Some(paths.map(|path| file_name(path)).collect::<Vec<_>>().join(", "))
            .filter(|names| !names.is_empty())
    };
    let subject = under(&["query", "pattern"])
        .or_else(files)
        .or_else(|| Some(call.command.clone()).filter(|command| !command.is_empty()))
        .or_else(|| under(&["url", "description", "title", "subject"]))
        .or_else(|| Some(identifying(&arguments)?.1))
        .unwrap_or_else(|| arguments.values().filter_map(scalar).collect::<Vec<_>>().join(", "));
    one_line(&subject)
}

fn identifying(arguments: &Map<String, Value>) -> Option<(&String, String)> {
    let identifies = |key: &str| name_words(key).rsplit(' ').next() == Some("id") || key.ends_with('号');
    arguments.iter().filter(|(key, _)| identifies(key)).find_map(|(key, value)| Some((key, scalar(value)?)))
}

pub fn identifier(call: &Call) -> Option<String> {
    identifying(&arguments(call)).map(|(key, value)| one_line(&format!("{key} {value}")))
}

/// Such as `python fix.py` or `npm install`.
pub fn program(command: &Command) -> String {
    let is_name = |word: &&str| word.len() <= 40 && !word.contains(char::is_whitespace);
    let operands = command.operands().into_iter().take_while(is_name).take(2).map(file_name);
    one_line(&[command.program()].into_iter().chain(operands).collect::<Vec<_>>().join(" "))
}

/// Without the pipes and redirections that follow it.
pub fn first_command(line: &str) -> String {
    static REST: Pattern = LazyLock::new(|| pattern(r" +[0-9]?[>|&;].*"));
    one_line(&REST.replace(line, ""))
}
