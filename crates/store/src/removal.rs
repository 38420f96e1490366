//! Deleting trajectories.

use stepmark_model::Result;

use crate::sql::{from_row, params};
use crate::{Conn, trajectory_fingerprint};

/// Whether someone has begun to review the trajectory `t`, commented on it, marked a step or put it in a round.
const WORKED_ON: &str = "(EXISTS (SELECT 1 FROM reviews v WHERE v.trajectory_id = t.id)
    OR EXISTS (SELECT 1 FROM comments c WHERE c.trajectory_id = t.id)
    OR EXISTS (SELECT 1 FROM decision_points d WHERE d.trajectory_id = t.id AND d.marked_by IS NOT NULL)
    OR EXISTS (SELECT 1 FROM items i JOIN worklists w ON w.id = i.worklist_id WHERE i.trajectory_id = t.id AND w.kind = 'round'))";

pub struct Removable {
    pub id: i64,
    pub worked_on: bool,
    pub bytes: i64,
}

from_row!(Removable { id, worked_on, bytes });

impl Conn {
    /// The trajectories of `run`, or of any, that have not changed since `time`.
    pub async fn removable(&mut self, run: Option<i64>, time: i64) -> Result<Vec<Removable>> {
        let sql = format!(
            "SELECT t.id, {WORKED_ON},
             (SELECT CAST(COALESCE(SUM(LENGTH(structure) + LENGTH(content) + LENGTH(source)), 0) AS BIGINT)
              FROM segments s WHERE s.trajectory_id = t.id)
             FROM trajectories t WHERE ($1 IS NULL OR t.run_id = $1) AND t.updated_at <= $2 ORDER BY t.id"
        );
        self.all(&sql, params![run, time]).await
    }

    /// False if it stays because it has been worked on. The caller holds its lock.
    pub async fn delete_trajectory(&mut self, id: i64, with_labels: bool) -> Result<bool> {
        if with_labels {
            let sql =
                "DELETE FROM labels WHERE review_id IN (SELECT id FROM reviews WHERE trajectory_id = $1)";
            self.execute(sql, params![id]).await?;
            self.execute("DELETE FROM reviews WHERE trajectory_id = $1", params![id]).await?;
        }
        let sql = format!(
            "DELETE FROM trajectories AS t WHERE t.id = $1 AND ($2 OR NOT {WORKED_ON}) RETURNING run_id, source_id, digest, format"
        );
        let deleted: Option<(i64, (String, String), String)> =
            self.optional(&sql, params![id, with_labels]).await?;
        let Some((run, (source_id, digest), format)) = deleted else { return Ok(false) };
        // Feedback whose trace never came has no format, and was no trajectory of the run.
        if !format.is_empty() {
            self.note_deleted(run, trajectory_fingerprint(&source_id, &digest)).await?;
        }
        Ok(true)
    }

    pub async fn delete_empty_runs(&mut self) -> Result<()> {
        let empty = "FROM runs WHERE NOT EXISTS (SELECT 1 FROM trajectories t WHERE t.run_id = runs.id)";
        self.execute(&format!("DELETE FROM partial_imports WHERE run IN (SELECT name {empty})"), params![])
            .await?;
        self.execute(&format!("DELETE {empty}"), params![]).await.map(drop)
    }
}
