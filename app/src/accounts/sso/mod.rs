//! Single sign-on.

pub mod flow;
pub mod identity;
pub mod rules;
pub mod settings;
