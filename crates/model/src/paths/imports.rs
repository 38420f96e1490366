//! Imports and redaction.

use super::Pattern;

pub const LIST: &str = "/imports";
pub const IMPORT: Pattern = Pattern("/imports/{id}");
pub const REDACTION: &str = "/redaction";
pub const REDACTION_PREVIEW: &str = "/redaction/preview";
