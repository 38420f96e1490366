//! Reviews and the answers in them.

use serde::{Deserialize, Serialize};

use crate::{
    Criterion, Keyed, Lang, Phrase, Progress, Question, RubricVersion, Scale, Sender, ShownFlag, Worklist,
    phrase,
};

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

    /// The answer as a reviewer would say it. `step_of` gives the number of a span's step.
    pub fn describe(
        &self,
        criterion: &Criterion,
        lang: Lang,
        step_of: impl Fn(&str) -> Option<u32>,
    ) -> String {
        match self.answered() {
            None => self.state.name(lang).to_owned(),
            Some(_) if criterion.scale.has_levels() => {
                let names =
                    self.choices().map(|key| criterion.level(key).map_or(key, |level| level.name.get(lang)));
                names.collect::<Vec<_>>().join(" + ")
            }
            Some(_) if criterion.scale == Scale::Step => {
                let words = match self.step().map(|span| step_of(span).unwrap_or_default()) {
                    Some(step) => phrase!("Step {step}", "第 {step} 步"),
                    None => phrase!("None", "没有"),
                };
                words.get(lang).to_owned()
            }
            Some(value) => value.to_owned(),
        }
    }

    /// Checks the answer against its criterion and spells it the one way, so equal answers compare equal.
    pub fn checked(mut self, criterion: &Criterion) -> Result<Answer, Phrase> {
        let texts = [&self.note, &self.value].into_iter().chain(self.quotes.iter().map(|quote| &quote.text));
        if texts.map(|text| text.chars().count()).max() > Some(MAX_NOTE) {
            return Err(phrase!(
                "A note, quote or text holds at most {MAX_NOTE} characters.",
                "备注、引文或文本最多 {MAX_NOTE} 个字符。"
            ));
        }
        if self.quotes.len() > MAX_QUOTES {
            return Err(phrase!(
                "An answer has at most {MAX_QUOTES} quotes.",
                "每个答案最多 {MAX_QUOTES} 条引文。"
            ));
        }
        self.value = match self.answered() {
            Some(value) => spell(value, criterion)?,
            None => String::new(),
        };
        Ok(self)
    }
}

fn spell(value: &str, criterion: &Criterion) -> Result<String, Phrase> {
    let key = &criterion.key;
    let not_a_level = || phrase!("“{value}” is not a level of “{key}”.", "“{value}”不是“{key}”的等级。");
    match criterion.scale {
        Scale::YesNo | Scale::Ordered | Scale::Category => {
            criterion.level(value).map(|level| level.key.clone()).ok_or_else(not_a_level)
        }
        Scale::Categories => {
            let chosen: Vec<&str> = value.split(';').collect();
            if chosen.iter().any(|choice| criterion.level(choice).is_none()) {
                return Err(not_a_level());
            }
            let keys = criterion.levels.iter().map(|level| level.key.as_str());
            Ok(keys.filter(|key| chosen.contains(key)).collect::<Vec<_>>().join(";"))
        }
        Scale::Number => {
            let (min, max) = criterion.range.as_ref().map_or((0.0, 0.0), |range| (range.min, range.max));
            match value.trim().parse::<f64>() {
                // Adding zero turns -0 into 0.
                Ok(number) if (min..=max).contains(&number) => Ok((number + 0.0).to_string()),
                _ => Err(phrase!("Enter a number from {min} to {max}.", "请输入 {min} 到 {max} 之间的数。")),
            }
        }
        Scale::Text if value.trim().is_empty() => Err(phrase!("The text is empty.", "文本为空。")),
        Scale::Text | Scale::Step => Ok(value.to_owned()),
    }
}

/// Names a review. With the acting user it is unique, and the first save creates it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewKey {
    pub trajectory: i64,
    pub rubric_version: i64,
    /// The queue or round, if any.
    pub worklist: Option<i64>,
}

/// One change to a review, sent by its page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Save {
    /// Chosen by the sender, so that a retry changes nothing.
    pub id: String,
    /// Whose answers these are. A save that waited in a browser must not land under another account.
    pub reviewer: i64,
    pub review: ReviewKey,
    /// The version of the review that the page showed.
    #[serde(default)]
    pub seen: i64,
    /// The fingerprint of the questions that it showed.
    #[serde(default)]
    pub wording: Option<String>,
    #[serde(default)]
    pub sender: Sender,
    pub answers: Vec<Answer>,
    pub submit: bool,
    /// Without hindsight, the decision point whose answers are now final, so that the record may open further.
    #[serde(default)]
    pub confirm: Option<String>,
    /// The reviewer's active time on this review so far, in all.
    #[serde(default)]
    pub active_ms: i64,
}

/// A submitted review, as agreement, verdicts and exports read it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub id: i64,
    pub key: ReviewKey,
    pub reviewer_id: i64,
    pub reviewer: String,
    /// The answers at first submission or, without hindsight, at confirmation. Agreement uses these.
    pub first: Vec<Answer>,
    pub latest: Vec<Answer>,
    /// How many times it has been submitted with a change.
    pub revision: i64,
    /// When the latest revision was submitted, in milliseconds since 1970.
    pub submitted_at: i64,
    pub active_ms: i64,
    /// Whether it was made elsewhere, and came in a file.
    pub imported: bool,
}

/// The answers as they were submitted at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    /// From 1. Revision 0 holds what was confirmed without hindsight.
    pub number: i64,
    /// Milliseconds since 1970. Absent if it holds no answer.
    pub at: Option<i64>,
    pub answers: Vec<Answer>,
}

crate::keyed_enum! {
    /// Why reviewers differed.
    pub enum Difference {
        Slip = "slip", "A slip", "疏忽";
        UnclearRubric = "unclear_rubric", "An unclear rubric", "评分标准不清楚";
        Ambiguity = "ambiguity", "A real ambiguity", "确有歧义";
        BrokenTask = "broken_task", "A broken task", "任务本身有问题";
    }
}

/// A lead's verdict on one question. It overrides the reviewers', and changes none of their answers.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub trajectory: i64,
    /// The answer is in its keys.
    pub rubric_version: i64,
    pub answer: Answer,
    pub why: Difference,
    pub by: String,
}

/// What a lead decides about one question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjudication {
    pub answer: Answer,
    pub why: Difference,
}

impl Decision {
    pub fn adjudication(&self) -> Adjudication {
        Adjudication { answer: self.answer.clone(), why: self.why }
    }
}

/// A remark on a step. A step's comments are its thread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub id: i64,
    pub span: String,
    pub author_id: i64,
    pub author: String,
    pub text: String,
    pub created_at: i64,
}

/// What a save committed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    /// Required questions that kept a submission from happening. The answers are saved all the same.
    pub missing: Vec<Question>,
    /// The decision points as they now stand, since someone else may have marked one.
    pub decision_points: Vec<String>,
    /// The answers as they now stand, since another tab may have changed some.
    pub answers: Vec<Answer>,
    pub version: i64,
    /// After a submission, the oldest first. Otherwise empty.
    pub history: Vec<Revision>,
    /// Whether the answers as they now stand are the ones last submitted.
    pub is_submitted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outside {
    pub why: Phrase,
    /// The queue in which the reviewer could review it instead.
    pub open_in: Option<i64>,
}

/// One person's review of a trajectory, as the review screen needs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grading {
    pub key: ReviewKey,
    pub rubric: RubricVersion,
    /// What a [`Save`] names as `seen` and `wording`.
    pub version: i64,
    pub wording: String,
    /// Why this review is outside a queue or round that holds the trajectory.
    pub outside: Option<Outside>,
    /// The queue or round, with the reviewer's own progress in it.
    pub worklist: Option<(Worklist, Progress)>,
    /// Span ids, in step order.
    pub decision_points: Vec<String>,
    /// Steps that were marked after this review was submitted. It is asked about them only if its reviewer wishes.
    pub later_points: Vec<String>,
    /// Whether they were fixed on entry, so that everyone grades the same ones.
    pub points_fixed: bool,
    pub answers: Vec<Answer>,
    /// The oldest first.
    pub history: Vec<Revision>,
    /// Without hindsight, the decision point at which the record stops for now.
    pub horizon: Option<String>,
    pub active_ms: i64,
    /// The trajectory that the reviewer submitted before this one, in the same queue or round.
    pub previous: Option<i64>,
    pub comments: Vec<Comment>,
    /// Whether others' comments are hidden, since the review is blind.
    pub is_blind: bool,
    pub flags: Vec<ShownFlag>,
    /// The decision points that screening proposes, in step order.
    pub proposals: Vec<String>,
    /// The lead's note, if they have sent this review back.
    pub sent_back: Option<String>,
}
