//! Calls that lack a name, and calls and results that lack each other. A tracer may leave a result out, so
//! its calls need none.

use std::collections::HashMap;

use stepmark_model::{Plane, Problem, ProblemKind, SpanKind, phrase};

use super::{Record, named, summarise};

/// Actions by which an agent speaks, thinks or stops. Logs record no observation for them.
const NEVER_ANSWERED: &[&str] =
    &["answer", "done", "finalanswer", "finish", "none", "reply", "respond", "stop", "submit", "think"];

pub fn unanswered(record: &Record) -> Option<Problem> {
    let Record { spans, parents } = record;
    let mut answered = vec![false; spans.len()];
    for (span, parent) in spans.iter().zip(parents) {
        if let Some(parent) = *parent
            && span.kind.plane() == Plane::Context
        {
            answered[parent] |= !matches!(span.kind, SpanKind::User | SpanKind::System);
        }
    }
    // Each call after the message that made it, or after itself if there is none.
    let is_message = |&at: &usize| matches!(spans[at].kind, SpanKind::Model | SpanKind::User);
    let mut calls: Vec<(usize, usize)> = (0..spans.len())
        .filter(|&at| spans[at].kind == SpanKind::Tool && !spans[at].traced)
        .map(|call| (parents[call].filter(is_message).unwrap_or(call), call))
        .collect();
    calls.sort_unstable();
    // A run, and a sub-agent's, may well end on a call.
    let last_caller: HashMap<_, _> = calls.iter().map(|&(caller, _)| (parents[caller], caller)).collect();
    let records_results = spans.iter().any(|span| span.kind == SpanKind::Result);

    let found = calls.into_iter().filter_map(|(caller, call)| {
        let span = spans[call];
        let has_outcome = answered[call] || span.failed || !span.body.is_empty();
        let expects_result = || {
            let name = span.name.to_lowercase().replace(['_', '-', ' '], "");
            (records_results || span.call_id.is_some()) && !NEVER_ANSWERED.contains(&name.as_str())
        };
        (!has_outcome && last_caller[&parents[caller]] != caller && expects_result()).then_some((span, ()))
    });
    summarise(ProblemKind::CallWithoutResult, found, |span, ()| {
        phrase!("The call {span} has no result.", "调用 {span} 没有结果。", span = named(span))
    })
}

pub fn unasked(record: &Record) -> Option<Problem> {
    let found = record.spans.iter().zip(&record.parents).filter_map(|(&span, parent)| {
        // One whose parent is missing is reported as that.
        let has_call = parent.map_or(span.parent.is_some(), |at| record.spans[at].kind == SpanKind::Tool);
        (span.kind == SpanKind::Result && !has_call).then_some((span, ()))
    });
    summarise(ProblemKind::ResultWithoutCall, found, |span, ()| {
        phrase!(
            "The result {span} answers no call in the record.",
            "结果 {span} 在记录中没有对应的调用。",
            span = named(span)
        )
    })
}

pub fn nameless(record: &Record) -> Option<Problem> {
    let found = record.spans.iter().filter_map(|&span| {
        let mut asked = span.calls.iter().chain(span.prompt.iter().flat_map(|message| &message.calls));
        let is_nameless = span.kind == SpanKind::Tool && span.name.is_empty();
        (is_nameless || asked.any(|call| call.name.is_empty())).then_some((span, ()))
    });
    summarise(ProblemKind::UnreadContent, found, |span, ()| {
        phrase!(
            "A call in {span} has no `name` that could be read, so its tool is unknown. See the source record, and write the call with `name` and `arguments`.",
            "{span} 中有一个调用没有可读取的 `name`，无法确定调用的是哪个工具。请查看原始记录，并用 `name` 和 `arguments` 写出该调用。",
            span = named(span)
        )
    })
}
