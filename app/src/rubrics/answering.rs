//! How a click or a key changes an answer.

use stepmark_model::{Answer, AnswerState, Criterion, Scale};

pub struct AnswerChange {
    pub answer: Answer,
    /// Whether it settles the question, so that the next may follow.
    pub moves_on: bool,
}

impl AnswerChange {
    pub fn moving_on(answer: Answer) -> AnswerChange {
        AnswerChange { answer, moves_on: true }
    }

    pub fn staying(answer: Answer) -> AnswerChange {
        AnswerChange { answer, moves_on: false }
    }
}

/// Chooses a level. Where several may be chosen, it is switched on or off.
pub fn choose(answer: Answer, criterion: &Criterion, key: &str) -> AnswerChange {
    if criterion.scale != Scale::Categories {
        return AnswerChange::moving_on(with_value(answer, key.to_owned()));
    }
    let was_chosen = |level: &str| answer.choices().any(|choice| choice == level);
    let is_chosen = |&level: &&str| if level == key { !was_chosen(level) } else { was_chosen(level) };
    let chosen: Vec<&str> =
        criterion.levels.iter().map(|level| level.key.as_str()).filter(is_chosen).collect();
    AnswerChange::staying(with_value(answer, chosen.join(";")))
}

pub fn with_value(answer: Answer, value: String) -> Answer {
    if value.trim().is_empty() {
        return abstain(answer, AnswerState::NotAnswered);
    }
    Answer { state: AnswerState::Answered, value, ..answer }
}

pub fn abstain(answer: Answer, state: AnswerState) -> Answer {
    Answer { state, value: String::new(), ..answer }
}
