//! What an editing tool's arguments do to its file, known by their shape.

use serde_json::{Map, Value};
use stepmark_model::Text;

use super::Change;
use crate::reading::edits::{self, Replacement};

/// Arguments as an object. Some editors take them as a command line, such as `editor create a.py --file_text …`.
pub fn editor_arguments(input: &str) -> Map<String, Value> {
    if let Ok(Value::Object(arguments)) = serde_json::from_str(input) {
        return arguments;
    }
    let words = shlex::split(input).unwrap_or_default();
    let [_, verb, path, options @ ..] = &words[..] else { return Map::new() };
    if !verb.chars().all(|c| c.is_ascii_lowercase() || c == '_') || !path.contains(['.', '/']) {
        return Map::new();
    }
    let options = options.windows(2).filter_map(|pair| Some((pair[0].strip_prefix("--")?, &pair[1])));
    let all = [("command", verb), ("path", path)].into_iter().chain(options);
    all.map(|(key, value)| (key.to_owned(), value.as_str().into())).collect()
}

/// `words` are those of the tool's name and of its verb.
pub fn edit_by_arguments(words: &[&str], arguments: &Map<String, Value>) -> Change {
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.iter().any(|wanted| word.contains(wanted)));
    let listed = arguments.values().filter_map(Value::as_array).flatten().filter_map(Value::as_object);
    let pairs = [arguments].into_iter().chain(listed).filter_map(Replacement::among);
    let pairs: Vec<_> = pairs.map(|pair| [pair.old, pair.new].map(str::to_owned)).collect();
    let is_text = |key: &str| {
        let ends = ["content", "contents", "text", "code", "source", "new_str", "diff", "patch", "内容"];
        ends.iter().any(|end| key.to_lowercase().ends_with(end))
    };
    let text = arguments.iter().filter(|(key, _)| is_text(key)).find_map(|(_, text)| text.as_str());
    let text = text.map(Text::from);
    if !pairs.is_empty() {
        Change::Replace(pairs)
    } else if has(&["delete", "remove", "删除"]) {
        Change::Delete
    } else if has(&["append", "insert", "追加"]) {
        Change::Insert(text)
    } else if has(&["create", "write", "save", "写入", "创建", "新建", "保存"]) {
        Change::Write(text)
    } else {
        match text {
            Some(text) if edits::patch(&text).is_some() => Change::Patch(text),
            text => Change::By(text),
        }
    }
}
