//! Queues, and what rounds share with them.

use super::Pattern;

pub const LIST: &str = "/queues";
pub const NEW: &str = "/queues/new";
pub const ADD: &str = "/queues/add";
pub const QUEUE: Pattern = Pattern("/queues/{id}");
pub const TAKE_OUT: Pattern = Pattern("/queues/{id}/take-out");
pub const UNSTALL: Pattern = Pattern("/queues/{id}/unstall");
pub const WIDEN: Pattern = Pattern("/queues/{id}/widen");
pub const SEND_BACK: Pattern = Pattern("/queues/{id}/send-back");
pub const CREATE: &str = "/worklists";
pub const NEXT: Pattern = Pattern("/worklists/{id}/next");
pub const SKIP: Pattern = Pattern("/worklists/{id}/skip");
pub const SUGGESTION: Pattern = Pattern("/queues/{id}/suggestion");
