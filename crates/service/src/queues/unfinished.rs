//! Queues and rounds whose filling or updating is not done. Their slots do not yet show every review that they ask for.

use std::collections::HashSet;

use serde::Deserialize;
use stepmark_model::{Error, Result, TrajectoryId, Worklist, WorklistId};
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

/// Whether it may draw from the run.
fn draws_from(queue: &Worklist, run: &str) -> bool {
    let Some(draw) = &queue.draw else { return false };
    queue.closed_at.is_none() && draw.filter.run.as_ref().is_none_or(|name| name == run)
}

/// The name of one whose unfinished job concerns the run, which has these trajectories.
pub(crate) async fn unfinished_worklist(
    conn: &mut Conn,
    run: &str,
    trajectories: &HashSet<TrajectoryId>,
) -> Result<Option<String>> {
    let jobs = conn.jobs_on_items(None).await?;
    if jobs.is_empty() {
        return Ok(None);
    }
    let lists = conn.worklists().await?;
    let any_in_run = |ids: Vec<TrajectoryId>| ids.iter().any(|id| trajectories.contains(id));
    for job in jobs {
        let Some(list) = lists.iter().find(|list| list.id == WorklistId(job.subject)) else { continue };
        let concerns_run = match job.kind {
            JobKind::Draw => draws_from(list, run),
            JobKind::AddItems => any_in_run(to_be_added(&job)?),
            _ => any_in_run(conn.item_trajectories(list.id).await?),
        };
        if concerns_run {
            return Ok(Some(list.name.clone()));
        }
    }
    Ok(None)
}
