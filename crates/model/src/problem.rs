//! Defects in a record, as opposed to suspicions about the agent.

use serde::{Deserialize, Serialize};

use crate::{Phrase, TrajectoryId};

crate::keyed_enum! {
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum ProblemKind {
        Unreadable = "unreadable", "Unreadable record", "无法读取的记录";
        CutShort = "cut_short", "Cut short", "记录不完整";
        /// The same id with different content. Both versions are kept.
        Conflict = "conflict", "Conflict", "内容冲突";
        Gap = "gap", "Gap in the steps", "步骤缺失";
        MissingParent = "missing_parent", "Missing parent", "父 span 缺失";
        ParentCycle = "parent_cycle", "Parent cycle", "父子关系成环";
        CallWithoutResult = "call_without_result", "Call without a result", "调用没有结果";
        ResultWithoutCall = "result_without_call", "Result without a call", "结果没有调用";
        DroppedAttributes = "dropped_attributes", "Dropped by the sender", "被发送方丢弃";
        /// The record holds something that no reader knows, which may be a call.
        UnreadContent = "unread_content", "Content not understood", "内容未能识别";
        /// The tracer recorded model calls without their messages.
        NoContent = "no_content", "No content captured", "未记录内容";
        /// Sent more than once, and stored once.
        Duplicate = "duplicate", "Duplicates removed", "已去除重复";
        ClockBackwards = "clock_backwards", "Clock runs backwards", "时间倒流";
        /// An import asked for redaction, and what an earlier one stored is still in the clear.
        NotRedacted = "not_redacted", "Not redacted", "未脱敏";
        /// It came again, and stays as an earlier release read it.
        NotReadAgain = "not_read_again", "Kept as first read", "保持原有读法";
        /// What an earlier release made of the same records has left the run.
        SetAside = "set_aside", "Earlier copies set aside", "早期副本已移出";
        /// A field that could not be understood. It is kept as it was written.
        OddValue = "odd_value", "Value not understood", "无法理解的值";
        /// A file that is plainly no trace data, such as a note or a picture.
        StrayFile = "stray_file", "Not trace data", "非轨迹文件";
    }
}

impl ProblemKind {
    /// Whether the record may hold calls that nobody has read, or have lost some.
    pub fn hides_calls(self) -> bool {
        self.damages() && !matches!(self, Self::Conflict | Self::ParentCycle | Self::CallWithoutResult)
    }

    /// Whether a record that arrives later can put it right.
    pub fn may_mend(self) -> bool {
        matches!(self, Self::Gap | Self::MissingParent | Self::CallWithoutResult | Self::ResultWithoutCall)
    }

    /// Whether content is lost, unread or in conflict, which makes a record damaged.
    pub fn damages(self) -> bool {
        !matches!(
            self,
            Self::Duplicate
                | Self::ClockBackwards
                | Self::NotRedacted
                | Self::NotReadAgain
                | Self::SetAside
                | Self::OddValue
                | Self::StrayFile
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    /// Where and why, in a sentence.
    pub message: Phrase,
    /// The span that it is about, if any. For a gap, the first span after it.
    pub span: Option<String>,
}

impl Problem {
    pub fn new(kind: ProblemKind, message: Phrase) -> Problem {
        Problem { kind, message, span: None }
    }
}

/// A problem in a report on many trajectories.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Absent where the record could not be read at all.
    pub trajectory: Option<TrajectoryId>,
    #[serde(flatten)]
    pub problem: Problem,
}
