//! Reading one trajectory: its stored segments, merged, checked and laid out.

use std::sync::{Arc, OnceLock};

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use serde_json::Value;
use stepmark_analysis::integrity;
use stepmark_analysis::merge::{Merged, merge};
use stepmark_analysis::overview::Overview;
use stepmark_analysis::story::tell;
use stepmark_formats::{audit, user_is_simulated};
use stepmark_model::{
    Error, Head, Hidden, JOINED_FORMAT, Problem, ProblemKind, Repetition, Result, Span, Story, TrajectoryId,
    Wholeness, phrase,
};
use stepmark_store::{Hiding, Load, Piece, Segment, TrajectoryRecord};

use crate::access::{Viewer, hide, not_its_turn, still_hidden, why_closed};
use crate::{Actor, Service, compute, fingerprint};

const CACHED_SPANS: u64 = 150_000;

/// Whether more of a trajectory is to come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrival {
    Ended,
    UnderWay,
    /// Under way, with a gap or the like. That is no problem until it has ended.
    AwaitsParts,
}

/// Takes out of `problems` those that are not problems yet.
fn arrival(about: &TrajectoryRecord, head: &Head, spans: &[Span], problems: &mut Vec<Problem>) -> Arrival {
    if !about.is_live || about.has_gone_quiet || integrity::shows_its_end(head, spans, problems) {
        return Arrival::Ended;
    }
    match problems.extract_if(.., |problem| problem.kind.may_mend()).count() {
        0 => Arrival::UnderWay,
        _ => Arrival::AwaitsParts,
    }
}

/// A whole trajectory, laid out for reading.
#[derive(Clone)]
pub struct Record {
    pub about: TrajectoryRecord,
    pub story: Story,
    pub problems: Vec<Problem>,
    pub arrival: Arrival,
    /// It holds even where the viewer may not read the problems.
    pub wholeness: Wholeness,
    /// What has been taken out of it for this viewer.
    pub hidden: Hidden,
    /// The decision point at which it stops, if its future is hidden.
    pub horizon: Option<String>,
    /// Whether it is stored in the clear, or may be, and has been redacted for a guest.
    pub is_redacted_for_reader: bool,
    overview: OnceLock<Arc<Overview>>,
}

/// Its id and revision, and the fingerprint of the redaction that it has had for a guest.
type RecordKey = (TrajectoryId, i64, Option<String>);

/// Recently opened trajectories, so that paging through a long one reads it once.
pub(crate) type RecordCache = Cache<RecordKey, Arc<Record>, BySpans>;

#[derive(Clone)]
pub(crate) struct BySpans;

impl Weighter<RecordKey, Arc<Record>> for BySpans {
    fn weight(&self, _: &RecordKey, record: &Arc<Record>) -> u64 {
        // Even a short trajectory may hold long texts.
        (record.story.nodes.len() as u64).max(2000)
    }
}

pub(crate) fn new_record_cache() -> RecordCache {
    Cache::with_weighter(16, CACHED_SPANS, BySpans)
}

pub(crate) fn duplicates_problem(repetition: Repetition) -> Option<Problem> {
    let Repetition { records, duplicates } = repetition;
    let (received, ratio) = (records + duplicates, repetition.inflation().filter(|_| duplicates > 0)?);
    let message = phrase!(
        "{received} records arrived and {records} were distinct, an inflation of {ratio:.2}×. Each is stored once.",
        "共收到 {received} 条记录，其中 {records} 条不重复，膨胀 {ratio:.2} 倍。每条只保存一次。"
    );
    Some(Problem::new(ProblemKind::Duplicate, message))
}

impl Record {
    /// Made from the story as this viewer has it, when it is first wanted.
    pub fn overview(&self) -> &Overview {
        self.overview.get_or_init(|| Arc::new(Overview::of(&self.story)))
    }

    fn less(mut self, hiding: &Hiding) -> Record {
        if hiding.hidden.any() {
            self.hidden = hiding.hidden;
            // That of the whole record tells of what is hidden.
            self.overview.take();
            self.horizon = hide(hiding, &mut self.about, &mut self.story, &mut self.problems);
        }
        if hiding.hidden.future {
            self.arrival = Arrival::Ended;
            self.wholeness = Wholeness { hidden: 1, ..Wholeness::default() };
        }
        self
    }
}

fn twin_problem(twin: TrajectoryId) -> Problem {
    let message = phrase!(
        "Trajectory #{twin} has the same task and trial in this run, and other content. Both are kept.",
        "轨迹 #{twin} 在此运行中的任务和试次与本条相同，但内容不同。两条均已保留。"
    );
    Problem::new(ProblemKind::Conflict, message)
}

impl Service {
    /// The trajectory, less whatever the actor may not see yet.
    pub async fn record(&self, actor: &Actor, id: TrajectoryId) -> Result<Arc<Record>> {
        self.cached_record(actor.viewer()?, id).await
    }

    pub(crate) async fn cached_record(&self, viewer: Viewer, id: TrajectoryId) -> Result<Arc<Record>> {
        let mut conn = self.store.read().await?;
        let (revision, hiding) = (conn.trajectory(id).await?.revision, conn.hiding(viewer, id).await?);
        drop(conn);
        if hiding.awaits_turn {
            return Err(not_its_turn());
        }
        // It holds the future of a conversation or trace that awaits the viewer.
        if hiding.hidden.future && hiding.horizons.is_empty() {
            return Err(Error::forbidden(why_closed(&mut self.store.read().await?, viewer, id).await?));
        }
        let mut redaction = None;
        if viewer.is_person() && self.is_redacted_for_guest(id).await? {
            redaction = Some(fingerprint(&self.redaction_settings(&[]).await?)?);
        }
        let whole = match self.records.get(&(id, revision, redaction.clone())) {
            Some(record) => record,
            None => {
                let mut record = self.lay_out(id).await?;
                if redaction.is_some() {
                    record = self.redact_record(record).await?;
                }
                let record = Arc::new(record);
                self.records.insert((id, record.about.revision, redaction), record.clone());
                record
            }
        };
        if hiding.hidden.any() { Ok(Arc::new(Record::clone(&whole).less(&hiding))) } else { Ok(whole) }
    }

    /// Reads past the cache, for work that visits each trajectory once.
    pub(crate) async fn read_record(&self, viewer: Viewer, id: TrajectoryId) -> Result<Record> {
        let hiding = self.store.read().await?.hiding(viewer, id).await?;
        self.read_record_less(&hiding, id).await
    }

    /// For a caller that has asked the store what is hidden of many trajectories at once.
    pub(crate) async fn read_record_less(&self, hiding: &Hiding, id: TrajectoryId) -> Result<Record> {
        Ok(self.lay_out(id).await?.less(hiding))
    }

    async fn lay_out(&self, id: TrajectoryId) -> Result<Record> {
        let mut conn = self.store.read().await?;
        let about = conn.trajectory(id).await?;
        let segments = conn.segments(id, Load::WithoutSource).await?;
        drop(conn);
        let format = about.format.clone();
        let (mut piece, needs_sources) = compute(move || {
            let piece = Segment::unpack(segments)?;
            let needs_sources = format != JOINED_FORMAT && audit::needs_sources(&format, &piece.spans);
            Ok((piece, needs_sources))
        })
        .await?;
        if needs_sources {
            piece = self.unpack_with_sources(id).await?;
        }
        compute(move || {
            let Merged { mut head, mut spans, conflicts } = merge(&piece.heads, piece.spans);
            let format = &about.format;
            head.user_is_simulated = user_is_simulated(format, &head);
            let mut problems = [head.problems.clone(), conflicts].concat();
            // Each of a conversation's traces was checked in its own format, and brought its problems along.
            if format != JOINED_FORMAT {
                let record = audit::Record { format, head: &head, spans: &spans, sources: &piece.sources };
                problems.extend(audit::problems(&record));
                problems.extend(integrity::check(format, &spans));
            }
            // A story goes to viewers who may not see the source.
            spans.iter_mut().for_each(|span| span.source = None);
            problems.extend(about.twin.map(twin_problem));
            problems.extend(duplicates_problem(about.repetition));
            let arrival = arrival(&about, &head, &spans, &mut problems);
            let damaged = problems.iter().any(|problem| problem.kind.damages()).into();
            let wholeness = Wholeness {
                damaged,
                arriving: (arrival == Arrival::AwaitsParts).into(),
                ..Wholeness::default()
            };
            Ok(Record {
                about,
                story: tell(head, spans),
                problems,
                arrival,
                wholeness,
                hidden: Hidden::default(),
                horizon: None,
                is_redacted_for_reader: false,
                overview: OnceLock::new(),
            })
        })
        .await
    }

    /// Everything that is stored of a trajectory, source records included. Nothing can be taken out of those.
    pub(crate) async fn read_piece(&self, viewer: Viewer, id: TrajectoryId) -> Result<Piece> {
        if self.store.read().await?.hiding(viewer, id).await?.hidden.any() {
            return Err(still_hidden());
        }
        self.unpack_with_sources(id).await
    }

    async fn unpack_with_sources(&self, id: TrajectoryId) -> Result<Piece> {
        let segments = self.store.read().await?.segments(id, Load::WithSource).await?;
        compute(move || {
            let mut piece = Segment::unpack(segments)?;
            audit::settle_heads(&mut piece.heads, &piece.sources);
            Ok(piece)
        })
        .await
    }

    /// The source records of a span, or of the whole trajectory. A span that has none of its own gives
    /// those of its nearest ancestor that has.
    pub async fn source(&self, actor: &Actor, id: TrajectoryId, span: Option<&str>) -> Result<Vec<Value>> {
        let record = self.record(actor, id).await?;
        if record.is_redacted_for_reader {
            return Err(Error::forbidden(phrase!(
                "You read this trajectory redacted, so its source records are not shown.",
                "你看到的是这条轨迹脱敏后的内容，因此不显示源记录。"
            )));
        }
        let Piece { spans, mut sources, .. } = self.read_piece(actor.viewer()?, id).await?;
        let nodes = &record.story.nodes;
        let node = nodes.iter().find(|node| Some(node.span.id.as_str()) == span);
        for node in std::iter::successors(node, |node| node.parent.map(|parent| &nodes[parent])) {
            let versions = spans.iter().filter(|span| node.span.id.split('~').next() == Some(&span.id));
            let own: Vec<Value> = versions.filter_map(|span| span.source.clone()).collect();
            if !own.is_empty() {
                return Ok(own);
            }
        }
        sources.extend(spans.into_iter().filter_map(|span| span.source));
        Ok(sources)
    }
}
