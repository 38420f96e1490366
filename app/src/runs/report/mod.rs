//! One run's report.

mod doubts;
mod links;
mod outcomes;
pub mod page;
mod process;
mod spending;
