//! Sending a review back to its reviewer.

use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths;
use stepmark_model::{TrajectoryId, UserId, WorklistId};

#[derive(Deserialize)]
pub struct Returned {
    trajectory: TrajectoryId,
    reviewer: UserId,
    note: String,
}

pub async fn send_back(
    visit: Visit,
    Id(id): Id<WorklistId>,
    Fields(Returned { trajectory, reviewer, note }): Fields<Returned>,
) -> Reply {
    visit.service.send_back(&visit.actor, id, trajectory, reviewer, &note).await?;
    redirect(&paths::queues::QUEUE.with(id))
}
