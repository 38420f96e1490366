//! Restricted runs, and the rules that restrict them.

use super::Pattern;

pub const LIST: &str = "/restrictions";
pub const OF_RUN: &str = "/restrictions/run";
pub const RULES: &str = "/restrictions/rules";
pub const REMOVE_RULE: Pattern = Pattern("/restrictions/rules/{id}/remove");
