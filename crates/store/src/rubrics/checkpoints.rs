//! Tasks' checkpoints.

use stepmark_model::{Checkpoint, CheckpointId, Result, TrajectoryId};

use crate::db::{from_row, params};
use crate::{Conn, Tx};

from_row!(Checkpoint { id, name, condition = "pass_condition", retired });

impl Conn {
    /// Whether any trajectory has its task.
    pub async fn is_checkpoint_in_use(&mut self, id: CheckpointId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM checkpoints c JOIN trajectories t ON t.suite = c.suite AND t.task = c.task WHERE c.id = $1)";
        self.one(sql, params![id]).await
    }

    /// Those of the trajectory's task, retired ones included.
    pub async fn checkpoints(&mut self, trajectory: TrajectoryId) -> Result<Vec<Checkpoint>> {
        let sql = "SELECT c.id, c.name, c.pass_condition, c.retired FROM checkpoints c
                   JOIN trajectories t ON t.suite = c.suite AND t.task = c.task WHERE t.id = $1 ORDER BY c.id";
        self.all(sql, params![trajectory]).await
    }
}

impl Tx {
    /// False if the trajectory has no task.
    pub async fn insert_checkpoint(
        &mut self,
        trajectory: TrajectoryId,
        name: &str,
        condition: &str,
    ) -> Result<bool> {
        let sql = "INSERT INTO checkpoints (suite, task, name, pass_condition, retired)
                   SELECT suite, task, $2, $3, FALSE FROM trajectories WHERE id = $1 AND task IS NOT NULL";
        Ok(self.execute(sql, params![trajectory, name, condition]).await? > 0)
    }

    pub async fn retire_checkpoint(&mut self, id: CheckpointId) -> Result<()> {
        self.execute("UPDATE checkpoints SET retired = TRUE WHERE id = $1", params![id]).await.map(drop)
    }
}
