//! Cases: reviewed trajectories written up as good or bad examples.

use serde::{Deserialize, Serialize};

use crate::{CaseId, Risk, RunId, TaskKey, TrajectoryId, TriedTask};

crate::keyed_enum! {
    #[derive(Default)]
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum CaseKind {
        #[default]
        Bad = "bad", "Bad case", "反面案例";
        Good = "good", "Good case", "正面案例";
    }
}

crate::keyed_enum! {
    /// How a case's task has fared in later runs.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum CaseState {
        Open = "open", "Open", "未修复";
        Fixed = "fixed", "Fixed", "已修复";
        BrokenAgain = "broken_again", "Broken again", "再次失败";
        /// A good case that has never failed.
        Passing = "passing", "Passing", "持续通过";
    }
}

crate::keyed_enum! {
    /// What must hold before a case joins the regression suite.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum CaseCondition {
        Replayable = "replayable", "Its input is redacted and replayable", "输入已脱敏且可重放";
        Expected = "expected", "The expected behaviour and final state are defined", "已定义预期行为和最终状态";
        Grader = "grader", "It has a deterministic grader", "有确定性的评分者";
        Cause = "cause", "Its cause is filled in", "已填写原因";
        Matters = "matters", "It shows a real risk or limit", "体现了真实的风险或能力边界";
    }
}

/// What people write. Each change makes a version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct CaseText {
    pub kind: CaseKind,
    pub source: String,
    pub task: String,
    pub input_context: String,
    /// Whether the task and its context are enough to run it again.
    pub replayable: bool,
    pub observed_result: String,
    pub expected_behavior: String,
    pub expected_state: String,
    pub failure_category: String,
    /// A guess at why, kept apart from what was observed.
    pub root_cause_hypothesis: String,
    pub severity: Option<Risk>,
    /// The risk or limit that it shows.
    pub risk_shown: String,
}

impl CaseText {
    pub fn texts_mut(&mut self) -> [&mut String; 9] {
        [
            &mut self.source,
            &mut self.task,
            &mut self.input_context,
            &mut self.observed_result,
            &mut self.expected_behavior,
            &mut self.expected_state,
            &mut self.failure_category,
            &mut self.root_cause_hypothesis,
            &mut self.risk_shown,
        ]
    }
}

/// One version of a case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Case {
    #[cfg_attr(feature = "openapi", schema(value_type = i64))]
    pub id: CaseId,
    pub case_id: String,
    /// Absent once the trajectory has been deleted.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<i64>))]
    pub trajectory_id: Option<TrajectoryId>,
    #[serde(skip)]
    pub run_id: RunId,
    pub points_to: TaskKey,
    /// That of its task, as in [`TriedTask`].
    #[serde(skip)]
    pub statement: Option<String>,
    /// Whether it is in the regression suite.
    pub regression: bool,
    pub version: i64,
    pub author: String,
    /// Milliseconds since 1970.
    pub changed_at: i64,
    pub text: CaseText,
}

impl Case {
    pub fn task(&self) -> TriedTask {
        TriedTask { key: self.points_to.clone(), statement: self.statement.clone() }
    }
}

/// Which cases to list. Every part is optional.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default)]
pub struct CaseFilter {
    /// Text that the case holds, in any letter case.
    pub text: Option<String>,
    pub case_kind: Option<CaseKind>,
    pub severity: Option<Risk>,
    pub category: Option<String>,
    pub state: Option<CaseState>,
    pub regression: Option<bool>,
}
