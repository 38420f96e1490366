//! What a queue or round may hide.

use serde::{Deserialize, Serialize};

/// What a queue or round keeps from its reviewers while they are at work there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Hidden {
    /// The outcome, machine scores, expected actions and final state.
    pub outcome: bool,
    /// Model names, and the run's name, which often gives them away.
    pub models: bool,
    /// Whatever follows the decision at hand.
    pub future: bool,
}

impl Hidden {
    pub fn any(self) -> bool {
        self != Hidden::default()
    }
}
