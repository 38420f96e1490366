//! Where a value first appeared: the way to tell one that was looked up from one that was made up.

use std::ops::Range;

use stepmark_model::{Plane, SpanKind};

use super::context::{Contexts, Place};

#[derive(Clone, Debug, PartialEq)]
pub struct Appearance<'a> {
    pub place: Place,
    pub text: &'a str,
    /// The value's bytes in `text`.
    pub range: Range<usize>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Origin<'a> {
    /// Its first appearance, whoever wrote it and in whichever agent's conversation.
    pub first: Option<Appearance<'a>>,
    /// The first time that this agent was told it: by its instructions, a user or a tool.
    pub supplied: Option<Appearance<'a>>,
    /// Whether the task's own statement has it. The agent may not have seen that.
    pub is_in_task: bool,
}

/// Looks for `value` in what came before the node `at`. For what an agent wrote, that is what came before
/// its step, since it had not yet seen the results of the other calls that it made in the same reply.
///
/// ASCII case is ignored. Part of a longer word or number does not count, nor does a reworded value.
pub fn find<'a>(contexts: &Contexts<'a>, at: usize, value: &str) -> Origin<'a> {
    let (story, value) = (contexts.story, value.trim().to_ascii_lowercase());
    let Some(node) = story.nodes.get(at) else { return Origin::default() };
    if value.is_empty() {
        return Origin::default();
    }
    let is_agents = node.span.kind.plane() != Plane::Context;
    let end = match contexts.opener(at) {
        Some(opener) if is_agents => opener.min(at),
        _ => at,
    };
    let quoted = serde_json::Value::from(value.as_str()).to_string();
    let mut spellings = vec![value.as_str(), &quoted[1..quoted.len() - 1]];
    spellings.dedup();

    let appearance = |place: Place| {
        let mut texts = place.parts(story).into_iter().filter_map(|part| part.text());
        texts.find_map(|text| Some(Appearance { place, text, range: locate(text, &spellings)? }))
    };
    let prompt =
        (0..story.nodes[end].span.prompt.len()).map(|message| Place { node: end, message: Some(message) });
    // Plumbing is left out: a wrapper stands before its steps, yet holds their outcome.
    let places = (0..end).filter(|&node| !story.nodes[node].folded).map(Place::of).chain(prompt);
    let is_supplied = |place: &Place| {
        let kind = place.kind(story);
        (kind.plane() == Plane::Context || kind == SpanKind::Agent)
            && (place.message.is_some() || contexts.reaches(place.node, end))
    };
    let first = places.clone().find_map(appearance);
    Origin {
        supplied: first.as_ref().and_then(|_| places.filter(is_supplied).find_map(appearance)),
        first,
        is_in_task: story.head.instruction.as_ref().is_some_and(|task| locate(task, &spellings).is_some()),
    }
}

fn locate(text: &str, spellings: &[&str]) -> Option<Range<usize>> {
    let text = text.to_ascii_lowercase();
    let found = spellings.iter().flat_map(|spelling| text.match_indices(*spelling));
    found.map(|(start, value)| start..start + value.len()).find(|range| stands_alone(&text, range))
}

/// Only ASCII joins up, since Chinese has no spaces between its words.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let (before, value, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    let (word, digit) = (|c: char| c.is_ascii_alphanumeric(), |c: char| c.is_ascii_digit());
    let after_escape = ["\\n", "\\r", "\\t"].iter().any(|escape| before.ends_with(escape));
    let joins_before = value.starts_with(word) && before.ends_with(word) && !after_escape;
    let joins_after = value.ends_with(word) && after.starts_with(word);
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    let is_fraction = is_number && before.strip_suffix('.').is_some_and(|whole| whole.ends_with(digit));
    let has_fraction = is_number
        && after.strip_prefix('.').is_some_and(|rest| rest.trim_start_matches('0').starts_with(digit));
    !(joins_before || joins_after || is_fraction || has_fraction)
}
