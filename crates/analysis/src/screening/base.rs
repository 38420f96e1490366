//! A trajectory beside the trials of its task in the run's base.

use super::profile::Profile;

pub struct Base<'a> {
    pub own: &'a Profile,
    pub passed: Vec<&'a Profile>,
    /// How many failed.
    pub failed: usize,
}
