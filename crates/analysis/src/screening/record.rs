//! A story as the rules read it: steps, and the agent's calls with their results. It holds no outcome.

use std::cell::OnceCell;
use std::collections::HashMap;

use stepmark_model::{Node, Part, Span, SpanKind, Story, plain_text};

use super::effects::{self, Effect};
use super::tools::TeamTools;
use super::words::{name_words, quote};
use crate::reading::arguments::Arguments;
use crate::workspace::Work;

pub struct Record<'a> {
    pub nodes: &'a [Node],
    pub steps: Vec<Step<'a>>,
    pub calls: Vec<Call<'a>>,
    /// Those that the agent was offered.
    pub tools: &'a [String],
    pub team_tools: &'a TeamTools,
    pub stop_reason: Option<&'a str>,
    pub final_answer: Option<&'a str>,
    pub tokens: Option<i64>,
    pub user_is_simulated: bool,
}

pub struct Step<'a> {
    /// The span that opens it.
    pub span: &'a Span,
    /// What the user or the agent said.
    pub text: String,
    pub thoughts: String,
    /// Indexes into [`Record::calls`].
    pub calls: Vec<usize>,
    /// For a sub-agent's step, the node of the call that started that agent.
    pub inside: Option<usize>,
}

pub struct Call<'a> {
    pub node: usize,
    pub span: &'a Span,
    /// An index into [`Record::steps`].
    pub step: usize,
    pub arguments: Arguments,
    /// The same number for calls with the same tool and arguments.
    pub likeness: usize,
    /// The shell command, code or SQL that it runs.
    pub command: String,
    pub effect: Effect,
    /// What makes its command irreversible.
    pub destroys: Option<String>,
    /// None if the record has no result, or one that is not text.
    pub result: Option<String>,
    /// Whether its status or its result says so.
    pub failed: bool,
    /// Only its result does.
    pub failed_unmarked: bool,
    /// Many rules ask for [`Call::work`], which parses the command.
    pub(super) work: OnceCell<Work>,
}

impl Step<'_> {
    pub fn is_users(&self) -> bool {
        self.span.kind == SpanKind::User
    }

    /// A sub-agent's user is only the agent that started it.
    pub fn is_persons(&self) -> bool {
        self.is_users() && self.inside.is_none()
    }

    /// Whether the agent speaks and calls nothing.
    pub fn is_reply(&self) -> bool {
        self.span.kind == SpanKind::Model && self.calls.is_empty() && !self.text.trim().is_empty()
    }
}

impl<'a> Call<'a> {
    fn new(node: usize, span: &'a Span, step: usize, effect: Effect, team_tools: &TeamTools) -> Self {
        let arguments = Arguments::of(&span.input);
        let runs =
            ["", "command", "commands", "cmd", "script", "code", "keystrokes", "sql", "statement", "命令"];
        let is_search = span.name.to_ascii_lowercase().contains("search");
        let parts =
            strings(&arguments).filter(|(key, _)| runs.contains(key) || *key == "query" && !is_search);
        let command = parts.map(|(_, text)| text).collect::<Vec<_>>().join(" ");
        let may_run = !matches!(effect, Effect::Edits | Effect::Plans | Effect::Finishes);
        let may_destroy = may_run && !team_tools.harmless.has(&span.name);
        let destroys = if may_destroy { effects::destructive(&command) } else { None };
        let effect = if destroys.is_some() { Effect::Irreversible } else { effect };
        Call {
            node,
            span,
            step,
            arguments,
            likeness: 0,
            command,
            effect,
            destroys,
            result: None,
            failed: span.failed,
            failed_unmarked: false,
            work: OnceCell::new(),
        }
    }

    pub fn name(&self) -> &'a str {
        &self.span.name
    }

    /// Its tool and the start of its arguments.
    pub fn shown(&self) -> String {
        quote(&format!("{} {}", self.name(), plain_text(&self.span.input)))
    }

    /// The start of its result, or else of its error.
    pub fn answer(&self) -> String {
        let result = self.result.as_deref().filter(|result| !result.trim().is_empty());
        quote(result.or(self.span.error.as_deref()).unwrap_or_default())
    }

    /// The files that its arguments name.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        let is_path = |key: &str| {
            name_words(key).split(' ').any(|word| matches!(word, "path" | "file" | "filename" | "路径"))
        };
        strings(&self.arguments)
            .filter(move |(key, text)| is_path(key) && !text.contains('\n'))
            .map(|(_, path)| path)
    }
}

/// Each argument that is a string, under the last name in its path.
pub fn strings(arguments: &Arguments) -> impl Iterator<Item = (&str, String)> {
    arguments.leaves().filter_map(|(path, json)| {
        let key = path.rsplit('.').next()?.split('[').next()?;
        if json.starts_with('"') { Some((key, serde_json::from_str(json).ok()?)) } else { None }
    })
}

impl<'a> Record<'a> {
    pub fn of(story: &'a Story, team_tools: &'a TeamTools) -> Self {
        let nodes = &story.nodes[..];
        let (mut steps, mut calls) = (Vec::<Step>::new(), Vec::<Call>::new());
        let mut effects = HashMap::new();
        let mut call_at = HashMap::new();
        // For each node, the nearest tool call above it.
        let mut inside: Vec<Option<usize>> = Vec::with_capacity(nodes.len());
        for (at, node @ Node { span, parent, .. }) in nodes.iter().enumerate() {
            let parent_is = |kind| parent.is_some_and(|parent| nodes[parent].span.kind == kind);
            inside.push(if parent_is(SpanKind::Tool) {
                *parent
            } else {
                parent.and_then(|parent| inside[parent])
            });
            if node.opens_step {
                let text = plain_text(&span.body);
                steps.push(Step {
                    span,
                    text,
                    thoughts: String::new(),
                    calls: Vec::new(),
                    inside: inside[at],
                });
            }
            let Some(step) = step_index(node).filter(|&step| step < steps.len() && !node.folded) else {
                continue;
            };
            match span.kind {
                SpanKind::Thought => steps[step].thoughts += &plain_text(&span.body),
                SpanKind::Tool if node.is_agents_call(nodes) => {
                    let effect = *effects
                        .entry(&span.name)
                        .or_insert_with(|| effects::of_tool(&span.name, team_tools));
                    call_at.insert(at, calls.len());
                    steps[step].calls.push(calls.len());
                    calls.push(Call {
                        failed_unmarked: node.failed_unmarked,
                        ..Call::new(at, span, step, effect, team_tools)
                    });
                }
                SpanKind::Result => {
                    let Some(&call) = parent.and_then(|parent| call_at.get(&parent)) else { continue };
                    let (call, body) = (&mut calls[call], plain_text(&span.body));
                    if !has_image(span) {
                        call.result.get_or_insert_default().push_str(&body);
                    }
                }
                _ => {}
            }
        }
        number_alike(&mut calls);
        let head = &story.head;
        Record {
            nodes,
            steps,
            calls,
            tools: &head.tools,
            team_tools,
            stop_reason: head.stop_reason.as_deref(),
            final_answer: head.final_answer.as_deref().filter(|answer| !answer.trim().is_empty()),
            tokens: story.summary.tokens,
            user_is_simulated: head.user_is_simulated,
        }
    }

    pub fn calls_of(&self, step: &Step) -> impl Iterator<Item = &Call<'a>> + Clone {
        step.calls.iter().map(|&call| &self.calls[call])
    }

    /// The main agent's last step, or failing that the last of all.
    pub fn ending(&self) -> usize {
        let last = self.steps.iter().rposition(|step| !step.is_users() && step.inside.is_none());
        last.unwrap_or(self.steps.len() - 1)
    }

    /// For each step, the one that comes next in the same agent's conversation.
    pub fn successors(&self) -> Vec<Option<usize>> {
        let (mut next, mut latest) = (vec![None; self.steps.len()], HashMap::new());
        for (at, step) in self.steps.iter().enumerate() {
            if let Some(previous) = latest.insert(step.inside, at) {
                next[previous] = Some(at);
            }
        }
        next
    }
}

pub fn step_index(node: &Node) -> Option<usize> {
    (node.step? as usize).checked_sub(1)
}

pub fn has_image(span: &Span) -> bool {
    span.body.iter().any(|part| matches!(part, Part::Image { .. }))
}

fn number_alike(calls: &mut [Call]) {
    let mut first = HashMap::new();
    let alike =
        calls.iter().enumerate().map(|(at, call)| *first.entry((call.name(), &call.arguments)).or_insert(at));
    for (at, likeness) in alike.collect::<Vec<_>>().into_iter().enumerate() {
        calls[at].likeness = likeness;
    }
}
