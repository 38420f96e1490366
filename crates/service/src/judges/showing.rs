//! Judges' answers on the review screen. A person who is shown one before their own is in is noted, and their review marked.

use stepmark_model::{
    Answer, Error, GraderId, Judge, Judgement, Result, ReviewKey, Role, RubricVersion, TrajectoryId,
    WorklistId, phrase,
};
use stepmark_store::Conn;

use super::versions::require_judge;
use crate::access::Viewer;
use crate::queues::locked_queue;
use crate::{Actor, Service};

pub struct JudgeSaid {
    pub judge: Judge,
    pub rubric: RubricVersion,
    pub judgement: Judgement,
    pub answers: Vec<Answer>,
}

#[derive(Default)]
pub struct JudgesSay {
    /// Each judge's newest version that has read it.
    pub said: Vec<JudgeSaid>,
    /// Whether there is more, which the actor may ask to see now.
    pub has_more: bool,
}

async fn said(conn: &mut Conn, viewer: Viewer, judge: Judge, judgement: Judgement) -> Result<JudgeSaid> {
    let labels = conn.machine_labels(viewer, Some(judge.id), Some(&[judgement.trajectory])).await?;
    let rubric = conn.rubric_version(judge.setup.rubric_version).await?;
    Ok(JudgeSaid {
        judge,
        rubric,
        judgement,
        answers: labels.into_iter().map(|label| label.answer).collect(),
    })
}

impl Service {
    /// Whether the review screen offers the judges' panel. On what may be gold, that would tell it apart.
    pub async fn has_been_judged(&self, actor: &Actor, id: TrajectoryId) -> Result<bool> {
        let (viewer, mut conn) = (actor.viewer()?, self.store.read().await?);
        Ok(!actor.is_guest()
            && !conn.judgements(Viewer::SYSTEM, None, Some(id)).await?.is_empty()
            && !conn.may_be_gold(viewer, id).await?
            && !conn.hiding(viewer, id).await?.hidden.any())
    }

    /// A judge is heard once the actor has submitted a review under its rubric, or has been shown an answer anyway.
    pub async fn judges_say(&self, actor: &Actor, id: TrajectoryId) -> Result<JudgesSay> {
        let (user, viewer) = (actor.member()?.id, actor.viewer()?);
        let (mut conn, mut all) = (self.store.read().await?, JudgesSay::default());
        if conn.hiding(viewer, id).await?.hidden.any() {
            return Ok(all);
        }
        let mut answered = Vec::new();
        for review in conn.own_reviews(id, user).await?.into_iter().filter(|review| review.revision > 0) {
            answered.push(conn.rubric_version(review.key.rubric_version).await?.rubric_id);
        }
        let (has_seen, judgements) =
            (conn.has_read_judges(id, user).await?, conn.judgements(viewer, None, Some(id)).await?);
        let mut families = Vec::new();
        for judge in conn.judges().await?.into_iter().filter(|judge| !judge.is_archived) {
            let Some(judgement) = judgements.iter().find(|each| each.judge == judge.id) else { continue };
            if families.contains(&judge.family) && judge.approval.is_none() {
                continue;
            }
            families.push(judge.family);
            let said = said(&mut conn, viewer, judge, judgement.clone()).await?;
            if has_seen || answered.contains(&said.rubric.rubric_id) {
                all.said.push(said);
            } else {
                all.has_more = true;
            }
        }
        drop(conn);
        if !all.said.is_empty() {
            self.note_reading(actor, id).await?;
        }
        Ok(all)
    }

    /// For a lead who wants to read them before reviewing.
    pub async fn ask_to_see_judges(&self, actor: &Actor, id: TrajectoryId) -> Result<()> {
        actor.require(Role::Lead)?;
        if self.judges_say(actor, id).await?.has_more {
            self.note_reading(actor, id).await?;
        }
        Ok(())
    }

    /// The answer that the review's queue shows, if it does. The caller shows it.
    pub async fn suggestion(&self, actor: &Actor, key: ReviewKey) -> Result<Option<JudgeSaid>> {
        let (viewer, mut conn) = (actor.viewer()?, self.store.read().await?);
        let Some(queue) = key.worklist else { return Ok(None) };
        let Some(id) = conn.suggesting_judge(queue).await? else { return Ok(None) };
        let judge = conn.judge(id).await?.filter(|judge| !judge.is_archived);
        let found = judge.zip(conn.judgements(Viewer::SYSTEM, Some(id), Some(key.trajectory)).await?.pop());
        let Some((judge, judgement)) = found else { return Ok(None) };
        if conn.hiding(viewer, key.trajectory).await?.hidden.any()
            || conn.may_be_gold(viewer, key.trajectory).await?
            || conn.is_awaited_unaided(viewer, key.trajectory).await?
            || conn.is_redacted_for_guest(key.trajectory).await?
        {
            return Ok(None);
        }
        let said = said(&mut conn, Viewer::SYSTEM, judge, judgement).await?;
        drop(conn);
        self.note_reading(actor, key.trajectory).await.map(|()| Some(said))
    }

    pub async fn suggesting_judge(&self, actor: &Actor, queue: WorklistId) -> Result<Option<GraderId>> {
        actor.require(Role::Lead)?;
        self.store.read().await?.suggesting_judge(queue).await
    }

    /// Has a queue show a judge's answers to its reviewers, or with `None` no longer.
    pub async fn suggest_in(&self, actor: &Actor, queue: WorklistId, judge: Option<GraderId>) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        let list = locked_queue(&mut tx, queue).await?;
        let mut shown = "nothing".to_owned();
        if let Some(id) = judge {
            if list.hides.any() || list.gold_share > 0.0 {
                return Err(Error::invalid(phrase!(
                    "This queue hides facts or mixes in gold, which a judge's answer would give away.",
                    "此队列隐藏了部分信息或混有金标准，评判器的答案会将其泄露。"
                )));
            }
            shown = require_judge(&mut tx, id).await?.title();
        }
        tx.set_suggesting_judge(queue, judge).await?;
        tx.audit(actor.name(), "suggest_in_queue", &format!("{}: {shown}", list.name)).await?;
        tx.commit().await
    }
}
