//! Handing out a queue's or round's trajectories, and passing over one.

use stepmark_model::{Error, Phrase, Result, Role, Skip, TrajectoryId, WorklistId, WorklistKind, phrase};
use stepmark_store::Lock;

use super::gold::take_gold;
use super::slots::note_fewer_reviews;
use crate::access::{not_its_turn, own_worklist_if_guest, why_closed};
use crate::input::clean_note;
use crate::review::{balance_item, fix_points};
use crate::{Actor, Service};

impl Service {
    /// The actor's next trajectory in a queue or round: one that they hold unfinished, else a newly taken one.
    /// It passes over those that are closed to them for now.
    pub async fn next_trajectory(&self, actor: &Actor, worklist: WorklistId) -> Result<Option<TrajectoryId>> {
        let (reviewer, viewer) = (actor.person()?.id, actor.viewer()?);
        let mut tx = self.as_member().store.write().await?;
        tx.lock(Lock::Worklist(worklist)).await?;
        let list = own_worklist_if_guest(&mut tx, actor, worklist).await?;
        if list.revealed_at.is_some() {
            return Ok(None);
        }
        if !tx.is_reviewer(worklist, reviewer).await? {
            return Err(Error::forbidden(phrase!(
                "You are not one of its reviewers.",
                "你不是其中的评审员。"
            )));
        }
        let closed = tx.closed_to(viewer).await?;
        let held = tx.held_slots(worklist, reviewer).await?;
        let mut unfinished = Vec::from_iter(held.iter().filter(|(_, done)| !done).map(|(id, _)| *id));
        if list.closed_at.is_some() {
            // The job that closes it may not have taken back those that they have not begun.
            let slots = tx.slots(worklist, None).await?.into_iter();
            let begun = slots.filter(|slot| slot.reviewer == Some(reviewer) && slot.is_begun && !slot.done);
            unfinished = begun.map(|slot| slot.trajectory).collect();
        }
        if let Some(trajectory) = unfinished.iter().find(|id| !closed.contains(id)) {
            return Ok(Some(*trajectory));
        }
        let first = tx.next_open_slot(viewer, worklist).await?;
        let open = first.filter(|(_, trajectory)| !closed.contains(trajectory));
        let waiting = unfinished.first().copied().or(first.map(|(_, trajectory)| trajectory));
        if let (None, Some(trajectory)) = (open, waiting) {
            let rest = phrase!("What is left does not open yet.", "剩下的轨迹暂时无法打开。");
            let why = why_closed(&mut tx, viewer, trajectory).await?;
            return Err(Error::conflict(Phrase::sentences([&rest, &why])));
        }
        let mut next = None;
        if open.is_some() || list.kind == WorklistKind::Practice && list.closed_at.is_none() {
            next = take_gold(&mut tx, &list, reviewer, held.len(), &closed).await?;
        }
        if let (None, Some((slot, trajectory))) = (next, open) {
            tx.take_slot(slot, reviewer).await?;
            // Those of gold are, so nothing tells the two apart.
            if list.gold_share > 0.0 {
                fix_points(&mut tx, &list, trajectory).await?;
            }
            next = Some(trajectory);
        }
        tx.commit().await.map(|()| next)
    }

    /// Passes over a trajectory that the actor holds or could take. They are not offered it again.
    pub async fn skip(
        &self,
        actor: &Actor,
        worklist: WorklistId,
        trajectory: TrajectoryId,
        reason: &str,
    ) -> Result<()> {
        let reviewer = actor.person()?.id;
        let reason = clean_note(reason, phrase!("Say why you are skipping it.", "请说明跳过的原因。"))?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Worklist(worklist)).await?;
        let worklist = own_worklist_if_guest(&mut tx, actor, worklist).await?;
        if tx.awaits_turn(actor.viewer()?, trajectory).await? {
            return Err(not_its_turn());
        }
        if actor.is_guest() {
            tx.trajectory(trajectory).await?;
        }
        // One that was opened from the list is not theirs until they act on it.
        if let Some(slot) = tx.open_slot(worklist.id, reviewer, trajectory).await? {
            tx.take_slot(slot, reviewer).await?;
        }
        if worklist.revealed_at.is_none() && tx.skip(&worklist, trajectory, reviewer, reason).await? {
            if worklist.closed_at.is_some() {
                // In a closed queue nobody else can take it.
                let slots = tx.slots(worklist.id, Some(trajectory)).await?;
                note_fewer_reviews(&mut tx, actor, &worklist, &slots).await?;
                balance_item(&mut tx, &worklist, trajectory).await?;
            }
            return tx.commit().await;
        }
        Err(Error::invalid(phrase!(
            "You have no unfinished review of this trajectory here.",
            "你在此处没有这条轨迹的未完成评审。"
        )))
    }

    /// Empty for anyone but a lead.
    pub async fn skips(&self, actor: &Actor, worklist: WorklistId) -> Result<Vec<Skip>> {
        actor.require(Role::Reviewer)?;
        if !actor.has(Role::Lead) {
            return Ok(Vec::new());
        }
        self.store.read().await?.skips(actor.viewer()?, worklist).await
    }
}
