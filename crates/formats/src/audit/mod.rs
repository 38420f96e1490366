//! Holds what was read of a trajectory against its source records.
//!
//! It works on what is stored, not on a file. So it sees every piece of a log that came in several, and
//! judges what an earlier release imported by today's rules.

mod blocks;
pub(crate) mod leftovers;
pub(crate) mod shapes;
mod written_calls;

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use stepmark_model::{Head, Phrase, Problem, ProblemKind, Span, SpanKind, opening, phrase};

use crate::formats::{atif, claude_code, codex, inspect, openai_responses, openhands};

/// A whole trajectory, with its pieces merged.
pub struct Record<'a> {
    pub format: &'a str,
    pub head: &'a Head,
    /// With their `source`, where [`needs_sources`] says so.
    pub spans: &'a [Span],
    /// The source records that belong to no one span. They too are only needed then.
    pub sources: &'a [Value],
}

/// The formats whose readers leave records out of the spans, or whose logs say how they ended.
const JUDGED_BY_SOURCE: [&str; 5] = [
    atif::DOCUMENT.name,
    claude_code::LINE.name,
    codex::LINE.name,
    inspect::LOG.name,
    openhands::DOCUMENT.name,
];

/// Whether [`settle_heads`] and [`problems`] need the source records, which are costly to load.
pub fn needs_sources(format: &str, spans: &[Span]) -> bool {
    JUDGED_BY_SOURCE.contains(&format) || !blocks::suspects(format, spans).is_empty()
}

/// Corrects the heads of one trajectory where a source record knows better. Call it before they are merged.
pub fn settle_heads(heads: &mut [Head], sources: &[Value]) {
    atif::settle_heads(heads, sources);
    codex::ending::settle_heads(heads, sources);
    inspect::headline::settle_heads(heads, sources);
}

/// What was not read, and whether the record says that it is unfinished.
pub fn problems(record: &Record) -> Vec<Problem> {
    let read_calls = read_calls(record.spans);
    let mut unread = blocks::find(record);
    unread.extend(written_calls::find(record, &read_calls));
    unread.extend(leftovers::find(record, &read_calls));

    let mut problems = summarise(unread);
    problems.extend(unfinished(record).map(|message| Problem::new(ProblemKind::CutShort, message)));
    problems
}

fn unfinished(record: &Record) -> Option<Phrase> {
    match record.format {
        format if format == codex::LINE.name => codex::ending::unfinished(record),
        format if format == claude_code::LINE.name => claude_code::unfinished(record.sources),
        format if format == inspect::LOG.name => inspect::ending::unfinished_sample(record.sources),
        openai_responses::NAME => openai_responses::unfinished(record.head),
        _ => None,
    }
}

/// The names of the tools that the spans show being called.
fn read_calls(spans: &[Span]) -> HashSet<&str> {
    let mut names = HashSet::new();
    for span in spans {
        if span.kind == SpanKind::Tool {
            names.insert(span.name.as_str());
        }
        let in_prompt = span.prompt.iter().flat_map(|message| &message.calls);
        names.extend(span.calls.iter().chain(in_prompt).map(|call| call.name.as_str()));
    }
    names
}

/// Something in the record that no span shows for what it is.
pub(crate) struct Unread {
    /// A noun phrase that names the block or field.
    what: Phrase,
    span: Option<String>,
}

impl Unread {
    pub(crate) fn new(what: Phrase, span: Option<&Span>) -> Unread {
        Unread { what, span: span.map(|span| span.id.clone()) }
    }

    pub(crate) fn into_problem(self) -> Problem {
        let Phrase { en, zh } = &self.what;
        let message = phrase!(
            "Stepmark did not read {en}, so what the agent did is not fully known. See the source record, and convert it to a shape that is read, such as OpenAI chat messages or the step log.",
            "Stepmark 未能读取{zh}，因此无法完全确定智能体做了什么。请查看原始记录，并将其转换为支持的结构，如 OpenAI 聊天消息或步骤日志。"
        );
        Problem { kind: ProblemKind::UnreadContent, message, span: self.span }
    }
}

/// A problem for each kind of thing, at one of its places.
fn summarise(unread: Vec<Unread>) -> Vec<Problem> {
    const KINDS_LISTED: usize = 10;
    let mut kinds = BTreeMap::new();
    for each in unread {
        kinds.entry(each.what.clone()).or_insert(each);
    }
    kinds.into_values().take(KINDS_LISTED).map(Unread::into_problem).collect()
}

/// A name from the record, as a message shows it.
pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", opening(&name.replace(char::is_control, " "), 60))
}

/// The fullest copy of a log's lines. A log that was imported as it grew has several.
pub(crate) fn fullest<'a>(copies: impl IntoIterator<Item = &'a Value>) -> &'a [Value] {
    copies.into_iter().map(crate::json::items).max_by_key(|lines| lines.len()).unwrap_or_default()
}
