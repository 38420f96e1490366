//! Queues and calibration rounds. Both hand trajectories to reviewers, so they share one shape.

use serde::{Deserialize, Serialize};

use crate::{Draw, Hidden, Overlap, Question, RubricVersionId, TrajectoryId, WorklistId};

crate::keyed_enum! {
    pub enum WorklistKind {
        /// Each trajectory goes to whoever asks next.
        Queue = "queue", "Queue", "队列";
        /// Everyone reviews every trajectory, blind.
        Round = "round", "Calibration round", "校准轮次";
        /// Gold trajectories only, with feedback after each.
        Practice = "practice", "Practice", "练习";
    }
}

/// The agreement that a team is after.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Targets {
    pub alpha: f64,
    /// The most that two reviewers' scores may differ on average, as a share of the scale.
    pub score_gap: f64,
}

impl Default for Targets {
    fn default() -> Self {
        Targets { alpha: 0.8, score_gap: 0.05 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worklist {
    pub id: WorklistId,
    pub kind: WorklistKind,
    pub name: String,
    pub instructions: String,
    pub rubric_version: RubricVersionId,
    pub created_at: i64,
    /// When a round's answers were opened to everyone.
    pub revealed_at: Option<i64>,
    /// When it stopped handing out trajectories. Reviews that were begun may still be finished.
    pub closed_at: Option<i64>,
    pub hides: Hidden,
    /// Whether guests read its trajectories as the team's redaction leaves them.
    pub redacts_for_guests: bool,
    /// In a round, `reviews_each` is the number of reviewers.
    pub overlap: Overlap,
    /// Absent if its trajectories were all picked by hand. It is never sent to a reviewer's page:
    /// its filter names the run, and its seed tells the spot checks.
    #[serde(skip)]
    pub draw: Option<Draw>,
    /// Whether a trajectory on which nobody has marked a step gets the decision points that screening proposes.
    pub uses_proposals: bool,
    pub targets: Targets,
    /// The round that this one verifies.
    pub follows: Option<WorklistId>,
    /// How often "Next" gives a gold trajectory, unannounced, if there is one that the reviewer has not seen.
    pub gold_share: f64,
}

impl Worklist {
    /// Whether its answers measure reviewers or judges, so that no judge may point them at a step.
    pub fn is_a_test(&self) -> bool {
        self.kind != WorklistKind::Queue
            || self.gold_share > 0.0
            || self.hides.any()
            || self.draw.as_ref().is_some_and(Draw::is_fair)
    }
}

/// A trajectory in a queue or round.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub trajectory: TrajectoryId,
    /// Fixed on entry where several people review it; absent where its one reviewer may mark more.
    pub decision_points: Option<Vec<String>>,
}

/// Reviews submitted, of those asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Progress {
    pub done: i64,
    pub total: i64,
}

/// A reviewer's reason for passing over a trajectory.
#[derive(Clone, Debug, PartialEq)]
pub struct Skip {
    pub trajectory: TrajectoryId,
    pub reviewer: String,
    pub reason: String,
}

/// One question about one trajectory: what a disagreement is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Topic {
    pub trajectory: TrajectoryId,
    pub question: Question,
}

/// Where a live discussion stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Discussion {
    pub worklist: WorklistId,
    pub led_by: String,
    pub topic: Topic,
    /// Rises with every move, verdict or repair.
    pub changed_at: i64,
}
