//! Cases.

use super::Pattern;

pub const LIST: &str = "/cases";
pub const NEW: &str = "/cases/new";
pub const CASE: Pattern = Pattern("/cases/{id}");
pub const REGRESSION: Pattern = Pattern("/cases/{id}/regression");
pub const TASK: Pattern = Pattern("/cases/{id}/task");
