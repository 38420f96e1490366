//! Who is acting, and what they may do and see.

mod actor;
mod guests;
mod hiding;
mod reach;
mod viewer;

pub use actor::Actor;
pub(crate) use guests::own_worklist_if_guest;
pub(crate) use hiding::{hide, in_step_order, not_its_turn, still_hidden, why_closed};
pub(crate) use reach::require_whole_worklist;
pub(crate) use viewer::Viewer;
