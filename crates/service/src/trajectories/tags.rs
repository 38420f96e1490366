//! Tagging trajectories.

use crate::input::clean_name;
use crate::{Actor, Service};
use stepmark_model::{Result, Role};

impl Service {
    /// Adds a tag to the trajectories, or takes it off.
    pub async fn set_tag(&self, actor: &Actor, ids: &[i64], tag: &str, on: bool) -> Result<()> {
        actor.require(Role::Reviewer)?;
        let tag = clean_name(tag)?;
        for ids in ids.chunks(500) {
            let mut tx = self.store.write_bulk().await?;
            for &id in ids {
                tx.set_tag(id, tag, on).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}
