//! Whatever gives labels: people, code and models.

use serde::{Deserialize, Serialize};

use crate::{Answer, GraderId, Phrase, Review, ReviewKey, RubricVersionId, TrajectoryId, phrase};

/// The criterion of a label that says only whether a trajectory passed.
pub const OUTCOME: &str = "outcome";

crate::keyed_enum! {
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum GraderKind {
        Model = "model", "A model", "模型";
        Code = "code", "Code", "代码";
        Person = "person", "People", "人工";
    }
}

/// One version of a model judge or a script.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Grader {
    pub name: String,
    pub version: String,
    pub kind: GraderKind,
}

impl Grader {
    pub fn title(&self) -> String {
        format!("{} {}", self.name, self.version).trim().to_owned()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct MachineLabel {
    pub grader: GraderId,
    pub trajectory: TrajectoryId,
    /// Absent if it says only whether the trajectory passed, or if its rubric is not known.
    pub rubric_version: Option<RubricVersionId>,
    pub answer: Answer,
    pub created_at: i64,
}

/// An imported label, as it was written. It names its trajectory by id, by the source's id, or by task and trial.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ImportedLabel {
    #[serde(rename = "trajectory_id")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<i64>))]
    pub trajectory: Option<TrajectoryId>,
    pub source_id: Option<String>,
    pub run: Option<String>,
    pub task: Option<String>,
    pub trial: Option<i64>,
    /// The decision point, by its span's id or its number.
    pub span_id: Option<String>,
    pub step: Option<u32>,
    /// `outcome`, which is the default, or a key of the rubric.
    pub criterion: Option<String>,
    /// For `outcome`, such as `passed` or `failed`. Else a level's key or name, a number, text or a step.
    pub value: String,
    pub note: String,
    /// These three default to those of the import.
    pub grader: Option<String>,
    pub grader_version: Option<String>,
    pub grader_kind: Option<GraderKind>,
}

/// What applies to every label that does not say otherwise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default)]
pub struct LabelDefaults {
    pub grader: Option<String>,
    pub grader_version: Option<String>,
    pub grader_kind: Option<GraderKind>,
    pub run: Option<String>,
    /// The id of the rubric version that criteria belong to. The default is the first rubric's newest.
    #[cfg_attr(feature = "openapi", param(value_type = Option<i64>))]
    pub rubric_version_id: Option<RubricVersionId>,
}

/// These keys are the CLI's and the API's JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct LabelsImported {
    pub labels: usize,
    /// Those that were not stored already.
    pub new_labels: usize,
    /// Rows with no value, which were left out.
    pub blank: usize,
    /// Labels that were left out because that person has a review of the trajectory here.
    pub reviewed_here: usize,
}

impl LabelsImported {
    pub fn sentence(self) -> Phrase {
        let LabelsImported { labels, new_labels, blank, reviewed_here } = self;
        phrase!(
            "Read {labels} labels, of which {new_labels} were new. Left out: {blank} rows with no value, and {reviewed_here} labels by people who have reviewed that trajectory here.",
            "已读取 {labels} 条标注，其中 {new_labels} 条为新增。未导入：{blank} 行没有值；{reviewed_here} 条标注的作者已在此处评审过该轨迹。"
        )
    }
}

impl Review {
    pub fn grader(&self) -> Grader {
        Grader { name: self.reviewer.clone(), version: String::new(), kind: GraderKind::Person }
    }
}

impl MachineLabel {
    /// Whether it answers a criterion, and nobody has said of which rubric.
    pub fn lacks_rubric(&self) -> bool {
        self.rubric_version.is_none() && self.answer.question.criterion != OUTCOME
    }

    /// In the shape of a person's, to be listed beside those.
    pub fn as_review(&self) -> Review {
        let answers = vec![self.answer.clone()];
        let rubric_version = self.rubric_version.unwrap_or_default();
        let key = ReviewKey { trajectory: self.trajectory, rubric_version, worklist: None };
        Review {
            key,
            first: answers.clone(),
            latest: answers,
            submitted_at: self.created_at,
            imported: true,
            ..Review::default()
        }
    }
}
