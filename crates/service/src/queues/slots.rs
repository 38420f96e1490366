//! Keeping a queue's or round's slots in line with its reviewers and overlap.

use super::locked_queue;
use crate::input::clean_note;
use crate::review::refresh_verdict;
use crate::{Actor, Service};
use stepmark_analysis::sampling::reviews_needed;
use stepmark_model::{Error, Keyed, Result, Role, Worklist, WorklistKind, phrase};
use stepmark_store::{JobKind, Lock, Priority, Slot, Tx};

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

/// How many slots an item should have, going by its queue's or round's settings. A begun review keeps its slot.
fn slots_asked_for(list: &Worklist, trajectory: i64, slots: &[Slot]) -> usize {
    if list.closed_at.is_some() {
        slots.iter().filter(|slot| !is_unstarted(slot)).count()
    } else if list.kind == WorklistKind::Round {
        slots.len()
    } else {
        reviews_needed(list.overlap, list.id, trajectory)
    }
}

fn was_submitted(slot: &Slot) -> bool {
    slot.done || slot.sent_back.is_some()
}

/// The slots that an item can do without. A submitted review keeps its slot.
fn spare_slots<'a>(list: &Worklist, trajectory: i64, slots: &'a [Slot]) -> Vec<&'a Slot> {
    let mut spare: Vec<&Slot> = slots.iter().filter(|slot| !was_submitted(slot)).collect();
    spare.sort_by_key(|slot| (slot.is_begun, slot.reviewer.is_some()));
    spare.truncate(slots.len().saturating_sub(slots_asked_for(list, trajectory, slots)));
    spare
}

/// Asks for a job that brings every item in line with the reviewers, the overlap and whether it is closed.
/// The caller holds its lock.
pub(crate) async fn rebalance(tx: &mut Tx, list: &Worklist) -> Result<()> {
    if list.kind == WorklistKind::Round && list.revealed_at.is_none() {
        if list.closed_at.is_none() {
            tx.fill_round_slots(list.id).await?;
        }
        tx.update_round_blinding(list.id).await?;
    }
    if list.closed_at.is_some() {
        tx.take_back_unstarted_gold(list.id).await?;
    }
    tx.enqueue(JobKind::Balance, list.id, Priority::Awaited, &()).await
}

/// Like [`rebalance`], and says on the gates if reviews are no longer waited for.
pub(crate) async fn rebalance_and_note(tx: &mut Tx, actor: &Actor, list: &Worklist) -> Result<()> {
    let slots = tx.slots(list.id, None).await?;
    note_fewer_reviews(tx, actor, list, &slots).await?;
    rebalance(tx, list).await
}

/// `slots` are in the order of their trajectories, and not balanced yet.
pub(super) async fn note_fewer_reviews(
    tx: &mut Tx,
    actor: &Actor,
    list: &Worklist,
    slots: &[Slot],
) -> Result<()> {
    let mut relieved = Vec::new();
    for own in slots.chunk_by(|a, b| a.trajectory == b.trajectory) {
        let Slot { trajectory, is_gold, .. } = own[0];
        if list.kind == WorklistKind::Queue && !is_gold && !spare_slots(list, trajectory, own).is_empty() {
            relieved.push(trajectory);
        }
    }
    let act =
        phrase!("“{name}” now asks for fewer reviews.", "“{name}”所需的评审已减少。", name = &list.name);
    tx.note_on_gates(actor.name(), "fewer reviews", &act, &relieved).await
}

/// Gives an item as many slots as it needs, and brings its trajectory's state up to date.
/// The caller holds the queue's or round's lock, and comes to trajectories in id order.
pub(crate) async fn balance_item(tx: &mut Tx, list: &Worklist, trajectory: i64) -> Result<()> {
    let slots = tx.slots(list.id, Some(trajectory)).await?;
    for slot in spare_slots(list, trajectory, &slots) {
        tx.delete_slot(slot.id).await?;
    }
    if list.kind == WorklistKind::Queue {
        let asked_for = slots_asked_for(list, trajectory, &slots);
        // Once an answer has been shown, a further review would count as blind, and not be.
        let is_shown = slots.iter().any(was_submitted) && !tx.is_blind_item(list.id, trajectory).await?;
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
