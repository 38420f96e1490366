//! Tagging trajectories.

use crate::input::clean_name;
use crate::{Actor, Service};
use stepmark_model::Result;

impl Service {
    /// Adds a tag to the trajectories, or takes it off.
    pub async fn set_tag(&self, actor: &Actor, ids: &[i64], tag: &str, on: bool) -> Result<()> {
        let viewer = actor.viewer()?;
        let tag = clean_name(tag)?;
        for ids in ids.chunks(200) {
            let mut tx = self.store.write_bulk().await?;
            if on {
                for &id in ids {
                    tx.add_tag(id, tag, actor.id()).await?;
                }
            } else {
                tx.remove_tag(viewer, ids, tag).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}
