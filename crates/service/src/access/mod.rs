//! Who is acting, and what they may do and see.

mod actor;
mod hiding;

pub use actor::Actor;
pub(crate) use hiding::{in_step_order, veiled, withheld};
