//! Reading one trajectory: its stored segments, merged, checked and laid out.

use crate::access::{in_step_order, withheld};
use crate::{Actor, Service, compute};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use serde_json::Value;
use std::sync::Arc;
use stepmark_analysis::merge::{Merged, merge};
use stepmark_analysis::story::tell;
use stepmark_analysis::{integrity, withhold};
use stepmark_formats::audit;
use stepmark_model::{Hidden, Problem, ProblemKind, Repetition, Result, Role, Story, Wholeness, phrase};
use stepmark_store::{Piece, Segment, TrajectoryRecord, Veil};

const CACHED_SPANS: u64 = 150_000;

/// A whole trajectory, laid out for reading.
pub struct Record {
    pub about: TrajectoryRecord,
    pub story: Story,
    pub problems: Vec<Problem>,
    /// It holds even where the viewer may not read the problems.
    pub wholeness: Wholeness,
    /// What has been taken out of it for this viewer.
    pub hidden: Hidden,
    /// The decision point at which it stops, if its future is hidden.
    pub horizon: Option<String>,
}

/// Recently opened trajectories by id and revision, so that paging through a long one reads it once.
pub(crate) type RecordCache = Cache<(i64, i64), Arc<Record>, BySpans>;

#[derive(Clone)]
pub(crate) struct BySpans;

impl Weighter<(i64, i64), Arc<Record>> for BySpans {
    fn weight(&self, _: &(i64, i64), record: &Arc<Record>) -> u64 {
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

fn withhold(whole: Arc<Record>, veils: &[Veil]) -> Arc<Record> {
    if veils.is_empty() {
        return whole;
    }
    let any = |hides: fn(&Hidden) -> bool| veils.iter().any(|veil| hides(&veil.hides));
    let hidden = Hidden {
        outcome: any(|hides| hides.outcome || hides.future),
        models: any(|hides| hides.models),
        future: any(|hides| hides.future),
    };
    let (mut about, mut story) = (whole.about.clone(), whole.story.clone());
    // A problem's message may quote a reward, or anything else.
    let mut problems = whole.problems.clone();
    problems.retain(|problem| !hidden.future && problem.span.is_some());
    if hidden.models {
        withhold::models(&mut story);
        about =
            TrajectoryRecord { run: String::new(), suite: String::new(), source_id: String::new(), ..about };
    }
    if hidden.outcome {
        withhold::outcome(&mut story);
    }
    let mut horizon = None;
    if hidden.future {
        let stop = |veil: &Veil| {
            let points = in_step_order(&story, veil.decision_points.as_ref().filter(|_| veil.hides.future)?);
            points.into_iter().nth(veil.confirmed as usize)
        };
        let stops: Vec<String> = veils.iter().filter_map(stop).collect();
        // If late spans have taken the decision point away, stopping at the start gives nothing away.
        let at = story.nodes.iter().position(|node| stops.contains(&node.span.id)).unwrap_or(0);
        horizon = story.nodes.get(at).map(|node| node.span.id.clone());
        if horizon.is_some() {
            withhold::after(&mut story, at);
        }
        about = TrajectoryRecord { revision: 0, is_live: false, repetition: Default::default(), ..about };
    }
    let wholeness =
        if hidden.future { Wholeness { hidden: 1, ..Wholeness::default() } } else { whole.wholeness.clone() };
    Arc::new(Record { about, story, problems, wholeness, hidden, horizon })
}

fn twin_problem(twin: i64) -> Problem {
    let message = phrase!(
        "Trajectory #{twin} has the same task and trial in this run, and other content. Both are kept.",
        "轨迹 #{twin} 在此运行中的任务和试次与本条相同，但内容不同。两条均已保留。"
    );
    Problem::new(ProblemKind::Conflict, message)
}

impl Service {
    /// The trajectory, less whatever the actor may not see yet.
    pub async fn record(&self, actor: &Actor, id: i64) -> Result<Arc<Record>> {
        actor.require(Role::Reviewer)?;
        let veils = self.store.read().await?.veils(actor.id(), Some(id)).await?;
        Ok(withhold(self.whole_record(id).await?, &veils))
    }

    pub(crate) async fn whole_record(&self, id: i64) -> Result<Arc<Record>> {
        let revision = self.store.read().await?.trajectory(id).await?.revision;
        if let Some(record) = self.records.get(&(id, revision)) {
            return Ok(record);
        }
        let record = Arc::new(self.read_record(id).await?);
        self.records.insert((id, record.about.revision), record.clone());
        Ok(record)
    }

    /// Reads past the cache, for work that visits each trajectory once.
    pub(crate) async fn read_record(&self, id: i64) -> Result<Record> {
        let mut conn = self.store.read().await?;
        let about = conn.trajectory(id).await?;
        let segments = conn.segments(id, false).await?;
        drop(conn);
        let format = about.format.clone();
        let (mut piece, needs_sources) = compute(move || {
            let piece = Segment::unpack(segments)?;
            let needs_sources = audit::needs_sources(&format, &piece.spans);
            Ok((piece, needs_sources))
        })
        .await?;
        if needs_sources {
            piece = self.read_piece(id).await?;
        }
        compute(move || {
            let Merged { head, mut spans, conflicts } = merge(&piece.heads, piece.spans);
            let format = &about.format;
            let unread = audit::problems(&audit::Record {
                format,
                head: &head,
                spans: &spans,
                sources: &piece.sources,
            });
            // A story goes to viewers who may not see the source.
            spans.iter_mut().for_each(|span| span.source = None);
            let mut problems =
                [head.problems.clone(), conflicts, unread, integrity::check(format, &spans)].concat();
            problems.extend(about.twin.map(twin_problem));
            problems.extend(duplicates_problem(about.repetition));
            let damaged = problems.iter().any(|problem| problem.kind.damages()).into();
            let wholeness = Wholeness { damaged, ..Wholeness::default() };
            Ok(Record {
                about,
                story: tell(head, spans),
                problems,
                wholeness,
                hidden: Hidden::default(),
                horizon: None,
            })
        })
        .await
    }

    /// Everything that is stored of a trajectory, source records included.
    pub(crate) async fn read_piece(&self, id: i64) -> Result<Piece> {
        let segments = self.store.read().await?.segments(id, true).await?;
        compute(move || {
            let mut piece = Segment::unpack(segments)?;
            audit::settle_heads(&mut piece.heads, &piece.sources);
            Ok(piece)
        })
        .await
    }

    /// The source records of a span, or of the whole trajectory. A span that has none of its own gives
    /// those of its nearest ancestor that has.
    pub async fn source(&self, actor: &Actor, id: i64, span: Option<&str>) -> Result<Vec<Value>> {
        let record = self.record(actor, id).await?;
        if record.hidden.any() {
            return Err(withheld());
        }
        let Piece { spans, mut sources, .. } = self.read_piece(id).await?;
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
