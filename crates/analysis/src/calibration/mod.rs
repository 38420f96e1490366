//! Reads first answers: agreement per criterion, the score gap, and where people differed.

mod changes;
mod leaning;
mod measures;
mod sample;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use stepmark_model::{
    Answer, AnswerState, Criterion, NO_STEP, Question, Review, Rubric, Scale, TrajectoryId, UserTurns,
};

pub use self::changes::{Change, Edit, changes};
pub use self::leaning::{Leaning, ScoreGap, score_gap};
pub use self::measures::{Aspect, Measure, PairAgreement, measures};
pub use self::sample::{Traits, varied};
pub use self::steps::{StepAgreement, step_agreement};
use crate::verdict::{Verdict, mean, opinion, value_of};

/// One question about one trajectory, and what each reviewer first said.
#[derive(Clone, Debug)]
pub struct Rated {
    pub trajectory: TrajectoryId,
    /// The same for trajectories of one task. Steps and trials of a task are not independent evidence.
    pub unit: usize,
    pub question: Question,
    pub answers: Vec<(String, Answer)>,
}

pub fn rated_items(reviews: &[Review], unit_of: impl Fn(TrajectoryId) -> usize) -> Vec<Rated> {
    let mut items: BTreeMap<(TrajectoryId, &Question), Vec<(String, Answer)>> = BTreeMap::new();
    for review in reviews {
        for answer in review.first.iter().filter(|answer| answer.is_given()) {
            let item = items.entry((review.key.trajectory, &answer.question)).or_default();
            item.push((review.reviewer.clone(), answer.clone()));
        }
    }
    let rated = |((trajectory, question), answers): ((TrajectoryId, &Question), _)| Rated {
        trajectory,
        unit: unit_of(trajectory),
        question: question.clone(),
        answers,
    };
    items.into_iter().map(rated).collect()
}

/// Whoever passes a trajectory and leaves an optional question about a step open has found no such step.
pub fn add_implied_answers(rubric: &Rubric, review: &mut Review) {
    let passes = |answer: &Answer| {
        Some(rubric.criterion(&answer.question.criterion)?.level(answer.answered()?)?.passes)
    };
    if !review.first.iter().any(|answer| {
        rubric.outcome.as_ref() == Some(&answer.question.criterion) && passes(answer) == Some(true)
    }) {
        return;
    }
    for question in rubric.questions(&[], &UserTurns::new(), &review.first) {
        let is_step =
            rubric.criterion(&question.criterion).is_some_and(|criterion| criterion.scale == Scale::Step);
        if is_step && !question.answer_in(&review.first).is_some_and(Answer::is_given) {
            Answer { question, state: AnswerState::Answered, value: NO_STEP.to_owned(), ..Answer::default() }
                .put_in(&mut review.first);
        }
    }
}

fn pairs<T>(all: &[T]) -> impl Iterator<Item = (&T, &T)> {
    all.iter()
        .enumerate()
        .flat_map(|(place, first)| all[place + 1..].iter().map(move |second| (first, second)))
}

impl Rated {
    /// How much its disagreement matters, if it is one. Free text never is, and neither is an abstention.
    ///
    /// A split on passing comes first. Then comes the mean distance between answers, times the criterion's weight.
    pub fn severity(&self, criterion: &Criterion) -> Option<(bool, f64)> {
        let answers = || self.answers.iter().map(|(_, answer)| answer);
        if criterion.scale == Scale::Text || opinion(answers()) != Some(Verdict::Disputed) {
            return None;
        }
        let voiced: Vec<&Answer> =
            answers().filter(|answer| answer.state != AnswerState::CannotJudge).collect();
        let distance = |(a, b): (&&Answer, &&Answer)| match value_of(criterion, a).zip(value_of(criterion, b))
        {
            Some((a, b)) => (a - b).abs(),
            // Answers that carry no value are half a scale apart.
            None => f64::from((a.state, &a.value) != (b.state, &b.value)) / 2.0,
        };
        let passes = |answer: &Answer| Some(criterion.level(answer.answered()?)?.passes);
        let splits_outcome =
            pairs(&voiced).any(|(a, b)| passes(a).zip(passes(b)).is_some_and(|(a, b)| a != b));
        Some((splits_outcome, criterion.weight * mean(pairs(&voiced).map(distance))?))
    }
}
