//! Judges: a model with a rubric version and instructions.

use serde::{Deserialize, Serialize};

use crate::{
    Criterion, EndpointId, GraderId, Lang, Outcome, Phrase, Rubric, RubricVersionId, TrajectoryId, phrase,
};

/// What a lead says of a judge. Changing one that has been used makes a new version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JudgeSetup {
    /// Absent once it has been removed.
    pub endpoint: Option<EndpointId>,
    pub rubric_version: RubricVersionId,
    /// The keys of the criteria that it answers.
    pub criteria: Vec<String>,
    pub instructions: String,
    /// Whether it is shown the reward and the reference.
    pub sees_outcome: bool,
    /// That of its questions and its explanations.
    pub lang: Lang,
}

impl JudgeSetup {
    /// In the rubric's order.
    pub fn criteria_in<'a>(&self, rubric: &'a Rubric) -> Vec<&'a Criterion> {
        rubric.criteria.iter().filter(|criterion| self.criteria.contains(&criterion.key)).collect()
    }

    pub fn decides_outcome_in(&self, rubric: &Rubric) -> bool {
        rubric.outcome.as_ref().is_some_and(|key| self.criteria.contains(key))
    }
}

/// A lead's word that a version may decide outcomes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub by: String,
    pub at: i64,
    /// What its check said then.
    pub figures: Phrase,
}

/// One version of a judge. It is a grader, and its answers are that grader's labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Judge {
    pub id: GraderId,
    /// The id of its first version.
    pub family: GraderId,
    pub name: String,
    /// From 1.
    pub number: i64,
    pub model: String,
    pub setup: JudgeSetup,
    pub approval: Option<Approval>,
    /// Whether it has been given a job, or has answers.
    pub is_used: bool,
    pub is_archived: bool,
    pub created_at: i64,
}

impl Judge {
    pub fn title(&self) -> String {
        format!("{} v{}", self.name, self.number)
    }
}

/// What of a trajectory a model did not get as it stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LeftOut {
    pub shortened_results: usize,
    pub characters: usize,
    pub images: usize,
    /// How many parts it was read in, if not at once.
    pub parts: usize,
}

impl LeftOut {
    /// Absent if it was read whole.
    pub fn describe(self) -> Option<Phrase> {
        let LeftOut { shortened_results, characters, images, parts } = self;
        let all = [
            (
                shortened_results,
                phrase!(
                    "Results shortened: {shortened_results}, by {characters} characters in all.",
                    "缩短了 {shortened_results} 个结果，共略去 {characters} 个字符。"
                ),
            ),
            (images, phrase!("Images not shown: {images}.", "未提供 {images} 张图片。")),
            (parts, phrase!("Read in {parts} parts.", "分 {parts} 部分阅读。")),
        ];
        let said = all.iter().filter(|(count, _)| *count > 0).map(|(_, sentence)| sentence);
        (self != LeftOut::default()).then(|| Phrase::sentences(said))
    }
}

/// What one judge's answers about one trajectory come to.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    pub judge: GraderId,
    pub trajectory: TrajectoryId,
    /// It holds for as long as the trajectory's [`crate::Story::extent`] is this.
    pub extent: i64,
    pub outcome: Outcome,
    /// Whether it failed the trajectory, or gave any answer that scores nothing.
    pub finds_fault: bool,
    /// Not if the record is damaged, or its harness says that it does not count.
    pub can_decide: bool,
    pub is_unsure: bool,
    /// Whether one of its steps is an example in the judge's rubric.
    pub is_example: bool,
    /// The span that opens the first wrong step, or nothing.
    pub wrong_step: String,
    pub left_out: LeftOut,
}
