//! Decision points: marking them, and which of them a review asks about.

use super::require_step;
use crate::access::in_step_order;
use crate::{Actor, Service};
use stepmark_model::{Answer, Result, ReviewKey, Rubric, Story, TrajectoryId};
use stepmark_store::Conn;

pub(crate) struct Points {
    pub asked: Vec<String>,
    /// Marked after the review was submitted.
    pub later: Vec<String>,
    pub are_fixed: bool,
}

/// A step that the reviewer has answered stays theirs even if someone else takes its mark off.
pub(crate) async fn decision_points(
    conn: &mut Conn,
    key: ReviewKey,
    story: &Story,
    own: &[Answer],
    submitted_under: Option<&Rubric>,
) -> Result<Points> {
    if let Some(worklist) = key.worklist
        && let Some(fixed) = conn.item(worklist, key.trajectory).await?.decision_points
    {
        // Those that lie in a hidden future are left out.
        return Ok(Points { asked: in_step_order(story, &fixed), later: Vec::new(), are_fixed: true });
    }
    let answered: Vec<String> =
        own.iter().filter(|answer| !answer.is_blank()).map(|answer| answer.question.span.clone()).collect();
    let spans = [conn.decision_points(key.trajectory).await?, answered.clone()].concat();
    let user_turns = story.simulated_turns();
    // Had it been marked before, the review could not have been submitted without it.
    let is_later = |span: &String| {
        let lacks_answers = |rubric: &Rubric| {
            rubric
                .missing(std::slice::from_ref(span), &user_turns, own)
                .iter()
                .any(|question| question.span == *span)
        };
        !answered.contains(span) && submitted_under.is_some_and(lacks_answers)
    };
    let (later, asked) = in_step_order(story, &spans).into_iter().partition(is_later);
    Ok(Points { asked, later, are_fixed: false })
}

impl Service {
    /// Points fixed in a queue or round stay as they are.
    pub async fn mark_decision_point(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        span: &str,
    ) -> Result<()> {
        let record = self.record(actor, trajectory).await?;
        let span = &self.keep_redacted(trajectory, span.to_owned()).await?;
        require_step(&record.story, span)?;
        let mut tx = self.store.write().await?;
        tx.mark_decision_point(trajectory, span, actor.id()).await?;
        tx.commit().await
    }

    pub async fn unmark_decision_point(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        span: &str,
    ) -> Result<()> {
        // Fails unless the actor may read it.
        self.record(actor, trajectory).await?;
        let mut tx = self.store.write().await?;
        tx.unmark_decision_point(trajectory, span).await?;
        tx.commit().await
    }
}
