//! Asking for trajectories to be put in a queue or round, by hand or by a draw. Jobs do the work.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use stepmark_model::{Error, Overlap, Result, Role, TrajectoryId, UserId, WorklistId, WorklistKind, phrase};
use stepmark_store::{JobKind, Priority};

use super::{check_people, check_reach, check_size, locked_queue};
use crate::{Actor, Service};

/// The input of the job that adds them.
#[derive(Serialize, Deserialize)]
pub(crate) struct NewItems {
    pub items: Vec<NewItem>,
    /// Gets one review of each.
    pub assignee: Option<UserId>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct NewItem {
    pub trajectory: TrajectoryId,
    /// The lowest is handed out first.
    pub place: f64,
}

impl NewItems {
    /// They come after those that are drawn, whose places are below 1.
    pub(super) fn picked(trajectories: &[TrajectoryId], assignee: Option<UserId>) -> NewItems {
        NewItems {
            items: trajectories.iter().map(|&trajectory| NewItem { trajectory, place: 1.0 }).collect(),
            assignee,
        }
    }
}

/// The input of the job that draws.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DrawFrom {
    /// Whatever matches the queue's filter and is new to it.
    Arrivals,
    /// Only what it has looked at before, to top its sample up.
    Candidates,
}

impl Service {
    /// Adds hand-picked trajectories, and gives one review of each to `assignee`. Returns how many were new.
    pub async fn add_to_queue(
        &self,
        actor: &Actor,
        id: WorklistId,
        trajectories: &[TrajectoryId],
        assignee: Option<UserId>,
    ) -> Result<usize> {
        actor.require(Role::Lead)?;
        let trajectories = check_size(trajectories)?;
        // What screening proposes is fixed as a trajectory enters.
        if self.store.read().await?.worklist(id).await?.hides.future {
            self.require_screened(&trajectories).await?;
        }
        let mut tx = self.store.write_bulk().await?;
        let queue = locked_queue(&mut tx, id).await?;
        if queue.closed_at.is_some() {
            return Err(Error::invalid(phrase!(
                "This queue is closed. Reopen it first.",
                "此队列已关闭，请先重新开放。"
            )));
        }
        // In their order, less those that are gone or out of reach.
        let present: HashSet<TrajectoryId> =
            tx.existing_trajectories(&trajectories).await?.into_iter().collect();
        let trajectories = Vec::from_iter(trajectories.into_iter().filter(|id| present.contains(id)));
        if let Some(assignee) = assignee {
            let runs = tx.runs_of(&trajectories).await?;
            check_reach(&mut tx, WorklistKind::Round, &[assignee], &runs).await?;
            check_people(&mut tx, WorklistKind::Queue, &[assignee], Overlap::each(1)).await?;
            tx.add_reviewer(id, assignee).await?;
        }
        let before = tx.item_trajectories(id).await?;
        let added =
            trajectories.iter().filter(|trajectory| before.binary_search(trajectory).is_err()).count();
        tx.enqueue(JobKind::AddItems, id.0, Priority::Awaited, &NewItems::picked(&trajectories, assignee))
            .await?;
        self.commit_and_finish_jobs(tx).await.map(|()| added)
    }
}
