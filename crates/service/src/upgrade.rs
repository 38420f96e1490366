//! The part of an upgrade that takes more than SQL. Every step may be done twice.

use stepmark_model::Result;
use stepmark_store::Lock;

use crate::cases::follow_own_trajectories;
use crate::grading::refresh_verdict;
use crate::outside::place_labels_that_fit_one_rubric;
use crate::{Actor, Service};

/// The setting that a migration leaves when stored outcomes, damage and verdicts may be out of date.
const UNFINISHED: &str = "unfinished_upgrade";

impl Service {
    pub(crate) async fn finish_upgrade(&self) -> Result<()> {
        if self.store.read().await?.setting::<bool>(UNFINISHED).await?.is_none() {
            return Ok(());
        }
        tracing::info!("working out stored outcomes, damage and verdicts again, after an upgrade");
        let mut tx = self.store.write().await?;
        place_labels_that_fit_one_rubric(&mut tx).await?;
        tx.owe_screening(None).await?;
        tx.commit().await?;

        let labelled = self.store.read().await?.labelled_ids().await?;
        for ids in labelled.chunks(20) {
            let mut tx = self.store.write_bulk().await?;
            for &id in ids {
                tx.lock(Lock::Trajectory(id)).await?;
                refresh_verdict(&mut tx, id).await?;
            }
            tx.commit().await?;
        }
        self.note_unfinished_inspect_logs().await?;
        // Cases need their tasks' statements, which this gives.
        self.finish_owed_work().await?;

        let mut tx = self.store.write().await?;
        follow_own_trajectories(&mut tx, &Actor::Operator).await?;
        tx.delete_setting(UNFINISHED).await?;
        tx.commit().await?;
        self.finish_owed_work().await
    }
}
