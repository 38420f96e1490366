//! Opening a person's review of a trajectory, and what its answers are checked against.

use stepmark_analysis::verdict::{Rubrics, Verdicts};
use stepmark_model::{
    About, Answer, Draft, Error, Grading, Outside, Result, Review, ReviewKey, ReviewState, Role, Rubric,
    Scale, Story, phrase, version_of,
};
use stepmark_store::{Conn, ReviewScope};

use crate::checkpoints::rubric_for;
use crate::worklists::own_progress;
use crate::{Actor, Service, fingerprint};

/// The span ids that are in the story, in reading order.
pub(crate) fn in_step_order(story: &Story, spans: &[String]) -> Vec<String> {
    story.nodes.iter().map(|node| &node.span.id).filter(|id| spans.contains(id)).cloned().collect()
}

pub(crate) struct Points {
    pub asked: Vec<String>,
    /// Marked after the review was submitted.
    pub later: Vec<String>,
    pub are_fixed: bool,
}

/// A step that the reviewer has answered stays theirs even if someone else takes its mark off.
pub(crate) async fn decision_points(
    conn: &mut Conn,
    key: ReviewKey,
    story: &Story,
    own: &[Answer],
    submitted_under: Option<&Rubric>,
) -> Result<Points> {
    if let Some(worklist) = key.worklist
        && let Some(fixed) = conn.item(worklist, key.trajectory).await?.decision_points
    {
        // Those that lie in a hidden future are left out.
        return Ok(Points { asked: in_step_order(story, &fixed), later: Vec::new(), are_fixed: true });
    }
    let answered: Vec<String> =
        own.iter().filter(|answer| !answer.is_blank()).map(|answer| answer.question.span.clone()).collect();
    let spans = [conn.decision_points(key.trajectory).await?, answered.clone()].concat();
    // Had it been marked before, the review could not have been submitted without it.
    let is_later = |span: &String| {
        let lacks_answers = |rubric: &Rubric| {
            rubric.missing(std::slice::from_ref(span), own).iter().any(|question| question.span == *span)
        };
        !answered.contains(span) && submitted_under.is_some_and(lacks_answers)
    };
    let (later, asked) = in_step_order(story, &spans).into_iter().partition(is_later);
    Ok(Points { asked, later, are_fixed: false })
}

pub(crate) fn answers_of(drafts: &[Draft]) -> Vec<Answer> {
    drafts.iter().map(|draft| draft.answer.clone()).collect()
}

/// The fingerprint of a rubric version's questions, which change for as long as it is unused.
pub(crate) async fn wording_of(conn: &mut Conn, rubric_version: i64) -> Result<String> {
    fingerprint(&conn.rubric_version(rubric_version).await?.rubric.criteria)
}

/// The first of the reviewer's queues in which they could take the trajectory, or else why none gives it to them.
async fn outside(conn: &mut Conn, trajectory: i64, reviewer: i64) -> Result<Option<Outside>> {
    let mut found = None;
    for list in conn.own_worklists_with(trajectory, reviewer).await? {
        let name = &list.name;
        if conn.open_slot(list.id, reviewer, Some(trajectory)).await?.is_some() {
            let why = phrase!(
                "This review is outside “{name}”, where the trajectory still waits for you.",
                "此评审不属于“{name}”，该轨迹在其中仍待你评审。"
            );
            return Ok(Some(Outside { why, open_in: Some(list.id) }));
        }
        let skips = conn.skips(Some(reviewer), list.id).await?;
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
        found.get_or_insert(Outside { why, open_in: None });
    }
    Ok(found)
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
    /// one that they owe or could take in a queue, else their latest, else a new one with the default rubric.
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
        let mut within = worklist
            .filter(|id| held.contains(id))
            .or(held.first().copied().filter(|_| rubric_version.is_none()));
        let mut outside = match within {
            Some(_) => None,
            None => outside(&mut conn, trajectory, reviewer_id).await?,
        };
        // What they have begun outside the queue stays in view, unless the queue keeps them from finishing it.
        let has_own = own.iter().any(|review| review.key.worklist.is_none());
        if rubric_version.is_none() && (!has_own || record.hidden.future) {
            within = within
                .or(outside.take_if(|outside| outside.open_in.is_some()).and_then(|outside| outside.open_in));
        }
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
        // Checkpoints and proposals both tell of what is to come.
        let (mut rubric, proposals) = match record.hidden.future {
            true => (conn.rubric_version(key.rubric_version).await?, Vec::new()),
            false => (
                rubric_for(&mut conn, key.rubric_version, trajectory, &answers).await?,
                conn.proposals(trajectory).await?,
            ),
        };
        let submitted_under = review.filter(|review| review.revision > 0).map(|_| &rubric.rubric);
        let points = decision_points(&mut conn, key, &record.story, &answers, submitted_under).await?;
        rubric.rubric = rubric.rubric.with_stale_translations_noted();
        Ok(Grading {
            key,
            rubric,
            flags,
            proposals,
            sent_back,
            worklist,
            version: version_of(&drafts),
            wording,
            outside,
            decision_points: points.asked,
            later_points: points.later,
            points_fixed: points.are_fixed,
            answers,
            history,
            horizon: record.horizon.clone(),
            active_ms: review.map_or(0, |review| review.active_ms),
            previous,
            comments: conn.visible_comments(reviewer_id, trajectory).await?,
            is_blind: conn.is_blind_to(reviewer_id, trajectory).await?,
        })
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
