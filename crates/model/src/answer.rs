//! A question, and an answer to it.

use serde::{Deserialize, Serialize};

/// One criterion, asked of one decision point or, with an empty `span`, of the whole trajectory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Question {
    pub span: String,
    pub criterion: String,
}

impl Question {
    pub fn answer_in<'a>(&self, answers: &'a [Answer]) -> Option<&'a Answer> {
        answers.iter().find(|answer| answer.question == *self)
    }

    pub fn answer_or_blank(&self, answers: &[Answer]) -> Answer {
        self.answer_in(answers)
            .cloned()
            .unwrap_or_else(|| Answer { question: self.clone(), ..Answer::default() })
    }
}

/// The longest note or text answer, in characters.
pub const MAX_NOTE: usize = 20_000;
pub const MAX_QUOTES: usize = 20;
/// On a step scale, the answer that no step fits. Any other answer is a span id.
pub const NO_STEP: &str = "none";

crate::keyed_enum! {
    #[derive(Default)]
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum AnswerState {
        /// Cleared, or only a note so far.
        #[default]
        NotAnswered = "not_answered", "Not answered", "未作答";
        Answered = "answered", "Answered", "已作答";
        CannotJudge = "cannot_judge", "Cannot judge", "无法判断";
        NotApplicable = "not_applicable", "Not applicable", "不适用";
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub question: Question,
    pub state: AnswerState,
    /// A level's key, several joined by `;`, a number, text or a step's span id. Empty unless `Answered`.
    pub value: String,
    pub note: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<Quote>,
}

/// Evidence for an answer: exactly the characters that the reviewer selected, and where.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Quote {
    pub span: String,
    pub text: String,
}

impl Answer {
    /// Whether the reviewer has dealt with the question, by abstaining too.
    pub fn is_given(&self) -> bool {
        self.state != AnswerState::NotAnswered
    }

    pub fn is_blank(&self) -> bool {
        !self.is_given() && self.note.is_empty() && self.quotes.is_empty()
    }

    /// Takes the place of any other answer to its question.
    pub fn put_in(self, answers: &mut Vec<Answer>) {
        answers.retain(|other| other.question != self.question);
        answers.push(self);
    }

    pub fn answered(&self) -> Option<&str> {
        (self.state == AnswerState::Answered).then_some(&self.value)
    }

    /// On a step scale, the span id of the step chosen.
    pub fn step(&self) -> Option<&str> {
        self.answered().filter(|span| *span != NO_STEP)
    }

    /// The keys of the chosen levels.
    pub fn choices(&self) -> impl Iterator<Item = &str> {
        self.answered().into_iter().flat_map(|value| value.split(';'))
    }
}
