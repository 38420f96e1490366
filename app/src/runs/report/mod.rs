//! One run's report.

pub mod doubts;
mod failing;
mod links;
pub mod page;
mod passing;
mod process;
mod spending;
