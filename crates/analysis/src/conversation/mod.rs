//! Reads the traces of one conversation as one. Each turn's record may repeat the turns before it.

mod joining;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use stepmark_model::{Node, SpanKind, Story, plain_text};

pub use self::joining::{Trace, join, joined_traces};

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
    let said = |story: &Story| {
        let is_said = |node: &Node| !node.folded && node.span.kind != SpanKind::Thought;
        Vec::from_iter((0..story.nodes.len()).filter(|&at| is_said(&story.nodes[at])))
    };
    let (own, theirs) = (said(story), said(earlier));
    let kind = |at: usize| story.nodes[at].span.kind;
    let pairs = own.iter().copied().zip(theirs.iter().copied());
    let same = Vec::from_iter(
        pairs.take_while(|&(own, theirs)| content(&story.nodes[own]) == content(&earlier.nodes[theirs])),
    );
    // Two turns may also just begin alike. A history holds a reply, and is left off at its end or at a request.
    let is_history = same.iter().any(|&(own, _)| kind(own) == SpanKind::Model)
        && own
            .get(same.len())
            .is_some_and(|&next| same.len() == theirs.len() || kind(next) == SpanKind::User);
    same.into_iter().take_while(|&(own, _)| is_history || kind(own) == SpanKind::System).collect()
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
