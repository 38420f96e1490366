//! Sending a review back to its reviewer.

use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths;

#[derive(Deserialize)]
pub struct Returned {
    trajectory: i64,
    reviewer: i64,
    note: String,
}

pub async fn send_back(
    visit: Visit,
    Id(id): Id,
    Fields(Returned { trajectory, reviewer, note }): Fields<Returned>,
) -> Reply {
    visit.service.send_back(&visit.actor, id, trajectory, reviewer, &note).await?;
    redirect(&paths::queues::QUEUE.with(id))
}
