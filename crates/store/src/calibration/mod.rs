//! Live discussions. They are in the database, so that every server gives the same position.

use stepmark_model::{Discussion, Result, Topic, UserId, WorklistId};

use crate::db::{from_row, params};
use crate::{Conn, Tx, now};

from_row!(Topic { trajectory = "trajectory_id", question: nested });
from_row!(Discussion { worklist = "worklist_id", led_by = "name", topic: nested, changed_at });

/// Rises even if two servers' clocks differ.
const LATER: &str = "CASE WHEN discussions.changed_at < $2 THEN $2 ELSE discussions.changed_at + 1 END";

impl Conn {
    pub async fn discussions(&mut self) -> Result<Vec<Discussion>> {
        let sql = "SELECT d.worklist_id, u.name, d.trajectory_id, d.span, d.criterion, d.changed_at
                   FROM discussions d JOIN users u ON u.id = d.led_by ORDER BY d.worklist_id";
        self.all(sql, params![]).await
    }
}

impl Tx {
    pub async fn move_discussion(&mut self, worklist: WorklistId, led_by: UserId, to: &Topic) -> Result<()> {
        let sql = format!(
            "INSERT INTO discussions (worklist_id, led_by, trajectory_id, span, criterion, changed_at) VALUES ($1, $3, $4, $5, $6, $2) ON CONFLICT (worklist_id)
             DO UPDATE SET led_by = $3, trajectory_id = $4, span = $5, criterion = $6, changed_at = {LATER}"
        );
        self.execute(
            &sql,
            params![worklist, now(), led_by, to.trajectory, &to.question.span, &to.question.criterion],
        )
        .await
        .map(drop)
    }

    /// Tells those who follow that there is something new to see.
    pub async fn touch_discussion(&mut self, worklist: WorklistId) -> Result<()> {
        self.execute(
            &format!("UPDATE discussions SET changed_at = {LATER} WHERE worklist_id = $1"),
            params![worklist, now()],
        )
        .await
        .map(drop)
    }

    pub async fn end_discussion(&mut self, worklist: WorklistId) -> Result<()> {
        self.execute("DELETE FROM discussions WHERE worklist_id = $1", params![worklist]).await.map(drop)
    }
}
