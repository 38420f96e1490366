//! Tagging trajectories.

use stepmark_model::{Result, Role, TrajectoryId};

use crate::input::clean_name;
use crate::{Actor, Service};

const PER_TRANSACTION: usize = 200;

impl Service {
    pub async fn add_tag(&self, actor: &Actor, ids: &[TrajectoryId], tag: &str) -> Result<()> {
        actor.require(Role::Reviewer)?;
        let tag = clean_name(tag)?;
        for ids in ids.chunks(PER_TRANSACTION) {
            let mut tx = self.store.write_bulk().await?;
            for id in tx.existing_trajectories(ids).await? {
                tx.add_tag(id, tag, actor.id()).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }

    /// Another person's tag that is kept from the actor stays.
    pub async fn remove_tag(&self, actor: &Actor, ids: &[TrajectoryId], tag: &str) -> Result<()> {
        actor.require(Role::Reviewer)?;
        let viewer = actor.viewer()?;
        let tag = clean_name(tag)?;
        for ids in ids.chunks(PER_TRANSACTION) {
            let mut tx = self.store.write_bulk().await?;
            let ids = tx.existing_trajectories(ids).await?;
            tx.remove_tag(viewer, &ids, tag).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
