//! Gold: items on which a lead has given a verdict, handed out again to check reviewers.

use stepmark_model::{Result, RubricId, TrajectoryId, UserId, WorklistId};

use crate::db::{from_row, params};
use crate::{Conn, Tx};

/// The gold items `g`, with their rubric version `r`. A task that was found broken checks nobody.
const GOLD: &str = "FROM items g JOIN worklists w ON w.id = g.worklist_id JOIN rubric_versions r ON r.id = w.rubric_version_id
    WHERE g.trajectory_id IN (SELECT trajectory_id FROM decisions) AND NOT g.blind
    AND EXISTS (SELECT 1 FROM decisions d WHERE d.trajectory_id = g.trajectory_id AND d.worklist_id = g.worklist_id)
    AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.trajectory_id = g.trajectory_id AND d.why = 'broken_task'
        AND d.id = (SELECT MAX(e.id) FROM decisions e WHERE e.trajectory_id = d.trajectory_id AND e.span = d.span AND e.criterion = d.criterion
            AND (SELECT COUNT(DISTINCT v.rubric_id) FROM rubric_versions v WHERE v.id IN (d.rubric_version_id, e.rubric_version_id)) = 1))";

pub struct Gold {
    pub trajectory: TrajectoryId,
    /// The queue or round in which it was decided.
    pub decided_in: WorklistId,
    pub rubric_id: RubricId,
}

from_row!(Gold { trajectory = "trajectory_id", decided_in = "worklist_id", rubric_id });

impl Conn {
    pub async fn gold_count(&mut self) -> Result<i64> {
        self.one(&format!("SELECT COUNT(DISTINCT g.trajectory_id) {GOLD}"), params![]).await
    }

    /// How much gold a person has been handed in queues, and not submitted.
    pub async fn gold_in_hand(&mut self, user: UserId) -> Result<i64> {
        let sql = "SELECT COUNT(*) FROM slots s JOIN items i ON i.id = s.item_id JOIN worklists w ON w.id = i.worklist_id
                   WHERE s.reviewer_id = $1 AND NOT s.done AND s.sent_back IS NULL
                   AND i.gold_of IS NOT NULL AND w.kind = 'queue'";
        self.one(sql, params![user]).await
    }

    /// The gold that a person has had no part in.
    /// With `within`, it leaves out what that queue holds as ordinary items.
    pub async fn unseen_gold(&mut self, user: UserId, within: Option<WorklistId>) -> Result<Vec<Gold>> {
        let sql = format!(
            "SELECT g.trajectory_id, g.worklist_id, r.rubric_id {GOLD}
             AND NOT EXISTS (SELECT 1 FROM reviews v WHERE v.trajectory_id = g.trajectory_id AND v.reviewer_id = $1)
             AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.trajectory_id = g.trajectory_id AND d.decided_by = $1)
             AND NOT EXISTS (SELECT 1 FROM items i WHERE i.trajectory_id = g.trajectory_id AND (
                 i.worklist_id = $2 AND i.gold_of IS NULL
                 OR EXISTS (SELECT 1 FROM slots s WHERE s.item_id = i.id AND s.reviewer_id = $1)
                 OR EXISTS (SELECT 1 FROM skips k WHERE k.item_id = i.id AND k.reviewer_id = $1)))
             ORDER BY g.id"
        );
        self.all(&sql, params![user, within]).await
    }
}

impl Tx {
    /// Readies a gold item to become an ordinary one. Whoever is still at work on it has seen no verdict, and goes on.
    pub(crate) async fn retire_gold(&mut self, worklist: WorklistId, trajectory: TrajectoryId) -> Result<()> {
        let sql =
            "SELECT id FROM items WHERE worklist_id = $1 AND trajectory_id = $2 AND gold_of IS NOT NULL";
        let Some(item) = self.optional::<i64>(sql, params![worklist, trajectory]).await? else {
            return Ok(());
        };
        self.execute("DELETE FROM slots WHERE item_id = $1 AND done", params![item]).await?;
        let sql =
            "UPDATE reviews SET gold = FALSE WHERE worklist_id = $1 AND trajectory_id = $2 AND revision = 0";
        self.execute(sql, params![worklist, trajectory]).await.map(drop)
    }

    /// Gives a reviewer a gold trajectory, with the decision points that it was graded on in `source`.
    pub async fn hand_out_gold(
        &mut self,
        worklist: WorklistId,
        trajectory: TrajectoryId,
        source: WorklistId,
        reviewer: UserId,
    ) -> Result<()> {
        let sql = "INSERT INTO items (worklist_id, trajectory_id, decision_points, point_count, place, blind, gold_of)
                   SELECT $1, trajectory_id, decision_points, point_count, 0, FALSE, worklist_id FROM items
                   WHERE worklist_id = $3 AND trajectory_id = $2 ON CONFLICT DO NOTHING";
        self.execute(sql, params![worklist, trajectory, source]).await?;
        self.insert_slot(worklist, trajectory, Some(reviewer)).await
    }

    pub async fn take_back_unstarted_gold(&mut self, worklist: WorklistId) -> Result<()> {
        // The subquery does not refer to the outer table, or SQLite would run it again for every slot.
        let sql = "DELETE FROM slots WHERE id IN (SELECT s.id FROM items i JOIN slots s ON s.item_id = i.id
            WHERE i.worklist_id = $1 AND i.gold_of IS NOT NULL AND NOT s.done
            AND NOT EXISTS (SELECT 1 FROM reviews v WHERE v.worklist_id = $1 AND v.trajectory_id = i.trajectory_id AND v.reviewer_id = s.reviewer_id))";
        self.execute(sql, params![worklist]).await.map(drop)
    }
}
