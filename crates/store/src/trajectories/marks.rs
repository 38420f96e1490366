//! What people attach to a trajectory: tags and decision points.

use crate::db::{bind_list, params};
use crate::{Conn, Tx, Viewing};
use stepmark_model::{Marks, Result, RunId, TrajectoryId, UserId};

impl Conn {
    /// Sorted, so that both databases export alike.
    pub async fn marks(&mut self, viewer: impl Viewing, trajectory: TrajectoryId) -> Result<Marks> {
        let sql = format!(
            "SELECT DISTINCT tag FROM tags g WHERE trajectory_id = $2 AND {}",
            self.rules(viewer).await?.among("($2)").tag_is_visible()
        );
        let mut marks = Marks {
            tags: self.all(&sql, params![viewer, trajectory]).await?,
            decision_points: self.decision_points(trajectory).await?,
        };
        marks.tags.sort();
        marks.decision_points.sort();
        Ok(marks)
    }

    /// Each trajectory of the run with each of its tags.
    pub async fn tagged_in(
        &mut self,
        viewer: impl Viewing,
        run: RunId,
    ) -> Result<Vec<(TrajectoryId, String)>> {
        let sql = format!(
            "SELECT DISTINCT t.id, g.tag FROM trajectories t JOIN tags g ON g.trajectory_id = t.id WHERE t.run_id = $2 AND {}",
            self.rules(viewer).await?.tag_is_visible()
        );
        self.pairs(["id", "tag"], &sql, params![viewer, run]).await
    }

    /// The span ids of the steps marked as decision points, in no order.
    pub async fn decision_points(&mut self, trajectory: TrajectoryId) -> Result<Vec<String>> {
        self.all("SELECT span FROM decision_points WHERE trajectory_id = $1", params![trajectory]).await
    }
}

impl Tx {
    pub async fn add_tag(&mut self, trajectory: TrajectoryId, tag: &str, by: Option<UserId>) -> Result<()> {
        let sql = "INSERT INTO tags (trajectory_id, tag, tagged_by) SELECT id, $2, $3 FROM trajectories WHERE id = $1
                   ON CONFLICT DO NOTHING";
        self.execute(sql, params![trajectory, tag, by]).await.map(drop)
    }

    /// Of up to a few hundred trajectories. A tag that the viewer may not see stays.
    pub async fn remove_tag(
        &mut self,
        viewer: impl Viewing,
        trajectories: &[TrajectoryId],
        tag: &str,
    ) -> Result<()> {
        let mut values = params![viewer, tag];
        let list = bind_list(&mut values, trajectories.iter().copied());
        let sql = format!(
            "DELETE FROM tags AS g WHERE g.tag = $2 AND g.trajectory_id IN {list} AND {}",
            self.rules(viewer).await?.tag_is_visible()
        );
        self.execute(&sql, values).await.map(drop)
    }

    pub async fn add_marks(&mut self, trajectory: TrajectoryId, marks: &Marks) -> Result<()> {
        for tag in &marks.tags {
            self.add_tag(trajectory, tag, None).await?;
        }
        for span in &marks.decision_points {
            self.mark_decision_point(trajectory, span, None).await?;
        }
        Ok(())
    }

    pub async fn mark_decision_point(
        &mut self,
        trajectory: TrajectoryId,
        span: &str,
        by: Option<UserId>,
    ) -> Result<()> {
        let sql = "INSERT INTO decision_points (trajectory_id, span, marked_by) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.execute(sql, params![trajectory, span, by]).await.map(drop)
    }

    pub async fn unmark_decision_point(
        &mut self,
        trajectory: TrajectoryId,
        span: &str,
        only_by: Option<UserId>,
    ) -> Result<()> {
        let sql = "DELETE FROM decision_points
                   WHERE trajectory_id = $1 AND span = $2 AND ($3 IS NULL OR marked_by = $3)";
        self.execute(sql, params![trajectory, span, only_by]).await.map(drop)
    }
}
