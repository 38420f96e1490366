//! The calls that a task expects, against those that the agent made.

use stepmark_model::{Call, SpanKind, Story};

use super::arguments::{Arguments, Difference};

/// A `usize` is the index of a tool call's node.
#[derive(Debug, PartialEq)]
pub enum Action<'a> {
    Matched(&'a Call, usize),
    /// The expected value is on the left.
    ArgumentsDiffer(&'a Call, usize, Vec<Difference>),
    Missing(&'a Call),
    Extra(usize),
}

/// Each expected call in its order, and then the extra ones. The order of the agent's calls does not
/// count, and none is used twice. An expected call that gives no arguments asks only for the tool.
pub fn compare(story: &Story) -> Vec<Action<'_>> {
    let (nodes, expected) = (&story.nodes, &story.head.expected_calls);
    let by_user =
        |at: usize| nodes[at].parent.is_some_and(|parent| nodes[parent].span.kind == SpanKind::User);
    let is_call = |&at: &usize| nodes[at].span.kind == SpanKind::Tool && !nodes[at].folded && !by_user(at);
    let made: Vec<(usize, Arguments)> =
        (0..nodes.len()).filter(is_call).map(|at| (at, Arguments::of(&nodes[at].span.input))).collect();

    let mut candidates = Vec::new();
    for (place, call) in expected.iter().enumerate() {
        let wanted = Arguments::of(&call.arguments);
        for (at, given) in made.iter().filter(|(at, _)| nodes[*at].span.name == call.name) {
            let differences = if call.arguments.is_empty() { Vec::new() } else { wanted.differences(given) };
            candidates.push((place, *at, differences));
        }
    }
    // The closest pairs choose first, so a near miss never takes the call that another matches exactly.
    // Of equal calls, one that worked is preferred.
    candidates.sort_by_key(|(place, at, differences)| {
        (differences.len(), expected[*place].arguments.is_empty(), nodes[*at].span.failed)
    });
    let mut actions: Vec<Action> = expected.iter().map(Action::Missing).collect();
    let mut used = vec![false; nodes.len()];
    for (place, at, differences) in candidates {
        if let Action::Missing(call) = &actions[place]
            && !used[at]
        {
            used[at] = true;
            actions[place] = if differences.is_empty() {
                Action::Matched(call, at)
            } else {
                Action::ArgumentsDiffer(call, at, differences)
            };
        }
    }
    actions.extend(made.iter().filter(|(at, _)| !used[*at]).map(|(at, _)| Action::Extra(*at)));
    actions
}
