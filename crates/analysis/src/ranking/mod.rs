//! How well suspicion ranks known outcomes, and a model that learns from them to rank better.

mod inputs;
mod learning;
mod logistic;
mod separation;

pub use learning::{Example, Learned, ModelCheck, Score, learn};
pub use separation::{Ranked, Separation};

/// Trials of one task go together, so they are left out or drawn together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cluster(u64);

impl Cluster {
    /// By its task or, failing that, its conversation. Otherwise it stands alone.
    pub fn of(task: Option<&str>, conversation: Option<&str>, id: stepmark_model::TrajectoryId) -> Cluster {
        let name = task.or(conversation).map_or_else(|| format!("\0{id}"), str::to_owned);
        let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(name.as_bytes()).as_bytes();
        Cluster(u64::from_le_bytes([a, b, c, d, e, f, g, h]))
    }
}
