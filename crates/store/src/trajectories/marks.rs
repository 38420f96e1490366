//! What people attach to a trajectory: tags and decision points.

use crate::db::params;
use crate::{Conn, Tx};
use stepmark_model::{Marks, Result};

impl Conn {
    /// Sorted, so that both databases export alike.
    pub async fn marks(&mut self, trajectory: i64) -> Result<Marks> {
        let mut marks = Marks {
            tags: self.all("SELECT tag FROM tags WHERE trajectory_id = $1", params![trajectory]).await?,
            decision_points: self.decision_points(trajectory).await?,
        };
        marks.tags.sort();
        marks.decision_points.sort();
        Ok(marks)
    }

    /// The span ids of the steps marked as decision points, in no order.
    pub async fn decision_points(&mut self, trajectory: i64) -> Result<Vec<String>> {
        self.all("SELECT span FROM decision_points WHERE trajectory_id = $1", params![trajectory]).await
    }
}

impl Tx {
    pub async fn set_tag(&mut self, trajectory: i64, tag: &str, on: bool) -> Result<()> {
        let sql = if on {
            "INSERT INTO tags (trajectory_id, tag) SELECT id, $2 FROM trajectories WHERE id = $1 ON CONFLICT DO NOTHING"
        } else {
            "DELETE FROM tags WHERE trajectory_id = $1 AND tag = $2"
        };
        self.execute(sql, params![trajectory, tag]).await.map(drop)
    }

    pub async fn add_marks(&mut self, trajectory: i64, marks: &Marks) -> Result<()> {
        for tag in &marks.tags {
            self.set_tag(trajectory, tag, true).await?;
        }
        for span in &marks.decision_points {
            self.mark_decision_point(trajectory, span, None).await?;
        }
        Ok(())
    }

    pub async fn mark_decision_point(&mut self, trajectory: i64, span: &str, by: Option<i64>) -> Result<()> {
        let sql = "INSERT INTO decision_points (trajectory_id, span, marked_by) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.execute(sql, params![trajectory, span, by]).await.map(drop)
    }

    pub async fn unmark_decision_point(&mut self, trajectory: i64, span: &str) -> Result<()> {
        let sql = "DELETE FROM decision_points WHERE trajectory_id = $1 AND span = $2";
        self.execute(sql, params![trajectory, span]).await.map(drop)
    }
}
