//! Deleting a run, or what has grown old. People's work is never deleted unless it is named.

use stepmark_model::{Error, Removal, Removed, Result, Role, phrase};
use stepmark_store::{Lock, now};

use crate::runs::require_run;
use crate::sign_in::DAY_MS;
use crate::{Actor, Service};

impl Service {
    pub async fn remove(&self, actor: &Actor, removal: &Removal, dry_run: bool) -> Result<Removed> {
        actor.require(Role::Lead)?;
        let Removal { run, older_than_days, including } = removal;
        let mut conn = self.store.read().await?;
        let run_id = match run {
            Some(run) => Some(require_run(&mut conn, run).await?),
            None if older_than_days.is_some() => None,
            None => return Err(Error::invalid(phrase!("Give a run, an age or both.", "请指定运行或天数。"))),
        };
        let cutoff = older_than_days.map_or(i64::MAX, |days| now() - i64::from(days) * DAY_MS);
        let matching = conn.removable(run_id, cutoff).await?;
        drop(conn);
        if let Some(stray) = including.iter().find(|&&id| !matching.iter().any(|each| each.id == id)) {
            return Err(Error::invalid(phrase!(
                "Trajectory {stray} is not among those that match. Nothing was deleted.",
                "轨迹 {stray} 不在匹配范围内。未删除任何内容。"
            )));
        }

        let mut removed = Removed::default();
        for some in matching.chunks(100) {
            let mut tx = if dry_run { None } else { Some(self.store.write_bulk().await?) };
            let before = removed.deleted;
            for each in some {
                let is_named = including.contains(&each.id);
                let goes = match &mut tx {
                    Some(tx) => {
                        tx.lock(Lock::Trajectory(each.id)).await?;
                        tx.delete_trajectory(each.id, is_named).await?
                    }
                    None => is_named || !each.worked_on,
                };
                if goes {
                    removed.deleted += 1;
                    removed.bytes += each.bytes;
                } else {
                    removed.kept.push(each.id);
                }
            }
            if let Some(mut tx) = tx.filter(|_| removed.deleted > before) {
                let (count, run) = (removed.deleted - before, run.as_deref().unwrap_or("all runs"));
                tx.audit(actor.name(), "delete", &format!("{count} trajectories of {run}")).await?;
                tx.delete_empty_runs().await?;
                tx.commit().await?;
            }
        }
        if !dry_run && removed.deleted > 0 {
            self.store.reclaim_space().await?;
        }
        Ok(removed)
    }
}
