//! Reads the traces of one conversation as one. Each turn's record may repeat the turns before it.

mod joining;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use stepmark_model::{Node, SpanKind, Story, plain_text};

pub use self::joining::{Held, Trace, join};

/// What makes a node the echo of another.
fn content(Node { span, .. }: &Node) -> (SpanKind, String) {
    let body = plain_text(&span.body);
    match span.kind {
        // A traced reply's input is its prompt, which an echo of the reply does not have.
        SpanKind::Model => (span.kind, body.trim().to_owned()),
        _ => (span.kind, format!("{}\0{}", plain_text(&span.input).trim(), body.trim())),
    }
}

/// A log of messages may open with those of the log before it. Gives each such node's index, with that of the node
/// that it repeats. Reasoning is left out, because APIs drop it from the history.
fn repeated_opening(earlier: &Story, story: &Story) -> HashMap<usize, usize> {
    if story.nodes.iter().any(|node| node.span.traced) {
        return HashMap::new();
    }
    let places = |story: &Story, is_wanted: fn(SpanKind) -> bool| {
        Vec::from_iter(
            (0..story.nodes.len())
                .filter(|&at| !story.nodes[at].folded && is_wanted(story.nodes[at].span.kind)),
        )
    };
    let in_common = |own: &[usize], theirs: &[usize]| {
        let pairs = own.iter().copied().zip(theirs.iter().copied());
        Vec::from_iter(
            pairs.take_while(|&(own, theirs)| content(&story.nodes[own]) == content(&earlier.nodes[theirs])),
        )
    };
    // They are compared apart, since they may change with every turn, as when they hold the time.
    let is_rule = |kind| kind == SpanKind::System;
    let rules = in_common(&places(story, is_rule), &places(earlier, is_rule));

    let is_said = |kind| !matches!(kind, SpanKind::System | SpanKind::Thought);
    let (own, theirs) = (places(story, is_said), places(earlier, is_said));
    let same = in_common(&own, &theirs);
    let kind = |place: usize| story.nodes[own[place]].span.kind;
    let end = same.len();
    // Two turns may also just begin alike. A history holds a reply, and goes on from its end, a failure or a request.
    let is_history = (0..end).any(|place| kind(place) == SpanKind::Model)
        && end < own.len()
        && (theirs.get(end).is_none_or(|&next| earlier.nodes[next].span.failed)
            || [end - 1, end].into_iter().any(|place| kind(place) == SpanKind::User));
    rules.into_iter().chain(same.into_iter().filter(|_| is_history)).collect()
}

/// Whether the node is among the `repeated`, or is the reasoning of one that is.
fn is_repeated(story: &Story, repeated: &HashMap<usize, usize>, at: usize) -> bool {
    let Node { span, parent, .. } = &story.nodes[at];
    repeated.contains_key(&at)
        || span.kind == SpanKind::Thought && parent.is_some_and(|parent| repeated.contains_key(&parent))
}

/// For each story, in order, the indexes of the nodes that say something new.
pub fn new_nodes<'a>(stories: impl IntoIterator<Item = &'a Story>) -> Vec<Vec<usize>> {
    let (mut told, mut previous) = (HashSet::new(), None);
    let new_in = |story: &'a Story| {
        let nodes = &story.nodes;
        let is_own_reply =
            |node: &Node| node.span.traced && node.span.kind == SpanKind::Model && node.opens_step;
        let history = &nodes[..nodes.iter().position(is_own_reply).unwrap_or(0)];
        // A request that has had no reply is new, even if the user has said it before.
        let request = history.iter().rposition(|node| node.opens_step);
        let request = request.filter(|&at| nodes[at].span.kind == SpanKind::User);
        let repeated =
            previous.replace(story).map(|earlier| repeated_opening(earlier, story)).unwrap_or_default();
        let is_echo = |at: usize| {
            at < history.len() && Some(at) != request && told.contains(&content(&nodes[at]))
                || is_repeated(story, &repeated, at)
        };
        let new = (0..nodes.len()).filter(|&at| !is_echo(at)).collect();
        told.extend(nodes.iter().map(content));
        new
    };
    stories.into_iter().map(new_in).collect()
}
