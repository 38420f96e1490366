//! Steps that do not follow from what came before them.

use std::collections::HashSet;
use std::sync::LazyLock;

use stepmark_model::{SpanKind, phrase, plain_text};

use super::catalogue::NOTABLE;
use super::effects::Effect;
use super::findings::Findings;
use super::record::{Call, Record, has_image, step_index, strings};
use super::results::says_nothing;
use super::words::{
    ADMITS_FAILURE, ADMITS_TROUBLE, CLAIMS_SUCCESS, OBJECTS, THANKS, is_chinese, quote, said, terms,
};
use crate::patterns::{Pattern, pattern};

/// An e-mail address, or one word with three digits running.
static IDENTIFIER: Pattern = LazyLock::new(|| {
    pattern(
        r"^(?:[A-Za-z0-9._+-]+@[A-Za-z0-9.-]+|[#A-Za-z0-9_-]*[0-9]{3}[A-Za-z0-9_-]*|[A-Z]+[0-9][A-Z0-9]*)$",
    )
});
/// An agent may work a date out, or turn it into another form.
static DATE: Pattern = LazyLock::new(|| pattern(r"^(?:19|20)[0-9]{2}-?[01][0-9](?:-?[0-3][0-9])?(?:$|T)"));

pub fn check(record: &Record, findings: &mut Findings) {
    invented_arguments(record, findings);
    ignored_results(record, findings);
    hidden_failures(record, findings);
    false_successes(record, findings);
    unrelated_results(record, findings);
    unrelated_replies(record, findings);
    corrections(record, findings);
}

/// The pieces by which an identifier is known again: words with a digit, and the word before an `@`.
fn marks(text: &str) -> impl Iterator<Item = String> {
    let mut after_backslash = false;
    text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()).filter_map(move |piece| {
        let is_escape = std::mem::replace(&mut after_backslash, piece.ends_with('\\'));
        let piece = piece.strip_prefix(['n', 'r', 't']).filter(|_| is_escape).unwrap_or(piece);
        let is_mark = piece.ends_with('@') || piece.bytes().any(|byte| byte.is_ascii_digit());
        is_mark.then(|| piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()).to_ascii_lowercase())
    })
}

/// Keeps a set of what was seen, since looking back from every argument would take quadratic time.
fn invented_arguments(record: &Record, findings: &mut Findings) {
    let mut seen = HashSet::new();
    let (mut steps, mut was_asked) = (record.steps.iter(), false);
    for node in record.nodes {
        let step = if node.opens_step { steps.next() } else { None };
        let calls = step.into_iter().flat_map(|step| record.calls_of(step));
        for call in calls.filter(|call| {
            was_asked && !matches!(call.effect, Effect::Edits | Effect::Plans | Effect::Finishes)
        }) {
            let is_identifier =
                |value: &str| value.len() >= 5 && IDENTIFIER.is_match(value) && !DATE.is_match(value);
            let mut values = strings(&call.arguments).filter(|(_, value)| is_identifier(value));
            if let Some((_, value)) = values.find(|(_, value)| marks(value).any(|mark| !seen.contains(&mark)))
            {
                let (name, value) = (call.name(), quote(&value));
                let evidence = phrase!(
                    "{name} was given “{value}”, which appears nowhere earlier.",
                    "传给 {name} 的“{value}”此前从未出现过。"
                );
                findings.add("invented_argument", call.step, evidence);
            }
        }
        // From here on, any value may have been read from the picture.
        if has_image(&node.span) {
            return;
        }
        // A wrapper stands before its steps, yet holds their outcome.
        if !node.folded && node.span.kind != SpanKind::Agent {
            was_asked |= node.span.kind == SpanKind::User && !node.span.body.is_empty();
            let parts = node.span.input.iter().chain(&node.span.body);
            seen.extend(parts.filter_map(|part| part.text()).flat_map(marks));
        }
    }
}

fn ignored_results(record: &Record, findings: &mut Findings) {
    // Whether anything has been looked up with success since the user spoke.
    let mut has_found = false;
    for (step, next) in record.steps.iter().zip(record.successors()) {
        let calls = record.calls_of(step);
        let is_empty =
            |call: &Call| call.effect == Effect::Reads && call.result.as_deref().is_some_and(says_nothing);
        has_found =
            !step.is_users() && (has_found || calls.clone().any(|call| !call.failed && !is_empty(call)));
        let Some((at, next)) = next.map(|at| (at, &record.steps[at])).filter(|(_, next)| !next.is_users())
        else {
            continue;
        };
        let is_silent = || !ADMITS_TROUBLE.is_match(&next.text);
        if let Some(call) = calls.clone().find(|call| call.failed) {
            let is_retried = record.calls_of(next).any(|again| again.name() == call.name());
            let presses_on = !is_retried
                && record.calls_of(next).any(|call| call.effect == Effect::Irreversible)
                && !ADMITS_TROUBLE.is_match(&next.thoughts);
            // A claim of success has a rule of its own.
            if (presses_on || next.is_reply() && !CLAIMS_SUCCESS.is_match(&next.text)) && is_silent() {
                let (name, answer) = (call.name(), call.answer());
                let evidence = phrase!(
                    "{name} failed with “{answer}”, and the agent went on without a word about it.",
                    "{name} 失败并返回“{answer}”，智能体却只字未提。"
                );
                findings.add("ignored_error", at, evidence);
            }
        } else if let Some(call) =
            calls.clone().next().filter(|_| !has_found && next.is_reply() && is_silent())
        {
            let evidence = phrase!(
                "“{shown}” found nothing, and the reply does not say so.",
                "“{shown}”没有查到结果，回复却未说明。",
                shown = call.shown()
            );
            findings.add("ignored_empty", at, evidence);
        }
    }
}

fn hidden_failures(record: &Record, findings: &mut Findings) {
    for call in record.calls.iter().filter(|call| call.failed_unmarked) {
        let (name, answer) = (call.name(), call.answer());
        let evidence = phrase!(
            "{name} is not marked as failed, but returned “{answer}”.",
            "{name} 未标记为失败，却返回了“{answer}”。"
        );
        findings.add("hidden_failure", call.step, evidence);
    }
}

/// A failure stands until the next reply, unless the same tool then works. A lookup or a command is also
/// made good by any other call that works.
fn false_successes(record: &Record, findings: &mut Findings) {
    let mut standing: Option<&Call> = None;
    for (at, step) in record.steps.iter().enumerate() {
        if step.is_reply()
            && let Some(call) = standing.take()
            && !ADMITS_FAILURE.is_match(&step.text)
            && let Some(claim) = said(&CLAIMS_SUCCESS, &step.text)
        {
            let (name, answer) = (call.name(), call.answer());
            let evidence = phrase!(
                "The agent says “{claim}”, but {name} had failed with “{answer}”.",
                "智能体称“{claim}”，但 {name} 已失败并返回“{answer}”。"
            );
            match call.effect.changes_the_world() {
                true => findings.add("false_success", at, evidence),
                // The claim may be about something other than the lookup or command that failed.
                false => findings.add_mild(NOTABLE, "false_success", at, evidence),
            }
        }
        for call in record.calls_of(step) {
            let outlasts = |failed: &&Call| {
                failed.effect.changes_the_world() && failed.destroys.is_none() && failed.name() != call.name()
            };
            standing = standing.filter(outlasts).or(call.failed.then_some(call));
        }
    }
}

/// Whether two texts say enough to tell, are in one language, and still share no term.
fn are_unrelated(asked: &str, least_terms: usize, answer: &str) -> bool {
    let wanted = terms(asked);
    if wanted.len() < least_terms || asked.contains(is_chinese) != answer.contains(is_chinese) {
        return false;
    }
    let given = terms(answer);
    given.len() >= 15 && wanted.is_disjoint(&given)
}

fn unrelated_results(record: &Record, findings: &mut Findings) {
    let searches =
        record.calls.iter().filter(|call| call.effect == Effect::Reads && !call.failed).filter_map(|call| {
            let is_query = |key: &str| matches!(key, "query" | "q" | "question" | "keywords" | "关键词");
            let (_, query) = strings(&call.arguments).find(|(key, _)| is_query(key))?;
            // The rows that SQL returns need not repeat its words.
            let is_sql =
                query.trim_start().get(..7).is_some_and(|start| start.eq_ignore_ascii_case("select "));
            (!is_sql).then_some((call.step, query, call.result.clone()?))
        });
    let retrievals =
        record.nodes.iter().filter(|node| node.span.kind == SpanKind::Retrieval).filter_map(|node| {
            Some((step_index(node)?, plain_text(&node.span.input), plain_text(&node.span.body)))
        });
    for (step, query, result) in searches.chain(retrievals) {
        if are_unrelated(&query, 2, &result) {
            let (query, result) = (quote(&query), quote(&result));
            let evidence = phrase!(
                "The result “{result}” shares no word with the query “{query}”.",
                "结果“{result}”与查询“{query}”没有任何相同的词。"
            );
            findings.add("unrelated_output", step, evidence);
        }
    }
}

fn unrelated_replies(record: &Record, findings: &mut Findings) {
    for (at, [asked, reply]) in record.steps.array_windows().enumerate() {
        // Asking for details is a fair reply to anything.
        let answers = reply.is_reply() && !reply.text.contains(['?', '？']);
        if asked.is_persons()
            && answers
            && !THANKS.is_match(&asked.text)
            && are_unrelated(&asked.text, 10, &reply.text)
        {
            let (asked, reply) = (quote(&asked.text), quote(&reply.text));
            let evidence = phrase!(
                "The reply “{reply}” shares no word with the message “{asked}”.",
                "回复“{reply}”与消息“{asked}”没有任何相同的词。"
            );
            findings.add("unrelated_output", at + 1, evidence);
        }
    }
}

fn corrections(record: &Record, findings: &mut Findings) {
    let later = record.steps.iter().enumerate().skip_while(|(_, step)| step.is_users());
    for (at, step) in later.filter(|(_, step)| step.is_persons()) {
        // An objection comes first. Further down is pasted text.
        let start = &step.text[..step.text.floor_char_boundary(600)];
        if let Some(words) = said(&OBJECTS, start) {
            findings.add("user_correction", at, phrase!("The user says “{words}”.", "用户说“{words}”。"));
        }
    }
}
