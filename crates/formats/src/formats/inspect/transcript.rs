//! Joins a sample's two accounts. `messages` is the conversation as it stood at the end. The events
//! add times, tokens and prompts, and whatever that list lacks: sub-agents and trimmed history.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use blake3::Hash;
use serde_json::{Value, json};
use stepmark_model::{Message, Span, SpanKind};

use super::events::{Events, Reply};
use super::sample::{MAX_GROWTH, Parsed, Sample};
use crate::conversation::{Conversation, Entry};
use crate::output::Output;
use crate::time::{self, Unit};
use crate::{content, json, messages};

/// The call whose sub-agent speaks, if any.
type Thread = Option<usize>;

#[derive(Default)]
struct Transcript {
    conversation: Conversation,
    /// The items of `messages`. Each is taken when it is shown.
    list: Vec<Option<Rc<Parsed>>>,
    /// Everything in the list before this has been shown.
    next: usize,
    by_id: HashMap<String, usize>,
    by_key: HashMap<Hash, VecDeque<usize>>,
    shown_ids: HashSet<String>,
    shown: HashMap<(Thread, Hash), usize>,
    unlisted: usize,
    /// The bytes of the attachments shown. Each showing makes a copy.
    attached: usize,
    threads: BTreeSet<usize>,
}

pub fn spans<'a>(sample: &Sample<'a>, events: &Events<'a>, output: &mut Output) -> Vec<Span> {
    let mut transcript = Transcript::default();
    for (at, message) in json::items(&sample.record["messages"]).iter().enumerate() {
        let message = sample.message(message);
        transcript.by_id.extend(message.id.clone().map(|id| (id, at)));
        transcript.by_key.entry(message.key).or_default().push_back(at);
        transcript.list.push(Some(message));
    }
    events.replies.iter().for_each(|reply| transcript.add_reply(sample, reply, output));
    transcript.show_up_to(transcript.list.len(), output);
    if let Some(error) = content::error(&sample.record["error"]["message"]) {
        let mut entry = Entry::context(content::parts(&sample.record["error"]["traceback"]));
        entry.span = Span { id: "error".into(), failed: true, error: Some(error), ..Span::default() };
        transcript.conversation.add(entry);
    }
    if transcript.attached > MAX_GROWTH {
        sample.grows_by(transcript.attached);
    }
    let mut spans = transcript.conversation.into_spans();
    spans.iter_mut().filter(|span| !span.id.starts_with('m')).for_each(|span| span.message_index = None);
    add_tool_events(&mut spans, sample, events, &transcript.threads);
    spans
}

impl Transcript {
    fn add_reply<'a>(&mut self, sample: &Sample<'a>, reply: &Reply<'a>, output: &mut Output) {
        let (event, thread) = (reply.event, reply.inside);
        let prompt = sample.prompt(event);
        let mut copies: HashMap<Hash, usize> = HashMap::new();
        for message in &prompt {
            let copy = *copies.entry(message.key).and_modify(|copies| *copies += 1).or_insert(1);
            let known = message.id.as_ref().is_some_and(|id| self.shown_ids.contains(id));
            if !known && copy > self.shown.get(&(thread, message.key)).copied().unwrap_or(0) {
                self.place(message.clone(), thread, Span::default(), output);
            }
        }
        let error = content::error(&event["error"]).or_else(|| content::error(&event["output"]["error"]));
        let message = match &event["output"]["choices"][0]["message"] {
            message if message.is_object() => sample.message(message),
            _ if error.is_some() => sample.message(&json!({"role": "assistant", "content": ""})),
            _ => return,
        };
        let span = Span {
            start: time::moment(&event["timestamp"]),
            duration: duration(event).or_else(|| time::nanos(&event["output"]["time"], Unit::Seconds)),
            model: json::label(&event["model"]),
            usage: super::usage(&event["output"]["usage"]),
            prompt: prompt.iter().flat_map(|message| message.said.clone()).collect::<Vec<Message>>(),
            error,
            ..Span::default()
        };
        self.place(message, thread, span, output);
    }

    /// Shows a message of an event, as the list has it if it is there.
    fn place(&mut self, message: Rc<Parsed>, thread: Thread, span: Span, output: &mut Output) {
        let by_id = message.id.as_ref().and_then(|id| self.by_id.get(id).copied());
        let listed = by_id.filter(|&at| self.list[at].is_some()).or_else(|| {
            // A sub-agent may say what the list says too, but no one else has its call ids.
            let has_ids = message.said.iter().any(|said| said.call_id.is_some() || !said.calls.is_empty());
            let places = self.by_key.get_mut(&message.key).filter(|_| thread.is_none() || has_ids)?;
            std::iter::from_fn(|| places.pop_front()).find(|&at| self.list[at].is_some())
        });
        if let Some(at) = listed
            && thread.is_none()
        {
            self.show_up_to(at, output);
        }
        let shown = listed.and_then(|at| self.list[at].take()).unwrap_or_else(|| message.clone());
        self.shown_ids.extend(message.id.clone());
        if shown.key != message.key {
            *self.shown.entry((thread, message.key)).or_default() += 1;
        }
        self.show(&shown, listed, thread, span, output);
    }

    fn show_up_to(&mut self, end: usize, output: &mut Output) {
        for at in self.next..end {
            if let Some(message) = self.list[at].take() {
                self.show(&message, Some(at), None, Span::default(), output);
            }
        }
        self.next = self.next.max(end);
    }

    fn show(
        &mut self,
        message: &Parsed,
        listed: Option<usize>,
        thread: Thread,
        event: Span,
        output: &mut Output,
    ) {
        self.shown_ids.extend(message.id.clone());
        *self.shown.entry((thread, message.key)).or_default() += 1;
        self.attached = self.attached.saturating_add(message.attached);
        if self.attached > MAX_GROWTH {
            return;
        }
        self.threads.extend(thread);
        self.unlisted += usize::from(listed.is_none());
        let Entry { messages, span: mut own } = messages::entry(&message.value, output);
        own.attributes.retain(|key, _| !["id", "source", "function"].contains(&key.as_str()));
        let span = Span {
            id: listed.map_or_else(|| format!("e{}", self.unlisted), |at| format!("m{}", at + 1)),
            parent: thread.map(agent_id),
            message_index: listed.map(|at| at as u32 + 1),
            model: own.model.or(event.model),
            failed: own.failed || event.error.is_some(),
            error: own.error.or(event.error),
            attributes: own.attributes,
            ..event
        };
        self.conversation.add(Entry { messages, span });
    }
}

fn agent_id(tool: usize) -> String {
    format!("agent{}", tool + 1)
}

fn duration(event: &Value) -> Option<i64> {
    time::moment(&event["completed"])?.checked_sub(time::moment(&event["timestamp"])?)
}

/// Gives each call its time, its sub-agent, and its result if no message holds that.
fn add_tool_events(spans: &mut Vec<Span>, sample: &Sample, events: &Events, threads: &BTreeSet<usize>) {
    let results = spans.iter().filter(|span| span.kind == SpanKind::Result);
    let answered: HashSet<String> = results.filter_map(|result| result.parent.clone()).collect();
    let mut calls: HashMap<String, VecDeque<usize>> = HashMap::new();
    for (at, span) in spans.iter().enumerate().filter(|(_, span)| span.kind == SpanKind::Tool) {
        calls.entry(span.call_id.clone().unwrap_or_default()).or_default().push_back(at);
    }
    for (index, event) in events.tools.iter().enumerate() {
        let call =
            calls.get_mut(&json::label(&event["id"]).unwrap_or_default()).and_then(VecDeque::pop_front);
        let (parent, position) =
            call.map_or((None, None), |at| (Some(spans[at].id.clone()), spans[at].position));
        if threads.contains(&index) {
            let name =
                json::label(&event["agent"]).or_else(|| json::label(&event["function"])).unwrap_or_default();
            let (id, parent) = (agent_id(index), parent.clone());
            spans.push(Span { id, parent, kind: SpanKind::Agent, name, position, ..Span::default() });
        }
        let Some(call) = call.map(|at| &mut spans[at]) else { continue };
        (call.start, call.duration) = (time::moment(&event["timestamp"]), duration(event));
        if !answered.contains(&call.id) && event["pending"] != true {
            let error = content::error(&event["error"]["message"]);
            let result = sample.message(&json!({"role": "tool", "content": event["result"]}));
            let result = Span {
                id: format!("{}/result", call.id),
                parent,
                kind: SpanKind::Result,
                position: position.map(|position| position + 1),
                body: result.said.iter().flat_map(|said| said.body.clone()).collect(),
                failed: error.is_some(),
                error,
                ..Span::default()
            };
            spans.push(result);
        }
    }
}
