//! Codex's sub-agents. Each has a rollout of its own, which is a piece of its parent's trajectory.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use stepmark_model::{Span, SpanKind};

use crate::fields::first_field;
use crate::{conversation, json};

/// A rollout that another agent started.
pub struct Child {
    pub thread: String,
    /// The thread at the top. Older headers name only the parent.
    pub root: String,
    /// The `ordinal` of its first own line, where the header gives it.
    first_own_line: Option<i64>,
    in_inherited_turn: bool,
}

impl Child {
    pub fn of(header: &Value) -> Option<Child> {
        let thread = json::label(&header["id"])?;
        let parent = json::label(&header["source"]["subagent"]["thread_spawn"]["parent_thread_id"])?;
        Some(Child {
            root: json::label(&header["session_id"]).filter(|root| *root != thread).unwrap_or(parent),
            thread,
            first_own_line: json::integer(&header["subagent_history_start_ordinal"]),
            in_inherited_turn: false,
        })
    }

    /// Whether `line`, the next one, is a copy of its parent's. Copies get new times, but their turns
    /// keep ids that are older than this thread's.
    pub fn inherits(&mut self, line: &Value) -> bool {
        if let Some((first, ordinal)) = self.first_own_line.zip(json::integer(&line["ordinal"])) {
            return ordinal < first;
        }
        let begins_turn = line["type"] == "turn_context" || line["payload"]["type"] == "task_started";
        if let Some(turn) = line["payload"]["turn_id"].as_str()
            && begins_turn
        {
            let times = made_at(turn).zip(made_at(&self.thread));
            self.in_inherited_turn = times.is_some_and(|(turn, thread)| turn < thread);
        }
        self.in_inherited_turn
    }
}

/// The milliseconds that a version 7 UUID starts with, in digits that sort.
fn made_at(uuid: &str) -> Option<&str> {
    if uuid.get(13..15) == Some("-7") { uuid.get(..13) } else { None }
}

/// The sub-agents that a rollout started: by thread, the id of the call and the sub-agent's name.
#[derive(Default)]
pub struct Started(BTreeMap<String, (String, Option<String>)>);

impl Started {
    /// Notes the sub-agent that an event or a result of `spawn_agent` describes, if any.
    pub fn note(&mut self, call_id: &str, described: &Value) {
        let label = |names| json::label(first_field(described, names));
        if let Some(thread) = label(&["new_thread_id", "agent_thread_id", "agent_id"]) {
            let name = label(&["new_agent_nickname", "nickname", "agent_path"]);
            self.0.entry(thread).or_insert((call_id.to_owned(), name));
        }
    }

    /// Each one's turn, under its call among `spans`.
    pub fn turns(self, spans: &[Span]) -> Vec<Span> {
        let calls = spans.iter().filter(|span| span.kind == SpanKind::Tool);
        let calls: HashMap<_, _> =
            calls.filter_map(|call| Some((call.call_id.as_ref()?, &call.id))).collect();
        let turn = |(thread, (call_id, name)): (String, (String, Option<String>))| {
            let parent = Some(calls.get(&call_id)?.to_string());
            Some(Span { parent, name: name.unwrap_or_default(), ..conversation::sub_agent(&thread) })
        };
        self.0.into_iter().filter_map(turn).collect()
    }
}
