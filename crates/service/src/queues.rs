//! Filling a queue, and keeping its slots right as its reviewers and overlap change.

use std::collections::{BTreeMap, HashSet};

use stepmark_analysis::sampling::{draw, reviews_needed};
use stepmark_model::{Draw, Error, Overlap, Result, Role, Worklist, WorklistKind, phrase};
use stepmark_store::{Conn, Lock, Slot, now};

use crate::grading::refresh_verdict;
use crate::worklists::{check_people, check_size, distinct};
use crate::{Actor, Service, is_usable_note};

/// A live trajectory is drawn once nothing has been added to it for this long.
const QUIET_MS: i64 = 60_000;
/// Hand-picked trajectories come after the drawn ones.
pub(crate) const PICKED: f64 = 1.0;

/// What a lead may change while a queue runs.
pub struct QueueSettings {
    pub instructions: String,
    pub reviewers: Vec<i64>,
    pub overlap: Overlap,
    pub gold_share: f64,
    /// These two apply to a queue that draws. Its sample can only grow.
    pub sample_share: f64,
    pub keeps_filling: bool,
}

pub(crate) fn check_draw(draw: &Draw) -> Result<()> {
    check_shares(&[draw.top_share, draw.sample_share, draw.min_suspicion.unwrap_or_default()])
}

pub(crate) fn check_shares(shares: &[f64]) -> Result<()> {
    if shares.iter().all(|share| (0.0..=1.0).contains(share)) {
        return Ok(());
    }
    Err(Error::invalid(phrase!(
        "A share is from 0 to 100%, and a suspicion or an alpha from 0 to 1.",
        "比例须在 0 到 100% 之间，可疑度和 α 须在 0 到 1 之间。"
    )))
}

async fn locked_queue(tx: &mut Conn, id: i64) -> Result<Worklist> {
    tx.lock(Lock::Worklist(id)).await?;
    Some(tx.worklist(id).await?).filter(|list| list.kind == WorklistKind::Queue).ok_or_else(Error::not_found)
}

/// Adds trajectories, each with its place, that are not in the queue or round yet. Returns how many were new.
pub(crate) async fn enter(tx: &mut Conn, list: &Worklist, mut items: Vec<(i64, f64)>) -> Result<usize> {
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

/// Answers can be compared only if everyone was asked about the same steps.
async fn fix_points(tx: &mut Conn, list: &Worklist, trajectory: i64) -> Result<()> {
    let marks = tx.decision_points(trajectory).await?;
    tx.fix_points(list.id, trajectory, &marks).await
}

/// Gives a queue's item as many slots as it needs. A submitted review keeps its slot. Returns whether anything changed.
async fn balance(tx: &mut Conn, queue: &Worklist, trajectory: i64, slots: &[Slot]) -> Result<bool> {
    let needed = reviews_needed(queue.overlap, queue.id, trajectory);
    let mut spare: Vec<&Slot> = slots.iter().filter(|slot| !slot.done && slot.sent_back.is_none()).collect();
    spare.sort_by_key(|slot| slot.reviewer.is_some());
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
    /// Draws from whatever matches the queue's filter and is new to it, and tops its sample up.
    pub(crate) async fn fill_queue(&self, id: i64, takes_arrivals: bool) -> Result<()> {
        let mut conn = self.store.read().await?;
        let Some(how) = conn.worklist(id).await?.draw else { return Ok(()) };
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
            self.fill_queue(queue.id, true).await?;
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
        let mut tx = self.store.write_bulk().await?;
        let queue = locked_queue(&mut tx, id).await?;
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

    pub async fn change_queue(&self, actor: &Actor, id: i64, settings: QueueSettings) -> Result<()> {
        actor.require(Role::Lead)?;
        let QueueSettings { instructions, reviewers, overlap, gold_share, sample_share, keeps_filling } =
            settings;
        check_shares(&[gold_share])?;
        let reviewers = distinct(&reviewers);
        let mut tx = self.store.write_bulk().await?;
        let mut queue = Worklist {
            instructions: instructions.trim().to_owned(),
            overlap,
            gold_share,
            ..locked_queue(&mut tx, id).await?
        };
        if let Some(draw) = &mut queue.draw {
            if sample_share < draw.sample_share - 1e-9 {
                return Err(Error::invalid(phrase!(
                    "A sample that has been drawn can only grow.",
                    "已抽取的样本只能扩大。"
                )));
            }
            (draw.sample_share, draw.keeps_filling) = (sample_share, keeps_filling);
            check_draw(draw)?;
        }
        check_people(&mut tx, queue.kind, &reviewers, overlap).await?;
        tx.update_worklist(&queue).await?;
        tx.set_reviewers(id, &reviewers).await?;
        let mut items: BTreeMap<i64, Vec<Slot>> = BTreeMap::new();
        for mut slot in tx.slots(id, None).await? {
            if !slot.done && slot.reviewer.is_some_and(|reviewer| !reviewers.contains(&reviewer)) {
                // What was sent back to them has been submitted once, and that stands.
                match slot.sent_back.take() {
                    Some(_) => slot.done = tx.finish_slot(slot.id).await.map(|()| true)?,
                    None => slot.reviewer = tx.assign_slot(slot.id, None).await.map(|()| None)?,
                }
            }
            if !slot.is_gold {
                items.entry(slot.trajectory).or_default().push(slot);
            }
        }
        for (trajectory, slots) in items {
            if balance(&mut tx, &queue, trajectory, &slots).await? {
                tx.lock(Lock::Trajectory(trajectory)).await?;
                refresh_verdict(&mut tx, trajectory).await?;
            }
        }
        tx.audit(actor.name(), "change_queue", &queue.name).await?;
        tx.commit().await?;
        self.fill_queue(id, false).await
    }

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
        if !is_usable_note(note) {
            return Err(Error::invalid(phrase!("Say what to look at again.", "请说明需要重新检查什么。")));
        }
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
        tx.send_back(slot.id, note.trim()).await?;
        tx.commit().await
    }
}
