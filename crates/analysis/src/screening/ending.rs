//! Trajectories that end badly.

use std::sync::LazyLock;

use stepmark_model::{SpanKind, phrase};

use super::catalogue::SLIGHT;
use super::effects::Effect;
use super::findings::Findings;
use super::record::Record;
use super::words::{GIVES_UP, name_words, quote, said};
use crate::patterns::{Pattern, pattern};

static TIMEOUT: Pattern =
    LazyLock::new(|| pattern(r"(?i)\btimed? ?out\b|timeouterror|\bdeadline\b|\btime limit\b|^time$|超时"));
static LIMIT: Pattern = LazyLock::new(|| {
    pattern(r"\b(?:max|maximum|limits?|length|budget|cost|context|recursion|exhausted)\b|上限|最大|超限")
});
static ERROR: Pattern = LazyLock::new(|| {
    pattern(
        r"\b(?:errors?|exception|failed|failure|crash(?:ed)?|abort(?:ed)?|interrupted|cancell?ed|killed|stuck)\b|错误|异常|失败|中断",
    )
});
static FINISHED: Pattern =
    LazyLock::new(|| pattern(r"\b(?:submitted|finish(?:ed)?|completed?|success|done|agent stop)\b|完成"));

pub fn check(record: &Record, findings: &mut Findings) {
    calls_timed_out(record, findings);
    let reason = name_words(record.stop_reason.unwrap_or_default());
    let stops = [("timeout", &TIMEOUT), ("step_limit", &LIMIT), ("ended_in_error", &ERROR)];
    let (at, last) = (record.ending(), &record.steps[record.ending()]);
    if let Some((rule, _)) = stops.iter().find(|(_, words)| words.is_match(&reason)) {
        let reason = quote(record.stop_reason.unwrap_or_default());
        findings.add(
            rule,
            at,
            phrase!("It was stopped with the reason “{reason}”.", "终止原因为“{reason}”。"),
        );
    } else if last.span.failed && last.span.kind != SpanKind::Tool {
        let error = quote(last.span.error.as_deref().unwrap_or(&last.text));
        let rule = if TIMEOUT.is_match(&error) { "timeout" } else { "ended_in_error" };
        findings.add(rule, at, phrase!("The last step failed with “{error}”.", "最后一步失败：“{error}”。"));
    } else if !FINISHED.is_match(&reason) {
        no_final_answer(record, findings);
    }
    gave_up(record, findings);
}

/// An agent often gets past one slow call.
fn calls_timed_out(record: &Record, findings: &mut Findings) {
    for call in record.calls.iter().filter(|call| call.failed) {
        let (name, answer) = (call.name(), call.answer());
        if TIMEOUT.is_match(&answer) {
            findings.add_mild(
                SLIGHT,
                "timeout",
                call.step,
                phrase!("{name} ran out of time: “{answer}”.", "{name} 超时：“{answer}”。"),
            );
        }
    }
}

fn no_final_answer(record: &Record, findings: &mut Findings) {
    let (at, last) = (record.ending(), &record.steps[record.ending()]);
    let hands_over =
        record.calls_of(last).any(|call| matches!(call.effect, Effect::Finishes | Effect::Escalates));
    if record.final_answer.is_some() || last.span.kind != SpanKind::Model || hands_over {
        return;
    }
    let evidence = match record.calls_of(last).last() {
        // A log of one model request ends on its call.
        Some(call) if call.result.is_none() || record.calls[0].step == at => return,
        Some(call) if name_words(&call.command).split(' ').take(8).any(|word| word == "submit") => return,
        Some(call) => phrase!(
            "It ends on “{shown}”, with no reply after it.",
            "以“{shown}”结束，之后没有回复。",
            shown = call.shown()
        ),
        // A tracer may be set to record no content.
        None if last.span.body.iter().all(|part| part.text().is_some_and(|text| text.trim().is_empty()))
            && record.steps.iter().any(|step| !step.text.is_empty()) =>
        {
            phrase!("The agent's last reply is empty.", "智能体的最后一条回复为空。")
        }
        None => return,
    };
    findings.add("no_final_answer", at, evidence);
}

/// Handing over to a person is often the right thing to do, so it weighs little.
fn gave_up(record: &Record, findings: &mut Findings) {
    let (at, last) = (record.ending(), &record.steps[record.ending()]);
    let last_words = [Some(last.text.as_str()).filter(|_| !last.is_users()), record.final_answer];
    if let Some(words) = last_words.into_iter().flatten().find_map(|text| said(&GIVES_UP, text)) {
        findings.add("gave_up", at, phrase!("The agent ends with “{words}”.", "智能体最后说“{words}”。"));
    }
    for call in record.calls.iter().filter(|call| call.effect == Effect::Escalates) {
        let evidence = phrase!(
            "The agent hands over to a person with “{shown}”.",
            "智能体通过“{shown}”转交人工。",
            shown = call.shown()
        );
        findings.add_mild(SLIGHT, "gave_up", call.step, evidence);
    }
}
