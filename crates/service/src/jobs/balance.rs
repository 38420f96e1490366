//! The job that brings each item of a queue or round in line with its settings, a few at a time.

use stepmark_model::{Result, WorklistId};
use stepmark_store::Lock;

use super::lease::Lease;
use crate::Service;
use crate::review::balance_item;

const ITEMS_AT_ONCE: usize = 30;

impl Service {
    pub(super) async fn balance(&self, lease: &Lease, id: WorklistId) -> Result<()> {
        let trajectories = self.store.read().await?.item_trajectories(id).await?;
        lease.set_total(trajectories.len());
        for trajectories in trajectories.chunks(ITEMS_AT_ONCE) {
            lease.check()?;
            let mut tx = self.store.write_bulk().await?;
            tx.lock(Lock::Worklist(id)).await?;
            // Each time, since a lead may have changed it again.
            let list = tx.worklist(id).await?;
            for &trajectory in trajectories {
                balance_item(&mut tx, &list, trajectory).await?;
            }
            tx.commit().await?;
            lease.advance(trajectories.len());
        }
        Ok(())
    }
}
