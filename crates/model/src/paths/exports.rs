//! Exports and their records.

use super::Pattern;

pub const DOWNLOAD: Pattern = Pattern("/export/{kind}");
pub const RECORDS: &str = "/exports";
pub const RECORD: Pattern = Pattern("/exports/{id}");
