//! The rules that know what the task expects or what its user thought. No other rule sees the head.

use std::sync::LazyLock;

use stepmark_model::{Score, Story, phrase, plain_text};

use super::effects;
use super::findings::Findings;
use super::record::{Record, step_index};
use super::words::{name_words, quote};
use crate::patterns::{Pattern, pattern};
use crate::reading::expected::{self, Action};

static DISLIKE: Pattern = LazyLock::new(|| {
    pattern(
        r"^(?:thumbs? ?down|down|downvote|dislike|negative|bad|poor|unhelpful|not helpful|no|false)$|差评|不满意|没用|没有?帮助|踩",
    )
});

pub fn check(story: &Story, record: &Record, findings: &mut Findings) {
    if !story.head.expected_calls.is_empty() {
        expectations(story, record, findings);
    }
    for feedback in story.head.feedback.iter().filter(|feedback| is_negative(feedback)) {
        let about = story.nodes.iter().find(|node| Some(&node.span.id) == feedback.span.as_ref());
        let comment =
            feedback.explanation.as_ref().map(|comment| format!(" ({comment})")).unwrap_or_default();
        let given = quote(&format!("{}: {}{comment}", feedback.name, feedback.value));
        let evidence = phrase!("The user's feedback is “{given}”.", "用户的反馈是“{given}”。");
        findings.add("negative_feedback", about.and_then(step_index).unwrap_or(record.ending()), evidence);
    }
}

/// A number's scale is unknown, and 1 may be a thumb up or a single star. Only less than a half is surely bad.
fn is_negative(feedback: &Score) -> bool {
    feedback.value.contains('👎')
        || DISLIKE.is_match(name_words(&feedback.value).trim())
        || feedback.number.is_some_and(|number| number < 0.5)
}

/// Only changes count: an agent may look things up in its own way.
fn expectations(story: &Story, record: &Record, findings: &mut Findings) {
    let change_at = |node: usize| {
        let call = &record.calls[record.calls.binary_search_by_key(&node, |call| call.node).ok()?];
        (call.effect.changes_the_world() && !call.failed).then_some(call)
    };
    for action in expected::compare(story) {
        match action {
            Action::Extra(node) if let Some(call) = change_at(node) => {
                let evidence = phrase!(
                    "The task does not expect “{shown}”.",
                    "任务并未预期“{shown}”。",
                    shown = call.shown()
                );
                findings.add("unexpected_call", call.step, evidence);
            }
            Action::ArgumentsDiffer(_, node, differences) if let Some(call) = change_at(node) => {
                let Some(first) = differences.iter().find(|difference| difference.left.is_some()) else {
                    continue;
                };
                let (name, path) = (call.name(), quote(&first.path));
                let [wanted, given] =
                    [&first.left, &first.right].map(|value| quote(value.as_deref().unwrap_or("–")));
                let evidence = phrase!(
                    "{name} was given {given} as {path}, where the task expects {wanted}.",
                    "{name} 的 {path} 为 {given}，而任务预期为 {wanted}。"
                );
                findings.add("unexpected_call", call.step, evidence);
            }
            Action::Missing(call) if effects::of_tool(&call.name, findings.settings).changes_the_world() => {
                let shown = quote(&format!("{} {}", call.name, plain_text(&call.arguments)));
                let evidence = phrase!(
                    "The task expects “{shown}”, which was never called.",
                    "任务预期的“{shown}”始终没有被调用。"
                );
                findings.add("missing_call", record.ending(), evidence);
            }
            _ => {}
        }
    }
}
