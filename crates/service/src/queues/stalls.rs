//! Getting a queue going again when nobody may take what is left in it.

use serde::Deserialize;
use stepmark_model::{Result, Role, TrajectoryId, WorklistId, phrase};
use stepmark_store::Lock;

use super::locked_queue;
use crate::review::refresh_verdict;
use crate::{Actor, Service};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    /// Those who skipped a stalled trajectory may take it after all.
    OfferAgain,
    /// The reviews that nobody may give are no longer asked for.
    DoWithout,
}

impl Service {
    pub async fn unstall(&self, actor: &Actor, id: WorklistId, remedy: Remedy) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write_bulk().await?;
        let queue = locked_queue(&mut tx, id).await?;
        let stalled = tx.stalled_items(id).await?;
        if stalled.is_empty() {
            return Ok(());
        }
        let action = match remedy {
            Remedy::OfferAgain => {
                for &(trajectory, _) in &stalled {
                    tx.forget_skips(id, trajectory).await?;
                }
                "offer_again"
            }
            Remedy::DoWithout => {
                for &(trajectory, lacking) in &stalled {
                    let slots = tx.slots(id, Some(trajectory)).await?;
                    for slot in slots.iter().filter(|slot| slot.reviewer.is_none()).take(lacking as usize) {
                        tx.delete_slot(slot.id).await?;
                    }
                    tx.refresh_blind(id, trajectory).await?;
                    tx.lock(Lock::Trajectory(trajectory)).await?;
                    refresh_verdict(&mut tx, trajectory).await?;
                }
                let name = tx.name_on_gates(&queue).await?;
                let act = phrase!(
                    "“{name}” does without reviews that nobody could give.",
                    "“{name}”已放弃无人可做的评审。"
                );
                let trajectories: Vec<TrajectoryId> =
                    stalled.iter().map(|(trajectory, _)| *trajectory).collect();
                tx.note_on_gates(actor.name(), "stall", &act, &trajectories).await?;
                "do_without_reviews"
            }
        };
        tx.audit(actor.name(), action, &format!("{}: {} trajectories", queue.name, stalled.len())).await?;
        tx.commit().await
    }
}
