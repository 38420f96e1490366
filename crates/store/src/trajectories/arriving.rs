//! Live trajectories that show no end.

use std::collections::HashSet;

use stepmark_model::{Result, TrajectoryId};

use crate::db::params;
use crate::{Conn, Lock, Tx, now};

/// Long enough for a slow tool, or a user who is thinking.
const SILENCE_MS: i64 = 10 * 60 * 1000;

/// One to which nothing has been added since this time is taken to have ended.
pub(super) fn quiet_since() -> i64 {
    now() - SILENCE_MS
}

impl Conn {
    pub async fn arriving_trajectories(&mut self) -> Result<HashSet<TrajectoryId>> {
        Ok(self.all("SELECT id FROM trajectories WHERE is_arriving", params![]).await?.into_iter().collect())
    }

    /// A few dozen of those.
    pub async fn gone_quiet(&mut self) -> Result<Vec<TrajectoryId>> {
        let sql =
            "SELECT id FROM trajectories WHERE is_arriving AND updated_at <= $1 ORDER BY updated_at LIMIT 50";
        let mut ids: Vec<TrajectoryId> = self.all(sql, params![quiet_since()]).await?;
        ids.sort();
        Ok(ids)
    }
}

impl Tx {
    /// It is checked again, as one to which nothing more will come. Its revision rises, so that no cached reading stands.
    pub async fn end_trajectory(&mut self, id: TrajectoryId) -> Result<()> {
        self.lock(Lock::Trajectory(id)).await?;
        let sql = "UPDATE trajectories SET is_arriving = FALSE, revision = revision + 1 WHERE id = $1 AND is_arriving AND updated_at <= $2";
        if self.execute(sql, params![id, quiet_since()]).await? > 0 {
            self.index_trajectory(id).await?;
        }
        Ok(())
    }
}
