//! Background jobs.

pub const LIST: &str = "/jobs";
pub const RETRY: &str = "/jobs/retry";
pub const CANCEL: &str = "/jobs/cancel";
