//! A sample's model and tool events, each with the tool call that it happened inside.

use std::collections::HashMap;

use serde_json::Value;

use crate::json;

pub struct Reply<'a> {
    pub event: &'a Value,
    /// The index in [`Events::tools`] of the call that started its sub-agent.
    pub inside: Option<usize>,
}

/// The agent's events. Graders' are left out.
#[derive(Default)]
pub struct Events<'a> {
    pub replies: Vec<Reply<'a>>,
    pub tools: Vec<&'a Value>,
    scopes: HashMap<&'a str, Scope>,
    /// Tool spans, with their names, whose tool event has not come yet.
    opening: Vec<(&'a str, &'a Value)>,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    grading: bool,
    inside: Option<usize>,
}

impl<'a> Events<'a> {
    pub fn of(sample: &'a Value) -> Self {
        let mut events = Events::default();
        events.add(sample.get("events").unwrap_or(&sample["transcript"]["events"]), Scope::default());
        events
    }

    /// Older logs have `step` events for spans, and keep a tool's events inside its own.
    fn add(&mut self, events: &'a Value, mut outer: Scope) {
        for event in json::items(events) {
            let scope_of = |key: &str| event[key].as_str().and_then(|id| self.scopes.get(id)).copied();
            let scope = if outer.inside.is_none() { scope_of("span_id").unwrap_or(outer) } else { outer };
            let grades = event["type"] == "scorer" || event["type"] == "scorers";
            match event["event"].as_str().unwrap_or_default() {
                "span_begin" => {
                    let Some(id) = event["id"].as_str() else { continue };
                    let above = scope_of("parent_id").unwrap_or(outer);
                    self.scopes.insert(id, Scope { grading: above.grading || grades, ..above });
                    if event["type"] == "tool" {
                        self.opening.push((id, &event["name"]));
                    }
                }
                "step" if grades => outer.grading = event["action"] == "begin",
                _ if scope.grading => {}
                "model" => self.replies.push(Reply { event, inside: scope.inside }),
                "tool" => {
                    let within = Scope { inside: Some(self.tools.len()), ..scope };
                    self.tools.push(event);
                    // The event follows the start of its span, and names that span or the one around it.
                    let own = self.opening.iter().rposition(|(id, _)| event["span_id"] == *id);
                    let own = own
                        .or_else(|| self.opening.iter().rposition(|(_, name)| **name == event["function"]));
                    if let Some(at) = own {
                        let (opened, _) = self.opening.remove(at);
                        self.scopes.insert(opened, within);
                    }
                    self.add(&event["events"], within);
                }
                "subtask" => self.add(&event["events"], scope),
                _ => {}
            }
        }
    }
}
