//! Closing a queue or round and opening it again, and taking items out of a queue.

use stepmark_analysis::sampling::reviews_needed;
use stepmark_model::{Error, Result, Role, TrajectoryId, Verb, Worklist, WorklistId, phrase};
use stepmark_store::{Conn, Lock, Tx, now};

use super::slots::rebalance;
use super::{check_size, locked_queue};
use crate::review::{is_unstarted, refresh_verdict};
use crate::{Actor, Service};

/// The trajectories that wait in it for a review that nobody has begun.
pub(crate) async fn waiting_in(conn: &mut Conn, list: &Worklist) -> Result<Vec<TrajectoryId>> {
    if list.revealed_at.is_some() {
        return Ok(Vec::new());
    }
    let slots = conn.slots(list.id, None).await?;
    let mut waiting: Vec<TrajectoryId> =
        slots.iter().filter(|slot| !slot.is_gold && is_unstarted(slot)).map(|slot| slot.trajectory).collect();
    waiting.dedup();
    Ok(waiting)
}

fn topic(list: &Worklist) -> String {
    format!("closing {}", list.id)
}

/// `verb` is the act that closes it. False if it was closed or revealed already. The caller holds its lock.
pub(crate) async fn close(tx: &mut Tx, actor: &Actor, list: &Worklist, verb: Verb) -> Result<bool> {
    if list.closed_at.or(list.revealed_at).is_some() {
        return Ok(false);
    }
    let done = if verb == Verb::Delete { phrase!("deleted", "删除") } else { phrase!("closed", "关闭") };
    let name = tx.name_on_gates(list).await?;
    let act = phrase!(
        "“{name}” was {en}, so the gate no longer waits for the reviews that nobody had begun there.",
        "“{name}”已{zh}，门禁不再等待其中尚未开始的评审。",
        en = &done.en,
        zh = &done.zh
    );

    let closed = Worklist { closed_at: Some(now()), ..list.clone() };
    tx.update_worklist(&closed).await?;
    // A guest cannot finish what they have begun.
    tx.release_lost_slots(list.id).await?;
    let waiting = waiting_in(tx, list).await?;
    tx.note_on_gates(actor.name(), &topic(list), &act, &waiting).await?;
    rebalance(tx, &closed).await?;
    Ok(true)
}

/// False if it was open already, or has been revealed. The caller holds its lock.
pub(crate) async fn reopen(tx: &mut Tx, actor: &Actor, list: &Worklist) -> Result<bool> {
    if list.closed_at.is_none() || list.revealed_at.is_some() {
        return Ok(false);
    }
    tx.forget_gate_notes(&topic(list)).await?;
    let name = tx.name_on_gates(list).await?;
    let act = phrase!(
        "“{name}” was reopened without the reviews that could no longer be blind.",
        "“{name}”已重新开放，但不再等待那些已无法盲评的评审。"
    );
    let mut settled = Vec::new();
    for (trajectory, slots) in tx.shown_items(list.id).await? {
        if (slots as usize) < reviews_needed(list.overlap, list.id, trajectory) {
            settled.push(trajectory);
        }
    }
    tx.note_on_gates(actor.name(), &topic(list), &act, &settled).await?;
    let open = Worklist { closed_at: None, ..list.clone() };
    tx.update_worklist(&open).await?;
    rebalance(tx, &open).await?;
    Ok(true)
}

impl Service {
    /// Takes trajectories out of a queue. If anyone has begun to review one there, all stay.
    pub async fn take_out_items(
        &self,
        actor: &Actor,
        id: WorklistId,
        trajectories: &[TrajectoryId],
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut trajectories = check_size(trajectories)?;
        trajectories.sort_unstable();
        let mut tx = self.store.write_bulk().await?;
        let queue = locked_queue(&mut tx, id).await?;
        let mut items: Vec<TrajectoryId> = tx.items(id).await?.iter().map(|item| item.trajectory).collect();
        items.sort_unstable();
        trajectories.retain(|trajectory| items.binary_search(trajectory).is_ok());
        for &trajectory in &trajectories {
            if !tx.take_out_item(id, trajectory).await? {
                return Err(Error::conflict(phrase!(
                    "Someone has begun to review trajectory {trajectory} in this queue, so nothing was taken out.",
                    "已有人开始在此队列中评审轨迹 {trajectory}，因此未移出任何轨迹。"
                )));
            }
            tx.lock(Lock::Trajectory(trajectory)).await?;
            refresh_verdict(&mut tx, trajectory).await?;
        }
        if trajectories.is_empty() {
            return Ok(());
        }
        let name = tx.name_on_gates(&queue).await?;
        let act = phrase!(
            "Trajectories were taken out of “{name}” unreviewed.",
            "有轨迹未经评审即被移出“{name}”。"
        );
        tx.note_on_gates(actor.name(), "items", &act, &trajectories).await?;
        tx.audit(
            actor.name(),
            "take_out_items",
            &format!("{}: {} trajectories", queue.name, trajectories.len()),
        )
        .await?;
        tx.commit().await
    }
}
