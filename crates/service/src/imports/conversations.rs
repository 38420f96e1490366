//! Copies each of a run's conversations into one trajectory, in a run of their own. There it is queued, graded and
//! counted like any other, and no figure mixes conversations with traces.

use std::collections::HashMap;

use stepmark_analysis::conversation::{self, Held, Trace};
use stepmark_analysis::merge::merge;
use stepmark_model::{Error, JOINED_FORMAT, Result, Role, RunId, Trajectory, TrajectoryId, opening, phrase};
use stepmark_store::{
    Channel, Conn, JobScope, JoinedConversation, Load, Lock, Origin, Segment, TraceOfConversation, now,
};

use super::ingest::{Batch, Destination, MAX_SPANS};
use super::redaction::Redactor;
use super::rewriting::unless_deleted;
use crate::access::Viewer;
use crate::restrictions::Admission;
use crate::{Actor, Record, Service, compute};

/// What joining would do, as things stand.
#[derive(Debug, Default, PartialEq)]
pub struct Joining {
    /// The run that they go to.
    pub run: String,
    /// Those that will be joined or brought up to date, and their traces.
    pub conversations: usize,
    pub traces: usize,
    /// Conversations that are joined, and to which nothing has come since.
    pub up_to_date: usize,
    /// Conversations that stay as they were joined though more has come, since people have worked on them or are waiting to.
    pub worked_on: usize,
    /// Conversations that are left out, since a trace is still arriving.
    pub arriving: usize,
    /// Trajectories of the run that name no conversation.
    pub outside: i64,
}

pub struct Joined {
    pub run: String,
    /// All of the chosen conversations that it now holds.
    pub trajectories: Vec<TrajectoryId>,
}

struct Planned {
    traces: Vec<TraceOfConversation>,
    joined: Option<JoinedConversation>,
    /// A time before its traces were listed.
    as_of: i64,
}

async fn name_of_joined_run(conn: &mut Conn, run: RunId) -> Result<String> {
    if let Some(joined) = conn.run_of_conversations(run).await? {
        return Ok(joined.name);
    }
    let stem = opening(&conn.run_name(run).await?, 170);
    let mut name = format!("{stem} (conversations)");
    let mut number = 1;
    let mut conn = conn.widened();
    while conn.run_id(&name).await?.is_some() || conn.is_suite_name_taken(&name).await? {
        number += 1;
        name = format!("{stem} (conversations, {number})");
    }
    Ok(name)
}

async fn joined_so_far(conn: &mut Conn, run: RunId, only: Option<&str>) -> Result<Vec<JoinedConversation>> {
    match conn.run_of_conversations(run).await? {
        Some(joined) => conn.joined_conversations(joined.id, only).await,
        None => Ok(Vec::new()),
    }
}

impl Service {
    /// Whether the actor is offered to join any of the run's conversations.
    pub async fn may_join_conversations(&self, actor: &Actor, run: &str) -> Result<bool> {
        if !actor.has(Role::Lead) {
            return Ok(false);
        }
        let mut conn = self.store.read().await?;
        let run = conn.visible_run(actor.viewer()?, run).await?;
        conn.has_conversation_of_several(run).await
    }

    /// None unless it is a joined conversation of which nothing is hidden.
    pub async fn origin_of_conversation(&self, record: &Record) -> Result<Option<Origin>> {
        if record.about.format != JOINED_FORMAT || record.hidden.any() {
            return Ok(None);
        }
        self.store.read().await?.origin_of_conversation(record.about.id).await
    }

    /// Of all the run's conversations, or `only` of the one with that id.
    pub async fn preview_joining(&self, actor: &Actor, run: &str, only: Option<&str>) -> Result<Joining> {
        Ok(self.plan_joining(actor, run, only).await?.1)
    }

    /// Doing it again adds the traces and the feedback that have come since. It runs to its end even if the caller stops waiting.
    pub async fn join_conversations(&self, actor: &Actor, run: &str, only: Option<&str>) -> Result<Joined> {
        let (id, _, plans) = self.plan_joining(actor, run, only).await?;
        // The run that it makes is later than any that this request reaches.
        self.widened().join_planned(actor, (id, run), only, plans).await
    }

    async fn join_planned(
        &self,
        actor: &Actor,
        (id, run): (RunId, &str),
        only: Option<&str>,
        plans: Vec<Planned>,
    ) -> Result<Joined> {
        let lacks_records = !self.store.read().await?.missing_parts(Some(run)).await?.is_empty();
        if !plans.is_empty() {
            let mut tx = self.store.write().await?;
            tx.audit(actor.name(), "join_conversations", &format!("{} of {run}", plans.len())).await?;
            tx.commit().await?;
            tokio::spawn(self.clone().join_all(id, plans, lacks_records))
                .await
                .map_err(Error::internal)??;
            self.finish_jobs_on_joined(id).await?;
        }
        if only.is_none() && !lacks_records {
            let mut tx = self.store.write().await?;
            tx.note_lack_of_traces(id, lacks_records).await?;
            tx.commit().await?;
        }
        let mut conn = self.store.read().await?;
        let trajectories = joined_so_far(&mut conn, id, only).await?.iter().map(|each| each.id).collect();
        Ok(Joined { run: name_of_joined_run(&mut conn, id).await?, trajectories })
    }

    /// A trajectory's conversation is known once it is indexed.
    async fn finish_jobs_on_joined(&self, run: RunId) -> Result<()> {
        let joined = self.store.read().await?.run_of_conversations(run).await?;
        match joined {
            Some(joined) => self.finish_jobs(JobScope::Run(joined.id)).await,
            None => Ok(()),
        }
    }

    async fn plan_joining(
        &self,
        actor: &Actor,
        run: &str,
        only: Option<&str>,
    ) -> Result<(RunId, Joining, Vec<Planned>)> {
        actor.require(Role::Lead)?;
        let run = self.store.read().await?.visible_run(actor.viewer()?, run).await?;
        let as_of = now();
        self.finish_jobs(JobScope::Run(run)).await?;
        self.finish_jobs_on_joined(run).await?;
        let mut conn = self.store.read().await?;
        let traces = conn.traces_of_conversations(run, only).await?;
        if traces.is_empty() {
            return Err(Error::invalid(phrase!(
                "There are no traces to join. Those of a conversation share a conversation or session id.",
                "没有可合并的追踪。同一会话的追踪须有相同的会话 ID。"
            )));
        }
        let so_far = joined_so_far(&mut conn, run, only).await?;
        let mut so_far: HashMap<_, _> =
            so_far.into_iter().map(|each| (each.conversation.clone(), each)).collect();
        let outside = if only.is_some() { 0 } else { conn.count_outside_conversations(run).await? };
        let mut joining =
            Joining { run: name_of_joined_run(&mut conn, run).await?, outside, ..Joining::default() };
        let mut plans = Vec::new();
        for traces in traces.chunk_by(|a, b| a.conversation == b.conversation) {
            let joined = so_far.remove(&traces[0].conversation);
            let joined_at = joined.as_ref().and_then(|joined| joined.joined_at);
            if traces.iter().all(|trace| Some(trace.updated_at) < joined_at) {
                joining.up_to_date += 1;
            } else if joined.as_ref().is_some_and(|joined| joined.worked_on) {
                joining.worked_on += 1;
            } else if traces.iter().any(|trace| trace.is_arriving) {
                joining.arriving += 1;
            } else {
                joining.conversations += 1;
                joining.traces += traces.len();
                plans.push(Planned { traces: traces.to_vec(), joined, as_of });
            }
        }
        Ok((run, joining, plans))
    }

    /// One that is too large holds up no other.
    async fn join_all(self, run: RunId, plans: Vec<Planned>, lacks_records: bool) -> Result<()> {
        let mut refusal = None;
        for plan in plans {
            match self.join_one(run, plan, lacks_records).await {
                Err(error) if !error.is_servers_fault() => refusal = refusal.or(Some(error)),
                outcome => outcome?,
            }
        }
        refusal.map_or(Ok(()), Err)
    }

    async fn join_one(
        &self,
        run: RunId,
        Planned { traces, joined, as_of }: Planned,
        lacks_records: bool,
    ) -> Result<()> {
        let held = match &joined {
            Some(joined) => self.traces_held_by(joined.id).await?,
            None => Held::default(),
        };
        let is_redacted = traces.iter().all(|trace| trace.is_redacted)
            && joined.as_ref().is_none_or(|joined| joined.is_redacted);
        let source_id = joined.map_or_else(|| traces[0].conversation.clone(), |joined| joined.source_id);
        let traces = self.read_traces(&traces).await?;
        if traces.is_empty() {
            return Ok(());
        }
        let (head, spans) = compute(move || Ok(conversation::join(traces, &held))).await?;
        let trajectory =
            Trajectory { format: JOINED_FORMAT.to_owned(), source_id, head, spans, ..Trajectory::default() };

        let mut tx = self.store.write_bulk().await?;
        tx.lock(Lock::Arrivals).await?;
        let name = name_of_joined_run(&mut tx, run).await?;
        tx.ensure_run_of_conversations(run, &name).await?;
        if lacks_records {
            tx.note_lack_of_traces(run, lacks_records).await?;
        }
        tx.commit().await?;
        let id = self.store_joined(&name, trajectory).await?;
        let mut tx = self.store.write_bulk().await?;
        tx.note_joined(id, as_of).await?;
        if is_redacted {
            tx.note_redacted(id).await?;
        }
        tx.commit().await
    }

    /// It stays as redacted as its traces are, and is redacted with their run.
    async fn store_joined(&self, run: &str, trajectory: Trajectory) -> Result<TrajectoryId> {
        let redactor = &Redactor::default();
        let to = Destination { default_run: run, suite: None, channel: Channel::ChosenRun, redactor };
        let mut batch = Batch::default();
        batch.add(&to, trajectory).map_err(|problem| Error::invalid(problem.message))?;
        let mut batch = self.store_batch(batch, redactor, &Admission::OF_COPIES).await?;
        let refusal = batch.refused.pop().map(|(problem, _)| problem.message);
        batch.stored.pop().map(|stored| stored.id).ok_or_else(|| Error::invalid(refusal.unwrap_or_default()))
    }

    async fn traces_held_by(&self, joined: TrajectoryId) -> Result<Held> {
        let segments = self.store.read().await?.segments(joined, Load::WithoutSource).await?;
        compute(move || Ok(Held::of(&Segment::unpack(segments)?.spans))).await
    }

    async fn read_traces(&self, all: &[TraceOfConversation]) -> Result<Vec<Trace>> {
        let (mut traces, mut span_count) = (Vec::new(), 0);
        for trace in all {
            let (id, fingerprint) = (trace.id, trace.fingerprint());
            let Some(record) = unless_deleted(self.read_record(Viewer::SYSTEM, id).await)? else { continue };
            let piece = self.read_piece(Viewer::SYSTEM, id).await?;
            span_count += piece.spans.len();
            if span_count > MAX_SPANS {
                return Err(Error::invalid(phrase!(
                    "The conversation of trace #{id} has more than {MAX_SPANS} spans, which is the limit, and was not joined.",
                    "追踪 #{id} 所属会话的 span 数超过上限 {MAX_SPANS}，未合并。"
                )));
            }
            let spans = compute(move || Ok(merge(&piece.heads, piece.spans).spans)).await?;
            traces.push(Trace {
                id,
                fingerprint,
                story: record.story,
                problems: record.problems,
                spans,
                sources: piece.sources,
            });
        }
        Ok(traces)
    }
}
