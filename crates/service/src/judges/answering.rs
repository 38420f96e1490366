//! Having a model answer a job's questions about one trajectory, and storing what it said.

use stepmark_analysis::judging::{Reading, Reply};
use stepmark_analysis::verdict::value_of;
use stepmark_model::{
    Answer, CallFailure, CriterionRole, Error, GraderId, Judgement, LeftOut, Outcome, Question, Result,
    Rubric, Story, TrajectoryId,
};
use stepmark_store::{ItemResult, Lock};

use super::assignment::{Assignment, Prepared};
use super::calling::{Caller, Stop};
use crate::Arrival;
use crate::access::Viewer;
use crate::rubrics::{examples_in, is_example_from};

/// What came of asking.
#[derive(Default)]
struct Asked {
    new: Vec<Answer>,
    is_unsure: bool,
    left_out: LeftOut,
    /// The first.
    failure: Option<(CallFailure, String)>,
}

/// Of a judge that was sure, and read all of it.
pub(crate) fn judgement_of(
    judge: GraderId,
    trajectory: TrajectoryId,
    rubric: &Rubric,
    story: &Story,
    answers: &[Answer],
) -> Judgement {
    let outcome = answers.iter().find_map(|answer| rubric.outcome_of(answer)).unwrap_or(Outcome::Unknown);
    let scores_nothing = |answer: &Answer| {
        rubric.criterion(&answer.question.criterion).and_then(|criterion| value_of(criterion, answer))
            == Some(0.0)
    };
    let asks_first_wrong = |answer: &&Answer| {
        rubric
            .with_role(CriterionRole::FirstWrong)
            .is_some_and(|asked| asked.key == answer.question.criterion)
    };
    Judgement {
        judge,
        trajectory,
        extent: story.extent(),
        outcome,
        finds_fault: outcome == Outcome::Failed || answers.iter().any(scores_nothing),
        can_decide: story.head.voided().is_none(),
        is_unsure: false,
        is_example: examples_in(rubric.clone()).iter().any(|example| is_example_from(example, story)),
        wrong_step: answers
            .iter()
            .filter(asks_first_wrong)
            .find_map(Answer::step)
            .unwrap_or_default()
            .to_owned(),
        left_out: LeftOut::default(),
    }
}

fn too_long(room: i64) -> Stop {
    Stop::Failed(CallFailure::TooLong, format!("it does not fit a prompt of {room} tokens, even in parts"))
}

impl Caller {
    /// Nothing if the model's own notes leave no room for the question.
    async fn answer_from(
        &self,
        prepared: &Prepared,
        reading: &Reading,
        question: &Question,
        room: i64,
    ) -> Result<Option<Reply>, Stop> {
        let (brief, step) = prepared.brief_for(question).ok_or_else(Error::not_found)?;
        let (revision, mut notes) = (prepared.record.about.revision, Vec::new());
        for part in 0..reading.part_of(step) {
            let prompt = reading.notes_prompt(brief, part, &reading.to_condense(&mut notes));
            if prompt.estimated_tokens() > room {
                return Ok(None);
            }
            notes.push(self.ask(&prompt, revision, |reply| reading.read_notes(reply)).await?);
        }
        let prompt = reading.answer_prompt(brief, step, &notes);
        if prompt.estimated_tokens() > room {
            return Ok(None);
        }
        self.ask(&prompt, revision, |reply| reading.read_answer(brief, question, reply)).await.map(Some)
    }

    /// The endpoint's tokenizer may need more than was estimated, so what it finds too long is tried in half the room.
    async fn answer(&self, prepared: &Prepared, question: &Question) -> Result<(Reply, LeftOut), Stop> {
        let room = self.client.settings().prompt_room();
        let reading = prepared.reading(room).ok_or_else(|| too_long(room))?;
        let failure = match self.answer_from(prepared, &reading, question, room).await {
            Err(failure @ Stop::Failed(CallFailure::TooLong, _)) => failure,
            answered => return Ok((answered?.ok_or_else(|| too_long(room))?, reading.left_out)),
        };
        let Some(shorter) = prepared.reading(room / 2).filter(|shorter| shorter.left_out != reading.left_out)
        else {
            return Err(failure);
        };
        let reply = self.answer_from(prepared, &shorter, question, room).await?;
        Ok((reply.ok_or(failure)?, shorter.left_out))
    }

    /// One question's failure keeps no other from being asked.
    async fn ask_all(&self, assignment: &Assignment, prepared: &mut Prepared) -> Result<Asked, Stop> {
        let (mut asked, mut failed) = (Asked::default(), Vec::new());
        let next = |prepared: &Prepared, failed: &[Question]| {
            prepared
                .open_questions(&assignment.rubric)
                .into_iter()
                .find(|question| !failed.contains(question))
        };
        while let Some(question) = next(prepared, &failed) {
            match self.answer(prepared, &question).await {
                Ok((Reply { answer, is_unsure }, left_out)) => {
                    asked.is_unsure |= is_unsure;
                    asked.left_out = left_out;
                    asked.new.push(answer.clone());
                    prepared.answers.push(answer);
                }
                Err(Stop::Failed(failure, detail)) => {
                    asked.failure.get_or_insert((failure, detail));
                    failed.push(question);
                }
                // The replies so far are kept, and are not paid for again.
                Err(stop) => return Err(stop),
            }
        }
        Ok(asked)
    }

    pub(super) async fn read_trajectory(
        &self,
        assignment: &Assignment,
        id: TrajectoryId,
    ) -> Result<(), Stop> {
        let service = &self.service;
        let mut prepared = service.prepare(assignment, self.client.settings(), id).await?;
        if prepared.record.arrival != Arrival::Ended {
            return Err(Stop::Failed(CallFailure::Changed, "it is still arriving".to_owned()));
        }
        let Asked { new, is_unsure, left_out, failure } = self.ask_all(assignment, &mut prepared).await?;
        let new = service.keep_redacted(id, new).await?;
        let story = &prepared.record.story;
        let mut result =
            ItemResult { failure, extent: Some(story.extent()), left_out, ..ItemResult::default() };

        let mut tx = service.store.write_bulk().await?;
        tx.lock(Lock::Trajectory(id)).await?;
        if tx.trajectory(id).await?.revision != prepared.record.about.revision {
            // If only a reward or the like has come, its prompts are the same, and cost nothing more.
            return Err(Stop::Later { attempts: self.item.attempts });
        }
        match assignment.labels_of {
            Some((judge, rubric_version)) if !new.is_empty() => {
                let judgement = judgement_of(judge, id, &assignment.rubric, story, &prepared.answers);
                tx.save_judgement(&Judgement { is_unsure, left_out, ..judgement }).await?;
                tx.insert_machine_labels(judge, id, Some(rubric_version), &new).await?;
            }
            Some((judge, _)) => {
                let earlier = tx.judgements(Viewer::SYSTEM, Some(judge), Some(id)).await?.pop();
                result.left_out = earlier.map(|judgement| judgement.left_out).unwrap_or_default();
            }
            None => result.answer = new.into_iter().next().unwrap_or_default(),
        }
        if tx.finish_item(self.item.id, &self.lease, &result).await? {
            tx.commit().await?;
        }
        Ok(())
    }
}
