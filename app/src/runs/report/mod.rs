//! One run's report.

pub mod answer;
pub mod details;
pub mod doubts;
mod failing;
pub mod file;
mod grid;
mod labels;
mod links;
pub mod next_step;
pub mod page;
mod passing;
mod process;
mod spending;
