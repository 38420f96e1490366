//! Keeping a queue's or round's slots in line with its reviewers and overlap.

use super::locked_queue;
use crate::input::clean_note;
use crate::review::refresh_verdict;
use crate::{Actor, Service};
use std::collections::BTreeMap;
use stepmark_analysis::sampling::reviews_needed;
use stepmark_model::{Error, Keyed, Result, Role, Worklist, WorklistKind, phrase};
use stepmark_store::{Lock, Slot, Tx};

/// Answers can be compared only if everyone was asked about the same steps.
pub(crate) async fn fix_points(tx: &mut Tx, list: &Worklist, trajectory: i64) -> Result<()> {
    let mut points = tx.decision_points(trajectory).await?;
    // Without hindsight the record must stop somewhere.
    if points.is_empty() && list.hides.future {
        points = tx.proposals(trajectory).await?;
    }
    tx.fix_points(list.id, trajectory, &points).await
}

pub(crate) fn is_unstarted(slot: &Slot) -> bool {
    !slot.done && !slot.is_begun
}

/// Gives up the reviews that the queue would add to items whose answers have been shown. They would count
/// as blind, and not be. Returns those items' trajectories.
pub(super) async fn settle_shown_items(tx: &mut Tx, queue: &Worklist) -> Result<Vec<i64>> {
    let mut settled = Vec::new();
    for (trajectory, slots) in tx.shown_items(queue.id).await? {
        if slots < reviews_needed(queue.overlap, queue.id, trajectory) as i64 {
            tx.settle_item(queue.id, trajectory).await?;
            settled.push(trajectory);
        }
    }
    Ok(settled)
}

/// Brings the slots of every item of a queue or round in line with its reviewers, its overlap and whether it is closed.
/// Returns the trajectories of a queue that now wait for fewer reviews.
pub(crate) async fn balance_all(tx: &mut Tx, list: &Worklist) -> Result<Vec<i64>> {
    let is_round = list.kind == WorklistKind::Round;
    if is_round && list.closed_at.is_none() {
        tx.fill_round_slots(list.id).await?;
    }
    let mut items: BTreeMap<i64, Vec<Slot>> =
        tx.items(list.id).await?.iter().map(|item| (item.trajectory, Vec::new())).collect();
    for slot in tx.slots(list.id, None).await? {
        match items.get_mut(&slot.trajectory).filter(|_| !is_round) {
            Some(slots) => slots.push(slot),
            // A round's, or gold.
            None if list.closed_at.is_some() && is_unstarted(&slot) => tx.delete_slot(slot.id).await?,
            None => {}
        }
    }
    if is_round {
        tx.set_round_blind(list.id, list.closed_at.is_none()).await?;
    }
    let mut relieved = Vec::new();
    for (trajectory, slots) in items {
        if is_round || balance(tx, list, trajectory, &slots).await? {
            tx.lock(Lock::Trajectory(trajectory)).await?;
            refresh_verdict(tx, trajectory).await?;
            if !is_round && tx.slots(list.id, Some(trajectory)).await?.len() < slots.len() {
                relieved.push(trajectory);
            }
        }
    }
    Ok(relieved)
}

/// Like [`balance_all`], and says on the gates if reviews are no longer waited for.
pub(crate) async fn balance_and_note(tx: &mut Tx, actor: &Actor, list: &Worklist) -> Result<()> {
    let relieved = balance_all(tx, list).await?;
    let act =
        phrase!("“{name}” now asks for fewer reviews.", "“{name}”所需的评审已减少。", name = &list.name);
    tx.note_on_gates(actor.name(), "fewer reviews", &act, &relieved).await
}

/// Gives a queue's item as many slots as it needs. A submitted review keeps its slot. Returns whether anything changed.
pub(super) async fn balance(tx: &mut Tx, queue: &Worklist, trajectory: i64, slots: &[Slot]) -> Result<bool> {
    let mut needed = match queue.closed_at {
        Some(_) => slots.iter().filter(|slot| !is_unstarted(slot)).count(),
        None => reviews_needed(queue.overlap, queue.id, trajectory),
    };
    if !slots.is_empty() && needed > slots.len() && tx.is_settled(queue.id, trajectory).await? {
        needed = slots.len();
    }
    let mut spare: Vec<&Slot> = slots.iter().filter(|slot| !slot.done && slot.sent_back.is_none()).collect();
    spare.sort_by_key(|slot| (slot.is_begun, slot.reviewer.is_some()));
    for slot in spare.iter().take(slots.len().saturating_sub(needed)) {
        tx.delete_slot(slot.id).await?;
    }
    for _ in slots.len()..needed {
        tx.insert_slot(queue.id, trajectory, None).await?;
    }
    if needed > slots.len() && (needed > 1 || queue.hides.future) {
        fix_points(tx, queue, trajectory).await?;
    }
    Ok(tx.refresh_blind(queue.id, trajectory).await? || needed != slots.len())
}

impl Service {
    /// Asks a reviewer to look at their submitted review again. It counts as it is until they change it.
    pub async fn send_back(
        &self,
        actor: &Actor,
        queue: i64,
        trajectory: i64,
        reviewer: i64,
        note: &str,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let note = clean_note(note, phrase!("Say what to look at again.", "请说明需要重新检查什么。"))?;
        let mut tx = self.store.write().await?;
        locked_queue(&mut tx, queue).await?;
        let is_member =
            tx.worklist_reviewers(queue).await?.iter().any(|(user, _)| user.id == reviewer && user.active);
        let slots = tx.slots(queue, Some(trajectory)).await?;
        let slot = slots
            .iter()
            .find(|slot| slot.reviewer == Some(reviewer) && (slot.done || slot.sent_back.is_some()));
        let slot = slot.filter(|_| is_member).ok_or_else(|| {
            Error::invalid(phrase!(
                "They have not submitted this review, or have left the queue.",
                "对方尚未提交此评审，或已不在该队列中。"
            ))
        })?;
        tx.send_back(slot.id, note).await?;
        tx.commit().await
    }
}
