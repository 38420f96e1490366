//! The trajectory list, saved filters and conversations.

use super::{Pattern, with_query};
use crate::Filter;

pub const LIST: &str = "/trajectories";
pub const TAGS: &str = "/trajectories/tags";
pub const SAVE_FILTER: &str = "/filters";
pub const FORGET_FILTER: &str = "/filters/forget";
pub const SHARE_FILTER: &str = "/filters/share";
pub const PREVIEW: Pattern = Pattern("/trajectories/{id}/preview");
pub const CONVERSATION: &str = "/conversations";
pub const JOIN: &str = "/conversations/join";

pub fn list_path(filter: &Filter) -> String {
    with_query(LIST, filter)
}

pub fn conversation_path(run: &str, conversation: &str) -> String {
    with_query(CONVERSATION, &[("run", run), ("conversation", conversation)])
}

/// With no `conversation`, all of the run's.
pub fn join_path(run: &str, conversation: Option<&str>) -> String {
    with_query(JOIN, &[("run", Some(run)), ("conversation", conversation)])
}
