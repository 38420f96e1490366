//! Flattens the tree in reading order, numbers the steps and folds the plumbing.

use std::collections::HashMap;

use stepmark_model::{Node, Span, SpanKind};

use super::tree::{Children, Item, Tree};

pub fn nodes(mut tree: Tree) -> Vec<Node> {
    group_sub_agents(&mut tree);
    let order = children(&tree).preorder();
    let mut places = vec![0; order.len()];
    let mut items: Vec<Option<Item>> = tree.items.into_iter().map(Some).collect();
    let mut nodes: Vec<Node> = Vec::with_capacity(order.len());
    let mut causes_of_failure = Vec::new();
    // For each node, the kind of the nearest message, call or agent above it.
    let mut owners: Vec<Option<SpanKind>> = Vec::with_capacity(order.len());
    for (at, item) in order.into_iter().filter_map(|at| Some((at, items[at].take()?))) {
        places[at] = nodes.len();
        let parent = item.shown_parent().map(|parent| places[parent]);
        let owner = parent.and_then(|parent| match nodes[parent].span.kind {
            kind @ (SpanKind::User | SpanKind::Model | SpanKind::Tool | SpanKind::Agent) => Some(kind),
            _ => owners[parent],
        });
        owners.push(owner);
        if item.cause_of_failure {
            causes_of_failure.push(nodes.len());
        }
        nodes.push(Node {
            failed_unmarked: false,
            parent,
            agent: parent.and_then(|parent| {
                let above = &nodes[parent];
                if above.span.kind == SpanKind::Agent && !above.span.name.is_empty() {
                    Some(parent)
                } else {
                    above.agent
                }
            }),
            depth: parent.map_or(0, |parent| nodes[parent].depth + 1),
            step: None,
            opens_step: match item.span.kind {
                SpanKind::User | SpanKind::Model => true,
                SpanKind::Tool => matches!(owner, None | Some(SpanKind::Agent)),
                _ => false,
            },
            folded: item.redundant,
            span: item.span,
        });
    }

    // Spans that say nothing of an agent must still be something to read and grade.
    if nodes.iter().all(|node| !node.opens_step) {
        for root in nodes.iter_mut().filter(|node| node.parent.is_none() && node.span.traced) {
            root.opens_step = true;
        }
    } else {
        fold(&mut nodes, &owners);
    }
    for at in causes_of_failure {
        nodes[at].folded = false;
    }
    number(&mut nodes);
    nodes
}

/// A reply thinks, then calls; a call does its work, then returns.
fn children(tree: &Tree) -> Children {
    let mut children = Children::of(tree.items.iter().map(Item::shown_parent));
    for (siblings, parent) in children.lists.iter_mut().zip(0..) {
        let parent = tree.items.get(parent).map(|item| item.span.kind);
        siblings.sort_by_key(|&at| {
            let stage = match (parent, tree.kind(at)) {
                (Some(SpanKind::Model), SpanKind::Thought) => 0,
                (Some(SpanKind::Tool), SpanKind::Result) => 2,
                _ => 1,
            };
            (stage, tree[at].rank)
        });
    }
    children
}

/// Messages inside a call are a sub-agent's. Where the source has no span for that agent, this adds
/// one, under the tool call that started it.
fn group_sub_agents(tree: &mut Tree) {
    let children = children(tree);
    let mut holds_messages = vec![false; tree.items.len()];
    let mut agents = HashMap::new();
    for at in children.preorder().into_iter().rev() {
        let kind = tree.kind(at);
        let mut talking =
            children.lists[at].iter().copied().filter(|&child| holds_messages[child]).peekable();
        let any_talking = talking.peek().is_some();
        if any_talking && matches!(kind, SpanKind::Model | SpanKind::Tool) {
            let is_its_call = |&child: &usize| kind == SpanKind::Model && tree.kind(child) == SpanKind::Tool;
            let starter = children.lists[at].iter().copied().rfind(is_its_call).unwrap_or(at);
            let agent = *agents.entry(starter).or_insert_with(|| {
                tree.add_child(starter, "agent", Span { kind: SpanKind::Agent, ..Span::default() })
            });
            talking.for_each(|child| tree[child].shown_under = Some(agent));
        }
        holds_messages[at] = match kind {
            SpanKind::System | SpanKind::User | SpanKind::Model => true,
            SpanKind::Tool | SpanKind::Agent => false,
            _ => any_talking,
        };
    }
}

/// For each node, the number of steps that open in its subtree, its own left out.
fn steps_inside(nodes: &[Node]) -> Vec<usize> {
    let mut inside = vec![0; nodes.len()];
    for (at, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            inside[parent] += inside[at] + usize::from(node.opens_step);
        }
    }
    inside
}

fn fold(nodes: &mut [Node], owners: &[Option<SpanKind>]) {
    let inside = steps_inside(nodes);
    let mut steps = nodes.iter().filter(|node| node.opens_step).count();
    for ((node, &owner), inside) in nodes.iter_mut().zip(owners).zip(inside) {
        let (span, in_tool) = (&node.span, owner == Some(SpanKind::Tool));
        // In a joined conversation, each trace is folded as it is by itself.
        if span.holds_trace.is_some() {
            steps = inside;
        }
        let is_silent = span.input.is_empty() && span.body.is_empty();
        node.folded |= match span.kind {
            SpanKind::Plumbing => true,
            // A heading over the whole story, or over nothing, tells the reader nothing.
            SpanKind::Agent => inside == steps || inside == 0 && is_silent && !in_tool,
            // Outside a tool, requests with no recorded answer are the framework's own traffic.
            SpanKind::Http | SpanKind::Sql => span.traced && (inside > 0 || !in_tool && span.body.is_empty()),
            _ => false,
        };
    }
}

fn number(nodes: &mut [Node]) {
    let inside = steps_inside(nodes);
    let mut latest = None;
    for at in 0..nodes.len() {
        let node = &nodes[at];
        nodes[at].step = if node.opens_step {
            latest = Some(latest.unwrap_or(0) + 1);
            latest
        } else if node.span.kind == SpanKind::System || inside[at] > 0 && node.span.kind != SpanKind::Tool {
            None
        } else {
            node.parent.and_then(|parent| nodes[parent].step).or(latest)
        };
    }
}
