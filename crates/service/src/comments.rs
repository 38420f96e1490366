//! Threads of comments on steps.

use stepmark_model::{Comment, Error, MAX_NOTE, Result, phrase};

use crate::grading::require_step;
use crate::{Actor, Service, is_usable_note};

impl Service {
    /// Returns the trajectory's comments as they now stand.
    pub async fn comment(
        &self,
        actor: &Actor,
        trajectory: i64,
        span: &str,
        text: &str,
    ) -> Result<Vec<Comment>> {
        let author = actor.person()?.id;
        require_step(&self.record(actor, trajectory).await?.story, span)?;
        if !is_usable_note(text) {
            return Err(Error::invalid(phrase!(
                "A comment has 1 to {MAX_NOTE} characters.",
                "评论须为 1 至 {MAX_NOTE} 个字符。"
            )));
        }
        let mut tx = self.store.write().await?;
        tx.insert_comment(trajectory, span, author, text.trim()).await?;
        let comments = tx.visible_comments(author, trajectory).await?;
        tx.commit().await.map(|()| comments)
    }

    /// Only its author can.
    pub async fn delete_comment(&self, actor: &Actor, comment: i64) -> Result<()> {
        let author = actor.person()?.id;
        let mut tx = self.store.write().await?;
        tx.delete_comment(comment, author).await?;
        tx.commit().await
    }
}
