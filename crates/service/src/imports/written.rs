//! How labels, comments and cases follow a trajectory whose record is redacted.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use stepmark_analysis::redact::Echoes;
use stepmark_model::{Quote, Span, Story, plain_text};
use stepmark_store::{Holds, Written};

/// In stored JSON, these hold one of a fixed set of words.
const FIXED_FIELDS: [&str; 2] = ["kind", "severity"];

/// How one trajectory's texts and span ids change.
pub struct Change<'a> {
    pub echoes: Echoes,
    pub span_ids: HashMap<String, String>,
    pub before: &'a Story,
}

/// Each span's id before and after. Two that differed only in how a value was written would have become one.
pub fn keep_ids_apart(before: &[Span], after: &mut [Span]) -> Vec<(String, String)> {
    let (mut ids, mut taken) = (HashMap::new(), HashSet::new());
    for (old, new) in before.iter().zip(&*after) {
        ids.entry(&old.id).or_insert_with(|| {
            let mut spellings =
                [new.id.clone()].into_iter().chain((2..).map(|copy| format!("{}~{copy}", new.id)));
            spellings.find(|id| taken.insert(id.clone())).unwrap_or_default()
        });
    }
    for (old, new) in before.iter().zip(after) {
        new.id.clone_from(&ids[&old.id]);
        new.parent = old.parent.as_ref().and_then(|parent| ids.get(parent).cloned()).or(new.parent.take());
    }
    ids.into_iter().map(|(old, new)| (old.clone(), new)).collect()
}

/// The ids that change. A span that the story makes from a prompt is named after its text, so it is known by
/// its kind and its place among such spans.
pub fn new_ids(before: &Story, after: &Story, own_ids: Vec<(String, String)>) -> HashMap<String, String> {
    let (old, new): (HashSet<_>, HashSet<_>) = own_ids.iter().cloned().unzip();
    let mut made: HashMap<_, Vec<&String>> = HashMap::new();
    for node in after.nodes.iter().rev().filter(|node| !new.contains(&node.span.id)) {
        made.entry(node.span.kind).or_default().push(&node.span.id);
    }
    let of_story = before.nodes.iter().filter(|node| !old.contains(&node.span.id));
    let of_story = of_story
        .filter_map(|node| Some((node.span.id.clone(), made.get_mut(&node.span.kind)?.pop()?.clone())));
    of_story.collect::<Vec<_>>().into_iter().chain(own_ids).filter(|(old, new)| old != new).collect()
}

impl Change<'_> {
    fn span(&self, id: &str) -> String {
        self.span_ids.get(id).map_or_else(|| self.echoes.replace_in(id), String::clone)
    }

    pub fn apply(&self, written: &Written, levels: &HashSet<String>) -> Written {
        let value = match written.holds {
            Holds::Span => self.span(&written.value),
            Holds::Answer if self.span_ids.contains_key(&written.value) => self.span(&written.value),
            Holds::Name => self.echoes.replace_in(&written.value),
            Holds::Quote => {
                let mut texts = self.before.nodes.iter().map(|node| text_of(&node.span));
                let context = texts.find(|text| text.contains(written.value.trim()));
                self.echoes.replace_in_quote(&written.value, &context.unwrap_or_default())
            }
            Holds::Spans => with_json(&written.value, |ids| with_strings(ids, &mut |id| *id = self.span(id))),
            Holds::Quotes => with_json(&written.value, |quotes| {
                let read: Vec<Quote> = serde_json::from_value(quotes.clone()).unwrap_or_default();
                for (quote, Quote { span, text }) in quotes.as_array_mut().into_iter().flatten().zip(read) {
                    quote["text"] = self.echoes.replace_in_quote(&text, &self.text_of(&span)).into();
                    quote["span"] = self.span(&span).into();
                }
            }),
            _ => with_texts(written, levels, &mut |text| *text = self.echoes.replace_in(text)),
        };
        written.with_value(value)
    }

    fn text_of(&self, span: &str) -> String {
        let node = self.before.nodes.iter().find(|node| node.span.id == span);
        node.map(|node| text_of(&node.span)).unwrap_or_default()
    }
}

fn text_of(span: &Span) -> String {
    [plain_text(&span.input), plain_text(&span.body)].join("\n")
}

/// The free text of the `chosen` values.
pub fn texts_of(all: &[Written], levels: &HashSet<String>, chosen: fn(&Written) -> bool) -> Vec<String> {
    let mut texts = Vec::new();
    for written in all.iter().filter(|written| chosen(written)) {
        with_texts(written, levels, &mut |text| texts.push(text.clone()));
    }
    texts
}

/// Puts back what [`texts_of`] took.
pub fn put_texts(
    all: &mut [Written],
    levels: &HashSet<String>,
    chosen: fn(&Written) -> bool,
    texts: Vec<String>,
) {
    let mut texts = texts.into_iter();
    for written in all.iter_mut().filter(|written| chosen(written)) {
        written.value = with_texts(written, levels, &mut |text| *text = texts.next().unwrap_or_default());
    }
}

/// Lets `change` at each piece of free text in a value, and returns the value as it then is.
fn with_texts(written: &Written, levels: &HashSet<String>, change: &mut dyn FnMut(&mut String)) -> String {
    let mut value = written.value.clone();
    let is_figure = || value.len() < 7 && value.parse::<f64>().is_ok();
    match written.holds {
        Holds::Span | Holds::Spans | Holds::Name => {}
        Holds::Answer if levels.contains(&value) || is_figure() => {}
        Holds::Answer | Holds::Text | Holds::Quote => change(&mut value),
        Holds::Json => return with_json(&value, |json| with_strings(json, change)),
        Holds::Task => {
            return with_json(&value, |task| {
                task.get_mut("instruction").into_iter().for_each(|text| with_strings(text, change))
            });
        }
        Holds::Quotes => {
            return with_json(&value, |quotes| {
                quotes
                    .as_array_mut()
                    .into_iter()
                    .flatten()
                    .for_each(|quote| with_strings(&mut quote["text"], change));
            });
        }
    }
    value
}

/// The text stays byte for byte if its content does.
fn with_json(text: &str, change: impl FnOnce(&mut Value)) -> String {
    let Ok(before) = serde_json::from_str::<Value>(text) else { return text.to_owned() };
    let mut after = before.clone();
    change(&mut after);
    if after == before { text.to_owned() } else { after.to_string() }
}

pub fn with_strings(value: &mut Value, change: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| with_strings(item, change)),
        Value::Object(fields) => {
            let free = fields.iter_mut().filter(|(name, _)| !FIXED_FIELDS.contains(&name.as_str()));
            free.for_each(|(_, value)| with_strings(value, change));
        }
        _ => {}
    }
}
