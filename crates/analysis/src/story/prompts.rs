//! Each traced prompt repeats the history. This shows only what is new in it.

use std::collections::{HashMap, HashSet, VecDeque};

use blake3::{Hash, Hasher};
use stepmark_model::{Call, Keyed, Message, Part, Span, SpanKind, plain_text};

use super::calls::{Tools, add_call, add_result};
use super::tree::{Rank, Slot, Tree};
use super::turns::Requests;

/// Derives spans for the messages that no span stands for, and returns how many failures they add.
pub fn unfold(tree: &mut Tree, tools: &Tools, mut requests: Requests) -> i64 {
    let results = tree.items.iter().filter(|item| item.span.kind == SpanKind::Result);
    let answered = results.filter_map(|result| result.parent).collect();
    let mut reader = PromptReader { tree, tools, answered, shown: HashMap::new(), failures: 0 };
    let mut histories: HashMap<Option<usize>, History> = HashMap::new();
    for at in reader.tree.sourced() {
        let scope = reader.tree[at].scope;
        histories.entry(scope).or_default().trace_has_begun |= reader.tree[at].span.holds_trace.is_some();
        if let Some(body) = requests.remove(&at) {
            let request = Message { kind: SpanKind::User, body, ..Message::default() };
            let key = key(request.kind, &request.body, &[], None);
            *histories.entry(scope).or_default().seen.entry(key).or_default() += 1;
            histories.entry(scope).or_default().requested = Some(key);
            reader.show(&request, key, Some(at), at);
        } else if reader.tree.is_traced(at, SpanKind::Model) {
            reader.read_call(at, histories.entry(scope).or_default());
        }
    }
    reader.failures
}

/// What one conversation has been through.
#[derive(Default)]
struct History {
    /// The most times that each message has stood in one prompt.
    seen: HashMap<Hash, usize>,
    /// A request that was shown ahead of the prompt that will hold it.
    requested: Option<Hash>,
    /// Whether the next prompt is the first of one of a joined conversation's traces.
    trace_has_begun: bool,
    /// Replies by their content, and by the message that they followed.
    by_content: HashMap<Hash, usize>,
    by_previous_message: HashMap<Hash, Vec<usize>>,
    by_call_id: HashMap<String, MadeCall>,
    latest_reply: Option<usize>,
    /// Replies that a later prompt has repeated.
    echoed: HashSet<usize>,
}

/// A tool call's span, and that of the reply that made it.
struct MadeCall {
    tool: usize,
    reply: usize,
}

struct PromptReader<'a> {
    tree: &'a mut Tree,
    tools: &'a Tools,
    /// The tool calls that have a result.
    answered: HashSet<usize>,
    /// How often each message has been given a span.
    shown: HashMap<Hash, usize>,
    failures: i64,
}

impl PromptReader<'_> {
    fn read_call(&mut self, reply: usize, history: &mut History) {
        let prompt = std::mem::take(&mut self.tree[reply].span.prompt);
        let parent = self.tree[reply].parent;
        let last_of_model = prompt.iter().rposition(|message| message.kind == SpanKind::Model);
        let mut counts: HashMap<Hash, usize> = HashMap::new();
        // The calls that results may answer. An API that keeps the history sends results alone.
        let mut open = self.tools_of(history.latest_reply);
        let (mut previous_message, mut past_history) = (None, false);
        let mut call_in_prose = None;
        // Where the API keeps the history, nothing else tells a second "yes" from the first.
        let opens_trace = std::mem::take(&mut history.trace_has_begun);
        for (place, message) in prompt.iter().enumerate() {
            let key = key(message.kind, &message.body, &message.calls, message.call_id.as_deref());
            let count = *counts.entry(key).and_modify(|count| *count += 1).or_insert(1);
            let seen = history.seen.entry(key).or_default();
            // A sliding window drops old messages, so a second "yes" is known only by following a new reply.
            let is_request = opens_trace && place + 1 == prompt.len() && message.kind == SpanKind::User;
            let is_latest = past_history || is_request;
            let is_new = count > *seen || is_latest && history.requested != Some(key);
            *seen = count.max(*seen);
            let awaiting = call_in_prose.take().filter(|tool| !self.answered.contains(tool));
            match message.kind {
                SpanKind::Model if is_new => {
                    open = match self.reply_repeated_by(message, key, previous_message, history) {
                        Some(earlier) => {
                            history.echoed.insert(earlier);
                            self.tools_of(Some(earlier))
                        }
                        None => self.show_reply(message, key, parent, reply),
                    };
                    past_history = Some(place) == last_of_model;
                    call_in_prose = if open.len() == 1 && message.calls.is_empty() {
                        open.front().copied()
                    } else {
                        None
                    };
                }
                // A framework that rewrites a call as prose sends its result as the user's next message.
                SpanKind::User if is_new && let Some(tool) = awaiting => self.answer(tool, message),
                SpanKind::Model => open.clear(),
                SpanKind::Result if is_new => match self.call_answered_by(message, &mut open, history) {
                    Some(tool) => self.answer(tool, message),
                    None => {
                        self.failures += i64::from(message.failed);
                        self.show(message, key, parent, reply);
                    }
                },
                _ if is_new => _ = self.show(message, key, parent, reply),
                _ => {}
            }
            previous_message = Some(key);
        }
        self.tree[reply].span.prompt = prompt;
        self.remember(reply, previous_message, history);
    }

    fn remember(&self, reply: usize, previous_message: Option<Hash>, history: &mut History) {
        let mut calls = Vec::new();
        for tool in self.tools_of(Some(reply)) {
            let Span { call_id, name, input, .. } = &self.tree[tool].span;
            history.by_call_id.extend(call_id.clone().map(|id| (id, MadeCall { tool, reply })));
            calls.push(Call { id: call_id.clone(), name: name.clone(), arguments: input.clone() });
        }
        history.by_content.insert(key(SpanKind::Model, &self.tree[reply].span.body, &calls, None), reply);
        if let Some(previous_message) = previous_message {
            history.by_previous_message.entry(previous_message).or_default().push(reply);
        }
        (history.latest_reply, history.requested) = (Some(reply), None);
    }

    fn tools_of(&self, reply: Option<usize>) -> VecDeque<usize> {
        reply.and_then(|reply| self.tools.get(&reply)).cloned().unwrap_or_default().into()
    }

    /// The traced reply that a message of the model repeats. Frameworks reword replies when they put
    /// them in the history, so standing in the same place or quoting the last one is enough.
    fn reply_repeated_by(
        &self,
        message: &Message,
        key: Hash,
        previous_message: Option<Hash>,
        history: &mut History,
    ) -> Option<usize> {
        const QUOTED_CHARACTERS: usize = 80;
        let fresh = |reply: &usize| !history.echoed.contains(reply);
        let quotes = |&reply: &usize| {
            let said = plain_text(&self.tree[reply].span.body);
            let opening: String = said.trim().chars().take(QUOTED_CHARACTERS).collect();
            let unrecorded = said.is_empty() && self.tree[reply].span.prompt.is_empty();
            unrecorded || !opening.is_empty() && plain_text(&message.body).contains(&opening)
        };
        let by_call =
            || message.calls.iter().find_map(|call| Some(history.by_call_id.get(call.id.as_ref()?)?.reply));
        let by_content = history.by_content.get(&key).copied();
        (by_content.filter(fresh))
            .or_else(|| {
                let following = history.by_previous_message.get_mut(&previous_message?)?;
                std::iter::from_fn(|| following.pop()).find(fresh)
            })
            .or(by_content)
            .or_else(by_call)
            .or_else(|| history.latest_reply.filter(fresh).filter(quotes))
    }

    fn call_answered_by(
        &self,
        result: &Message,
        open: &mut VecDeque<usize>,
        history: &History,
    ) -> Option<usize> {
        let Some(id) = &result.call_id else { return open.pop_front() };
        match open.iter().position(|&tool| self.tree[tool].span.call_id.as_ref() == Some(id)) {
            Some(place) => open.remove(place),
            None => history.by_call_id.get(id).map(|call| call.tool).or_else(|| open.pop_front()),
        }
    }

    fn answer(&mut self, tool: usize, result: &Message) {
        if self.answered.insert(tool) {
            let span = &mut self.tree[tool].span;
            self.failures += i64::from(result.failed && !span.failed);
            span.failed |= result.failed;
            let failed = span.failed;
            add_result(self.tree, tool, result.body.clone(), failed);
        }
    }

    /// Shows a reply from before the trace began, or one whose span is missing, and returns its calls.
    fn show_reply(
        &mut self,
        message: &Message,
        key: Hash,
        parent: Option<usize>,
        before: usize,
    ) -> VecDeque<usize> {
        let reply = self.show(message, key, parent, before);
        if !message.reasoning.is_empty() {
            let thought =
                Span { kind: SpanKind::Thought, body: message.reasoning.clone(), ..Span::default() };
            self.tree.add_child(reply, "thought", thought);
        }
        message
            .calls
            .iter()
            .enumerate()
            .map(|(place, call)| add_call(self.tree, reply, place, call.clone()))
            .collect()
    }

    /// Gives a message a span. Its id comes from its content, so it is the same whichever prompt came first.
    fn show(&mut self, message: &Message, key: Hash, parent: Option<usize>, before: usize) -> usize {
        let occurrence = *self.shown.entry(key).and_modify(|count| *count += 1).or_insert(1);
        let span = Span {
            id: format!("{}-{}-{occurrence}", message.kind.key(), &key.to_hex()[..12]),
            parent: parent.map(|parent| self.tree[parent].span.id.clone()),
            kind: message.kind,
            body: message.body.clone(),
            call_id: message.call_id.clone(),
            failed: message.failed,
            ..Span::default()
        };
        self.tree.add(span, parent, Rank::At(before, Slot::Before(self.tree.items.len())))
    }
}

/// What makes two messages the same. Reasoning is left out, because APIs drop it from the history.
fn key(kind: SpanKind, body: &[Part], calls: &[Call], call_id: Option<&str>) -> Hash {
    let mut hasher = Hasher::new();
    let mut feed = |text: &str| _ = hasher.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
    feed(kind.key());
    feed(call_id.unwrap_or_default());
    for call in calls {
        feed(&call.name);
        feed(call.id.as_deref().unwrap_or_default());
    }
    for part in body.iter().chain(calls.iter().flat_map(|call| &call.arguments)) {
        let (Part::Text(text) | Part::Json(text) | Part::Image { base64: text, .. }) = part;
        feed(text.trim());
    }
    hasher.finalize()
}
