//! Suites and their tasks.

use super::with_query;
use crate::TaskKey;

pub const LIST: &str = "/suites";
pub const SUITE: &str = "/suites/tasks";
pub const SETTINGS: &str = "/suites/settings";
pub const TASK: &str = "/suites/task";
pub const REMOVE_TASK: &str = "/suites/task/remove";

pub fn suite_path(name: &str) -> String {
    with_query(SUITE, &[("suite", name)])
}

pub fn task_path(key: &TaskKey) -> String {
    with_query(TASK, key)
}
