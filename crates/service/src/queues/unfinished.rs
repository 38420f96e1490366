//! Queues and rounds whose filling or updating is not done. Their slots do not yet show every review that they ask for.

use std::collections::HashSet;

use serde::Deserialize;
use stepmark_model::{Error, Result, TrajectoryId, WorklistId};
use stepmark_store::{Conn, Job, JobKind};

use super::filling::NewItems;

fn to_be_added(job: &Job) -> Result<Vec<TrajectoryId>> {
    if job.kind != JobKind::AddItems {
        return Ok(Vec::new());
    }
    let NewItems { items, .. } = NewItems::deserialize(&job.input).map_err(Error::internal)?;
    Ok(items.iter().map(|item| item.trajectory).collect())
}

/// The trajectories that a job is to add to it. Some may be there already.
pub(crate) async fn entering(conn: &mut Conn, worklist: WorklistId) -> Result<HashSet<TrajectoryId>> {
    let mut all = HashSet::new();
    for job in conn.jobs_on_items(Some(worklist)).await? {
        all.extend(to_be_added(&job)?);
    }
    Ok(all)
}

/// The name of one whose unfinished job concerns any of these trajectories.
pub(crate) async fn unfinished_worklist(
    conn: &mut Conn,
    trajectories: &HashSet<TrajectoryId>,
) -> Result<Option<String>> {
    for job in conn.jobs_on_items(None).await? {
        let concerned = match job.kind {
            JobKind::AddItems => to_be_added(&job)?,
            _ => conn.item_trajectories(WorklistId(job.subject)).await?,
        };
        if concerned.iter().any(|id| trajectories.contains(id)) {
            let mut lists = conn.worklists().await?.into_iter();
            if let Some(list) = lists.find(|list| list.id == WorklistId(job.subject)) {
                return Ok(Some(list.name));
            }
        }
    }
    Ok(None)
}
