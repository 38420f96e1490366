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
    /// Of its source's id.
    pub fingerprint: i64,
    pub story: Story,
    pub problems: Vec<Problem>,
    /// What its story was told from, with their source records.
    pub spans: Vec<Span>,
    /// The source records that belong to no one span.
    pub sources: Vec<Value>,
}

/// The traces that a joined conversation holds. One that is deleted and imported again has another id, and
/// one that is redacted may have another fingerprint, so either tells it.
#[derive(Default)]
pub struct Held {
    holders: HashSet<String>,
    by_fingerprint: HashMap<i64, String>,
}

impl Held {
    pub fn of(spans: &[Span]) -> Held {
        let holders = spans.iter().filter_map(|span| Some((span.holds_trace?, span.id.clone())));
        let by_fingerprint: HashMap<i64, String> = holders.collect();
        Held { holders: by_fingerprint.values().cloned().collect(), by_fingerprint }
    }

    fn has(&self, trace: TrajectoryId, fingerprint: i64) -> bool {
        self.holders.contains(&self.holder_id(trace, fingerprint))
    }

    fn holder_id(&self, trace: TrajectoryId, fingerprint: i64) -> String {
        self.by_fingerprint.get(&fingerprint).cloned().unwrap_or_else(|| format!("t{trace}"))
    }
}

fn joined_id(holder: &str, span: &str) -> String {
    format!("{holder}:{span}")
}

/// A trace that has been gone through.
struct Earlier {
    holder: String,
    story: Story,
    /// For each span that only repeated an earlier one, that one's id in the conversation.
    echoes: HashMap<String, String>,
}

impl Earlier {
    fn id_of(&self, node: usize) -> String {
        let span = &self.story.nodes[node].span.id;
        self.echoes.get(span).cloned().unwrap_or_else(|| joined_id(&self.holder, span))
    }
}

/// What to add to a conversation that has `held` some of its `traces`, which are in order.
/// Their rewards and scores are about single turns, and so give it no outcome.
pub fn join(traces: Vec<Trace>, held: &Held) -> (Head, Vec<Span>) {
    let (mut head, mut spans) = (shared_head(&traces), Vec::new());
    let mut previous: Option<Earlier> = None;
    for Trace { id, fingerprint, story, problems, spans: mut own, sources } in traces {
        let holder = held.holder_id(id, fingerprint);
        let (mut echoes, mut left_out) = (HashMap::new(), HashSet::new());
        if let Some(earlier) = &previous {
            let repeated = repeated_opening(&earlier.story, &story);
            echoes.extend(
                repeated.iter().map(|(&at, &first)| (story.nodes[at].span.id.clone(), earlier.id_of(first))),
            );
            let repeats = (0..story.nodes.len()).filter(|&at| is_repeated(&story, &repeated, at));
            left_out.extend(repeats.map(|at| story.nodes[at].span.id.as_str()));
        }
        let new_id = |span: &str| echoes.get(span).cloned().unwrap_or_else(|| joined_id(&holder, span));
        // Feedback often comes long after its trace.
        head.feedback.extend(feedback_of(&holder, &story, &own, new_id));
        if !held.has(id, fingerprint) {
            head.problems.extend(problems_of(id, problems, new_id));
            own.retain(|span| !left_out.contains(span.id.as_str()));
            settle_usage(&story.head, &mut own);
            let (name, holds_trace) = (format!("#{id}"), Some(fingerprint));
            spans.push(Span { id: holder.clone(), name, holds_trace, ..about_trace(&story, sources) });
            let ids: HashSet<String> = own.iter().map(|span| span.id.clone()).collect();
            for mut span in own {
                let parent =
                    span.parent.take().filter(|parent| !span.has_remote_parent || ids.contains(parent));
                span.parent = Some(parent.map_or_else(|| holder.clone(), |parent| new_id(&parent)));
                span.id = joined_id(&holder, &span.id);
                spans.push(span);
            }
            spans.extend(said_only_in_head(&holder, &story));
        }
        previous = Some(Earlier { holder, story, echoes });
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
        model: last.model.clone().filter(|_| heads().all(|head| head.model == last.model)),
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
fn feedback_of(holder: &str, story: &Story, spans: &[Span], new_id: impl Fn(&str) -> String) -> Vec<Score> {
    let last_step = story.steps().last().map(|node| &node.span.id);
    let last_step = last_step.filter(|&id| spans.iter().any(|span| span.id == *id));
    let moved = |feedback: &Score| {
        let span =
            feedback.span.as_ref().or(last_step).map_or_else(|| holder.to_owned(), |span| new_id(span));
        Score { span: Some(span), ..feedback.clone() }
    };
    story.head.feedback.iter().map(moved).collect()
}

/// The traces may differ in their models. A trace's totals win, so figures that differ are taken out.
fn settle_usage(head: &Head, spans: &mut [Span]) {
    let tokens = spans.iter().filter_map(|span| span.usage.tokens()).reduce(i64::saturating_add);
    for span in spans {
        if head.usage.tokens().is_some() && head.usage.tokens() != tokens {
            span.usage = Usage { cost_usd: span.usage.cost_usd, ..Usage::default() };
        }
        if head.usage.cost_usd.is_some() {
            span.usage.cost_usd = None;
        }
        if !span.usage.is_empty() && span.model.is_none() {
            span.model.clone_from(&head.model);
        }
    }
}

/// What the span that holds a trace says of it.
fn about_trace(Story { head, summary, .. }: &Story, sources: Vec<Value>) -> Span {
    let mut attributes: Map<String, Value> = head.metadata.clone();
    attributes.extend(head.reward.map(|reward| ("reward".to_owned(), reward.into())));
    Span {
        traced: true,
        start: summary.started_at.map(|ms| ms.saturating_mul(1_000_000)),
        model: summary.model.clone(),
        usage: head.usage,
        attributes,
        source: if sources.len() > 1 { Some(sources.into()) } else { sources.into_iter().next() },
        ..Span::default()
    }
}

/// A step log may give its request and its answer only as facts about the whole.
fn said_only_in_head(holder: &str, story: &Story) -> Vec<Span> {
    let spans = || story.nodes.iter().map(|node| &node.span);
    let has_request = spans().any(|span| span.kind == SpanKind::User);
    let is_said = |text: &str| {
        let mut own = spans().filter(|span| matches!(span.kind, SpanKind::Model | SpanKind::Tool));
        own.any(|span| {
            plain_text(&span.body).contains(text.trim()) || plain_text(&span.input).contains(text.trim())
        })
    };
    let message = |name: &str, kind, position, text: &str| Span {
        id: format!("{holder}_{name}"),
        parent: Some(holder.to_owned()),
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
