//! The first page, and the palette that leads to any other.

pub const HOME: &str = "/";
pub const PALETTE: &str = "/palette";
