//! The formats. To add one, write its module and list it in [`FORMATS`].

pub mod anthropic_messages;
pub mod atif;
mod bare_messages;
pub mod claude_code;
pub mod codex;
mod exported;
mod fenced_actions;
mod gemini_cli;
pub mod inspect;
mod jaeger;
pub mod langfuse;
mod langgraph;
mod langsmith;
mod mini_swe_agent;
mod mlflow;
pub mod openai_chat;
pub mod openai_responses;
pub mod openhands;
pub mod otlp;
pub mod otlp_logs;
mod phoenix;
mod span_dump;
pub mod step_log;
mod swe_agent;
pub mod tau2_bench;
mod tau_bench;

use serde_json::Value;

use crate::output::Output;

/// The first entry that recognises a record reads it, so the most particular come first.
pub const FORMATS: &[Format] = &[
    exported::LINE,
    atif::DOCUMENT,
    atif::trial::RESULT,
    inspect::LOG,
    inspect::SAMPLE,
    openhands::DOCUMENT,
    openhands::EVENT,
    otlp::REQUEST,
    otlp_logs::REQUEST,
    mlflow::TRACE,
    jaeger::TRACES,
    langfuse::RECORD,
    langsmith::SENT,
    langsmith::EXPORTED,
    phoenix::SPAN,
    phoenix::PAGE,
    span_dump::SPAN,
    span_dump::TRACE,
    tau_bench::RESULT,
    tau2_bench::HEADER,
    tau2_bench::RESULTS,
    tau2_bench::SIMULATION,
    gemini_cli::SESSION,
    gemini_cli::stream::EVENT,
    gemini_cli::summary::DOCUMENT,
    claude_code::LINE,
    codex::LINE,
    codex::exec::EVENT,
    swe_agent::DOCUMENT,
    mini_swe_agent::DOCUMENT,
    step_log::DOCUMENT,
    openai_responses::DOCUMENT,
    langgraph::EXECUTOR,
    langgraph::GRAPH,
    anthropic_messages::DOCUMENT,
    openai_chat::DOCUMENT,
    step_log::LINE,
    bare_messages::MESSAGE,
];

/// One shape of record. A record is a document, a line or an item of a top-level array.
pub struct Format {
    /// What its trajectories carry as their `format`.
    pub name: &'static str,
    pub recognises: fn(&Value) -> bool,
    pub reading: Reading,
}

pub enum Reading {
    /// Each record stands alone: it holds whole trajectories, or pieces that carry their ids.
    Each(fn(Value, &mut Output)),
    /// A trajectory is spread over records that only make sense together.
    Gathered(fn() -> Box<dyn Gatherer>),
}

/// Collects records until their array or file ends, or a record that it declines is recognised afresh.
pub trait Gatherer {
    /// Asked before any format is, so it can claim records that would not be recognised alone.
    fn continues_with(&self, record: &Value) -> bool;

    /// Whether its records may be spread over several arrays, as the items of tuples are.
    fn outlasts_arrays(&self) -> bool {
        false
    }

    fn add(&mut self, record: Value, output: &mut Output);

    fn finish(self: Box<Self>, output: &mut Output);
}

pub const WITH_SIMULATED_USERS: [&str; 2] = [tau_bench::NAME, tau2_bench::NAME];
