//! Rubrics and checkpoints.

use super::Pattern;

pub const LIST: &str = "/rubrics";
pub const NEW: &str = "/rubrics/new";
pub const VERSION: Pattern = Pattern("/rubrics/{id}");
pub const FILE: Pattern = Pattern("/rubrics/{id}/file");
pub const CHECKPOINTS: Pattern = Pattern("/trajectories/{id}/checkpoints");
