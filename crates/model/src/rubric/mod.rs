//! Rubrics: versioned lists of single questions.

mod answers;
mod check;
mod edit;
mod examples;
mod roles;
mod versions;
mod wording;

pub use self::edit::unused_key;
pub use self::examples::WITHHELD_EXAMPLE;
pub use self::roles::*;
pub use self::wording::*;

use serde::{Deserialize, Serialize};

use crate::{Answer, Outcome, Phrase, Question, RubricId, RubricVersionId, UserTurns};

crate::keyed_enum! {
    #[derive(Default)]
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum About {
        DecisionPoint = "decision_point", "Each decision point", "每个决策点";
        /// These take the place of the decision points' criteria there.
        UserTurn = "user_turn", "Each decision point that is a simulated user's turn", "每个属于模拟用户发言的决策点";
        #[default]
        Trajectory = "trajectory", "The whole trajectory", "整条轨迹";
    }
}

crate::keyed_enum! {
    #[derive(Default)]
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum Scale {
        #[default]
        YesNo = "yes_no", "Yes or no", "是／否";
        Ordered = "ordered", "Ordered levels", "有序等级";
        Category = "category", "One category", "单选类别";
        Categories = "categories", "Several categories", "多选类别";
        Number = "number", "A number", "数值";
        Text = "text", "Text", "文本";
        /// One of the trajectory's steps, or none.
        Step = "step", "A step", "某个步骤";
    }
}

impl Scale {
    pub fn has_levels(self) -> bool {
        matches!(self, Scale::YesNo | Scale::Ordered | Scale::Category | Scale::Categories)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Level {
    /// What labels store.
    pub key: String,
    pub name: Phrase,
    /// When to choose this level.
    pub anchor: Phrase,
    #[serde(skip_serializing_if = "Phrase::is_blank")]
    pub example: Phrase,
    /// From 0 to 1. A level without one stays out of the review's score.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// On the outcome criterion, whether this level is a pass.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub passes: bool,
    /// What reports take it for. If absent, the role that its key names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<LevelRole>,
}

/// Asks a criterion only after certain answers to an earlier one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub criterion: String,
    /// Empty after a step scale, where any step meets the condition.
    #[serde(default)]
    pub levels: Vec<String>,
}

impl Condition {
    fn is_met_by(&self, answer: &Answer) -> bool {
        match self.levels.is_empty() {
            true => answer.step().is_some(),
            false => answer.choices().any(|choice| self.levels.iter().any(|level| level == choice)),
        }
    }
}

/// The ends of a number scale, each with its anchor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Range {
    pub min: f64,
    pub max: f64,
    pub min_anchor: Phrase,
    pub max_anchor: Phrase,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Criterion {
    /// The same in every version of the rubric.
    pub key: String,
    pub question: Phrase,
    #[serde(skip_serializing_if = "Phrase::is_blank")]
    pub example: Phrase,
    pub about: About,
    pub scale: Scale,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<Level>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    pub weight: f64,
    pub required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_if: Option<Condition>,
    /// What reports read it as. If absent, the role that its key names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<CriterionRole>,
}

impl Default for Criterion {
    fn default() -> Self {
        Criterion {
            key: String::new(),
            question: Phrase::default(),
            example: Phrase::default(),
            about: About::default(),
            scale: Scale::default(),
            levels: Vec::new(),
            range: None,
            weight: 1.0,
            required: true,
            only_if: None,
            role: None,
        }
    }
}

impl Criterion {
    pub fn is_about_a_step(&self) -> bool {
        self.about != About::Trajectory
    }

    pub fn can_be_outcome(&self) -> bool {
        self.about == About::Trajectory
            && matches!(self.scale, Scale::YesNo | Scale::Ordered | Scale::Category)
    }

    pub fn level(&self, key: &str) -> Option<&Level> {
        self.levels.iter().find(|level| level.key == key)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    pub name: Phrase,
    /// The key of the criterion that says whether the trajectory passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    pub criteria: Vec<Criterion>,
    /// Wording that was left as it stood when the other language's changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<StaleTranslation>,
}

/// A stored version of a rubric. Labels point at its `id`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RubricVersion {
    #[cfg_attr(feature = "openapi", schema(value_type = i64))]
    pub id: RubricVersionId,
    #[cfg_attr(feature = "openapi", schema(value_type = i64))]
    pub rubric_id: RubricId,
    pub version: i64,
    pub rubric: Rubric,
}

impl Rubric {
    pub fn criterion(&self, key: &str) -> Option<&Criterion> {
        self.criteria.iter().find(|criterion| criterion.key == key)
    }

    pub fn is_outcome(&self, question: &Question) -> bool {
        question.span.is_empty() && self.outcome.as_ref() == Some(&question.criterion)
    }

    /// Passed or failed, if the answer chooses a level of the criterion that decides.
    pub fn outcome_of(&self, answer: &Answer) -> Option<Outcome> {
        let criterion =
            self.criterion(&answer.question.criterion).filter(|_| self.is_outcome(&answer.question))?;
        Some(Outcome::of(Some(criterion.level(answer.answered()?)?.passes)))
    }

    /// The turns at which these questions ask about the user, for where the trajectory is not at hand.
    pub fn user_turns_in<'a>(&self, questions: impl IntoIterator<Item = &'a Question>) -> UserTurns {
        let is_about_user = |question: &&Question| {
            self.criterion(&question.criterion).is_some_and(|criterion| criterion.about == About::UserTurn)
        };
        questions.into_iter().filter(is_about_user).map(|question| question.span.clone()).collect()
    }

    /// What a reviewer is asked, in order, given the answers so far: each decision point, then the whole.
    pub fn questions(
        &self,
        decision_points: &[String],
        user_turns: &UserTurns,
        answers: &[Answer],
    ) -> Vec<Question> {
        let asks_about_users = self.criteria.iter().any(|criterion| criterion.about == About::UserTurn);
        let points = decision_points.iter().map(|span| {
            let is_users = asks_about_users && user_turns.contains(span);
            (span.as_str(), if is_users { About::UserTurn } else { About::DecisionPoint })
        });
        let mut asked = Vec::new();
        for (span, about) in points.chain([("", About::Trajectory)]) {
            for criterion in self.criteria.iter().filter(|criterion| criterion.about == about) {
                let applies = criterion.only_if.as_ref().is_none_or(|condition| {
                    let earlier = Question { span: span.to_owned(), criterion: condition.criterion.clone() };
                    asked.contains(&earlier)
                        && earlier.answer_in(answers).is_some_and(|answer| condition.is_met_by(answer))
                });
                if applies {
                    asked.push(Question { span: span.to_owned(), criterion: criterion.key.clone() });
                }
            }
        }
        asked
    }

    /// What a submission holds: the answers and notes to the questions that still apply, in order.
    pub fn submission(
        &self,
        decision_points: &[String],
        user_turns: &UserTurns,
        answers: &[Answer],
    ) -> Vec<Answer> {
        let questions = self.questions(decision_points, user_turns, answers);
        let found = questions.iter().filter_map(|question| question.answer_in(answers));
        found.filter(|answer| !answer.is_blank()).cloned().collect()
    }

    /// The required questions that still lack an answer.
    pub fn missing(
        &self,
        decision_points: &[String],
        user_turns: &UserTurns,
        answers: &[Answer],
    ) -> Vec<Question> {
        let mut questions = self.questions(decision_points, user_turns, answers);
        questions.retain(|question| {
            self.criterion(&question.criterion).is_some_and(|criterion| criterion.required)
                && !question.answer_in(answers).is_some_and(Answer::is_given)
        });
        questions
    }
}
