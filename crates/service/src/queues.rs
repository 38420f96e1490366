//! Filling a queue, and keeping its slots right as its reviewers and overlap change.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use stepmark_analysis::sampling::{draw, reviews_needed};
use stepmark_model::{
    Draw, Edit, Error, ErrorKind, Keyed, Overlap, Progress, Result, Role, User, Worklist, WorklistKind,
    phrase,
};
use stepmark_store::{Conn, Lock, Slot, now};

use crate::grading::refresh_verdict;
use crate::stakes::note_on_gates;
use crate::worklists::{check_people, check_size, distinct};
use crate::{Actor, Service, clean_note};

/// A live trajectory is taken to have ended once nothing has been added to it for this long.
pub(crate) const QUIET_MS: i64 = 60_000;
/// Hand-picked trajectories come after the drawn ones.
pub(crate) const PICKED: f64 = 1.0;

/// What a lead may change while a queue runs. Of a round, only the instructions and the reviewers.
#[derive(Clone, Serialize, Deserialize)]
pub struct QueueSettings {
    pub instructions: String,
    pub reviewers: Vec<i64>,
    pub overlap: Overlap,
    pub gold_share: f64,
    /// These two apply to a queue that draws. Its sample can only grow.
    pub sample_share: f64,
    pub keeps_filling: bool,
}

impl QueueSettings {
    pub fn of(list: &Worklist, reviewers: &[(User, Progress)]) -> QueueSettings {
        QueueSettings {
            instructions: list.instructions.clone(),
            reviewers: reviewers.iter().filter(|(user, _)| user.active).map(|(user, _)| user.id).collect(),
            overlap: list.overlap,
            gold_share: list.gold_share,
            sample_share: list.draw.as_ref().map_or(0.0, |draw| draw.sample_share),
            keeps_filling: list.draw.as_ref().is_some_and(|draw| draw.keeps_filling),
        }
    }

    fn apply_to_queue(&self, queue: &mut Worklist) -> Result<()> {
        check_shares(&[self.gold_share])?;
        (queue.overlap, queue.gold_share) = (self.overlap, self.gold_share);
        let Some(draw) = &mut queue.draw else { return Ok(()) };
        if self.sample_share < draw.sample_share - 1e-9 {
            let message = phrase!("A sample that has been drawn can only grow.", "已抽取的样本只能扩大。");
            return Err(Error::invalid(message).in_field("sample_share"));
        }
        (draw.sample_share, draw.keeps_filling) = (self.sample_share, self.keeps_filling);
        check_draw(draw)
    }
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

pub(crate) async fn locked_queue(tx: &mut Conn, id: i64) -> Result<Worklist> {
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
pub(crate) async fn fix_points(tx: &mut Conn, list: &Worklist, trajectory: i64) -> Result<()> {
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

/// Brings the slots of every item of a queue or round in line with its reviewers, its overlap and whether it is closed.
/// Returns the trajectories of a queue that now wait for fewer reviews.
pub(crate) async fn balance_all(tx: &mut Conn, list: &Worklist) -> Result<Vec<i64>> {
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
pub(crate) async fn balance_and_note(tx: &mut Conn, actor: &Actor, list: &Worklist) -> Result<()> {
    let relieved = balance_all(tx, list).await?;
    let act =
        phrase!("“{name}” now asks for fewer reviews.", "“{name}”所需的评审已减少。", name = &list.name);
    note_on_gates(tx, actor, "fewer reviews", &act, &relieved).await
}

/// Gives a queue's item as many slots as it needs. A submitted review keeps its slot. Returns whether anything changed.
async fn balance(tx: &mut Conn, queue: &Worklist, trajectory: i64, slots: &[Slot]) -> Result<bool> {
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

    /// Changes a queue, or a round that is not revealed yet.
    pub async fn change_queue(
        &self,
        actor: &Actor,
        id: i64,
        edit: impl Into<Edit<QueueSettings>>,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write_bulk().await?;
        tx.lock(Lock::Worklist(id)).await?;
        let mut list = tx.worklist(id).await?;
        let (is_round, overlap) = (list.kind == WorklistKind::Round, list.overlap);
        let tidy = |settings: QueueSettings| {
            let instructions = settings.instructions.trim().replace("\r\n", "\n");
            let mut reviewers = distinct(&settings.reviewers);
            reviewers.sort_unstable();
            // A round's follows from its reviewers, and is nobody's edit.
            let overlap = if is_round { overlap } else { settings.overlap };
            QueueSettings { instructions, reviewers, overlap, ..settings }
        };
        let members = tx.worklist_reviewers(id).await?;
        let settings = edit.into().map(tidy).onto(&tidy(QueueSettings::of(&list, &members)))?;
        match list.kind {
            WorklistKind::Queue => settings.apply_to_queue(&mut list)?,
            WorklistKind::Round if list.revealed_at.is_none() => {
                list.overlap = Overlap::each(settings.reviewers.len())
            }
            WorklistKind::Round => {
                return Err(Error::invalid(phrase!(
                    "This round has been revealed, so nobody else can review it blind.",
                    "本轮已揭晓，其他人无法再进行盲评。"
                )));
            }
            WorklistKind::Practice => return Err(Error::not_found()),
        }
        let QueueSettings { instructions, reviewers, .. } = settings;
        list.instructions = instructions;
        check_people(&mut tx, list.kind, &reviewers, list.overlap).await?;
        tx.update_worklist(&list).await?;
        tx.set_reviewers(id, &reviewers).await?;
        // No form offers the deactivated. They hold up no queue, and are in it again once restored.
        for (user, _) in members.iter().filter(|(user, _)| !user.active && !is_round) {
            tx.add_reviewer(id, user.id).await?;
        }
        let has_left =
            |slot: &Slot| !slot.done && slot.reviewer.is_some_and(|reviewer| !reviewers.contains(&reviewer));
        for slot in tx.slots(id, None).await?.into_iter().filter(has_left) {
            match (&slot.sent_back, list.kind) {
                // What was sent back to them has been submitted once, and that stands.
                (Some(_), _) => tx.finish_slot(slot.id).await?,
                (None, WorklistKind::Round) => tx.delete_slot(slot.id).await?,
                (None, _) => tx.assign_slot(slot.id, None).await?,
            }
        }
        balance_and_note(&mut tx, actor, &list).await?;
        tx.audit(actor.name(), &format!("change_{}", list.kind.key()), &list.name).await?;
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
