//! Saving a review's answers, confirming a decision point and submitting.

use stepmark_model::{
    Answer, AnswerConflict, Draft, Error, ErrorKind, Phrase, Question, Result, ReviewKey, Rubric, Save,
    Saved, Story, Worklist, WorklistKind, clash, opening, phrase, version_of,
};
use stepmark_store::{Lock, Slot, StoredReview, Tx};

use super::points::decision_points;
use super::{answers_of, check_answer, refresh_verdict, wording_of};
use crate::rubrics::rubric_for;
use crate::{Actor, Service};

/// A page reports its own active time, so a day bounds what a wrong clock can do.
const MAX_ACTIVE_MS: i64 = 24 * 60 * 60 * 1000;
/// How many characters of a note a conflict quotes.
const QUOTED: usize = 1000;

/// An answer with its note and quotes.
fn in_words(answer: &Answer, rubric: &Rubric, story: &Story) -> Phrase {
    let criterion = rubric.criterion(&answer.question.criterion).cloned().unwrap_or_default();
    Phrase::in_each(|lang| {
        let mut parts = vec![answer.describe(&criterion, lang, |span| story.step_of(span))];
        let texts = [&answer.note].into_iter().chain(answer.quotes.iter().map(|quote| &quote.text));
        parts.extend(texts.filter(|text| !text.is_empty()).map(|text| opening(text, QUOTED)));
        parts.join(" · ")
    })
}

fn asked(question: &Question, rubric: &Rubric, story: &Story) -> Phrase {
    let key = &question.criterion;
    let wording = rubric.criterion(key).map_or(
        phrase!("“{key}”, which is gone", "“{key}”（已删除）"),
        |criterion| {
            Phrase::in_each(|lang| criterion.question.get(lang).trim_end_matches(['?', '？']).to_owned())
        },
    );
    match story.step_of(&question.span) {
        Some(step) => phrase!("step {step}", "第 {step} 步").beside(&wording),
        None => wording,
    }
}

/// Writes the save's answers, unless its page showed other questions or would replace answers that it never showed.
async fn write_drafts(
    tx: &mut Tx,
    review: &StoredReview,
    mut save: Save,
    stored: &[Draft],
    rubric: &Rubric,
    story: &Story,
) -> Result<()> {
    let wording = wording_of(tx, review.key.rubric_version).await?;
    if save.wording.as_ref().is_some_and(|seen| *seen != wording) {
        let mut lines = vec![phrase!(
            "The rubric was reworded after you opened it. Check that your answers fit the questions as they are now:",
            "你打开之后，评分标准的措辞已被修改。请确认你的答案仍适用于现在的问题："
        )];
        let line =
            |answer: &Answer| in_words(answer, rubric, story).at(&asked(&answer.question, rubric, story));
        lines.extend(save.answers.iter().map(line));
        let is_unfit = |answer: &&Answer| check_answer((*answer).clone(), rubric, story).is_err();
        let unfit: Vec<Question> =
            save.answers.iter().filter(is_unfit).map(|answer| answer.question.clone()).collect();
        if !unfit.is_empty() {
            lines.push(phrase!(
                "Answers that no longer fit at all, and cannot be kept: {n}.",
                "其中 {n} 个答案已不再适用，无法保留。",
                n = unfit.len()
            ));
        }
        let questions = save.answers.into_iter().map(|answer| answer.question).collect();
        let conflict = AnswerConflict { seen: save.seen, wording, questions, unfit };
        return Err(Error::conflict(Phrase::lines(&lines)).to_overrule_with(&conflict));
    }
    let checked =
        std::mem::take(&mut save.answers).into_iter().map(|answer| check_answer(answer, rubric, story));
    save.answers = checked.collect::<Result<_>>()?;
    let drafts = save.drafts_to_write(stored).map_err(|questions| {
        let mut lines = vec![phrase!(
            "You changed this review in another tab or browser too.",
            "你在另一个标签页或浏览器中也修改了此评审。"
        )];
        let saved = answers_of(stored);
        for question in &questions {
            let [saved, yours] = [&saved, &save.answers]
                .map(|answers| in_words(&question.answer_or_blank(answers), rubric, story));
            lines.push(clash(&saved, &yours).at(&asked(question, rubric, story)));
        }
        let conflict = AnswerConflict { seen: version_of(stored), wording, questions, unfit: Vec::new() };
        Error::conflict(Phrase::lines(&lines)).to_overrule_with(&conflict)
    })?;
    for draft in &drafts {
        tx.save_draft(review.id, draft).await?;
    }
    Ok(())
}

impl Service {
    /// Saves answers as drafts and, if asked and nothing required is missing, submits them as labels.
    pub async fn save(&self, actor: &Actor, save: Save) -> Result<Saved> {
        let reviewer = actor.person()?.id;
        if save.reviewer != reviewer {
            return Err(Error::signed_out());
        }
        let key = save.review;
        if !(1..=100).contains(&save.id.len()) || save.sender.page.len() > 100 {
            return Err(Error::invalid(phrase!(
                "A save's id has 1 to 100 characters, and its page's at most 100.",
                "保存标识须为 1 至 100 个字符，页面标识最多 100 个字符。"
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
        let (mut review, is_first_save) =
            match tx.own_reviews(key.trajectory, reviewer).await?.into_iter().find(|own| own.key == key) {
                Some(review) => (review, false),
                None => {
                    // From here on the version is in use, so it must not be changing under us.
                    tx.lock(Lock::Rubrics).await?;
                    tx.rubric_version(key.rubric_version).await?;
                    (tx.insert_review(key, reviewer, false).await?, true)
                }
            };
        let stored = tx.drafts(review.id).await?;
        let given = [answers_of(&stored), save.answers.clone()].concat();
        let rubric = rubric_for(&mut tx, key.rubric_version, key.trajectory, &given).await?.rubric;
        // A retry changes nothing, and is told how things stand.
        let is_new = tx.record_save(review.id, &save.id).await?;
        if is_new {
            write_drafts(&mut tx, &review, save.clone(), &stored, &rubric, &record.story).await?;
        }
        let drafts = tx.drafts(review.id).await?;
        let answers = answers_of(&drafts);
        let submitted_under = Some(&rubric).filter(|_| review.revision > 0);
        let points = decision_points(&mut tx, key, &record.story, &answers, submitted_under).await?.asked;
        let mut missing = if save.submit { rubric.missing(&points, &answers) } else { Vec::new() };
        let labels = rubric.submission(&points, &answers);
        tx.raise_active_time(review.id, save.active_ms.min(MAX_ACTIVE_MS)).await?;

        // Confirming a point that is already behind the reviewer changes nothing.
        if let Some(span) = &save.confirm
            && held.as_ref().is_some_and(|(worklist, _)| worklist.hides.future)
            && points.get(review.confirmed as usize) == Some(span)
        {
            missing = rubric.missing(&points, &answers);
            missing.retain(|question| question.span == *span);
            if is_new && missing.is_empty() {
                let own: Vec<Answer> =
                    labels.iter().filter(|label| label.question.span == *span).cloned().collect();
                tx.confirm_point(review.id, &own).await?;
            }
        }

        let mut history = if save.submit { tx.history(&review).await? } else { Vec::new() };
        let mut is_submitted =
            review.revision > 0 && history.last().is_some_and(|last| last.answers == labels);
        let submits = is_new && save.submit && missing.is_empty();
        let adds_revision = submits && !is_submitted;
        if adds_revision {
            review.revision += 1;
            tx.append_revision(review.id, review.revision, &labels).await?;
            (history, is_submitted) = (tx.history(&review).await?, true);
        }
        // A review that was sent back may be handed in again unchanged.
        if let Some((worklist, slot)) = held.filter(|_| submits) {
            tx.finish_slot(slot.id).await?;
            if worklist.kind == WorklistKind::Queue {
                tx.refresh_blind(worklist.id, key.trajectory).await?;
            }
        }
        if adds_revision || is_first_save {
            refresh_verdict(&mut tx, key.trajectory).await?;
        }
        tx.commit().await?;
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

/// The queue or round of `key`, locked, and the reviewer's slot in it, which they take now if it is open.
async fn require_slot(tx: &mut Tx, key: ReviewKey, reviewer: i64) -> Result<(Worklist, Slot)> {
    let id = key.worklist.ok_or_else(Error::not_found)?;
    tx.lock(Lock::Worklist(id)).await?;
    let worklist = tx.worklist(id).await.map_err(|error| match error.kind {
        ErrorKind::NotFound => Error::new(
            error.kind,
            phrase!("Its queue or round has been deleted.", "其所在的队列或轮次已被删除。"),
        ),
        _ => error,
    })?;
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
