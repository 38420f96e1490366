//! Rules' suspicions about the agent, and the settings that steer them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{CheckpointId, Criterion, Level, Phrase, phrase};

crate::keyed_enum! {
    pub enum RuleGroup {
        Waste = "waste", "Waste", "浪费";
        Risk = "risk", "Risk", "风险";
        Logic = "logic", "Logic", "逻辑";
        Ending = "ending", "Ending", "收尾";
        History = "history", "History", "历史";
        Own = "own", "Your own", "自定义";
    }
}

/// The key of the rule that marks a trajectory whose task failed in its run's base.
pub const FAILED_BEFORE: &str = "failed_before";
/// That of the rule that flags where it differs from a trial that passed there.
pub const DIFFERS_FROM_PASSING: &str = "differs_from_passing";

/// One rule's suspicion about one step. A rule flags a step at most once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub rule: String,
    /// The span that opens the step.
    pub span: String,
    pub evidence: Phrase,
    /// How much it says about the trajectory, from 0 to 1.
    pub weight: f64,
}

crate::keyed_enum! {
    /// Why a step is proposed as a decision point.
    pub enum PointReason {
        Irreversible = "irreversible", "An irreversible action", "不可逆的操作";
        Flagged = "flagged", "A flagged step", "被标记的步骤";
        AfterError = "after_error", "The response to an error", "对错误的应对";
        GoalChange = "goal_change", "The user changes the goal", "用户改变了目标";
        Commitment = "commitment", "What the agent says binds it", "智能体的话具有约束力";
        Edit = "edit", "An edit", "一次编辑";
        Plan = "plan", "The plan", "计划";
        FinalAnswer = "final_answer", "The final answer", "最终答复";
    }
}

crate::keyed_enum! {
    /// Where a team's pattern is looked for.
    #[derive(Default)]
    pub enum Place {
        #[default]
        Anywhere = "anywhere", "Anywhere", "任何位置";
        Reply = "reply", "The agent's words", "智能体的回复";
        Call = "call", "Tool names and arguments", "工具名与参数";
        Result = "result", "Tool results", "工具结果";
        User = "user", "The user's words", "用户的消息";
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OwnTest {
    /// A regular expression, in any letter case.
    Pattern { pattern: String, place: Place },
    /// Flags a call to `then` that no call to `first` came before.
    Order { first: String, then: String },
}

/// A rule that a team wrote. Its flags' rule is `own:` and its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnRule {
    pub name: String,
    pub test: OwnTest,
}

impl OwnRule {
    pub fn key(&self) -> String {
        format!("own:{}", self.name)
    }
}

/// Tool names here, and in [`OwnTest::Order`], ignore letter case and may hold `*`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Screening {
    /// The keys of the rules that are switched off.
    pub off: Vec<String>,
    /// By rule key, where they differ from the default.
    pub thresholds: BTreeMap<String, f64>,
    pub irreversible: Vec<String>,
    /// Tools that are not irreversible, whatever their names suggest.
    pub harmless: Vec<String>,
    pub forbidden: Vec<String>,
    pub own: Vec<OwnRule>,
}

/// A flag as one reviewer sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownFlag {
    pub rule: String,
    pub name: Phrase,
    pub span: String,
    pub evidence: Phrase,
    /// It is a fact, or usual in this run, so it is shown as a badge and takes no vote.
    pub is_quiet: bool,
    /// Whether this reviewer confirmed or dismissed it.
    pub vote: Option<bool>,
    /// Everyone's votes on the rule's flags so far.
    pub votes: Votes,
}

impl ShownFlag {
    pub fn stands_out(&self) -> bool {
        !self.is_quiet && self.vote != Some(false)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Votes {
    pub confirmed: i64,
    pub total: i64,
}

/// Something that must happen in one task. Its reviews ask about it, and reports give partial credit for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub id: CheckpointId,
    pub name: String,
    /// When it counts as passed.
    pub condition: String,
    /// It is no longer asked, and stays for the labels that it has.
    pub retired: bool,
}

impl Checkpoint {
    /// How the keys of checkpoints' criteria start. No rubric's key can hold a colon.
    pub const PREFIX: &str = "checkpoint:";

    pub fn criterion(&self) -> Criterion {
        let (title, condition) = (&self.name, &self.condition);
        let level = |key: &str, name, anchor| Level { key: key.to_owned(), name, anchor, ..Level::default() };
        Criterion {
            key: format!("{}{}", Self::PREFIX, self.id),
            question: phrase!("Checkpoint: {title}", "检查点：{title}"),
            levels: vec![
                level("yes", phrase!("Yes", "是"), phrase!("{condition}", "{condition}")),
                level(
                    "no",
                    phrase!("No", "否"),
                    phrase!("The record does not show that.", "记录未表明这一点。"),
                ),
            ],
            required: !self.retired,
            ..Criterion::default()
        }
    }
}
