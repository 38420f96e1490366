//! A person's review of a trajectory: opening it, saving answers and submitting.

use stepmark_analysis::verdict::{Rubrics, Verdicts};
use stepmark_model::{
    About, Answer, Error, Grading, Result, Review, ReviewKey, ReviewState, Role, Rubric, Save, Saved, Scale,
    Story, Worklist, WorklistKind, phrase,
};
use stepmark_store::{Conn, Lock, ReviewScope, Slot};

use crate::checkpoints::rubric_for;
use crate::worklists::own_progress;
use crate::{Actor, Service};

/// A page reports its own active time, so a day bounds what a wrong clock can do.
const MAX_ACTIVE_MS: i64 = 24 * 60 * 60 * 1000;

/// The span ids that are in the story, in reading order.
pub(crate) fn in_step_order(story: &Story, spans: &[String]) -> Vec<String> {
    story.nodes.iter().map(|node| &node.span.id).filter(|id| spans.contains(id)).cloned().collect()
}

/// The review's decision points, and whether they are fixed. A step that the reviewer has answered
/// stays theirs even if someone else takes its mark off.
async fn decision_points(
    conn: &mut Conn,
    key: ReviewKey,
    story: &Story,
    own: &[Answer],
) -> Result<(Vec<String>, bool)> {
    if let Some(worklist) = key.worklist
        && let Some(fixed) = conn.item(worklist, key.trajectory).await?.decision_points
    {
        // Those that lie in a hidden future are left out.
        return Ok((in_step_order(story, &fixed), true));
    }
    let mut spans = conn.decision_points(key.trajectory).await?;
    spans.extend(own.iter().filter(|answer| !answer.is_blank()).map(|answer| answer.question.span.clone()));
    Ok((in_step_order(story, &spans), false))
}

/// Brings a trajectory's verdict and review state up to date. The caller holds its lock.
pub(crate) async fn refresh_verdict(tx: &mut Conn, trajectory: i64) -> Result<()> {
    let reviews = tx.visible_reviews(None, ReviewScope::Trajectories(&[trajectory])).await?;
    let (mut credit, mut blames_environment) = (None, None);
    let (outcome, state) = if !reviews.is_empty() {
        let rubrics = Rubrics::new(tx.rubric_versions().await?);
        let verdicts = Verdicts::new(&reviews, &tx.visible_decisions(None, &[trajectory]).await?, &rubrics);
        credit = verdicts.checkpoint_credit();
        blames_environment = verdicts.blames_environment();
        verdicts.standing()
    } else if tx.has_unfinished_review(trajectory).await? {
        (None, ReviewState::InProgress)
    } else {
        (None, ReviewState::Unreviewed)
    };
    tx.set_verdict(trajectory, outcome, state, credit, blames_environment).await
}

pub(crate) fn require_step(story: &Story, span: &str) -> Result<()> {
    story.step_of(span).map(drop).ok_or_else(|| {
        Error::invalid(phrase!(
            "Span “{span}” is not a step of this trajectory.",
            "Span“{span}”不是此轨迹的步骤。"
        ))
    })
}

pub(crate) fn check_answer(answer: Answer, rubric: &Rubric, story: &Story) -> Result<Answer> {
    let (span, key) = (&answer.question.span, &answer.question.criterion);
    let criterion = rubric.criterion(key).ok_or_else(|| {
        Error::invalid(phrase!("The rubric has no criterion “{key}”.", "评分标准中没有评分项“{key}”。"))
    })?;
    let fits = match criterion.about {
        About::Trajectory => span.is_empty(),
        About::DecisionPoint => story.nodes.iter().any(|node| node.span.id == *span),
    };
    if !fits {
        return Err(Error::invalid(phrase!(
            "“{key}” is not asked of span “{span}” in this trajectory.",
            "此轨迹中，“{key}”不针对 span“{span}”。"
        )));
    }
    if let Some(step) = answer.step().filter(|_| criterion.scale == Scale::Step) {
        require_step(story, step)?;
    }
    answer.checked(criterion).map_err(Error::invalid)
}

impl Service {
    /// The actor's review of a trajectory: in `worklist` or with `rubric_version` if given, else the
    /// one that they owe, else their latest, else a new one with the default rubric.
    pub async fn grading(
        &self,
        actor: &Actor,
        trajectory: i64,
        worklist: Option<i64>,
        rubric_version: Option<i64>,
    ) -> Result<Grading> {
        let reviewer_id = actor.person()?.id;
        let record = self.record(actor, trajectory).await?;
        let flags = self.flags(actor, &record).await?;
        let mut conn = self.store.read().await?;
        let own = conn.own_reviews(trajectory, reviewer_id).await?;
        let mut held = conn.worklists_holding(trajectory, reviewer_id).await?;
        // One that they could take becomes theirs with the first answer.
        if let Some(id) = worklist
            && conn.open_slot(id, reviewer_id, Some(trajectory)).await?.is_some()
        {
            held.push(id);
        }
        let within = worklist
            .filter(|id| held.contains(id))
            .or(held.first().copied().filter(|_| rubric_version.is_none()));
        let (key, worklist) = match within {
            Some(id) => {
                let list = conn.worklist(id).await?;
                let key = ReviewKey { trajectory, rubric_version: list.rubric_version, worklist: Some(id) };
                (key, Some((list, own_progress(&mut conn, id, reviewer_id).await?)))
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
        let (answers, history) = match review {
            Some(review) => (conn.drafts(review.id).await?, conn.history(review).await?),
            None => Default::default(),
        };
        let (mut previous, mut sent_back) = (None, None);
        if let Some(id) = key.worklist {
            previous = conn.previous_review(id, reviewer_id, review.map(|review| review.id)).await?;
            let mut slots = conn.slots(id, Some(trajectory)).await?.into_iter();
            sent_back = slots.find(|slot| slot.reviewer == Some(reviewer_id)).and_then(|slot| slot.sent_back);
        }
        // Checkpoints and proposals both tell of what is to come.
        let (rubric, proposals) = match record.hidden.future {
            true => (conn.rubric_version(key.rubric_version).await?, Vec::new()),
            false => (
                rubric_for(&mut conn, key.rubric_version, trajectory, &answers).await?,
                conn.proposals(trajectory).await?,
            ),
        };
        let (decision_points, points_fixed) =
            decision_points(&mut conn, key, &record.story, &answers).await?;
        Ok(Grading {
            key,
            rubric,
            flags,
            proposals,
            sent_back,
            worklist,
            decision_points,
            points_fixed,
            answers,
            history,
            horizon: record.horizon.clone(),
            active_ms: review.map_or(0, |review| review.active_ms),
            previous,
            comments: conn.visible_comments(reviewer_id, trajectory).await?,
            is_blind: conn.is_blind_to(reviewer_id, trajectory).await?,
        })
    }

    /// Saves answers as drafts and, if asked and nothing required is missing, submits them as labels.
    pub async fn save(&self, actor: &Actor, save: Save) -> Result<Saved> {
        let reviewer = actor.person()?.id;
        if save.reviewer != reviewer {
            return Err(Error::signed_out());
        }
        let key = save.review;
        if !(1..=100).contains(&save.id.len()) {
            return Err(Error::invalid(phrase!(
                "A save's id has 1 to 100 characters.",
                "保存标识须为 1 至 100 个字符。"
            )));
        }
        let record = self.record(actor, key.trajectory).await?;
        if save.submit && record.hidden.future {
            return Err(Error::invalid(phrase!(
                "Confirm each decision point first, in the queue or round that hides what follows it.",
                "请先在隐藏后续内容的队列或轮次中逐个确认决策点。"
            )));
        }
        let mut tx = self.store.write().await?;
        let held = match key.worklist {
            Some(_) => Some(require_slot(&mut tx, key, reviewer).await?),
            None => None,
        };
        tx.lock(Lock::Trajectory(key.trajectory)).await?;
        let (review, is_first_save) =
            match tx.own_reviews(key.trajectory, reviewer).await?.into_iter().find(|own| own.key == key) {
                Some(review) => (review, false),
                None => {
                    // From here on the version is in use, so it must not be changing under us.
                    tx.lock(Lock::Rubrics).await?;
                    tx.rubric_version(key.rubric_version).await?;
                    (tx.insert_review(key, reviewer, false).await?, true)
                }
            };
        let given = [tx.drafts(review.id).await?, save.answers.clone()].concat();
        let rubric = rubric_for(&mut tx, key.rubric_version, key.trajectory, &given).await?.rubric;
        let is_new = tx.record_save(review.id, &save.id).await?;
        for answer in save.answers.into_iter().filter(|_| is_new) {
            tx.save_draft(review.id, &check_answer(answer, &rubric, &record.story)?).await?;
        }
        let drafts = tx.drafts(review.id).await?;
        let (decision_points, _) = decision_points(&mut tx, key, &record.story, &drafts).await?;
        let mut missing = if save.submit { rubric.missing(&decision_points, &drafts) } else { Vec::new() };
        let labels = rubric.submission(&decision_points, &drafts);
        tx.raise_active_time(review.id, save.active_ms.min(MAX_ACTIVE_MS)).await?;
        // Confirming a point that is already behind the reviewer, as a retry does, changes nothing.
        if let Some(span) = &save.confirm
            && held.as_ref().is_some_and(|(worklist, _)| worklist.hides.future)
            && decision_points.get(review.confirmed as usize) == Some(span)
        {
            missing = rubric.missing(&decision_points, &drafts);
            missing.retain(|question| question.span == *span);
            if missing.is_empty() {
                let own: Vec<Answer> =
                    labels.iter().filter(|label| label.question.span == *span).cloned().collect();
                tx.confirm_point(review.id, &own).await?;
            }
        }
        // A retry adds no revision, but it makes the first if what held that back has gone:
        // its sender takes "nothing missing" to mean "submitted".
        let submits = save.submit
            && missing.is_empty()
            && (review.revision == 0
                || is_new && tx.history(&review).await?.last().is_none_or(|last| last.answers != labels));
        if submits {
            tx.append_revision(review.id, review.revision + 1, &labels).await?;
        }
        // A review that was sent back may be handed in again unchanged.
        if let Some((worklist, slot)) =
            held.filter(|_| submits || is_new && save.submit && missing.is_empty())
        {
            tx.finish_slot(slot.id).await?;
            if worklist.kind == WorklistKind::Queue {
                tx.refresh_blind(worklist.id, key.trajectory).await?;
            }
        }
        if submits || is_first_save {
            refresh_verdict(&mut tx, key.trajectory).await?;
        }
        tx.commit().await?;
        Ok(Saved { missing, decision_points, answers: drafts })
    }

    /// Marks a step as a decision point, or takes the mark off. Points fixed in a round stay as they are.
    pub async fn mark_decision_point(
        &self,
        actor: &Actor,
        trajectory: i64,
        span: &str,
        on: bool,
    ) -> Result<()> {
        let record = self.record(actor, trajectory).await?;
        if on {
            require_step(&record.story, span)?;
        }
        let mut tx = self.store.write().await?;
        if on {
            tx.mark_decision_point(trajectory, span, actor.id()).await?;
        } else {
            tx.unmark_decision_point(trajectory, span).await?;
        }
        tx.commit().await
    }

    /// The submitted reviews of a trajectory that the actor may see.
    pub async fn reviews(&self, actor: &Actor, trajectory: i64) -> Result<Vec<Review>> {
        actor.require(Role::Reviewer)?;
        self.store.read().await?.visible_reviews(actor.id(), ReviewScope::Trajectories(&[trajectory])).await
    }
}

/// The queue or round of `key`, locked, and the reviewer's slot in it, which they take now if it is open.
async fn require_slot(tx: &mut Conn, key: ReviewKey, reviewer: i64) -> Result<(Worklist, Slot)> {
    let id = key.worklist.ok_or_else(Error::not_found)?;
    tx.lock(Lock::Worklist(id)).await?;
    let worklist = tx.worklist(id).await?;
    if let Some((slot, _)) = tx.open_slot(id, reviewer, Some(key.trajectory)).await? {
        tx.take_slot(slot, reviewer).await?;
    }
    let slot =
        tx.slots(id, Some(key.trajectory)).await?.into_iter().find(|slot| slot.reviewer == Some(reviewer));
    if let Some(slot) = slot.filter(|slot| slot.done || worklist.revealed_at.is_none())
        && worklist.rubric_version == key.rubric_version
    {
        tx.touch_slot(slot.id).await?;
        return Ok((worklist, slot));
    }
    Err(Error::forbidden(match worklist.revealed_at {
        Some(_) => phrase!(
            "This round was revealed before you submitted this review, so it can no longer count as blind.",
            "本轮在你提交此评审之前已揭晓，此评审不能再作为盲评计入。"
        ),
        None => phrase!(
            "This trajectory is not yours to review in this queue or round.",
            "在此队列或轮次中，这条轨迹未分配给你。"
        ),
    }))
}
