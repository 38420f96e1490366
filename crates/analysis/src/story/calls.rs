//! Puts each traced tool call under the reply that asked for it.

use std::collections::HashMap;

use stepmark_model::{Call, Part, Span, SpanKind};

use super::tree::{Rank, Tree};

/// For each traced reply, its tool calls in the order that it asked for them.
pub type Tools = HashMap<usize, Vec<usize>>;

/// A reply, and the place of a call among those that it asked for.
type Request = (usize, usize);

/// What a tool span may have in common with a request, the surest first.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Id(&'a str, &'a str),
    IdAlone(&'a str),
    Arguments(&'a str, &'a [Part]),
    Name(&'a str),
}

fn likenesses<'a>(id: Option<&'a str>, name: &'a str, arguments: &'a [Part]) -> [Option<Likeness<'a>>; 4] {
    [
        id.map(|id| Likeness::Id(id, name)),
        id.map(Likeness::IdAlone),
        Some(Likeness::Arguments(name, arguments)),
        Some(Likeness::Name(name)),
    ]
}

/// Moves tool spans, derives one for each request that has none, and gives every tool's output a span.
pub fn nest(tree: &mut Tree) -> Tools {
    let (carried_out, unasked) = pair(tree);
    let mut tools = Tools::new();
    for reply in tree.sourced() {
        if tree.kind(reply) != SpanKind::Model {
            continue;
        }
        for (place, call) in std::mem::take(&mut tree[reply].span.calls).into_iter().enumerate() {
            let tool = match carried_out.get(&(reply, place)) {
                Some(&tool) => {
                    let span = &mut tree[tool].span;
                    span.call_id = call.id.or(span.call_id.take());
                    // LangChain records a tool's arguments as Python prints them.
                    let is_printed = matches!(&span.input[..], [Part::Text(text)] if text.starts_with("{'"));
                    if span.input.is_empty() || is_printed && !call.arguments.is_empty() {
                        span.input = call.arguments;
                    }
                    tool
                }
                None => add_call(tree, reply, place, call),
            };
            tools.entry(reply).or_default().push(tool);
        }
    }
    for (tool, reply) in unasked {
        tools.entry(reply).or_default().push(tool);
    }
    for (&reply, its_tools) in &tools {
        for (place, &tool) in its_tools.iter().enumerate() {
            tree[tool].shown_under = Some(reply);
            tree[tool].rank = Rank::AtEnd(place);
        }
    }
    for tool in tree.sourced() {
        let span = &mut tree[tool].span;
        if span.kind == SpanKind::Tool && !span.body.is_empty() {
            let (body, failed) = (std::mem::take(&mut span.body), span.failed);
            add_result(tree, tool, body, failed);
        }
    }
    tools
}

/// Adds a tool call that is known only from a reply's asking for it.
pub fn add_call(tree: &mut Tree, reply: usize, place: usize, call: Call) -> usize {
    let Call { id: call_id, name, arguments: input } = call;
    let span = Span { kind: SpanKind::Tool, name, input, call_id, ..Span::default() };
    tree.add_child(reply, &format!("call/{}", place + 1), span)
}

pub fn add_result(tree: &mut Tree, tool: usize, body: Vec<Part>, failed: bool) {
    let call_id = tree[tool].span.call_id.clone();
    tree.add_child(tool, "result", Span { kind: SpanKind::Result, body, failed, call_id, ..Span::default() });
}

/// The tool span that carried out each request; and the other tool spans, each with the reply before it.
/// Both stay within one scope, so moving a tool can never put it inside itself.
fn pair(tree: &Tree) -> (HashMap<Request, usize>, Vec<(usize, usize)>) {
    let agent_above = tree.nearest_above(|span| span.kind == SpanKind::Agent);
    let mut waiting: HashMap<(Option<usize>, Likeness), Vec<Request>> = HashMap::new();
    let mut latest_reply = HashMap::new();
    let mut carried_out = HashMap::new();
    let mut left_over = Vec::new();
    let claim =
        |waiting: &mut HashMap<_, Vec<Request>>, carried_out: &mut HashMap<_, _>, tool: usize, ways| {
            let span = &tree[tool].span;
            let mut ways =
                likenesses(span.call_id.as_deref(), &span.name, &span.input).into_iter().take(ways).flatten();
            let request = ways.find_map(|likeness| {
                let requests = waiting.get_mut(&(tree[tool].scope, likeness))?;
                std::iter::from_fn(|| requests.pop()).find(|request| !carried_out.contains_key(request))
            });
            request.map(|request| carried_out.insert(request, tool)).is_some()
        };

    for at in tree.sourced() {
        let (span, scope) = (&tree[at].span, tree[at].scope);
        if tree.is_traced(at, SpanKind::Model) {
            latest_reply.insert(scope, at);
            for (place, call) in span.calls.iter().enumerate().rev() {
                for likeness in
                    likenesses(call.id.as_deref(), &call.name, &call.arguments).into_iter().flatten()
                {
                    waiting.entry((scope, likeness)).or_default().push((at, place));
                }
            }
        } else if tree.is_traced(at, SpanKind::Tool) && !claim(&mut waiting, &mut carried_out, at, 4) {
            // A reply from before this agent's turn began cannot have asked.
            let reply = latest_reply.get(&scope).copied().filter(|&reply| Some(reply) > agent_above[at]);
            left_over.push((at, reply));
        }
    }
    // Two machines' clocks can put a tool before its reply. Only an id is sure enough to look ahead.
    left_over.retain(|&(tool, _)| !claim(&mut waiting, &mut carried_out, tool, 2));
    (carried_out, left_over.into_iter().filter_map(|(tool, reply)| Some((tool, reply?))).collect())
}
