//! Listing, opening and tagging trajectories.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use serde_json::Value;
use stepmark_analysis::merge::{Merged, merge};
use stepmark_analysis::story::tell;
use stepmark_analysis::{conversation, integrity};
use stepmark_formats::audit;
use stepmark_model::{
    Error, Filter, Hidden, Listed, Problem, ProblemKind, Result, Role, Story, Wholeness, phrase,
};
use stepmark_store::{Facets, Piece, Segment, TrajectoryRecord};

use crate::runs::duplicates_problem;
use crate::withholding::{withheld, withhold};
use crate::{Actor, Service, clean_name, compute};

pub const PAGE_SIZE: i64 = 50;
const CACHED_SPANS: u64 = 150_000;

/// An empty list has one page.
pub fn page_count(rows: i64) -> i64 {
    ((rows + PAGE_SIZE - 1) / PAGE_SIZE).max(1)
}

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

/// One trace of a conversation.
pub struct Turn {
    pub record: Arc<Record>,
    /// The nodes that do not repeat an earlier turn.
    pub new_nodes: Vec<usize>,
}

/// One page of the list.
pub struct Listing {
    pub rows: Vec<Listed>,
    pub total: i64,
    /// From 1. A page past the end becomes the last.
    pub page: i64,
    pub pages: i64,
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

pub(crate) fn new_cache() -> RecordCache {
    Cache::with_weighter(16, CACHED_SPANS, BySpans)
}

fn twin_problem(twin: i64) -> Problem {
    let message = phrase!(
        "Trajectory #{twin} has the same task and trial in this run, and other content. Both are kept.",
        "轨迹 #{twin} 在此运行中的任务和试次与本条相同，但内容不同。两条均已保留。"
    );
    Problem::new(ProblemKind::Conflict, message)
}

impl Service {
    pub async fn list(&self, actor: &Actor, filter: &Filter) -> Result<Listing> {
        actor.require(Role::Reviewer)?;
        let confirmed = self.narrowed(actor, filter).await?;
        let mut conn = self.store.read().await?;
        let total = match &confirmed {
            Some(ids) => ids.len() as i64,
            None => conn.count_trajectories(actor.id(), filter).await?,
        };
        let pages = page_count(total);
        let page = i64::from(filter.page.unwrap_or(1)).clamp(1, pages);
        let offset = (page - 1) * PAGE_SIZE;
        let ids = match confirmed {
            Some(ids) => ids.into_iter().skip(offset as usize).take(PAGE_SIZE as usize).collect(),
            None => conn.trajectory_ids(actor.id(), filter, offset, PAGE_SIZE).await?,
        };
        Ok(Listing { rows: conn.listed(actor.id(), &ids).await?, total, page, pages })
    }

    /// Every match of the filter, across its pages.
    pub async fn matching_ids(&self, actor: &Actor, filter: &Filter) -> Result<Vec<i64>> {
        actor.require(Role::Reviewer)?;
        match self.narrowed(actor, filter).await? {
            Some(ids) => Ok(ids),
            None => self.store.read().await?.trajectory_ids(actor.id(), filter, 0, i64::MAX).await,
        }
    }

    pub async fn facets(&self, actor: &Actor) -> Result<Facets> {
        actor.require(Role::Reviewer)?;
        let archived = self.archived_runs(actor).await?;
        let mut facets = self.store.read().await?.facets(actor.id()).await?;
        facets.runs.retain(|run| !archived.contains(run));
        Ok(facets)
    }

    pub async fn listed(&self, actor: &Actor, id: i64) -> Result<Listed> {
        actor.require(Role::Reviewer)?;
        self.store.read().await?.listed(actor.id(), &[id]).await?.pop().ok_or_else(Error::not_found)
    }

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

    /// One page of the traces that match, which are a conversation's, read as one.
    pub async fn conversation(&self, actor: &Actor, filter: &Filter) -> Result<(Listing, Vec<Turn>)> {
        let listing = self.list(actor, filter).await?;
        let mut records = Vec::new();
        for row in &listing.rows {
            records.push(self.record(actor, row.id).await?);
        }
        let new = conversation::new_nodes(records.iter().map(|record| &record.story));
        Ok((
            listing,
            records.into_iter().zip(new).map(|(record, new_nodes)| Turn { record, new_nodes }).collect(),
        ))
    }

    /// Adds a tag to the trajectories, or takes it off.
    pub async fn set_tag(&self, actor: &Actor, ids: &[i64], tag: &str, on: bool) -> Result<()> {
        actor.require(Role::Reviewer)?;
        let tag = clean_name(tag)?;
        for ids in ids.chunks(500) {
            let mut tx = self.store.write_bulk().await?;
            for &id in ids {
                tx.set_tag(id, tag, on).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}
