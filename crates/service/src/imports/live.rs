//! What agents send as they run: traces, steps and their users' feedback.

use std::ops::ControlFlow;

use serde::Deserialize;
use serde_json::Value;
use stepmark_formats::Found;
use stepmark_formats::otlp_http::{self, Encoding, Signal};
use stepmark_model::{
    Error, ErrorKind, Head, Phrase, Problem, ProblemKind, Result, Score, Trajectory, TrajectoryId, phrase,
};
use stepmark_store::Channel;

use super::ingest::{Batch, Destination};
use crate::input::clean_name;
use crate::restrictions::Admission;
use crate::{Actor, Service, compute};

/// The run of what names neither a run nor a service.
const DEFAULT_RUN: &str = "live";

/// What a request did. By the time that it is returned, it is committed.
#[derive(Debug, Default)]
pub struct Received {
    pub trajectories: Vec<TrajectoryId>,
    pub new_spans: u64,
    /// Records that were stored already.
    pub duplicates: i64,
    pub rejected_spans: u64,
    pub problems: Vec<Problem>,
}

/// An end user's opinion of a trajectory. These keys are the API's JSON.
#[derive(Default, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Feedback {
    #[serde(alias = "session_id")]
    pub trace_id: String,
    /// Needed only if the trace has not arrived yet, or is in several runs.
    pub run: Option<String>,
    pub span_id: Option<String>,
    pub name: Option<String>,
    /// A number, a boolean or a word such as `thumbs_down`.
    pub value: Value,
    pub comment: Option<String>,
}

/// A lone step with no id and no time. Across requests, nothing orders those or tells a repeat from a retry.
fn is_unplaceable(piece: &Trajectory) -> bool {
    let Some(step) = piece.spans.first().and_then(|span| span.source.as_ref()?.as_object()) else {
        return false;
    };
    let has = |name: &str| step.iter().any(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_null());
    piece.format == "step-log"
        && has("session_id")
        && piece.source.is_none()
        && !has("step_id")
        && !has("timestamp")
}

impl Service {
    /// An OTLP request's decompressed body. Returns the body of the reply.
    pub async fn receive_otlp(
        &self,
        actor: &Actor,
        signal: Signal,
        body: Vec<u8>,
        encoding: Encoding,
    ) -> Result<Vec<u8>> {
        actor.require_importer()?;
        let request =
            compute(move || otlp_http::read(signal, &body, encoding).map_err(Error::invalid)).await?;
        let received = self.receive(actor, request.trajectories).await?;
        let complaints =
            request.complaint.into_iter().chain(received.problems.into_iter().map(|each| each.message));
        let message = complaints.map(|complaint| complaint.en).collect::<Vec<_>>().join(" ");
        Ok(otlp_http::success(signal, encoding, request.rejected_spans + received.rejected_spans, &message))
    }

    /// Step-log records, as a file would hold them. `run` is for those that name none.
    pub async fn receive_steps(&self, actor: &Actor, body: Vec<u8>, run: Option<String>) -> Result<Received> {
        actor.require_importer()?;
        let (pieces, problems) = compute(move || {
            let (mut pieces, mut problems) = (Vec::new(), Vec::new());
            stepmark_formats::read(body.as_slice(), "request", &mut |found| {
                match found {
                    Found::Trajectory(piece) if is_unplaceable(&piece) => problems.push(Problem::new(
                        ProblemKind::Unreadable,
                        phrase!(
                            "A step that is sent live needs a `step_id` or a `timestamp`.",
                            "实时发送的步骤须有 `step_id` 或 `timestamp`。"
                        ),
                    )),
                    Found::Trajectory(piece) => {
                        pieces.push(Trajectory { run: piece.run.clone().or(run.clone()), ..*piece })
                    }
                    Found::Problem(problem) => problems.push(problem),
                    Found::NextFile(_) => {}
                }
                ControlFlow::Continue(())
            });
            Ok((pieces, problems))
        })
        .await?;
        let mut received = self.receive(actor, pieces).await?;
        received.problems.splice(..0, problems);
        match received.problems.first() {
            Some(problem) if received.trajectories.is_empty() => Err(Error::invalid(problem.message.clone())),
            _ => Ok(received),
        }
    }

    /// Returns the trajectory's id.
    pub async fn receive_feedback(&self, actor: &Actor, feedback: Feedback) -> Result<TrajectoryId> {
        actor.require_importer()?;
        let Feedback { trace_id, run, span_id, name, value, comment } = feedback;
        if trace_id.is_empty()
            || value.is_null() && comment.is_none()
            || value.is_object()
            || value.is_array()
        {
            return Err(Error::invalid(phrase!(
                "Feedback needs a `trace_id` or `session_id`, and a `comment` or a `value` that is a number, boolean or word.",
                "反馈须包含 `trace_id` 或 `session_id`，以及 `comment` 或 `value`（数字、布尔值或词语）。"
            )));
        }
        let is_trace = trace_id.len() == 32 && trace_id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let trace_id = if is_trace { trace_id.to_lowercase() } else { trace_id };
        let (stored_id, other_id) = self.standing_redactor().await?.source_ids(&trace_id);
        let mut runs = self.widened().store.read().await?.runs_with(&stored_id, &other_id).await?;
        runs.retain(|run| actor.token_limits().is_none_or(|limits| limits.allows_run(run)));
        if run.is_none() && runs.len() > 1 {
            let runs = self.store.read().await?.runs_with(&stored_id, &other_id).await?;
            return Err(Error::invalid(phrase!(
                "“{trace_id}” is in several runs: {runs}. Give its `run` too.",
                "“{trace_id}”出现在多个运行中：{runs}。请同时提供 `run`。",
                runs = runs.join(", ")
            )));
        }
        let run = run.or(runs.pop()).ok_or_else(|| {
            Error::new(
                ErrorKind::NotFound,
                phrase!(
                    "No trajectory has the id “{trace_id}”. If it is still on its way, give its `run` too.",
                    "没有 ID 为“{trace_id}”的轨迹。若它尚未到达，请同时提供 `run`。"
                ),
            )
        })?;
        let score = Score {
            name: name.unwrap_or("feedback".to_owned()),
            number: value.as_f64().or(value.as_bool().map(f64::from)),
            value: value.as_str().map_or_else(
                || if value.is_null() { String::new() } else { value.to_string() },
                str::to_owned,
            ),
            explanation: comment,
            span: span_id,
            ..Score::default()
        };
        let head = Head { feedback: vec![score], ..Head::default() };
        let piece = Trajectory { source_id: trace_id, run: Some(run), head, ..Trajectory::default() };
        let mut received = self.receive(actor, vec![piece]).await?;
        received.trajectories.pop().ok_or_else(|| {
            Error::invalid(received.problems.pop().map_or_else(Phrase::default, |problem| problem.message))
        })
    }

    async fn receive(&self, actor: &Actor, pieces: Vec<Trajectory>) -> Result<Received> {
        if pieces.is_empty() {
            return Ok(Received::default());
        }
        let redactor = self.standing_redactor().await?;
        let (mut batch, mut received) = (Batch::default(), Received::default());
        for piece in pieces {
            let service = piece.head.metadata.get("service.name").and_then(Value::as_str);
            let default_run =
                service.and_then(|name| clean_name(name).ok()).unwrap_or(DEFAULT_RUN).to_owned();
            let spans = piece.spans.iter().filter(|span| span.is_record()).count() as u64;
            let to = Destination {
                default_run: &default_run,
                suite: None,
                channel: Channel::Live,
                redactor: &redactor,
            };
            if let Err(problem) = batch.add(&to, piece) {
                received.rejected_spans += spans;
                received.problems.push(problem);
            }
        }
        let batch = self.widened().store_batch(batch, &redactor, &Admission::of_sender(self, actor)).await?;
        for stored in batch.stored {
            received.trajectories.push(stored.id);
            received.new_spans += stored.new_spans as u64;
            received.duplicates += stored.repeated;
        }
        for (problem, spans) in batch.refused {
            received.rejected_spans += spans as u64;
            received.problems.push(problem);
        }
        Ok(received)
    }
}
