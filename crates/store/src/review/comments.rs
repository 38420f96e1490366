//! Comments on steps.

use stepmark_model::{Comment, CommentId, Result, TrajectoryId, UserId};

use crate::db::{from_row, params};
use crate::{Conn, Tx, Viewing, now};

from_row!(Comment { id, span, author_id, author, text, created_at });

impl Conn {
    /// The viewer's own, and others' unless the viewer or their author is reviewing the trajectory blind.
    pub async fn visible_comments(
        &mut self,
        viewer: impl Viewing,
        trajectory: TrajectoryId,
    ) -> Result<Vec<Comment>> {
        let sql = format!(
            "SELECT c.id, c.span, c.author_id, u.name AS author, c.text, c.created_at FROM comments c JOIN users u ON u.id = c.author_id
             WHERE c.trajectory_id = $2 AND {} ORDER BY c.id",
            self.rules(viewer).await?.among("($2)").remark_is_visible("$2", "u.id")
        );
        self.all(&sql, params![viewer, trajectory]).await
    }
}

impl Tx {
    pub async fn insert_comment(
        &mut self,
        trajectory: TrajectoryId,
        span: &str,
        author: UserId,
        text: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO comments (trajectory_id, span, author_id, text, created_at) VALUES ($1, $2, $3, $4, $5)";
        self.execute(sql, params![trajectory, span, author, text, now()]).await.map(drop)
    }

    pub async fn delete_comment(&mut self, id: CommentId, author: UserId) -> Result<()> {
        self.execute("DELETE FROM comments WHERE id = $1 AND author_id = $2", params![id, author])
            .await
            .map(drop)
    }
}
