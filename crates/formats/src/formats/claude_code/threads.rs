//! Sorts a session's lines into the main agent's thread and its sub-agents', and puts each sub-agent
//! under the call that started it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;
use stepmark_model::{Span, SpanKind, plain_text};

use crate::conversation::{self, Entry};
use crate::fields::field;
use crate::{content, json};

#[derive(Default)]
pub struct Threads {
    /// By sub-agent. The main agent's has no name, and so comes first.
    threads: BTreeMap<Option<String>, Thread>,
    /// The sub-agent of each sidechain line, by its `uuid`.
    agent_of_line: HashMap<String, String>,
    latest_agent: Option<String>,
    /// The id of the call that started a sub-agent, where a line names it.
    call_of_agent: BTreeMap<String, String>,
}

#[derive(Default)]
struct Thread {
    entries: Vec<Entry>,
    /// The entry of each reply, by its message id.
    replies: HashMap<String, usize>,
}

impl Threads {
    /// The sub-agent that wrote `line`. Streams name its call and 2.x logs its id; in 1.x logs it is a
    /// chain of lines that starts without a parent.
    pub fn thread_of(&mut self, line: &Value) -> Option<String> {
        // A call that is interrupted has no result to name its sub-agent.
        if let Some((agent, call)) =
            json::label(&line["data"]["agentId"]).zip(json::label(&line["parentToolUseID"]))
        {
            self.call_of_agent.entry(agent).or_insert(call);
        }
        if let Some(call) = json::label(&line["parent_tool_use_id"]) {
            self.call_of_agent.insert(call.clone(), call.clone());
            return Some(call);
        }
        if line["isSidechain"] != true {
            return None;
        }
        let uuid = json::label(&line["uuid"]).unwrap_or_default();
        let chained = json::label(&line["parentUuid"])
            .and_then(|parent| self.agent_of_line.get(&parent).or(self.latest_agent.as_ref()).cloned());
        let agent = json::label(&line["agentId"]).or(chained).unwrap_or_else(|| uuid.clone());
        self.agent_of_line.insert(uuid, agent.clone());
        self.latest_agent = Some(agent.clone());
        Some(agent)
    }

    /// Adds a line's entry, and gives the id of the entry that now holds it.
    pub fn add(&mut self, agent: Option<String>, mut entry: Entry, line: Value) -> String {
        let started = json::label(&field(&line, "tool_use_result")["agentId"]);
        let answered = entry.messages.first().and_then(|result| result.call_id.clone());
        if let Some((agent, call)) = started.zip(answered) {
            self.call_of_agent.entry(agent).or_insert(call);
        }
        let reply_id = if line["type"] == "assistant" { json::label(&line["message"]["id"]) } else { None };
        entry.span.source = Some(Value::Array(vec![line]));

        let Thread { entries, replies } = self.threads.entry(agent).or_default();
        // A stream that broke off leaves calls and no usage. The reply is then sent again under a new id.
        let broke_off = |last: &Entry| {
            last.span.usage.tokens() == Some(0)
                && last.messages.last().is_some_and(|reply| !reply.calls.is_empty())
        };
        let next = entries.len() - usize::from(reply_id.is_some() && entries.last().is_some_and(broke_off));
        let at = reply_id.map_or(next, |id| *replies.entry(id).or_insert(next));
        match entries.get_mut(at) {
            Some(reply) => {
                let made = || reply.messages.iter().flat_map(|message| &message.calls);
                for message in &mut entry.messages {
                    message.calls.retain(|call| call.id.is_none() || made().all(|known| known != call));
                }
                reply.absorb(entry);
            }
            None => entries.push(entry),
        }
        entries[at].span.id.clone()
    }

    pub fn into_spans(self) -> Vec<Span> {
        let has_main_agent = self.threads.contains_key(&None);
        let mut elsewhere = self.call_of_agent;
        let mut spans = Vec::new();
        let mut agents = Vec::new();
        for (agent, Thread { mut entries, .. }) in self.threads {
            if let Some(agent) = agent {
                let mut span = conversation::sub_agent(&agent);
                entries.iter_mut().for_each(|entry| entry.span.parent = Some(span.id.clone()));
                let first = entries.first();
                let prompt = first.and_then(|entry| entry.messages.last()).map(|said| plain_text(&said.body));
                span.start = if has_main_agent { first.and_then(|entry| entry.span.start) } else { None };
                agents.push((span, elsewhere.remove(&agent), prompt));
            }
            spans.extend(conversation::log_spans(entries));
        }
        // A stream knows one sub-agent both by its call and by its id.
        let here: HashSet<_> = agents.iter().filter_map(|(_, call_id, _)| call_id.clone()).collect();
        let elsewhere = elsewhere.into_iter().filter(|(_, call_id)| !here.contains(call_id));
        agents
            .extend(elsewhere.map(|(agent, call_id)| (conversation::sub_agent(&agent), Some(call_id), None)));

        let mut calls = Calls::of(&spans);
        agents.sort_by_key(|(span, call_id, _)| (call_id.is_none(), span.start));
        let place = |(mut span, call_id, prompt): (Span, Option<String>, Option<String>)| {
            if let Some(call) = calls.claim(call_id, prompt, span.start) {
                span.name = json::label(&arguments(call)["subagent_type"]).unwrap_or_default();
                span.parent = Some(call.id.clone());
            }
            span
        };
        let agents: Vec<Span> = agents.into_iter().map(place).collect();
        spans.extend(agents);
        spans
    }
}

/// When a call's reply began, and then the calls of one reply from last to first.
type Moment = (Option<i64>, Reverse<usize>);

struct Calls<'a> {
    by_id: HashMap<&'a str, (Moment, &'a Span)>,
    /// The calls that no sub-agent has claimed, by their `prompt`.
    by_prompt: HashMap<String, BTreeMap<Moment, &'a Span>>,
}

impl<'a> Calls<'a> {
    fn of(spans: &'a [Span]) -> Self {
        let mut calls = Calls { by_id: HashMap::new(), by_prompt: HashMap::new() };
        let mut began = None;
        for (at, span) in spans.iter().enumerate() {
            began = span.start.or(began);
            if span.kind == SpanKind::Tool {
                let moment = (began, Reverse(at));
                calls.by_id.extend(span.call_id.as_deref().map(|id| (id, (moment, span))));
                if let Some(prompt) = prompt_of(span) {
                    calls.by_prompt.entry(prompt).or_default().insert(moment, span);
                }
            }
        }
        calls
    }

    /// The call with this id, else the latest one before `start` that sent this prompt.
    fn claim(&mut self, id: Option<String>, prompt: Option<String>, start: Option<i64>) -> Option<&'a Span> {
        if let Some(&(moment, call)) = id.and_then(|id| self.by_id.get(id.as_str())) {
            prompt_of(call).and_then(|prompt| self.by_prompt.get_mut(&prompt)?.remove(&moment));
            return Some(call);
        }
        let calls = self.by_prompt.get_mut(prompt?.trim())?;
        let (&moment, _) = calls.range(..=(start, Reverse(0))).next_back().or(calls.first_key_value())?;
        calls.remove(&moment)
    }
}

fn arguments(call: &Span) -> Value {
    json::decode(&plain_text(&call.input)).unwrap_or_default()
}

fn prompt_of(call: &Span) -> Option<String> {
    Some(content::text(&arguments(call)["prompt"])?.trim().to_owned())
}
