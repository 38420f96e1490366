//! The job that puts trajectories in a queue or round, a few at a time so that people's saves get their turn.

use stepmark_model::{Result, Worklist, WorklistId, WorklistKind};
use stepmark_store::{Lock, Tx};

use super::lease::Lease;
use crate::Service;
use crate::access::Viewer;
use crate::queues::{NewItem, NewItems};
use crate::review::{balance_item, fix_points};

const ITEMS_AT_ONCE: usize = 20;

/// Adds those that are not there yet.
async fn enter(tx: &mut Tx, list: &Worklist, items: &[NewItem]) -> Result<()> {
    let is_round = list.kind == WorklistKind::Round;
    let reviewers = tx.worklist_reviewers(list.id).await?;
    let mut entered = Vec::new();
    for &NewItem { trajectory, place } in items {
        if tx.insert_item(list, trajectory, place).await? {
            entered.push(trajectory);
        }
    }
    entered.sort_unstable();
    for trajectory in entered {
        tx.lock(Lock::Trajectory(trajectory)).await?;
        if list.uses_proposals && tx.decision_points(trajectory).await?.is_empty() {
            for span in tx.proposals(Viewer::SYSTEM, trajectory, Some(list)).await? {
                tx.mark_decision_point(trajectory, &span, None).await?;
            }
        }
        if is_round {
            for (user, _) in &reviewers {
                tx.insert_slot(list.id, trajectory, Some(user.id)).await?;
            }
            fix_points(tx, list, trajectory).await?;
        }
        balance_item(tx, list, trajectory).await?;
    }
    Ok(())
}

impl Service {
    pub(super) async fn add_items(
        &self,
        lease: &Lease,
        id: WorklistId,
        NewItems { items, assignee }: NewItems,
    ) -> Result<()> {
        lease.set_total(items.len());
        for items in items.chunks(ITEMS_AT_ONCE) {
            lease.check()?;
            let mut tx = self.store.write_bulk().await?;
            tx.lock(Lock::Worklist(id)).await?;
            let list = tx.worklist(id).await?;
            if list.revealed_at.is_some() {
                return Ok(());
            }
            enter(&mut tx, &list, items).await?;
            if let Some(assignee) = assignee {
                for item in items {
                    if let Some(slot) = tx.open_slot(id, assignee, item.trajectory).await? {
                        tx.assign_slot(slot, Some(assignee)).await?;
                    }
                }
            }
            tx.commit().await?;
            lease.advance(items.len());
        }
        let mut tx = self.store.write_bulk().await?;
        tx.lock(Lock::Worklist(id)).await?;
        tx.hide_names_if_gold_needs_it(id).await?;
        tx.commit().await
    }
}
