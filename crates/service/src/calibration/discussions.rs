//! A lead walks through disagreements, and everyone's browser follows.

use stepmark_model::{Discussion, Error, Result, Role, Topic, WorklistId};

use crate::queues::work_left_with_gold;
use crate::{Actor, Service};

impl Service {
    /// Those that are live now, less any that the actor could not open, such as one at a trajectory which they are grading blind.
    pub async fn discussions(&self, actor: &Actor) -> Result<Vec<Discussion>> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let all = conn.discussions().await?;
        if all.is_empty() {
            return Ok(all);
        }
        let blind = conn.blind_to(actor.viewer()?).await?;
        let mut open = Vec::new();
        for each in all {
            let worklist = conn.worklist(each.worklist).await?;
            if !blind.contains(&each.topic.trajectory)
                && work_left_with_gold(&mut conn, actor, &worklist).await?.is_none()
            {
                open.push(each);
            }
        }
        Ok(open)
    }

    pub async fn discussion(&self, actor: &Actor, worklist: WorklistId) -> Result<Option<Discussion>> {
        Ok(self.discussions(actor).await?.into_iter().find(|each| each.worklist == worklist))
    }

    /// Starts or moves the discussion, or with no topic ends it.
    pub async fn lead_discussion(
        &self,
        actor: &Actor,
        worklist: WorklistId,
        to: Option<Topic>,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let results = self.round_results(actor, worklist).await?;
        let mut tx = self.store.write().await?;
        match to {
            None => tx.end_discussion(worklist).await?,
            Some(to) if results.disagreements.iter().any(|&item| results.topic(item) == to) => {
                tx.move_discussion(worklist, actor.person()?.id, &to).await?
            }
            Some(_) => return Err(Error::not_found()),
        }
        tx.commit().await
    }
}
