//! Model endpoints.

use super::Pattern;

pub const LIST: &str = "/models";
pub const ENDPOINT: Pattern = Pattern("/models/{id}");
pub const TEST: Pattern = Pattern("/models/{id}/test");
pub const REMOVE: Pattern = Pattern("/models/{id}/remove");
