//! The outermost span with an input or output holds what the user asked and what they got back.

use std::collections::HashMap;

use stepmark_model::{Head, Part, Span, SpanKind};

use super::tree::Tree;

/// By the span of its turn, each request that no prompt will show in time.
pub type Requests = HashMap<usize, Vec<Part>>;

/// Makes sure that each turn's request and answer are in the story, without repeating either.
pub fn find(tree: &mut Tree, head: &mut Head) -> Requests {
    let acts = |tree: &Tree, at| matches!(tree.kind(at), SpanKind::Model | SpanKind::Tool);
    let nothing_acts = !tree.sourced().any(|at| acts(tree, at));
    let mut requests = Requests::new();
    let mut last_answer = None;
    let mut at = 0;
    while tree.sourced().contains(&at) {
        let (turn, inside) = (at, at + 1..tree[at].end);
        let span = &tree[turn].span;
        let wraps = span.traced && matches!(span.kind, SpanKind::Agent | SpanKind::Plumbing);
        let has_content = !span.input.is_empty() || !span.body.is_empty();
        // A wrapper that holds a prompt is a model call seen from outside, and no turn.
        if span.kind != SpanKind::Tool && !(wraps && has_content && span.prompt.is_empty()) {
            at += 1;
            continue;
        }
        at = inside.end;
        let is_turn = span.kind == SpanKind::Agent || nothing_acts || inside.clone().any(|at| acts(tree, at));
        if !wraps || !is_turn {
            continue;
        }

        let (request, answer) = (span.input.clone(), span.body.clone());
        let is_reply = |&at: &usize| tree.kind(at) == SpanKind::Model && tree[at].scope.is_none();
        let (first_reply, last_reply) = (inside.clone().find(is_reply), inside.clone().rfind(is_reply));
        let prompted = first_reply
            .filter(|&reply| tree[reply].span.prompt.iter().any(|said| said.kind == SpanKind::User));
        let works_first = |reply| {
            (inside.start..reply).any(|at| matches!(tree.kind(at), SpanKind::Tool | SpanKind::Retrieval))
        };
        if prompted.is_some_and(|reply| prose(&request).is_none() || !works_first(reply)) {
            head.instruction = head.instruction.take().or_else(|| prose(&request));
        } else if !request.is_empty() {
            requests.insert(turn, request);
        }

        last_answer = prose(&answer).or(last_answer);
        match last_reply {
            Some(reply)
                if tree[reply].span.body.is_empty()
                    && !inside.clone().any(|at| tree[at].shown_under == Some(reply)) =>
            {
                tree[reply].span.body = answer;
            }
            None if !answer.is_empty() => {
                let model = tree[turn].span.model.clone();
                tree.add_child(
                    turn,
                    "answer",
                    Span { kind: SpanKind::Model, body: answer, model, ..Span::default() },
                );
            }
            _ => {}
        }
    }
    head.final_answer = head.final_answer.take().or(last_answer);
    requests
}

/// The text of content that is one piece of prose, as opposed to a framework's state.
fn prose(parts: &[Part]) -> Option<String> {
    match parts {
        [Part::Text(text)] => Some(text.to_string()),
        _ => None,
    }
}
