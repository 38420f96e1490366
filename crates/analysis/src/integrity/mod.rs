//! Finds what is missing from a trajectory's record, or cannot be true.

mod blank;
mod calls;
mod clocks;
mod ending;
mod gaps;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use stepmark_model::{Phrase, Problem, ProblemKind, Span, opening, phrase};

pub use self::ending::shows_its_end;
use crate::ancestry::{natural, parents};

/// The problems of a whole trajectory whose spans have unique ids. Their order does not matter.
pub fn check(format: &str, spans: &[Span]) -> Vec<Problem> {
    let mut spans: Vec<&Span> = spans.iter().collect();
    let place = |span: &Span| (span.number, span.position, span.start);
    spans.sort_unstable_by(|a, b| place(a).cmp(&place(b)).then_with(|| natural(&a.id, &b.id)));
    let record = Record { parents: parents(&spans), spans };

    let mut problems = gaps::find(&record);
    problems.extend(broken_links(&record).into_iter().flatten());
    problems.extend(calls::unanswered(&record));
    problems.extend(calls::unasked(&record));
    problems.extend(calls::nameless(&record));
    problems.extend(blank::find(format, &record).into_iter().flatten());
    problems.extend(dropped(&record));
    problems.extend(clocks::negative_durations(&record));
    problems.extend(clocks::steps_out_of_order(&record));
    problems
}

struct Record<'a> {
    /// Siblings are in the source's order.
    spans: Vec<&'a Span>,
    /// Free of cycles.
    parents: Vec<Option<usize>>,
}

/// One problem for all the spans that have the same thing wrong. It describes the first.
fn summarise<'a, T>(
    kind: ProblemKind,
    mut found: impl Iterator<Item = (&'a Span, T)>,
    describe: impl FnOnce(&Span, T) -> Phrase,
) -> Option<Problem> {
    let (first, detail) = found.next()?;
    let mut message = describe(first, detail);
    if let count @ 2.. = found.count() + 1 {
        message.en += &format!(" This happens {count} times in the trajectory.");
        message.zh += &format!("该轨迹中共有 {count} 处此类问题。");
    }
    Some(Problem { kind, message, span: Some(first.id.clone()) })
}

/// How a message refers to a span: `search` (m3/call/1).
fn named(span: &Span) -> String {
    match span.name.as_str() {
        "" => quoted(&span.id),
        name => format!("{} ({})", quoted(name), opening(&span.id, 80)),
    }
}

fn quoted(text: &str) -> String {
    format!("`{}`", opening(text, 80))
}

fn broken_links(record: &Record) -> [Option<Problem>; 2] {
    let ids: HashSet<&str> = record.spans.iter().map(|span| span.id.as_str()).collect();
    let roots = record.spans.iter().zip(&record.parents).filter(|(_, parent)| parent.is_none());
    let (in_cycles, orphans): (Vec<_>, Vec<_>) = roots
        .filter_map(|(&span, _)| Some((span, span.parent.as_deref()?)))
        .partition(|(_, parent)| ids.contains(parent));
    // A service that is called from another need not get that one's spans.
    let orphans = orphans.into_iter().filter(|(span, _)| !span.has_remote_parent);
    [
        summarise(ProblemKind::MissingParent, orphans, |span, parent| {
            phrase!(
                "The span {span} names the parent {parent}, which is not in the record.",
                "span {span} 的父 span {parent} 不在记录中。",
                span = named(span),
                parent = quoted(parent)
            )
        }),
        summarise(ProblemKind::ParentCycle, in_cycles.into_iter(), |span, _| {
            phrase!(
                "The span {span} is its own ancestor, so it is shown at the top level.",
                "span {span} 是它自己的祖先，因此显示在最外层。",
                span = named(span)
            )
        }),
    ]
}

fn dropped(record: &Record) -> Option<Problem> {
    let found =
        record.spans.iter().filter_map(|&span| Some((span, span.dropped.filter(|&count| count > 0)?)));
    summarise(ProblemKind::DroppedAttributes, found, |span, count| {
        phrase!(
            "The sender dropped {count} of the attributes, events or links of the span {span}. Raise its limits, such as OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT.",
            "发送方丢弃了 span {span} 的 {count} 个属性、事件或链接。请调高其上限，如 OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT。",
            span = named(span)
        )
    })
}
