//! Gold: items on which a lead has given a verdict, handed out again to check reviewers.

use stepmark_model::{Result, RubricId, TrajectoryId, UserId, WorklistId};

use crate::access::{IS_GOLD, IS_UNSEEN, MIXES_IN_GOLD, RUBRIC_OF_ITEM, is_gold_for_worklist, may_be_gold};
use crate::db::{from_row, params};
use crate::{Conn, Tx, Viewing};

pub struct Gold {
    pub trajectory: TrajectoryId,
    /// The queue or round in which it was decided.
    pub decided_in: WorklistId,
    pub rubric_id: RubricId,
}

from_row!(Gold { trajectory = "trajectory_id", decided_in = "worklist_id", rubric_id });

fn gold_columns() -> String {
    format!("i.trajectory_id, i.worklist_id, {RUBRIC_OF_ITEM} AS rubric_id")
}

impl Conn {
    pub async fn gold_count(&mut self) -> Result<i64> {
        self.one(&format!("SELECT COUNT(DISTINCT i.trajectory_id) FROM items i WHERE {IS_GOLD}"), params![])
            .await
    }

    /// The gold that a person has had no part in.
    pub async fn unseen_gold(&mut self, user: UserId) -> Result<Vec<Gold>> {
        let sql =
            format!("SELECT {} FROM items i WHERE {IS_GOLD} AND {IS_UNSEEN} ORDER BY i.id", gold_columns());
        self.all(&sql, params![user]).await
    }

    /// The part of that which a queue or practice could hand them.
    pub async fn gold_for(&mut self, user: UserId, worklist: WorklistId) -> Result<Vec<Gold>> {
        let sql = format!(
            "SELECT {} FROM worklists w CROSS JOIN items i WHERE w.id = $2 AND {} ORDER BY i.id",
            gold_columns(),
            is_gold_for_worklist()
        );
        self.all(&sql, params![user, worklist]).await
    }

    /// Whether it is a queue that hands the person gold unannounced.
    pub async fn mixes_in_gold(&mut self, user: UserId, worklist: WorklistId) -> Result<bool> {
        let sql = format!("SELECT EXISTS (SELECT 1 FROM worklists w WHERE w.id = $2 AND {MIXES_IN_GOLD})");
        self.one(&sql, params![user, worklist]).await
    }

    /// The queues with gold in which the person holds something unsubmitted, and none of that is gold.
    pub async fn queues_with_ordinary_item_in_hand(&mut self, user: UserId) -> Result<Vec<WorklistId>> {
        let sql = format!(
            "SELECT w.id FROM slots s JOIN items i ON i.id = s.item_id JOIN worklists w ON w.id = i.worklist_id
             WHERE s.reviewer_id = $1 AND NOT s.done AND s.sent_back IS NULL AND {MIXES_IN_GOLD}
             GROUP BY w.id HAVING COUNT(i.gold_of) = 0 ORDER BY w.id"
        );
        self.all(&sql, params![user]).await
    }

    /// A queue with gold that could hand the viewer the trajectory, as gold or not.
    pub async fn queue_that_may_hand_out(
        &mut self,
        viewer: impl Viewing,
        trajectory: TrajectoryId,
    ) -> Result<Option<WorklistId>> {
        let sql = format!("SELECT MIN(worklist_id) FROM ({}) gold WHERE trajectory_id = $2", may_be_gold());
        self.one(&sql, params![viewer, trajectory]).await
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

    /// Gives a reviewer a gold trajectory, with the decision points that it was graded on in `source`, if any.
    pub async fn hand_out_gold(
        &mut self,
        worklist: WorklistId,
        trajectory: TrajectoryId,
        source: WorklistId,
        reviewer: UserId,
    ) -> Result<()> {
        let sql = "INSERT INTO items (worklist_id, trajectory_id, decision_points, point_count, place, blind, gold_of)
                   SELECT $1, trajectory_id, CASE WHEN point_count > 0 THEN decision_points END, point_count, 0, FALSE, worklist_id
                   FROM items WHERE worklist_id = $3 AND trajectory_id = $2 ON CONFLICT DO NOTHING";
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
