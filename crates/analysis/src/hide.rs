//! Takes out of a story what a reviewer may not see yet. Everything that they are shown is made from what is left.

use serde_json::Map;
use stepmark_model::{Head, Node, Part, Span, SpanKind, Story, Summary};

const MODEL: &str = "[model]";

/// Graders' verdicts and what they went by. Unknown fields go too, since they often hold the same.
pub fn outcome(story: &mut Story) {
    let Head {
        task,
        trial,
        instruction,
        model,
        tools,
        conversation,
        stop_reason,
        final_answer,
        user_is_simulated,
        ..
    } = std::mem::take(&mut story.head);
    story.head = Head {
        task,
        trial,
        instruction,
        model,
        tools,
        conversation,
        stop_reason,
        final_answer,
        user_is_simulated,
        ..Head::default()
    };
    story.nodes.iter_mut().for_each(|node| node.span.attributes = Map::new());
}

/// The names of a story's models, in lower case.
pub struct ModelNames(Vec<String>);

impl ModelNames {
    pub fn of(story: &Story) -> ModelNames {
        let spans = story.nodes.iter().map(|node| &node.span.model);
        let named = spans.chain([&story.head.model, &story.summary.model]).flatten();
        let mut names: Vec<String> = named
            .flat_map(|name| {
                [name.rsplit('/').next().unwrap_or_default().to_ascii_lowercase(), name.to_ascii_lowercase()]
            })
            .collect();
        // The longest first, so that no piece of one is left. A very short one would match ordinary words.
        names
            .retain(|name| name.len() > 1 && (name.len() > 4 || name.contains(|c: char| c.is_ascii_digit())));
        names.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        names.dedup();
        ModelNames(names)
    }

    /// The text without them in any letter case, if it holds any.
    pub fn hide(&self, text: &str) -> Option<String> {
        let lower = text.to_ascii_lowercase();
        let hide_one = |text: String, name: &String| {
            let (mut hidden, mut copied) = (String::new(), 0);
            for (start, _) in text.to_ascii_lowercase().match_indices(name) {
                hidden.extend([&text[copied..start], MODEL]);
                copied = start + name.len();
            }
            hidden + &text[copied..]
        };
        self.0.iter().any(|name| lower.contains(name)).then(|| self.0.iter().fold(text.to_owned(), hide_one))
    }
}

/// Model names, in text too, since agents introduce themselves. Costs go too, since each model has its price.
pub fn models(story: &mut Story) {
    let names = ModelNames::of(story);
    let hide = |text: &str| names.hide(text);
    (story.head.model, story.summary.model) = (None, None);
    (story.head.usage.cost_usd, story.summary.cost_usd) = (None, None);
    story.spending.clear();
    story.head.metadata = Map::new();
    story.head.conversation = None;
    for text in [&mut story.summary.task_text]
        .into_iter()
        .chain(&mut story.head.final_answer)
        .chain(&mut story.head.instruction)
    {
        *text = hide(text).unwrap_or(std::mem::take(text));
    }
    for Node { span, .. } in &mut story.nodes {
        (span.model, span.usage.cost_usd, span.attributes) = (None, None, Map::new());
        span.name = hide(&span.name).unwrap_or(std::mem::take(&mut span.name));
        span.error = span.error.take().map(|error| hide(&error).map_or(error, Into::into));
        for part in span.parts_mut() {
            if let Part::Text(text) | Part::Json(text) = part
                && let Some(hidden) = hide(text)
            {
                *text = hidden.into();
            }
        }
    }
}

/// Stops the story at the decision that the node `at` opens: its thoughts and calls stay, and their results go.
pub fn after(story: &mut Story, at: usize) {
    outcome(story);
    let later = story.nodes.split_off(at + 1);
    let decision = &story.nodes[at];
    let (step, began) = (decision.step, decision.span.start);
    let is_choice = |node: &Node| {
        node.parent == Some(at)
            && node.step == step
            && matches!(node.span.kind, SpanKind::Thought | SpanKind::Tool)
    };
    let mut unfinished = vec![false; at + 1];
    std::iter::successors(decision.parent, |&parent| story.nodes[parent].parent)
        .for_each(|parent| unfinished[parent] = true);
    story.nodes.extend(later.into_iter().filter(is_choice));
    for (index, Node { span, step: own_step, opens_step, .. }) in story.nodes.iter_mut().enumerate() {
        let end = span.start.zip(span.duration).map(|(start, duration)| start.saturating_add(duration));
        let ran_on = index < at && end.zip(began).is_some_and(|(end, began)| end > began);
        if index >= at || unfinished[index] || ran_on {
            // What was said before is known, even where its span goes on to cover what followed.
            let was_said = span.kind == SpanKind::Thought
                || *opens_step
                || own_step.is_none() && span.kind == SpanKind::System;
            *span = as_begun(std::mem::take(span), was_said);
        }
    }
    let Head { task, trial, instruction, model, tools, user_is_simulated, .. } =
        std::mem::take(&mut story.head);
    story.head = Head { task, trial, instruction, model, tools, user_is_simulated, ..Head::default() };
    let Summary { task_text, model, started_at, .. } = std::mem::take(&mut story.summary);
    story.spending.clear();
    story.summary = Summary { task_text, model, started_at, ..Summary::default() };
}

/// A span without how it ended.
fn as_begun(span: Span, keep_body: bool) -> Span {
    let Span {
        id, parent, kind, traced, name, start, input, body, prompt, call_id, model, confidence, ..
    } = span;
    let body = if keep_body { body } else { Vec::new() };
    Span {
        id,
        parent,
        kind,
        traced,
        name,
        start,
        input,
        body,
        prompt,
        call_id,
        model,
        confidence,
        ..Span::default()
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use serde_json::json;
    use stepmark_formats::Found;

    use super::*;
    use crate::story::tell;

    fn story() -> Story {
        let record = json!({"task_id": "t", "model": "acme/zeta-9", "reward": 0.125, "final_answer": "LATER", "grade": "GRADE", "steps": [
            {"step_id": 1, "action": "delegate", "observation": "LATER", "status": "failed", "error": "LATER"},
            {"step_id": 2, "parent_step_id": 1, "content": "I am zeta-9", "action": "look", "observation": "seen"},
            {"step_id": 3, "parent_step_id": 1, "thought": "why", "action": "pay", "action_input": "sum",
             "observation": "LATER", "error": "LATER", "duration_ms": 77, "unknown": "LATER"},
            {"step_id": 4, "thought": "LATER"},
        ]});
        let mut story = Story::default();
        stepmark_formats::read(record.to_string().as_bytes(), "test", &mut |found| {
            if let Found::Trajectory(mut found) = found {
                found.spans.iter_mut().for_each(|span| span.source = None);
                story = tell(found.head, found.spans);
            }
            ControlFlow::Continue(())
        });
        story
    }

    #[test]
    fn a_decision_keeps_its_thought_and_call_and_nothing_that_came_of_it() {
        let mut story = story();
        let at = story.nodes.iter().position(|node| node.span.id == "3").unwrap();
        after(&mut story, at);
        let left = format!("{story:?}");
        assert!(["seen", "why", "pay", "sum"].iter().all(|word| left.contains(word)), "{left}");
        assert!(
            ["LATER", "GRADE", "0.125", "failed: true", "77"].iter().all(|word| !left.contains(word)),
            "{left}"
        );
        assert_eq!((story.steps().count(), story.summary.steps), (3, 0));
    }

    #[test]
    fn the_outcome_and_model_names_go_separately() {
        let (mut unscored, mut unnamed) = (story(), story());
        outcome(&mut unscored);
        models(&mut unnamed);
        let (unscored, unnamed) = (format!("{unscored:?}"), format!("{unnamed:?}"));
        assert!(!unscored.contains("0.125") && !unscored.contains("GRADE") && unscored.contains("zeta-9"));
        assert!(unnamed.contains("0.125") && unnamed.contains("I am [model]") && !unnamed.contains("zeta"));
    }
}
