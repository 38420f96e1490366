//! Machine graders.

pub const LIST: &str = "/graders";
pub const PLACE_LABELS: &str = "/graders/rubric";
