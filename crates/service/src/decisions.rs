//! A lead settles a question that reviewers answered differently.

use stepmark_model::{Answer, Difference, Error, Result, Role, phrase};
use stepmark_store::{Lock, ReviewScope};

use crate::checkpoints::rubric_for;
use crate::grading::{check_answer, refresh_verdict};
use crate::{Actor, Service};

impl Service {
    /// A later decision on the same question takes the place of this one. Reviewers' answers stay as they are.
    pub async fn decide(
        &self,
        actor: &Actor,
        worklist: i64,
        trajectory: i64,
        answer: Answer,
        why: Difference,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let record = self.record(actor, trajectory).await?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Trajectory(trajectory)).await?;
        let reviews = tx.visible_reviews(actor.id(), ReviewScope::Trajectories(&[trajectory])).await?;
        if tx.is_blind_to(actor.person()?.id, trajectory).await?
            || !reviews.iter().any(|review| review.key.worklist == Some(worklist))
        {
            return Err(Error::forbidden(phrase!(
                "A verdict can be given once the reviews are in and open to you.",
                "评审提交并对你公开后，才能给出结论。"
            )));
        }
        if !answer.is_given() {
            return Err(Error::invalid(phrase!("Choose the verdict.", "请选择结论。")));
        }
        let version = tx.worklist(worklist).await?.rubric_version;
        let rubric = rubric_for(&mut tx, version, trajectory, std::slice::from_ref(&answer)).await?.rubric;
        let answer = check_answer(answer, &rubric, &record.story)?;
        tx.insert_decision(worklist, trajectory, actor.person()?.id, why, &answer).await?;
        refresh_verdict(&mut tx, trajectory).await?;
        tx.touch_discussion(worklist).await?;
        tx.audit(actor.name(), "decide", &format!("trajectory {trajectory}, {}", answer.question.criterion))
            .await?;
        tx.commit().await
    }
}
