//! A node of a trajectory's tree.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Trajectory content: untrusted, often long, and shared because model calls repeat the history.
pub type Text = Arc<str>;

crate::keyed_enum! {
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum Plane {
        /// What was done.
        Operation = "operation", "Operation", "操作";
        /// Why it was done.
        Reasoning = "reasoning", "Reasoning", "推理";
        /// What the world supplied.
        Context = "context", "Context", "上下文";
    }
}

crate::keyed_enum! {
    #[derive(Default)]
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum SpanKind {
        /// An agent's or sub-agent's whole turn.
        Agent = "agent", "Agent turn", "智能体回合";
        /// One model reply.
        Model = "model", "Agent", "智能体";
        Tool = "tool", "Tool call", "工具调用";
        /// A framework's own bookkeeping: chains, graph nodes, wrappers.
        #[default]
        Plumbing = "plumbing", "Plumbing", "框架内部";
        /// A judge or check that grades the agent, with all that it does beneath it.
        Evaluator = "evaluator", "Evaluator", "评估器";
        Thought = "thought", "Reasoning", "推理";
        System = "system", "System", "系统";
        User = "user", "User", "用户";
        /// What a tool call returned.
        Result = "result", "Result", "结果";
        Retrieval = "retrieval", "Retrieval", "检索";
        Http = "http", "HTTP", "HTTP 请求";
        Sql = "sql", "SQL", "SQL 查询";
        /// Environment state, and anything else that the world supplied.
        State = "state", "Context", "上下文";
    }
}

impl SpanKind {
    pub fn plane(self) -> Plane {
        match self {
            Self::Agent | Self::Model | Self::Tool | Self::Plumbing | Self::Evaluator => Plane::Operation,
            Self::Thought => Plane::Reasoning,
            _ => Plane::Context,
        }
    }
}

/// A piece of content.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(Text),
    /// Valid, compact JSON with its escapes decoded and every digit kept.
    Json(Text),
    /// An image held in the record. One that is only a link stays text.
    Image {
        media_type: String,
        base64: Text,
    },
}

impl Part {
    /// The readable text; an image has none.
    pub fn text(&self) -> Option<&str> {
        match self {
            Part::Text(text) | Part::Json(text) => Some(text),
            Part::Image { .. } => None,
        }
    }

    fn content_mut(&mut self) -> &mut Text {
        match self {
            Part::Text(text) | Part::Json(text) | Part::Image { base64: text, .. } => text,
        }
    }
}

/// The readable text of `parts`, a line break between each.
pub fn plain_text(parts: &[Part]) -> String {
    parts.iter().filter_map(Part::text).collect::<Vec<_>>().join("\n")
}

/// A tool call as a model asked for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub name: String,
    pub arguments: Vec<Part>,
}

/// A message as a model call received or produced it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    /// Who speaks: `System`, `User`, `Model` or `Result`.
    pub kind: SpanKind,
    pub body: Vec<Part>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasoning: Vec<Part>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    /// On a result, the call that it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    /// On a result, whether the tool failed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
}

/// Tokens and money. An absent figure is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Cached tokens included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<i64>,
    /// How many of the input tokens were read from a cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached_tokens: Option<i64>,
    /// Set where the source's total is not just the sum of the halves, as when it counts thinking apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_tokens: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub fn is_empty(&self) -> bool {
        *self == Usage::default()
    }

    /// With the source's own total, unless the halves already account for all of it.
    pub fn with_total(self, total: Option<i64>) -> Usage {
        let halves = self.input_tokens.zip(self.output_tokens).map(|(a, b)| a.saturating_add(b));
        Usage { total_tokens: total.filter(|&total| halves.is_none_or(|sum| total > sum)), ..self }
    }

    /// Whether this running total can have grown out of `earlier`.
    pub fn carries_on(&self, earlier: &Usage) -> bool {
        self.input_tokens > earlier.input_tokens && self.output_tokens >= earlier.output_tokens
    }

    /// What this running total has grown by.
    pub fn since(&self, earlier: &Usage) -> Usage {
        let less =
            |total: Option<i64>, earlier: Option<i64>| Some(total?.saturating_sub(earlier.unwrap_or(0)));
        Usage {
            input_tokens: less(self.input_tokens, earlier.input_tokens),
            output_tokens: less(self.output_tokens, earlier.output_tokens),
            cached_tokens: less(self.cached_tokens, earlier.cached_tokens).filter(|&count| count > 0),
            total_tokens: less(self.total_tokens, earlier.tokens()),
            cost_usd: None,
        }
    }

    pub fn tokens(&self) -> Option<i64> {
        self.total_tokens
            .or([self.input_tokens, self.output_tokens].into_iter().flatten().reduce(i64::saturating_add))
    }
}

/// One span, as its source gave it. It never depends on which other spans have arrived.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Span {
    /// Unique in its trajectory and stable across imports: labels and links point at it.
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Its parent ran in another process, whose spans need not be sent here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_remote_parent: bool,
    /// It is no operation of its own, but content of its parent that was sent apart, as a log record.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_supplement: bool,
    /// In a joined conversation, it holds the trace with this fingerprint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holds_trace: Option<i64>,
    pub kind: SpanKind,
    /// Whether a tracer recorded it. Nested spans of a trace may repeat one call, its tokens or its failure.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub traced: bool,
    /// A tool's, agent's or operation's name. On a message that is not traced, its speaker's.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Orders siblings where the source has an order of its own. Otherwise `start` does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<i64>,
    /// The step's number, where the source numbers steps one after another, so that a gap shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<i64>,
    /// How many attributes, events and links the sender says that it dropped from the span.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped: Option<u32>,
    /// The place of its message in the source's list, from 1, system messages counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_index: Option<u32>,
    /// Nanoseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<i64>,
    /// Nanoseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<i64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// The user took its turn back, so the agent went on without it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
    /// Why it failed, where the source says so apart from the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Text>,
    /// What went in: a tool's arguments, a query, an agent's instruction.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub input: Vec<Part>,
    /// What it says or gave back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub body: Vec<Part>,
    /// The whole prompt of a model call, where the source records one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prompt: Vec<Message>,
    /// The calls that a traced model reply asked for. The trace's tool spans, if any, carry them out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Usage::is_empty")]
    pub usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// Every field of the source that has no place above.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub attributes: Map<String, Value>,
    /// The span's own record, where the source has one per span or step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Value>,
}

impl Span {
    /// Every part, those of the prompt included.
    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        let in_prompt = self.prompt.iter_mut().flat_map(|message| {
            let arguments = message.calls.iter_mut().flat_map(|call| &mut call.arguments);
            message.body.iter_mut().chain(&mut message.reasoning).chain(arguments)
        });
        let in_calls = self.calls.iter_mut().flat_map(|call| &mut call.arguments);
        self.input.iter_mut().chain(&mut self.body).chain(in_prompt).chain(in_calls)
    }

    /// Visits every [`Text`] in the span. `attributes` and `source` are JSON, and not visited.
    pub fn for_each_text(&mut self, visit: &mut impl FnMut(&mut Text)) {
        self.parts_mut().map(Part::content_mut).for_each(&mut *visit);
        self.error.iter_mut().for_each(visit);
    }

    /// Whether it stands for a step, message or span of its source, and is not just a part of one.
    pub fn is_record(&self) -> bool {
        self.source.is_some() || self.parent.is_none()
    }
}
