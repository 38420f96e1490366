//! JSON as keys and values, with large nested parts folded. Like objects are a table, code is coloured, and an edit is a diff.

use leptos::prelude::*;
use serde_json::Value;
use stepmark_analysis::reading::colours::{Language, Run};
use stepmark_analysis::reading::edits::{self, KEPT, Replacement};
use stepmark_model::TrajectoryId;
use stepmark_model::opening;
use stepmark_model::paths::review::origin_path;

use super::code;
use super::cut::{Limit, cut};
use super::table::Table;

/// A nested value up to this long stays on one line.
const INLINE: usize = 110;
/// A nested value up to this long is shown whole, and a table up to twice that.
const SMALL: usize = 1000;
/// Deeper values are shown as plain JSON.
const MAX_DEPTH: usize = 8;
/// How much an abridged view keeps: entries of the outermost value and of a nested one, and the text of each.
const ABRIDGED_OUTER_ENTRIES: usize = 8;
const ABRIDGED_NESTED_ENTRIES: usize = 3;
const ABRIDGED_TEXT: Limit = Limit { bytes: 900, lines: 14 };

/// The tool call that a value is an argument of.
#[derive(Clone, Copy)]
pub struct CallSite<'a> {
    pub trajectory: TrajectoryId,
    pub span: &'a str,
}

#[derive(Clone, Copy, Default)]
pub struct Json<'a> {
    /// Only the opening of each of the first entries is there; the caller offers the rest.
    pub abridged: bool,
    pub call: Option<CallSite<'a>>,
}

pub fn tree(value: &Value) -> AnyView {
    Json::default().tree(value)
}

/// A string as its characters, and anything else as JSON.
fn plain(value: &Value) -> String {
    value.as_str().filter(|text| !text.is_empty()).map_or_else(|| value.to_string(), str::to_owned)
}

fn entries(value: &Value) -> Vec<(String, &Value)> {
    match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect()
        }
        _ => Vec::new(),
    }
}

fn is_edit(value: &Value) -> bool {
    value.as_object().and_then(Replacement::among).is_some()
        || value.as_str().and_then(edits::patch).is_some()
}

fn table_of(value: &Value) -> Option<Table<'_>> {
    Table::of(value).filter(|table| table.rows.iter().all(|(_, fields)| Replacement::among(fields).is_none()))
}

impl Json<'_> {
    pub fn show(self, text: &str) -> AnyView {
        serde_json::from_str(text).map_or_else(|_| self.text(text, None), |value| self.tree(&value))
    }

    fn tree(self, value: &Value) -> AnyView {
        if entries(value).is_empty() { self.text(&plain(value), None) } else { self.open(value, 0) }
    }

    fn text(self, text: &str, language: Option<Language>) -> AnyView {
        let start = if self.abridged { cut(text, ABRIDGED_TEXT) } else { text };
        if start.len() < text.len() {
            code::block(&format!("{start}…"), language)
        } else {
            code::block(text, language)
        }
    }

    fn diff(self, edit: &Replacement) -> AnyView {
        let mut lines = edit.lines();
        if self.abridged {
            // Start just above the first change.
            let skipped = lines.iter().position(|line| line.style != KEPT).unwrap_or(0).saturating_sub(2);
            let is_cut = lines.len() > skipped + ABRIDGED_TEXT.lines;
            lines = lines.into_iter().skip(skipped).take(ABRIDGED_TEXT.lines).collect();
            for line in lines.iter_mut().filter(|line| line.text.len() > ABRIDGED_TEXT.bytes) {
                line.text = format!("{}…\n", cut(&line.text, Limit { lines: 1, ..ABRIDGED_TEXT }));
            }
            let more = || Run { style: KEPT, text: "…\n".into() };
            lines.splice(..0, (skipped > 0).then(more));
            lines.extend(is_cut.then(more));
        }
        code::of_runs(lines)
    }

    fn open(self, value: &Value, depth: usize) -> AnyView {
        if let Some(table) = table_of(value) {
            return self.table(&table, depth);
        }
        let fields = value.as_object();
        let edit = fields.and_then(Replacement::among);
        let entry = |(key, value): (String, &Value)| {
            let (key, shown) = match &edit {
                Some(edit) if edit.keys[1] == key => return None,
                Some(edit) if edit.keys[0] == key => {
                    (format!("- {key}\n+ {}", edit.keys[1]), self.diff(edit))
                }
                _ => {
                    let language = value
                        .as_str()
                        .zip(fields)
                        .and_then(|(text, fields)| Language::of_argument(&key, text, fields));
                    (key, self.nested(value, language, depth + 1))
                }
            };
            Some(view! {
                <dt>{key}</dt>
                <dd>{shown}</dd>
            })
        };
        let all = entries(value);
        let kept = match depth {
            _ if !self.abridged => all.len(),
            0 => ABRIDGED_OUTER_ENTRIES,
            _ => ABRIDGED_NESTED_ENTRIES,
        };
        let rest = (all.len() > kept).then(|| {
            view! {
                <dt>"…"</dt>
                <dd></dd>
            }
        });
        view! { <dl class="json">{all.into_iter().take(kept).filter_map(entry).collect_view()} {rest}</dl> }
            .into_any()
    }

    fn table(self, table: &Table, depth: usize) -> AnyView {
        let has_keys = table.rows.iter().any(|(key, _)| key.is_some());
        let headings = table.columns.iter().map(|&name| view! { <th scope="col">{breakable(name)}</th> });
        let kept = if self.abridged { ABRIDGED_OUTER_ENTRIES } else { table.rows.len() };
        let rows = table.rows.iter().take(kept).map(|(key, fields)| {
            let cells = table.columns.iter().map(|&name| view! { <td>{fields.get(name).map(|value| self.cell(value, depth + 1))}</td> });
            view! { <tr>{key.map(|key| view! { <th scope="row">{key.to_owned()}</th> })} {cells.collect_view()}</tr> }
        });
        let common = (!table.common.is_empty()).then(|| {
            let values = table.common.iter().map(|(key, value)| {
                view! {
                    <div class="row">
                        <span class="muted">{key.clone()}</span>
                        {self.cell(value, depth + 1)}
                    </div>
                }
            });
            view! {
                <div class="row">
                    <span class="muted" aria-hidden="true">
                        {t!("In every row:", "每行均为：")}
                    </span>
                    {values.collect_view()}
                </div>
            }
        });
        view! {
            <div class="json-table" tabindex="0">
                {common}
                <table>
                    <thead>
                        <tr>{has_keys.then(|| view! { <td></td> })} {headings.collect_view()}</tr>
                    </thead>
                    <tbody>{rows.collect_view()}</tbody>
                </table>
                {(table.rows.len() > kept).then_some("…")}
            </div>
        }
        .into_any()
    }

    /// In a narrow column, an object reads better as a line for each key.
    fn cell(self, value: &Value, depth: usize) -> AnyView {
        let whole = Json { abridged: false, ..self };
        let has_keys = value.as_object().is_some_and(|fields| !fields.is_empty());
        if has_keys && depth <= MAX_DEPTH {
            whole.open(value, depth)
        } else {
            whole.nested(value, None, depth)
        }
    }

    fn nested(self, value: &Value, language: Option<Language>, depth: usize) -> AnyView {
        let (text, inside) = (plain(value), entries(value));
        let holds_edit = is_edit(value) || inside.iter().any(|(_, value)| is_edit(value));
        let is_table = table_of(value).is_some();
        let is_small =
            if is_table { text.len() <= 2 * SMALL } else { (INLINE + 1..=SMALL).contains(&text.len()) };
        if is_small && !inside.is_empty() && !holds_edit && depth <= MAX_DEPTH {
            return Json { abridged: false, ..self }.open(value, depth);
        }
        if is_table && self.abridged {
            return self.open(value, depth);
        }
        let fits_on_a_line = text.len() <= INLINE && !text.contains(['\n', '\x1b']);
        if let Some(call) = self.call
            && fits_on_a_line
            && language.is_none()
            && !holds_edit
        {
            return view! {
                <pre>
                    <Traceable call value text />
                </pre>
            }
            .into_any();
        }
        if inside.is_empty() || depth > MAX_DEPTH || !holds_edit && (text.len() <= INLINE || self.abridged) {
            return self.text(&text, language);
        }
        if holds_edit {
            return self.open(value, depth);
        }
        let size =
            if value.is_array() { format!("[{}]", inside.len()) } else { format!("{{{}}}", inside.len()) };
        view! {
            <details>
                <summary>
                    <span class="size">{size}</span>
                    <span class="clip">{opening(&text, 2 * INLINE)}</span>
                </summary>
                {self.open(value, depth)}
            </details>
        }
        .into_any()
    }
}

/// A column's name, which may break after each underscore.
fn breakable(name: &str) -> AnyView {
    let words = name.split_inclusive('_').map(|word| {
        view! {
            {word.to_owned()}
            <wbr />
        }
    });
    words.collect_view().into_any()
}

/// A short value of a call, on one line, with each string and number leading to where it first appeared.
#[component]
fn Traceable<'a>(call: CallSite<'a>, value: &'a Value, text: String) -> AnyView {
    let (open, close) = match value {
        Value::Object(_) => ("{", "}"),
        Value::Array(_) => ("[", "]"),
        Value::Null | Value::Bool(_) => return text.into_any(),
        Value::String(own) if own.trim().is_empty() => return text.into_any(),
        _ => {
            let href = origin_path(call.trajectory, call.span, &plain(value));
            let title = t!("Where did this first appear?", "它最早出现在哪里？");
            return view! {
                <a class="traceable" draggable="false" href=href title=title>
                    {text}
                </a>
            }
            .into_any();
        }
    };
    let items = entries(value).into_iter().enumerate().map(|(index, (key, item))| {
        let comma = if index > 0 { "," } else { "" };
        let lead = if value.is_object() { format!("{comma}{}:", Value::from(key)) } else { comma.to_owned() };
        view! {
            {(!lead.is_empty()).then_some(lead)}
            <Traceable call value=item text=item.to_string() />
        }
    });
    view! {
        {open}
        {items.collect_view()}
        {close}
    }
    .into_any()
}
