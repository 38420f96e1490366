//! The trajectory list, and reading what is in it.

mod for_guests;
mod record;
mod saved_filters;
mod search;
mod tags;

pub use self::record::{Arrival, Record};
pub(crate) use self::record::{RecordCache, duplicates_problem, new_record_cache};
pub(crate) use self::search::{Confirmed, new_search_cache};

use std::collections::HashMap;
use std::sync::Arc;

use stepmark_analysis::conversation;
use stepmark_model::{ByTask, Error, Filter, Listed, Result, Role, TrajectoryId};
use stepmark_store::Facets;

use crate::{Actor, PAGE_SIZE, Service, page_count};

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
    /// How many more might match. What the filter asks about is hidden from the actor in those.
    pub untested: i64,
    /// From 1. A page past the end becomes the last.
    pub page: i64,
    pub pages: i64,
}

/// Gives trajectories of one task the same number.
pub(crate) fn units(listed: &[Listed]) -> impl Fn(TrajectoryId) -> usize + use<> {
    let mut first_of_task = ByTask::<Option<TrajectoryId>>::default();
    let mut sorted: Vec<&Listed> = listed.iter().collect();
    sorted.sort_by_key(|row| row.id);
    let mut first = |row: &Listed| {
        row.tried_task().map_or(row.id, |task| *first_of_task.entry(&task).get_or_insert(row.id))
    };
    let units: HashMap<TrajectoryId, TrajectoryId> =
        sorted.into_iter().map(|row| (row.id, first(row))).collect();
    move |id| units.get(&id).copied().unwrap_or(id).0 as usize
}

impl Service {
    pub async fn list(&self, actor: &Actor, filter: &Filter) -> Result<Listing> {
        let listing = self.look_up(actor, filter).await?;
        self.note_matches(actor, filter, &Vec::from_iter(listing.rows.iter().map(|row| row.id))).await?;
        self.note_outcomes(actor.viewer()?, &listing.rows).await.map(|()| listing)
    }

    /// Like [`Service::list`], for a caller that gives out no outcome, and so tells nothing of a judge.
    pub async fn look_up(&self, actor: &Actor, filter: &Filter) -> Result<Listing> {
        actor.require(Role::Reviewer)?;
        let confirmed = self.narrowed(actor, filter).await?;
        let mut conn = self.store.read().await?;
        let total = match &confirmed {
            Some(ids) => ids.len() as i64,
            None => conn.count_trajectories(actor.viewer()?, filter).await?,
        };
        let pages = page_count(total);
        let page = i64::from(filter.page.unwrap_or(1)).clamp(1, pages);
        let offset = (page - 1) * PAGE_SIZE;
        let ids = match confirmed {
            Some(ids) => ids.into_iter().skip(offset as usize).take(PAGE_SIZE as usize).collect(),
            None => conn.trajectory_ids(actor.viewer()?, filter, offset, PAGE_SIZE).await?,
        };
        let untested = conn.count_untested(actor.viewer()?, filter).await?;
        Ok(Listing { untested, rows: conn.listed(actor.viewer()?, &ids).await?, total, page, pages })
    }

    /// Every match of the filter, across its pages.
    pub async fn matching_ids(&self, actor: &Actor, filter: &Filter) -> Result<Vec<TrajectoryId>> {
        actor.require(Role::Reviewer)?;
        match self.narrowed(actor, filter).await? {
            Some(ids) => Ok(ids),
            None => self.store.read().await?.trajectory_ids(actor.viewer()?, filter, 0, i64::MAX).await,
        }
    }

    /// Those of them that have ended.
    pub async fn matches_to_queue(&self, actor: &Actor, filter: &Filter) -> Result<Vec<TrajectoryId>> {
        actor.require(Role::Lead)?;
        let mut ids = self.matching_ids(actor, filter).await?;
        let arriving = self.store.read().await?.arriving_trajectories().await?;
        ids.retain(|id| !arriving.contains(id));
        Ok(ids)
    }

    pub async fn facets(&self, actor: &Actor) -> Result<Facets> {
        actor.require(Role::Reviewer)?;
        let archived = self.archived_runs(actor).await?;
        let mut facets = self.store.read().await?.facets(actor.viewer()?).await?;
        facets.runs.retain(|run| !archived.contains(run));
        Ok(facets)
    }

    pub async fn listed(&self, actor: &Actor, id: TrajectoryId) -> Result<Listed> {
        let mut rows = self.store.read().await?.listed(actor.viewer()?, &[id]).await?;
        self.note_outcomes(actor.viewer()?, &rows).await?;
        let mut row = rows.pop().ok_or_else(Error::not_found)?;
        if self.is_redacted_for_guest(id).await? {
            for_guests::take_words_from(&mut row, &*self.record(actor, id).await?);
        }
        Ok(row)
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
}
