//! Putting trajectories in a queue or round, by hand or by a draw.

use super::slots::{balance, fix_points};
use super::{QUIET_MS, check_people, check_size, locked_queue};
use crate::review::refresh_verdict;
use crate::{Actor, Service};
use std::collections::HashSet;
use stepmark_analysis::sampling::draw;
use stepmark_model::{Error, ErrorKind, Overlap, Result, Role, Worklist, WorklistKind, phrase};
use stepmark_store::{Lock, Tx, now};

/// Hand-picked trajectories come after the drawn ones.
pub(crate) const PICKED: f64 = 1.0;

/// Adds trajectories, each with its place, that are not in the queue or round yet. Returns how many were new.
pub(crate) async fn enter(tx: &mut Tx, list: &Worklist, mut items: Vec<(i64, f64)>) -> Result<usize> {
    let is_round = list.kind == WorklistKind::Round;
    let reviewers = tx.worklist_reviewers(list.id).await?;
    let mut entered = Vec::new();
    for (trajectory, place) in items.drain(..) {
        entered.extend(tx.insert_item(list.id, trajectory, place, is_round).await?.then_some(trajectory));
    }
    entered.sort_unstable();
    for &trajectory in &entered {
        tx.lock(Lock::Trajectory(trajectory)).await?;
        if list.uses_proposals && tx.decision_points(trajectory).await?.is_empty() {
            for span in tx.proposals(trajectory).await? {
                tx.mark_decision_point(trajectory, &span, None).await?;
            }
        }
        if is_round {
            for (user, _) in &reviewers {
                tx.insert_slot(list.id, trajectory, Some(user.id)).await?;
            }
            fix_points(tx, list, trajectory).await?;
        } else {
            let slots = tx.slots(list.id, Some(trajectory)).await?;
            balance(tx, list, trajectory, &slots).await?;
        }
        refresh_verdict(tx, trajectory).await?;
    }
    Ok(entered.len())
}

impl Service {
    /// Draws from whatever matches the queue's filter and is new to it, and tops its sample up.
    pub(crate) async fn fill_queue(&self, id: i64, takes_arrivals: bool) -> Result<()> {
        let mut conn = self.store.read().await?;
        let Worklist { draw: Some(how), closed_at: None, .. } = conn.worklist(id).await? else {
            return Ok(());
        };
        let mut arrivals =
            if takes_arrivals { conn.undrawn(id, now() - QUIET_MS).await? } else { Vec::new() };
        drop(conn);
        if !arrivals.is_empty() {
            let matching: HashSet<i64> =
                self.matching_ids(&Actor::Operator, &how.filter).await?.into_iter().collect();
            arrivals.retain(|(id, _)| matching.contains(id));
        }
        if takes_arrivals && arrivals.is_empty() {
            return Ok(());
        }
        let mut tx = self.store.write_bulk().await?;
        let queue = locked_queue(&mut tx, id).await?;
        if queue.closed_at.is_some() {
            return Ok(());
        }
        let before = tx.candidates(id).await?;
        // Another server may have been here since.
        arrivals.retain(|(id, _)| before.binary_search_by_key(id, |each| each.trajectory).is_err());
        let mut candidates = before.clone();
        let drawn = draw(queue.draw.as_ref().unwrap_or(&how), &mut candidates, &arrivals);
        let mut old = before.iter();
        candidates.retain(|each| old.next() != Some(each));
        tx.save_candidates(id, &candidates).await?;
        enter(&mut tx, &queue, drawn).await?;
        tx.commit().await
    }

    /// Fills every queue that keeps filling.
    pub async fn fill_queues(&self) -> Result<()> {
        let all = self.store.read().await?.worklists().await?;
        for queue in all.iter().filter(|list| list.draw.as_ref().is_some_and(|draw| draw.keeps_filling)) {
            match self.fill_queue(queue.id, true).await {
                // It has been deleted since.
                Err(error) if error.kind == ErrorKind::NotFound => {}
                filled => filled?,
            }
        }
        Ok(())
    }

    /// Adds hand-picked trajectories, and gives one review of each to `assignee`. Returns how many were new.
    pub async fn add_to_queue(
        &self,
        actor: &Actor,
        id: i64,
        trajectories: &[i64],
        assignee: Option<i64>,
    ) -> Result<usize> {
        actor.require(Role::Lead)?;
        let trajectories = check_size(trajectories)?;
        // What screening proposes is fixed as a trajectory enters.
        if self.store.read().await?.worklist(id).await?.hides.future {
            self.finish_owed_work().await?;
        }
        let mut tx = self.store.write_bulk().await?;
        let queue = locked_queue(&mut tx, id).await?;
        if queue.closed_at.is_some() {
            return Err(Error::invalid(phrase!(
                "This queue is closed. Reopen it first.",
                "此队列已关闭，请先重新开放。"
            )));
        }
        let added = enter(&mut tx, &queue, trajectories.iter().map(|&id| (id, PICKED)).collect()).await?;
        if let Some(assignee) = assignee {
            check_people(&mut tx, WorklistKind::Queue, &[assignee], Overlap::each(1)).await?;
            tx.add_reviewer(id, assignee).await?;
            for trajectory in trajectories {
                if let Some((slot, _)) = tx.open_slot(id, assignee, Some(trajectory)).await? {
                    tx.assign_slot(slot, Some(assignee)).await?;
                }
            }
        }
        tx.commit().await.map(|()| added)
    }
}
