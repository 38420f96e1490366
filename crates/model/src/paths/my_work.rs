//! The first page.

pub const HOME: &str = "/";
