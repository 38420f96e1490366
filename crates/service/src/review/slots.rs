//! A *slot* is the place for one review of one item. Each item has as many as its queue or round asks for.

use stepmark_analysis::sampling::reviews_needed;
use stepmark_model::{Result, TrajectoryId, Worklist, WorklistKind};
use stepmark_store::{Lock, Slot, Tx};

use super::refresh_verdict;
use crate::access::Viewer;

/// Answers can be compared only if everyone was asked about the same steps.
pub(crate) async fn fix_points(tx: &mut Tx, list: &Worklist, trajectory: TrajectoryId) -> Result<()> {
    let mut points = tx.decision_points(trajectory).await?;
    // Without hindsight the record must stop somewhere.
    if points.is_empty() && list.hides.future {
        points = tx.proposals(Viewer::SYSTEM, trajectory, Some(list)).await?;
    }
    tx.fix_points(list.id, trajectory, &points).await
}

pub(crate) fn is_unstarted(slot: &Slot) -> bool {
    !slot.done && !slot.is_begun
}

/// How many slots an item should have, going by its queue's or round's settings. A begun review keeps its slot.
fn slots_asked_for(list: &Worklist, trajectory: TrajectoryId, slots: &[Slot]) -> usize {
    if list.closed_at.is_some() {
        slots.iter().filter(|slot| !is_unstarted(slot)).count()
    } else if list.kind == WorklistKind::Round {
        slots.len()
    } else {
        reviews_needed(list.overlap, list.id, trajectory)
    }
}

/// The slots that an item can do without. A submitted review keeps its slot.
pub(crate) fn spare_slots<'a>(list: &Worklist, trajectory: TrajectoryId, slots: &'a [Slot]) -> Vec<&'a Slot> {
    let mut spare: Vec<&Slot> = slots.iter().filter(|slot| !slot.was_submitted()).collect();
    spare.sort_by_key(|slot| (slot.is_begun, slot.reviewer.is_some()));
    spare.truncate(slots.len().saturating_sub(slots_asked_for(list, trajectory, slots)));
    spare
}

/// Gives an item as many slots as it needs, and brings its trajectory's state up to date.
/// The caller holds the queue's or round's lock, and comes to trajectories in id order.
pub(crate) async fn balance_item(tx: &mut Tx, list: &Worklist, trajectory: TrajectoryId) -> Result<()> {
    let slots = tx.slots(list.id, Some(trajectory)).await?;
    for slot in spare_slots(list, trajectory, &slots) {
        tx.delete_slot(slot.id).await?;
    }
    if list.kind == WorklistKind::Queue {
        let asked_for = slots_asked_for(list, trajectory, &slots);
        // Once an answer has been shown, a further review would count as blind, and not be.
        let is_shown =
            slots.iter().any(Slot::was_submitted) && !tx.is_blind_item(list.id, trajectory).await?;
        if asked_for > slots.len() && !is_shown {
            for _ in slots.len()..asked_for {
                tx.insert_slot(list.id, trajectory, None).await?;
            }
            if asked_for > 1 || list.hides.future {
                fix_points(tx, list, trajectory).await?;
            }
        }
        tx.refresh_blind(list.id, trajectory).await?;
    }
    tx.lock(Lock::Trajectory(trajectory)).await?;
    refresh_verdict(tx, trajectory).await
}

/// For an item that someone acts on before the job that updates its queue or round has reached it.
pub(super) async fn balance_item_early(tx: &mut Tx, list: &Worklist, trajectory: TrajectoryId) -> Result<()> {
    if !tx.awaits_balancing(list.id).await? {
        return Ok(());
    }
    let slots = tx.slots(list.id, Some(trajectory)).await?;
    // An open queue still hands out its spare slots, so taking one away here would refuse every save of it.
    let cannot_wait = list.closed_at.is_some() || slots_asked_for(list, trajectory, &slots) > slots.len();
    if cannot_wait && slots.iter().any(|slot| !slot.is_gold) {
        balance_item(tx, list, trajectory).await?;
    }
    Ok(())
}
