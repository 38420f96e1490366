//! One question with people's answers and a judge's, how it came to be asked, and which split it is in.

use stepmark_model::{Answer, AnswerState, Keyed, Rubric, TrajectoryId};

use crate::estimate::Weighted;
use crate::sampling::seeded_fraction;

const DEVELOPMENT_SHARE: f64 = 1.0 / 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Split {
    /// A lead may read its disagreements, and tune the judge by them.
    Development,
    HeldOut,
}

impl Split {
    /// By the task's id alone, so that every run and judge splits alike, and moving a run to another suite changes nothing.
    pub fn of(task: Option<&str>, trajectory: TrajectoryId) -> Split {
        let place = match task {
            Some(task) => seeded_fraction(&format!("split {task}"), 0, 0),
            None => seeded_fraction("split", 0, trajectory.0),
        };
        if place < DEVELOPMENT_SHARE { Split::Development } else { Split::HeldOut }
    }

    /// How many to draw, for so many to be held out.
    pub(super) fn needed_for(held_out: f64) -> usize {
        (held_out / (1.0 - DEVELOPMENT_SHARE)).ceil() as usize
    }
}

/// How a trajectory came to be reviewed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// By chance. The weight is the inverse of that chance, in any unit.
    Drawn(f64),
    /// In a round that is older than the judge. That gives no rate, but sets it beside people on the same questions.
    Round,
    /// The judge's own answer may have had a part in it.
    Picked,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Said {
    /// It was not asked, or its call failed.
    Nothing,
    /// That counts against it, or abstaining would make a judge look good.
    CannotJudge,
    Class(String),
}

/// One question that people answered without having seen the judge's answer.
#[derive(Clone, Debug)]
pub struct Compared {
    pub trajectory: TrajectoryId,
    pub task: usize,
    pub basis: Basis,
    /// Each person's first answer, as [`class_of`] gives it.
    pub people: Vec<String>,
    pub judge: Said,
}

/// What is compared of an answer: on the criterion that decides, only whether it passed. Nothing for an abstention.
pub fn class_of(rubric: &Rubric, answer: &Answer) -> Option<String> {
    match (rubric.outcome_of(answer), answer.state) {
        (Some(outcome), _) => Some(outcome.key().to_owned()),
        (None, AnswerState::Answered) => Some(answer.value.clone()),
        (None, AnswerState::NotApplicable) => Some(answer.state.key().to_owned()),
        (None, _) => None,
    }
}

impl Compared {
    pub(super) fn weight(&self) -> f64 {
        if let Basis::Drawn(weight) = self.basis { weight } else { 1.0 }
    }

    pub(super) fn judge_says(&self, class: &str) -> bool {
        matches!(&self.judge, Said::Class(said) if said == class)
    }

    /// The judge against each person in turn, so that a dispute is not left out.
    pub(super) fn against_each(&self) -> impl Iterator<Item = (&str, Weighted)> {
        let weight = self.weight() / self.people.len() as f64;
        let one = move |person: &str| Weighted { task: self.task, weight, is_hit: self.judge_says(person) };
        self.people.iter().map(move |person| (person.as_str(), one(person)))
    }

    pub(super) fn people_in_pairs(&self) -> Vec<Weighted> {
        let count = self.people.len();
        let weight = self.weight() / (count * (count - 1) / 2) as f64;
        let pairs = (0..count).flat_map(|one| (0..one).map(move |other| (one, other)));
        let pair = |(one, other): (usize, usize)| Weighted {
            task: self.task,
            weight,
            is_hit: self.people[one] == self.people[other],
        };
        pairs.map(pair).collect()
    }
}
