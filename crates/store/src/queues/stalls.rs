//! Reviews that a queue asks for and nobody may give.

use stepmark_model::{Result, TrajectoryId, WorklistId};

use crate::db::params;
use crate::restrictions::is_open_to;
use crate::{Conn, Tx};

impl Conn {
    /// Each item with more reviews to hand out than people who may take one, and by how many.
    pub async fn stalled_items(&mut self, worklist: WorklistId) -> Result<Vec<(TrajectoryId, i64)>> {
        let is_open =
            is_open_to("(SELECT t.run_id FROM trajectories t WHERE t.id = i.trajectory_id)", "u.id");
        let sql = &format!("SELECT trajectory_id, lacking FROM (
                SELECT i.trajectory_id, COUNT(*) - (
                    SELECT COUNT(*) FROM worklist_reviewers m JOIN users u ON u.id = m.user_id WHERE m.worklist_id = $1 AND u.active AND {is_open}
                    AND NOT EXISTS (SELECT 1 FROM slots own WHERE own.item_id = i.id AND own.reviewer_id = u.id)
                    AND NOT EXISTS (SELECT 1 FROM skips k WHERE k.item_id = i.id AND k.reviewer_id = u.id)
                    AND NOT EXISTS (SELECT 1 FROM reviews v WHERE v.trajectory_id = i.trajectory_id AND v.reviewer_id = u.id AND v.gold)
                ) AS lacking
                FROM items i JOIN slots s ON s.item_id = i.id
                WHERE i.worklist_id = $1 AND i.gold_of IS NULL AND NOT s.done AND s.reviewer_id IS NULL GROUP BY i.id, i.trajectory_id
            ) open_items WHERE lacking > 0 ORDER BY trajectory_id");
        self.pairs(["trajectory_id", "lacking"], sql, params![worklist]).await
    }
}

impl Tx {
    /// Lets those who skipped an item take it after all.
    pub async fn forget_skips(&mut self, worklist: WorklistId, trajectory: TrajectoryId) -> Result<()> {
        let sql = "DELETE FROM skips WHERE item_id IN (SELECT id FROM items WHERE worklist_id = $1 AND trajectory_id = $2)";
        self.execute(sql, params![worklist, trajectory]).await.map(drop)
    }
}
