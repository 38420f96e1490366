//! A step as text, to stand beside a note or as an example.

use stepmark_model::{Span, SpanKind, Story, plain_text};

/// The number of the step that a span belongs to, and what was said and called in it.
pub fn step_text(story: &Story, span: &str) -> Option<(Option<u32>, String)> {
    let node = story.nodes.iter().find(|node| node.span.id == span)?;
    if !node.opens_step {
        return Some((
            node.step,
            [plain_text(&node.span.input), plain_text(&node.span.body)].join("\n").trim().to_owned(),
        ));
    }
    let own = story.nodes.iter().filter(|other| other.step == node.step && !other.folded);
    Some((node.step, words_and_calls(own.map(|node| &node.span))))
}

/// Whether the span is, or opens, something that the user said.
pub fn is_users(story: &Story, span: &str) -> bool {
    story.nodes.iter().any(|node| node.span.id == span && node.span.kind == SpanKind::User)
}

/// What the agent said and called in each of its steps.
pub fn agent_step_texts(story: &Story) -> Vec<String> {
    let nodes = Vec::from_iter(story.nodes.iter().filter(|node| node.step.is_some() && !node.folded));
    let steps = nodes.chunk_by(|a, b| a.step == b.step).filter(|step| step[0].span.kind != SpanKind::User);
    steps.map(|step| words_and_calls(step.iter().map(|node| &node.span))).collect()
}

fn words_and_calls<'a>(spans: impl Iterator<Item = &'a Span> + Clone) -> String {
    let said = spans.clone().filter_map(|span| match span.kind {
        SpanKind::Model | SpanKind::User => Some(plain_text(&span.body)),
        SpanKind::Tool => Some(format!("{} {}", span.name, plain_text(&span.input))),
        _ => None,
    });
    let text = Vec::from_iter(said.filter(|text| !text.trim().is_empty())).join("\n");
    if !text.is_empty() {
        return text;
    }
    spans.map(|span| plain_text(&span.body)).find(|body| !body.is_empty()).unwrap_or_default()
}
