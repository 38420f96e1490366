//! Opening a person's review of a trajectory.

use stepmark_model::{
    Grading, NotInQueue, Result, ReviewKey, RubricVersionId, TrajectoryId, UserId, WorklistId, phrase,
    version_of,
};
use stepmark_store::Conn;

use super::points::decision_points;
use super::{answers_of, wording_of};
use crate::access::Viewer;
use crate::rubrics::rubric_for;
use crate::{Actor, Service};

/// The first of the reviewer's queues in which they could take the trajectory, or else why none gives it to them.
async fn why_not_in_queue(
    conn: &mut Conn,
    viewer: Viewer,
    trajectory: TrajectoryId,
    reviewer: UserId,
) -> Result<Option<NotInQueue>> {
    let mut found = None;
    for mut list in conn.own_worklists_with(trajectory, reviewer).await? {
        conn.hide_runs_in_name(viewer, &mut list).await?;
        let name = &list.name;
        if conn.open_slot(list.id, reviewer, trajectory).await?.is_some() {
            let why = phrase!(
                "This review is outside “{name}”, where the trajectory still waits for you.",
                "此评审不属于“{name}”，该轨迹在其中仍待你评审。"
            );
            return Ok(Some(NotInQueue { why, open_in: Some(list.id) }));
        }
        let skips = conn.skips(viewer, list.id).await?;
        let own_name = conn.user(reviewer).await?.name;
        let slots = conn.slots(list.id, Some(trajectory)).await?;
        let reason = if slots.iter().any(|slot| slot.reviewer == Some(reviewer)) {
            continue;
        } else if skips.iter().any(|skip| skip.trajectory == trajectory && skip.reviewer == own_name) {
            phrase!("you skipped it", "你已跳过它")
        } else if list.closed_at.is_some() {
            phrase!("that is closed", "它已关闭")
        } else if slots.iter().any(|slot| slot.reviewer.is_none()) {
            phrase!("you have seen it as gold", "你已在金标准练习中见过它")
        } else {
            phrase!("others have taken its reviews there", "其中的评审已由他人领取")
        };
        let (en, zh) = (&reason.en, &reason.zh);
        let why = phrase!(
            "This trajectory is in “{name}”, but {en}. What you answer here is a review outside it.",
            "这条轨迹在“{name}”中，但{zh}。你在此处的作答不计入其中。"
        );
        found.get_or_insert(NotInQueue { why, open_in: None });
    }
    // Where else it has been could tell that it is gold.
    if found.is_some() && conn.may_be_gold(viewer, trajectory).await? { Ok(None) } else { Ok(found) }
}

impl Service {
    /// The actor's review of a trajectory: in `worklist` or with `rubric_version` if given, else the
    /// one that they hold or could take in a queue, else their latest, else a new one with the default rubric.
    pub async fn grading(
        &self,
        actor: &Actor,
        trajectory: TrajectoryId,
        worklist: Option<WorklistId>,
        rubric_version: Option<RubricVersionId>,
    ) -> Result<Grading> {
        let reviewer_id = actor.person()?.id;
        let viewer = actor.viewer()?;
        let record = self.record(actor, trajectory).await?;
        let flags = self.flags(actor, &record).await?;
        let mut conn = self.store.read().await?;
        let own = conn.own_reviews(trajectory, reviewer_id).await?;
        let mut held = conn.worklists_holding(trajectory, reviewer_id).await?;
        // One that they could take becomes theirs with the first answer.
        if let Some(id) = worklist
            && conn.open_slot(id, reviewer_id, trajectory).await?.is_some()
        {
            held.push(id);
        }
        if actor.is_guest() {
            let handed = conn.handed_worklists(reviewer_id).await?;
            held.retain(|id| handed.contains(id));
        }
        // A guest reviews nothing outside a queue or round.
        let rubric_version = rubric_version.filter(|_| !actor.is_guest());
        let mut within = worklist
            .filter(|id| held.contains(id))
            .or(held.first().copied().filter(|_| rubric_version.is_none()));
        let mut not_in_queue = match within {
            Some(_) => None,
            None => why_not_in_queue(&mut conn, viewer, trajectory, reviewer_id).await?,
        };
        // What they have begun outside the queue stays in view, unless the queue keeps them from finishing it.
        let has_own = own.iter().any(|review| review.key.worklist.is_none());
        if rubric_version.is_none() && (!has_own || record.hidden.future) {
            within = within.or(not_in_queue
                .take_if(|reason| reason.open_in.is_some())
                .and_then(|reason| reason.open_in));
        }
        let (key, worklist) = match within {
            Some(id) => {
                let mut list = conn.worklist(id).await?;
                conn.hide_runs_in_name(viewer, &mut list).await?;
                let key = ReviewKey { trajectory, rubric_version: list.rubric_version, worklist: Some(id) };
                let progress = conn.own_progress(&list, reviewer_id).await?;
                (key, Some((list, progress)))
            }
            None => {
                let latest = own
                    .iter()
                    .find(|review| review.key.worklist.is_none())
                    .map(|review| review.key.rubric_version);
                let rubric_version = match rubric_version.or(latest) {
                    Some(id) => id,
                    None => conn.default_rubric().await?.id,
                };
                (ReviewKey { trajectory, rubric_version, worklist: None }, None)
            }
        };
        let review = own.iter().find(|review| review.key == key);
        let (drafts, history) = match review {
            Some(review) => (conn.drafts(review.id).await?, conn.history(review).await?),
            None => Default::default(),
        };
        let answers = answers_of(&drafts);
        // Read before the questions, so that a change in between is noticed at the first save.
        let wording = wording_of(&mut conn, key.rubric_version).await?;
        let (mut previous, mut sent_back) = (None, None);
        if let Some(id) = key.worklist {
            previous = conn.previous_review(id, reviewer_id, review.map(|review| review.id)).await?;
            let mut slots = conn.slots(id, Some(trajectory)).await?.into_iter();
            sent_back = slots.find(|slot| slot.reviewer == Some(reviewer_id)).and_then(|slot| slot.sent_back);
        }
        // Checkpoints tell of what is to come.
        let mut rubric = if record.hidden.future {
            conn.rubric_version(key.rubric_version).await?
        } else {
            rubric_for(&mut conn, key.rubric_version, trajectory, &answers).await?
        };
        let proposals = conn.proposals(viewer, trajectory, worklist.as_ref().map(|(list, _)| list)).await?;
        let submitted_under = review.filter(|review| review.revision > 0).map(|_| &rubric.rubric);
        let points = decision_points(&mut conn, key, &record.story, &answers, submitted_under).await?;
        rubric.rubric = rubric.rubric.with_stale_translations_noted();
        let (comments, is_blind) =
            (conn.visible_comments(viewer, trajectory).await?, conn.is_blind_to(viewer, trajectory).await?);
        drop(conn);
        let mut grading = Grading {
            key,
            rubric,
            flags,
            proposals,
            sent_back,
            worklist,
            version: version_of(&drafts),
            wording,
            not_in_queue,
            decision_points: points.asked,
            later_points: points.later,
            user_turns: record.story.simulated_turns(),
            points_fixed: points.are_fixed,
            answers,
            history,
            horizon: record.horizon.clone(),
            active_ms: review.map_or(0, |review| review.active_ms),
            previous,
            comments,
            is_blind,
        };
        if record.is_redacted_for_reader {
            self.redact_leads_words(&mut grading).await?;
        }
        Ok(grading)
    }
}
