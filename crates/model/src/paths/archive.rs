//! Managing, archiving and deleting.

pub const MANAGE: &str = "/manage";
pub const LIST: &str = "/archive";
pub const REMOVAL: &str = "/removal";
