//! Deleting a run, or what has grown old. People's work is never deleted unless it is named.

use stepmark_model::{Error, Removal, Removed, Result, Role, TrajectoryId, phrase};
use stepmark_store::{Conn, Lock, Removable, now};

use crate::{Actor, Service, fingerprint};
use stepmark_store::DAY_MS;

/// What a removal would do, as things stand.
pub(crate) struct Plan {
    pub preview: Removed,
    going: Vec<Removable>,
    /// Nothing goes that has changed since.
    cutoff: i64,
}

pub(crate) async fn plan(conn: &mut Conn, removal: &Removal) -> Result<Plan> {
    let Removal { run, older_than_days, including, .. } = removal;
    let run_id = match run {
        Some(run) => Some(conn.require_run(run).await?),
        None if older_than_days.is_some() => None,
        None => return Err(Error::invalid(phrase!("Give a run, an age or both.", "请指定运行或天数。"))),
    };
    let cutoff = older_than_days.map_or(i64::MAX, |days| now() - i64::from(days) * DAY_MS);
    let matching = conn.removable(run_id, cutoff).await?;
    if let Some(stray) = including.iter().find(|&&id| !matching.iter().any(|each| each.id == id)) {
        let message = phrase!(
            "Trajectory {stray} is not among those that match. Nothing was deleted.",
            "轨迹 {stray} 不在匹配范围内。未删除任何内容。"
        );
        return Err(Error::invalid(message).in_field("including"));
    }
    let (going, kept): (Vec<_>, Vec<_>) =
        matching.into_iter().partition(|each| !each.worked_on || including.contains(&each.id));
    let ids: Vec<TrajectoryId> = going.iter().map(|each| each.id).collect();
    let losses = conn.lost_with(&ids).await?;
    let joined_run = match run_id {
        Some(run) => conn.run_of_conversations(run).await?.map(|joined| joined.name),
        None => None,
    };
    let preview = Removed {
        joined_run,
        deleted: going.len() as i64,
        bytes: going.iter().map(|each| each.bytes).sum(),
        kept: kept.iter().map(|each| each.id).collect(),
        fingerprint: fingerprint(&(&ids, &losses))?,
        losses,
    };
    Ok(Plan { preview, going, cutoff })
}

impl Service {
    /// The dry run: what would go, as things stand.
    pub async fn preview_removal(&self, actor: &Actor, removal: &Removal) -> Result<Removed> {
        actor.require(Role::Lead)?;
        Ok(plan(&mut self.store.read().await?, removal).await?.preview)
    }

    pub async fn remove(&self, actor: &Actor, removal: &Removal) -> Result<Removed> {
        actor.require(Role::Lead)?;
        let Plan { preview, going, cutoff } = plan(&mut self.store.read().await?, removal).await?;
        if removal.seen.as_ref().is_some_and(|seen| *seen != preview.fingerprint) {
            return Err(Error::conflict(phrase!(
                "Nothing was deleted, because this is not what the dry run showed. Trajectories that would go now: {n}. Do the dry run again.",
                "未删除任何内容：当前范围与试运行所示不同，现在将删除 {n} 条轨迹。请重新试运行。",
                n = preview.deleted
            )));
        }
        let mut removed = Removed {
            kept: preview.kept,
            joined_run: preview.joined_run,
            fingerprint: preview.fingerprint,
            ..Removed::default()
        };
        let mut spared = Vec::new();
        for some in going.chunks(100) {
            let mut tx = self.store.write_bulk().await?;
            let mut gone = Vec::new();
            for each in some {
                tx.lock(Lock::Trajectory(each.id)).await?;
                if tx.delete_trajectory(each.id, removal.including.contains(&each.id), cutoff).await? {
                    gone.push(each.id);
                    removed.bytes += each.bytes;
                } else {
                    spared.push(each.id);
                }
            }
            removed.deleted += gone.len() as i64;
            if !gone.is_empty() {
                let (count, run) = (gone.len(), removal.run.as_deref().unwrap_or("all runs"));
                tx.audit(actor.name(), "delete", &format!("{count} trajectories of {run}")).await?;
                tx.delete_empty_runs().await?;
                tx.delete_jobs_on_trajectories(&gone).await?;
                tx.commit().await?;
            }
        }
        // Someone began on these meanwhile.
        let still_there = self.store.read().await?.lost_with(&spared).await?;
        for (loss, count) in preview.losses.0 {
            removed.losses.add(loss, count - still_there.0.get(&loss).unwrap_or(&0));
        }
        removed.kept.extend(spared);
        if removed.deleted > 0 {
            self.store.reclaim_space().await?;
        }
        Ok(removed)
    }
}
