//! Decision points: marking them, and which of them a review asks about.

use std::collections::BTreeSet;

use stepmark_model::{Answer, Result, ReviewKey, Rubric, Story, TrajectoryId, UserId};
use stepmark_store::Conn;

use super::require_step;
use crate::access::in_step_order;
use crate::{Actor, Service};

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
    /// All of them or none. Points fixed in a queue or round stay as they are.
    pub async fn mark_decision_points(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        spans: &[impl AsRef<str>],
    ) -> Result<()> {
        let record = self.record(actor, trajectory).await?;
        let named = Vec::from_iter(spans.iter().map(|span| span.as_ref().to_owned()));
        let steps = BTreeSet::from_iter(self.keep_redacted(trajectory, named).await?);
        steps.iter().try_for_each(|step| require_step(&record.story, step))?;
        let mut tx = self.store.write().await?;
        for step in &steps {
            tx.mark_decision_point(trajectory, step, actor.id()).await?;
        }
        tx.commit().await
    }

    /// A guest takes off only their own.
    pub async fn unmark_decision_points(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        spans: &[impl AsRef<str>],
    ) -> Result<()> {
        self.unmark(actor, trajectory, spans, actor.id().filter(|_| actor.is_guest())).await
    }

    /// An undo, which leaves what someone else had marked before.
    pub async fn take_back_marks(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        spans: &[impl AsRef<str>],
    ) -> Result<()> {
        self.unmark(actor, trajectory, spans, actor.id()).await
    }

    async fn unmark(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        spans: &[impl AsRef<str>],
        only_by: Option<UserId>,
    ) -> Result<()> {
        // Fails unless the actor may read it.
        self.record(actor, trajectory).await?;
        let named: BTreeSet<&str> = spans.iter().map(AsRef::as_ref).collect();
        let mut tx = self.store.write().await?;
        // Sorted, as when marking, so that two people's changes take their rows' locks in one order.
        let marked = BTreeSet::from_iter(tx.decision_points(trajectory).await?);
        for span in marked.iter().filter(|span| named.contains(span.as_str())) {
            tx.unmark_decision_point(trajectory, span, only_by).await?;
        }
        tx.commit().await
    }
}
