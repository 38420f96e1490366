//! A task's key checkpoints, which its reviews ask about beside the rubric.

use stepmark_model::{
    Answer, Checkpoint, CheckpointId, Error, Result, Role, RubricVersion, RubricVersionId, TrajectoryId,
    phrase,
};
use stepmark_store::Conn;

use crate::input::{clean_name, clean_note};
use crate::{Actor, Service};

/// A rubric version with the checkpoints of the trajectory's task. A retired one stays if it is among `answers`.
pub(crate) async fn rubric_for(
    conn: &mut Conn,
    version: RubricVersionId,
    trajectory: TrajectoryId,
    answers: &[Answer],
) -> Result<RubricVersion> {
    let mut version = conn.rubric_version(version).await?;
    for checkpoint in conn.checkpoints(trajectory).await? {
        let criterion = checkpoint.criterion();
        if !checkpoint.retired || answers.iter().any(|answer| answer.question.criterion == criterion.key) {
            version.rubric.criteria.push(criterion);
        }
    }
    Ok(version)
}

/// A task is named here by any one of its trajectories.
impl Service {
    pub async fn checkpoints(&self, actor: &Actor, trajectory: TrajectoryId) -> Result<Vec<Checkpoint>> {
        actor.require(Role::Lead)?;
        let mut all = self.store.read().await?.checkpoints(trajectory).await?;
        all.retain(|checkpoint| !checkpoint.retired);
        Ok(all)
    }

    pub async fn add_checkpoint(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        name: &str,
        condition: &str,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let condition = clean_note(
            condition,
            phrase!("Say when the checkpoint counts as passed.", "请写明该检查点何时算作通过。"),
        )?;
        let name = self.keep_redacted(trajectory, clean_name(name)?.to_owned()).await?;
        let condition = self.keep_redacted(trajectory, condition.to_owned()).await?;
        let mut tx = self.store.write().await?;
        if tx.existing_trajectories(&[trajectory]).await?.is_empty()
            || !tx.insert_checkpoint(trajectory, &name, &condition).await?
        {
            return Err(Error::invalid(phrase!("This trajectory has no task id.", "这条轨迹没有任务 ID。")));
        }
        tx.commit().await
    }

    pub async fn retire_checkpoint(&self, actor: &Actor, checkpoint: CheckpointId) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        if tx.is_checkpoint_in_use(checkpoint).await? {
            tx.retire_checkpoint(checkpoint).await?;
        }
        tx.commit().await
    }
}
