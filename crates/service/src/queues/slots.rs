//! Keeping a queue's or round's slots in line with its reviewers and overlap.

use stepmark_model::{Error, Result, Role, TrajectoryId, UserId, Worklist, WorklistId, WorklistKind, phrase};
use stepmark_store::{JobKind, Lock, Priority, Slot, Tx};

use super::locked_queue;
use crate::input::clean_note;
use crate::review::spare_slots;
use crate::{Actor, Service};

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
    tx.enqueue(JobKind::Balance, list.id.0, Priority::Awaited, &()).await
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
    let name = tx.name_on_gates(list).await?;
    let act = phrase!("“{name}” now asks for fewer reviews.", "“{name}”所需的评审已减少。");
    tx.note_on_gates(actor.name(), "fewer reviews", &act, &relieved).await
}

impl Service {
    /// For after a change in who reaches what. Whoever holds an item that they can no longer open gives it back.
    pub(crate) async fn take_back_lost_items(&self, actor: &Actor) -> Result<()> {
        let service = self.widened();
        let queues = service.store.read().await?.queues_with_lost_slots().await?;
        for id in queues {
            let mut tx = service.store.write_bulk().await?;
            tx.lock(Lock::Worklist(id)).await?;
            tx.release_lost_slots(id).await?;
            // In a closed queue nobody else can take what they leave.
            if let Some(list) =
                tx.worklists().await?.iter().find(|list| list.id == id && list.closed_at.is_some())
            {
                rebalance_and_note(&mut tx, actor, list).await?;
            }
            service.commit_and_finish_jobs(tx).await?;
        }
        Ok(())
    }

    /// Asks a reviewer to look at their submitted review again. It counts as it is until they change it.
    pub async fn send_back(
        &self,
        actor: &Actor,
        queue: WorklistId,
        trajectory: TrajectoryId,
        reviewer: UserId,
        note: &str,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let note = clean_note(note, phrase!("Say what to look at again.", "请说明需要重新检查什么。"))?;
        let mut tx = self.store.write().await?;
        let list = locked_queue(&mut tx, queue).await?;
        let is_member =
            tx.worklist_reviewers(queue).await?.iter().any(|(user, _)| user.id == reviewer && user.active);
        let slots = tx.slots(queue, Some(trajectory)).await?;
        let slot = slots.iter().find(|slot| slot.reviewer == Some(reviewer) && slot.was_submitted());
        let slot = slot.filter(|_| is_member).ok_or_else(|| {
            Error::invalid(phrase!(
                "They have not submitted this review, or have left the queue.",
                "对方尚未提交此评审，或已不在该队列中。"
            ))
        })?;
        if list.closed_at.is_some() && tx.user(reviewer).await?.role == Role::Guest {
            return Err(Error::invalid(phrase!(
                "They are a guest, and cannot open a closed queue. Reopen it first.",
                "对方是访客，无法打开已关闭的队列。请先重新开放队列。"
            )));
        }
        let closed = tx.runs_closed_to(Some(reviewer)).await?;
        if tx.runs_of(&[trajectory]).await?.iter().any(|run| closed.contains(run)) {
            return Err(Error::invalid(phrase!(
                "Its run is restricted, and they are in none of its groups.",
                "其所属运行受限，而对方不在任何可访问的群组中。"
            )));
        }
        tx.send_back(slot.id, note).await?;
        tx.commit().await
    }
}
