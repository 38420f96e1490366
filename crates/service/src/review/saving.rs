//! Saving a review's answers, confirming a decision point and submitting.

use stepmark_model::{
    Draw, Error, ErrorKind, Result, ReviewChange, ReviewKey, ReviewSoFar, Role, Save, Saved, UserId,
    Worklist, WorklistId, WorklistKind, phrase, version_of,
};
use stepmark_store::{Lock, ReviewOrigin, Sighting, Slot, StoredReview, Tx};

use super::drafts::write_drafts;
use super::points::decision_points;
use super::slots::balance_item_early;
use super::{answers_of, refresh_verdict};
use crate::rubrics::rubric_for;
use crate::{Actor, Service};

/// A page reports its own active time, so a day bounds what a wrong clock can do.
const MAX_ACTIVE_MS: i64 = 24 * 60 * 60 * 1000;

/// The reviewer's place in the queue or round that a review is in.
struct Held {
    worklist: Worklist,
    slot: Slot,
}

fn check_sender(save: &Save, reviewer: UserId) -> Result<()> {
    if save.reviewer != reviewer {
        return Err(Error::signed_out());
    }
    if !(1..=100).contains(&save.id.len()) || save.sender.page.len() > 100 {
        return Err(Error::invalid(phrase!(
            "A save's id has 1 to 100 characters, and its page's at most 100.",
            "保存标识须为 1 至 100 个字符，页面标识最多 100 个字符。"
        )));
    }
    Ok(())
}

/// The reviewer's review, which is begun now if this is its first save. The caller holds the trajectory's lock.
async fn open_review(tx: &mut Tx, key: ReviewKey, reviewer: UserId) -> Result<StoredReview> {
    if let Some(review) =
        tx.own_reviews(key.trajectory, reviewer).await?.into_iter().find(|own| own.key == key)
    {
        return Ok(review);
    }
    // From here on the version is in use, so it must not be changing under us.
    tx.lock(Lock::Rubrics).await?;
    tx.rubric_version(key.rubric_version).await?;
    let review = tx.insert_review(key, reviewer, ReviewOrigin::MadeHere).await?;
    refresh_verdict(tx, key.trajectory).await?;
    Ok(review)
}

/// Whether a lead comes to a review there as a reviewer does. Elsewhere they may have chosen the trajectory by a
/// judge's answer, or see its mark on the suspicion, the proposed steps and the outcome.
fn keeps_leads_from_judges(worklist: Option<&Worklist>) -> bool {
    worklist
        .is_some_and(|list| list.kind == WorklistKind::Round || list.draw.as_ref().is_some_and(Draw::is_fair))
}

async fn apply(
    tx: &mut Tx,
    change: &ReviewChange,
    review: &mut StoredReview,
    held: Option<&Held>,
) -> Result<()> {
    match change {
        ReviewChange::StaysDraft | ReviewChange::Incomplete(_) => Ok(()),
        ReviewChange::ConfirmPoint(labels) => tx.confirm_point(review.id, labels).await,
        ReviewChange::SubmitUnchanged => hand_in(tx, review, held).await,
        ReviewChange::Submit(labels) => {
            review.revision += 1;
            tx.append_revision(review.id, review.revision, labels).await?;
            hand_in(tx, review, held).await
        }
    }
}

async fn hand_in(tx: &mut Tx, review: &StoredReview, held: Option<&Held>) -> Result<()> {
    if let Some(Held { worklist, slot }) = held {
        tx.finish_slot(slot.id).await?;
        if worklist.kind == WorklistKind::Queue {
            tx.refresh_blind(worklist.id, slot.trajectory).await?;
        }
    }
    refresh_verdict(tx, review.key.trajectory).await
}

impl Service {
    /// A page may have been open since before its trajectory came to wait in a queue with gold. Its answers are
    /// not lost: they give the reviewer a part in it, so that it cannot be gold for them, and opens again.
    async fn begin_if_awaiting_turn(&self, actor: &Actor, key: ReviewKey) -> Result<()> {
        if !self.store.read().await?.awaits_turn(actor.viewer()?, key.trajectory).await? {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Trajectory(key.trajectory)).await?;
        open_review(&mut tx, key, actor.person()?.id).await?;
        tx.commit().await
    }

    /// Saves answers as drafts and, if asked and nothing required is missing, submits them as labels.
    /// [`ReviewSoFar::change_for`] decides, and this reads for it and writes what it says.
    pub async fn save(&self, actor: &Actor, mut save: Save) -> Result<Saved> {
        let (reviewer, key) = (actor.person()?.id, save.review);
        check_sender(&save, reviewer)?;
        if actor.is_guest() {
            let handed = self.store.read().await?.handed_worklists(reviewer).await?;
            if key.worklist.is_none_or(|id| !handed.contains(&id)) {
                return Err(Error::forbidden(phrase!(
                    "This queue or round is over, or you are no longer in it.",
                    "该队列或轮次已结束，或你已不在其中。"
                )));
            }
        }
        if key.worklist.is_none() {
            self.begin_if_awaiting_turn(actor, key).await?;
        }
        let record = self.record(actor, key.trajectory).await?;
        save.answers = self.keep_redacted(key.trajectory, save.answers).await?;
        if save.submit && record.hidden.future {
            return Err(Error::invalid(phrase!(
                "Confirm each decision point first, in the queue or round that hides what follows it.",
                "请先在隐藏后续内容的队列或轮次中逐个确认决策点。"
            )));
        }
        let mut tx = self.store.write().await?;
        let held = match key.worklist {
            Some(worklist) => Some(require_slot(&mut tx, worklist, key, reviewer).await?),
            None => None,
        };
        tx.lock(Lock::Trajectory(key.trajectory)).await?;
        let mut review = open_review(&mut tx, key, reviewer).await?;
        tx.raise_active_time(review.id, save.active_ms.min(MAX_ACTIVE_MS)).await?;

        let stored = tx.drafts(review.id).await?;
        let given = [answers_of(&stored), save.answers.clone()].concat();
        let rubric = rubric_for(&mut tx, key.rubric_version, key.trajectory, &given).await?.rubric;
        // A retry changes nothing, and is told how things stand.
        let is_retry = !tx.record_save(review.id, &save.id).await?;
        if !is_retry {
            write_drafts(&mut tx, &review, save.clone(), &stored, &rubric, &record.story).await?;
        }

        let drafts = tx.drafts(review.id).await?;
        let answers = answers_of(&drafts);
        let submitted_under = if review.revision > 0 { Some(&rubric) } else { None };
        let points = decision_points(&mut tx, key, &record.story, &answers, submitted_under).await?.asked;
        let mut history = if save.submit { tx.history(&review).await? } else { Vec::new() };
        let is_without_hindsight = held.as_ref().is_some_and(|held| held.worklist.hides.future);
        let so_far = ReviewSoFar {
            rubric: &rubric,
            decision_points: &points,
            user_turns: &record.story.simulated_turns(),
            answers: &answers,
            point_to_confirm: if is_without_hindsight { points.get(review.confirmed as usize) } else { None },
            submitted: history.last().filter(|last| last.number > 0).map(|last| last.answers.as_slice()),
        };
        let change = so_far.change_for(&save);
        let mut is_submitted = so_far.is_as_submitted();
        if !is_retry {
            if matches!(change, ReviewChange::Submit(_))
                && actor.has(Role::Lead)
                && !keeps_leads_from_judges(held.as_ref().map(|held| &held.worklist))
            {
                tx.note_sightings(&[key.trajectory], reviewer, Sighting::InPassing).await?;
            }
            apply(&mut tx, &change, &mut review, held.as_ref()).await?;
            if let ReviewChange::Submit(_) = change {
                history = tx.history(&review).await?;
                is_submitted = true;
            }
        }
        tx.commit().await?;
        let missing = match change {
            ReviewChange::Incomplete(questions) => questions,
            _ => Vec::new(),
        };
        Ok(Saved {
            missing,
            decision_points: points,
            answers,
            version: version_of(&drafts),
            history,
            is_submitted,
        })
    }
}

/// Locks the queue or round, and takes the reviewer's slot in it now if that is open.
async fn require_slot(tx: &mut Tx, id: WorklistId, key: ReviewKey, reviewer: UserId) -> Result<Held> {
    tx.lock(Lock::Worklist(id)).await?;
    let worklist = tx.worklist(id).await.map_err(|error| match error.kind {
        ErrorKind::NotFound => Error::new(
            error.kind,
            phrase!("Its queue or round has been deleted.", "其所在的队列或轮次已被删除。"),
        ),
        _ => error,
    })?;
    balance_item_early(tx, &worklist, key.trajectory).await?;
    if let Some(slot) = tx.open_slot(id, reviewer, key.trajectory).await? {
        tx.take_slot(slot, reviewer).await?;
    }
    let slot =
        tx.slots(id, Some(key.trajectory)).await?.into_iter().find(|slot| slot.reviewer == Some(reviewer));
    if let Some(slot) = slot.filter(|slot| slot.done || worklist.revealed_at.is_none())
        && worklist.rubric_version == key.rubric_version
    {
        tx.touch_slot(slot.id).await?;
        return Ok(Held { worklist, slot });
    }
    Err(Error::forbidden(match worklist.revealed_at {
        Some(_) => phrase!(
            "This round was revealed before you submitted this review, so it can no longer count as blind.",
            "本轮在你提交此评审之前已揭晓，此评审不能再作为盲评计入。"
        ),
        None if worklist.closed_at.is_some() => phrase!(
            "This queue or round was closed before you began this review.",
            "在你开始此评审之前，该队列或轮次已关闭。"
        ),
        None => phrase!(
            "This trajectory is not yours to review in this queue or round.",
            "在此队列或轮次中，这条轨迹未分配给你。"
        ),
    }))
}
