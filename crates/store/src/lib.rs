//! All of Stepmark's SQL. Each query is written once and runs on SQLite and Postgres.
//!
//! [`Store::read`] and [`Store::write`] hand out a [`Conn`]; the other modules add its queries.
//! Nothing here checks permissions: that is the service's job.

mod accepted_doubts;
mod accounts;
mod archive;
mod audit;
mod backup;
mod cases;
mod codec;
mod comments;
mod connect;
mod decisions;
mod deleting;
mod discussions;
mod draws;
mod exports;
mod flags;
mod gate_notes;
mod gold;
mod graders;
mod imports;
mod listing;
mod migrate;
mod problems;
mod removal;
mod renaming;
mod reports;
mod reviews;
mod rewards;
mod rubrics;
mod saved_filters;
mod segments;
mod settings;
mod slots;
mod sql;
mod stalls;
mod suites;
mod tables;
#[cfg(feature = "testing")]
pub mod testing;
mod trajectories;
mod veils;
mod wholeness;
mod words;
mod worklists;

pub use accepted_doubts::AcceptedDoubt;
pub use audit::AuditEntry;
pub use codec::{Key, Piece, Segment, fingerprint};
pub use connect::{Access, Lock, Store};
pub use deleting::Dependents;
pub use draws::{Pace, Standing};
pub use flags::StoredScreening;
pub use graders::{LabelsWithoutRubric, Named};
pub use imports::Import;
pub use listing::Facets;
pub use problems::{Holding, Problems};
pub use removal::Removable;
pub use reports::{TaskResult, TrialRow};
pub use reviews::{ReviewScope, StoredReview};
pub use rewards::RewardScale;
pub use saved_filters::SavedFilter;
pub use segments::{Arrival, Identity, Known, LIVE, Located};
pub use slots::{AwaitedReview, Slot};
pub use sql::Conn;
pub use trajectories::{Derived, TrajectoryRecord, indexable};
pub use veils::Veil;
pub use wholeness::{LossyFile, trajectory_fingerprint};

/// Milliseconds since 1970.
pub fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}
