//! The scale of a run's rewards. Changing it has the run graded by code again.

use stepmark_model::{Result, RunId, TrajectoryId};

use crate::db::{from_row, params};
use crate::suites::suite_of;
use crate::{Conn, Priority, Tx, Viewing};

pub struct RewardScale {
    pub run: RunId,
    /// The least reward that passes, if the run sets one.
    pub pass_at: Option<f64>,
    pub goes_above_one: bool,
}

from_row!(RewardScale { run = "id", pass_at, goes_above_one = "rewards_above_one" });

impl Conn {
    pub async fn reward_scale(&mut self, run: &str) -> Result<RewardScale> {
        self.one("SELECT id, pass_at, rewards_above_one FROM runs WHERE name = $1", params![run]).await
    }

    /// Not by the run's name, which may have changed since the trajectory was read.
    pub async fn reward_scale_of(&mut self, trajectory: TrajectoryId) -> Result<RewardScale> {
        let sql = "SELECT r.id, r.pass_at, r.rewards_above_one FROM runs r JOIN trajectories t ON t.run_id = r.id WHERE t.id = $1";
        self.one(sql, params![trajectory]).await
    }

    /// The newest other run of the suite whose rewards go above 1.
    pub async fn peer_above_one(
        &mut self,
        viewer: impl Viewing,
        run: RunId,
        suite: &str,
    ) -> Result<Option<String>> {
        let sql = format!(
            "SELECT r.name FROM runs r WHERE r.id <> $1 AND COALESCE(r.pass_at > 1, r.rewards_above_one) AND {}
             AND EXISTS (SELECT 1 FROM trajectories t WHERE t.run_id = r.id AND t.suite = $2) ORDER BY r.id DESC LIMIT 1",
            self.rules(viewer).await?.run_is_visible("r.id")
        );
        self.optional(&sql, params![run, suite]).await
    }

    pub async fn runs_in_suite(&mut self, suite: &str) -> Result<Vec<RunId>> {
        let sql = format!(
            "SELECT DISTINCT r.id FROM trajectories t JOIN runs r ON r.id = t.run_id WHERE {} = $1 ORDER BY 1",
            suite_of()
        );
        self.all(&sql, params![suite]).await
    }
}

impl Tx {
    /// False if it was so already.
    pub async fn set_pass_at(&mut self, run: RunId, least: Option<f64>) -> Result<bool> {
        let sql = "UPDATE runs SET pass_at = $2 WHERE id = $1 AND pass_at IS DISTINCT FROM $2";
        let changed = self.execute(sql, params![run, least]).await? > 0;
        if changed {
            self.screen_run(run, Priority::Awaited).await?;
        }
        Ok(changed)
    }

    /// The outcomes stored so far are wrong, so the run is graded again before anything else is done.
    pub async fn note_reward_above_one(&mut self, run: RunId) -> Result<()> {
        let sql = "UPDATE runs SET rewards_above_one = TRUE WHERE id = $1 AND NOT rewards_above_one";
        if self.execute(sql, params![run]).await? > 0 {
            self.screen_run(run, Priority::Correction).await?;
        }
        Ok(())
    }

    /// For when another scorer may give the run's rewards.
    pub async fn forget_reward_scale(&mut self, run: RunId) -> Result<()> {
        self.execute("UPDATE runs SET rewards_above_one = FALSE WHERE id = $1", params![run]).await?;
        self.screen_run(run, Priority::Awaited).await
    }
}
