//! Reviews and the answers in them.

use serde::{Deserialize, Serialize};

use crate::{
    Answer, CommentId, Phrase, Progress, Question, ReviewId, RubricVersion, RubricVersionId, ShownFlag,
    TrajectoryId, UserId, UserTurns, Worklist, WorklistId,
};

/// Names a review. With the acting user it is unique, and the first save creates it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewKey {
    pub trajectory: TrajectoryId,
    pub rubric_version: RubricVersionId,
    /// The queue or round, if any.
    pub worklist: Option<WorklistId>,
}

/// A submitted review, as agreement, verdicts and exports read it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub id: ReviewId,
    pub key: ReviewKey,
    pub reviewer_id: UserId,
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
    /// Whether its reviewer had been shown a judge's answer. It then counts in no agreement.
    pub suggested: bool,
    /// Whether they had been shown one, or could have come by one in passing. It then checks no judge.
    pub could_know_judge: bool,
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
    pub trajectory: TrajectoryId,
    /// The answer is in its keys.
    pub rubric_version: RubricVersionId,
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
    pub id: CommentId,
    pub span: String,
    pub author_id: UserId,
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

/// Why a review does not count in a queue or round that holds its trajectory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NotInQueue {
    pub why: Phrase,
    /// The queue in which the reviewer could review it instead.
    pub open_in: Option<WorklistId>,
}

/// One person's review of a trajectory, as the review screen needs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grading {
    pub key: ReviewKey,
    pub rubric: RubricVersion,
    /// What a [`Save`] names as `seen` and `wording`.
    pub version: i64,
    pub wording: String,
    pub not_in_queue: Option<NotInQueue>,
    /// The queue or round, with the reviewer's own progress in it.
    pub worklist: Option<(Worklist, Progress)>,
    /// Span ids, in step order.
    pub decision_points: Vec<String>,
    /// Steps that were marked after this review was submitted. It is asked about them only if its reviewer wishes.
    pub later_points: Vec<String>,
    pub user_turns: UserTurns,
    /// Whether they were fixed on entry, so that everyone grades the same ones.
    pub points_fixed: bool,
    pub answers: Vec<Answer>,
    /// The oldest first.
    pub history: Vec<Revision>,
    /// Without hindsight, the decision point at which the record stops for now.
    pub horizon: Option<String>,
    pub active_ms: i64,
    /// The trajectory that the reviewer submitted before this one, in the same queue or round.
    pub previous: Option<TrajectoryId>,
    pub comments: Vec<Comment>,
    /// Whether others' comments are hidden, since the review is blind.
    pub is_blind: bool,
    pub flags: Vec<ShownFlag>,
    /// The decision points that screening proposes, in step order.
    pub proposals: Vec<String>,
    /// The lead's note, if they have sent this review back.
    pub sent_back: Option<String>,
}
