//! Times that run backwards.

use std::collections::HashMap;

use stepmark_model::{Problem, ProblemKind, Span, SpanKind, phrase};

use super::{Record, named, summarise};

const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1_000_000_000;

pub fn negative_durations(record: &Record) -> Option<Problem> {
    let found = record.spans.iter().filter_map(|&span| {
        let start = span.start.unwrap_or(MILLISECOND);
        Some((span, seconds_back(start, start.saturating_add(span.duration?))?))
    });
    summarise(ProblemKind::ClockBackwards, found, |span, seconds| {
        phrase!(
            "The span {span} ends {seconds:.3} s before it starts.",
            "span {span} 的结束时间比开始时间早 {seconds:.3} 秒。",
            span = named(span)
        )
    })
}

/// Compares the steps under one parent, where the source gives them an order apart from their times.
pub fn steps_out_of_order(record: &Record) -> Option<Problem> {
    let mut latest: HashMap<_, (&Span, i64)> = HashMap::new();
    let is_step = |span: &&Span| {
        matches!(span.kind, SpanKind::User | SpanKind::Model) && span.number.or(span.position).is_some()
    };
    let found = record.spans.iter().copied().filter(is_step).filter_map(|span| {
        let start = span.start?;
        let (before, began) =
            latest.insert((span.parent.as_deref(), span.number.is_some()), (span, start))?;
        // One that was still running when the other began ran in parallel with it.
        let end = start.saturating_add(span.duration.unwrap_or(0).max(0));
        let in_order = (before.number, before.position) != (span.number, span.position);
        if !in_order || seconds_back(began, end).is_none() {
            return None;
        }
        Some((span, (before, seconds_back(began, start)?)))
    });
    summarise(ProblemKind::ClockBackwards, found, |span, (before, seconds)| {
        phrase!(
            "The step {span} is timed {seconds:.3} s earlier than the one before it, {before}.",
            "步骤 {span} 的时间比它的前一步 {before} 早 {seconds:.3} 秒。",
            span = named(span),
            before = named(before)
        )
    })
}

/// How far `second` is before `first`, if that is more than rounding either of them explains.
fn seconds_back(first: i64, second: i64) -> Option<f64> {
    let rounding = if first % SECOND == 0 || second % SECOND == 0 { SECOND - 1 } else { MILLISECOND };
    let back = first.saturating_sub(second);
    (back > rounding).then(|| back as f64 / SECOND as f64)
}
