//! What a lead changes while a queue or round runs.

use serde::{Deserialize, Serialize};
use stepmark_model::{
    Edit, Error, Keyed, Overlap, Result, Role, Thing, ThingKind, User, UserId, Verb, Worklist, WorklistId,
    WorklistKind, phrase,
};
use stepmark_store::{JobKind, Lock, Priority, Slot};

use super::slots::rebalance_and_note;
use super::{DrawFrom, check_draw, check_people, check_reach, distinct};
use crate::access::require_whole_worklist;
use crate::input::check_shares;
use crate::{Actor, Service};

/// What a lead may change while a queue runs. Of a round, only the instructions, the reviewers and what guests read.
#[derive(Clone, Serialize, Deserialize)]
pub struct QueueSettings {
    pub instructions: String,
    pub reviewers: Vec<UserId>,
    pub overlap: Overlap,
    pub gold_share: f64,
    pub redacts_for_guests: bool,
    /// These two apply to a queue that draws. Its sample can only grow.
    pub sample_share: f64,
    pub keeps_filling: bool,
}

impl QueueSettings {
    pub fn of<P>(list: &Worklist, reviewers: &[(User, P)]) -> QueueSettings {
        QueueSettings {
            instructions: list.instructions.clone(),
            reviewers: reviewers.iter().filter(|(user, _)| user.active).map(|(user, _)| user.id).collect(),
            overlap: list.overlap,
            gold_share: list.gold_share,
            redacts_for_guests: list.redacts_for_guests,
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

impl Service {
    /// Changes a queue, or a round that is not revealed yet.
    pub async fn change_queue(
        &self,
        actor: &Actor,
        id: WorklistId,
        edit: impl Into<Edit<QueueSettings>>,
    ) -> Result<()> {
        let edit = edit.into();
        self.edit_queue(actor, id, |_| edit).await
    }

    /// Raises a queue's random sample to `share`. One that is as wide already stays as it is, and a closed one reopens.
    pub async fn widen_sample(&self, actor: &Actor, id: WorklistId, share: f64) -> Result<()> {
        self.manage(actor, &Thing::new(ThingKind::Queue, id), Verb::Reopen.into()).await?;
        let widen = |current: &QueueSettings| {
            let wider = QueueSettings { sample_share: share.max(current.sample_share), ..current.clone() };
            Edit::new(current.clone(), wider)
        };
        self.edit_queue(actor, id, widen).await
    }

    /// `edit_of` is given the settings as they stand under the lock.
    async fn edit_queue(
        &self,
        actor: &Actor,
        id: WorklistId,
        edit_of: impl FnOnce(&QueueSettings) -> Edit<QueueSettings>,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write_bulk().await?;
        tx.lock(Lock::Worklist(id)).await?;
        let mut list = tx.worklist(id).await?;
        require_whole_worklist(&mut tx, id).await?;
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
        let current = tidy(QueueSettings::of(&list, &members));
        let settings = edit_of(&current).map(tidy).onto(&current)?;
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
        let QueueSettings { instructions, reviewers, redacts_for_guests, .. } = settings;
        (list.instructions, list.redacts_for_guests) = (instructions, redacts_for_guests);
        let joining = Vec::from_iter(reviewers.iter().copied().filter(|id| !current.reviewers.contains(id)));
        let items = tx.item_trajectories(id).await?;
        let runs = tx.runs_of(&items).await?;
        check_reach(&mut tx, list.kind, &joining, &runs).await?;
        check_people(&mut tx, list.kind, &reviewers, list.overlap).await?;
        tx.update_worklist(&list).await?;
        tx.hide_names_if_gold_needs_it(id).await?;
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
        rebalance_and_note(&mut tx, actor, &list).await?;
        tx.audit(actor.name(), &format!("change_{}", list.kind.key()), &list.name).await?;
        if list.draw.is_some() {
            tx.enqueue(JobKind::Draw, id.0, Priority::Awaited, &DrawFrom::Candidates).await?;
        }
        self.commit_and_finish_jobs(tx).await
    }
}
