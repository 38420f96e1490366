//! Who is acting, and what they may do and see.

mod actor;
mod hiding;
mod viewer;

pub use actor::Actor;
pub(crate) use hiding::{hide, in_step_order, not_its_turn, still_hidden, why_closed};
pub(crate) use viewer::Viewer;
