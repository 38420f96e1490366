//! Screening rules.

pub const RULES: &str = "/screening";
pub const OWN_RULES: &str = "/screening/rules";
pub const PREVIEW: &str = "/screening/preview";
pub const BASE: &str = "/screening/base";
