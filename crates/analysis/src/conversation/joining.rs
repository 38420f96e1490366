//! Makes one trajectory of a conversation's traces. Each trace's spans go under a span of its own and keep their
//! prompts, so the story is told as that of one long trace is. Adding a later trace moves no id.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use stepmark_model::{
    Head, Part, Problem, ProblemKind, Score, Span, SpanKind, Story, TrajectoryId, Usage, phrase, plain_text,
};

use super::{is_repeated, repeated_opening};

pub struct Trace {
    pub id: TrajectoryId,
    pub story: Story,
    pub problems: Vec<Problem>,
    /// What its story was told from, with their source records.
    pub spans: Vec<Span>,
    /// The source records that belong to no one span.
    pub sources: Vec<Value>,
}

fn holder_id(trace: TrajectoryId) -> String {
    format!("t{trace}")
}

fn joined_id(trace: TrajectoryId, span: &str) -> String {
    format!("t{trace}:{span}")
}

/// Those of the `traces` that a joined conversation with these `spans` holds.
pub fn joined_traces(spans: &[Span], traces: &[TrajectoryId]) -> HashSet<TrajectoryId> {
    let holders: HashSet<&str> =
        spans.iter().filter(|span| span.holds_trace).map(|span| span.id.as_str()).collect();
    traces.iter().copied().filter(|&trace| holders.contains(holder_id(trace).as_str())).collect()
}

/// What to add to a conversation that holds the traces `joined`. `traces` are all of them, in order.
/// Their rewards and scores are about single turns, and so give it no outcome.
pub fn join(traces: Vec<Trace>, joined: &HashSet<TrajectoryId>) -> (Head, Vec<Span>) {
    let mut head = shared_head(&traces);
    let mut spans = Vec::new();
    // The story before, and the ids of what it only repeated.
    let mut previous: Option<(TrajectoryId, Story, HashMap<String, String>)> = None;
    for Trace { id, story, problems, spans: mut own, sources } in traces {
        let (mut echoed, mut left_out) = (HashMap::new(), HashSet::new());
        if let Some((earlier_id, earlier, its_echoes)) = &previous {
            let repeated = repeated_opening(earlier, &story);
            for (&at, &theirs) in &repeated {
                let theirs = &earlier.nodes[theirs].span.id;
                let first = its_echoes.get(theirs).cloned().unwrap_or_else(|| joined_id(*earlier_id, theirs));
                echoed.insert(story.nodes[at].span.id.clone(), first);
            }
            let repeats = (0..story.nodes.len()).filter(|&at| is_repeated(&story, &repeated, at));
            left_out.extend(repeats.map(|at| story.nodes[at].span.id.as_str()));
        }
        if !joined.contains(&id) {
            let new_id = |span: &str| echoed.get(span).cloned().unwrap_or_else(|| joined_id(id, span));
            head.problems.extend(problems_of(id, problems, new_id));
            head.feedback.extend(feedback_of(id, &story, &own, new_id));
            own.retain(|span| !left_out.contains(span.id.as_str()));
            spans.push(holder(id, &story, sources, &mut own));
            let ids: HashSet<String> = own.iter().map(|span| span.id.clone()).collect();
            for mut span in own {
                let parent =
                    span.parent.take().filter(|parent| !span.has_remote_parent || ids.contains(parent));
                span.parent = Some(parent.map_or_else(|| holder_id(id), |parent| new_id(&parent)));
                span.id = joined_id(id, &span.id);
                spans.push(span);
            }
            spans.extend(said_only_in_head(id, &story));
        }
        previous = Some((id, story, echoed));
    }
    (head, spans)
}

/// What is true of all of the traces, or of how the last one ended.
fn shared_head(traces: &[Trace]) -> Head {
    let heads = || traces.iter().map(|trace| &trace.story.head);
    let Some(last) = heads().next_back() else { return Head::default() };
    let mut metadata = last.metadata.clone();
    metadata.retain(|key, value| heads().all(|head| head.metadata.get(key) == Some(value)));
    if heads().all(|head| head.user_is_simulated) {
        metadata.insert("simulated_user".to_owned(), true.into());
    }
    let mut tools = Vec::from_iter(heads().flat_map(|head| head.tools.clone()));
    tools.sort_unstable();
    tools.dedup();
    Head {
        conversation: last.conversation.clone(),
        stop_reason: last.stop_reason.clone(),
        tools,
        metadata,
        reading: Head::READING,
        ..Head::default()
    }
}

fn problems_of(
    trace: TrajectoryId,
    mut problems: Vec<Problem>,
    new_id: impl Fn(&str) -> String,
) -> Vec<Problem> {
    problems.retain(|problem| problem.kind != ProblemKind::Duplicate);
    let place = phrase!("Trace #{trace}", "追踪 #{trace}");
    let moved = |Problem { kind, message, span }| Problem {
        kind,
        message: message.at(&place),
        span: span.as_deref().map(&new_id),
    };
    problems.into_iter().map(moved).collect()
}

/// What was said of a whole trace is said of its last step.
fn feedback_of(
    trace: TrajectoryId,
    story: &Story,
    spans: &[Span],
    new_id: impl Fn(&str) -> String,
) -> Vec<Score> {
    let last_step = story.steps().last().map(|node| &node.span.id);
    let last_step = last_step.filter(|&id| spans.iter().any(|span| span.id == *id));
    let moved = |feedback: &Score| {
        let span = feedback.span.as_ref().or(last_step).map_or_else(|| holder_id(trace), |span| new_id(span));
        Score { span: Some(span), ..feedback.clone() }
    };
    story.head.feedback.iter().map(moved).collect()
}

/// The span that a trace's `spans` go under. The trace's own totals win over theirs, so those that differ are taken out.
fn holder(trace: TrajectoryId, story: &Story, sources: Vec<Value>, spans: &mut [Span]) -> Span {
    let Story { head, summary, .. } = story;
    let tokens = spans.iter().filter_map(|span| span.usage.tokens()).reduce(i64::saturating_add);
    for span in spans {
        if head.usage.tokens().is_some() && head.usage.tokens() != tokens {
            span.usage = Usage { cost_usd: span.usage.cost_usd, ..Usage::default() };
        }
        if head.usage.cost_usd.is_some() {
            span.usage.cost_usd = None;
        }
    }
    let mut attributes: Map<String, Value> = head.metadata.clone();
    attributes.extend(head.reward.map(|reward| ("reward".to_owned(), reward.into())));
    Span {
        id: holder_id(trace),
        name: format!("#{trace}"),
        holds_trace: true,
        traced: true,
        start: summary.started_at.map(|ms| ms.saturating_mul(1_000_000)),
        position: if summary.started_at.is_some() { None } else { Some(trace.0) },
        model: summary.model.clone(),
        usage: head.usage,
        attributes,
        source: if sources.len() > 1 { Some(sources.into()) } else { sources.into_iter().next() },
        ..Span::default()
    }
}

/// A step log may give its request and its answer only as facts about the whole.
fn said_only_in_head(trace: TrajectoryId, story: &Story) -> Vec<Span> {
    let spans = || story.nodes.iter().map(|node| &node.span);
    let has_request = spans().any(|span| span.kind == SpanKind::User);
    let is_said = |text: &str| {
        let mut own = spans().filter(|span| matches!(span.kind, SpanKind::Model | SpanKind::Tool));
        own.any(|span| {
            plain_text(&span.body).contains(text.trim()) || plain_text(&span.input).contains(text.trim())
        })
    };
    let message = |name: &str, kind, position, text: &str| Span {
        id: format!("{}_{name}", holder_id(trace)),
        parent: Some(holder_id(trace)),
        kind,
        position: Some(position),
        body: vec![Part::Text(text.into())],
        ..Span::default()
    };
    let request = story.head.instruction.as_deref().filter(|_| !has_request);
    let answer = story.head.final_answer.as_deref().filter(|answer| !is_said(answer));
    let request = request.map(|text| message("request", SpanKind::User, i64::MIN, text));
    request.into_iter().chain(answer.map(|text| message("answer", SpanKind::Model, i64::MAX, text))).collect()
}
