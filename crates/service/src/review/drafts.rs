//! Writing a save's answers as drafts, and putting a conflict into words.

use super::{answers_of, check_answer, wording_of};
use stepmark_model::{
    Answer, AnswerConflict, Draft, Error, Phrase, Question, Result, Rubric, Save, Story, clash, opening,
    phrase, version_of,
};
use stepmark_store::{StoredReview, Tx};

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
pub(super) async fn write_drafts(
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
