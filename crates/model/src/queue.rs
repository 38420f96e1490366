//! How a queue draws its trajectories, and how many reviews they get.

use serde::{Deserialize, Serialize};

use crate::{Filter, TrajectoryId};

/// The most suspicious of what a filter matches, and a random sample of the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Draw {
    pub filter: Filter,
    /// The share to take from the top, unless `min_suspicion` is given.
    pub top_share: f64,
    pub min_suspicion: Option<f64>,
    /// The share of the rest to check at random.
    pub sample_share: f64,
    pub seed: u32,
    /// Whether trajectories that arrive later are drawn too.
    pub keeps_filling: bool,
}

impl Draw {
    /// Whether what it could draw is told by nothing that a judge, a reward or a reviewer has said.
    pub fn is_fair(&self) -> bool {
        let rest = Filter { run: None, since: None, until: None, model: None, ..self.filter.conditions() };
        rest == Filter::default() && self.sample_share > 0.0
    }
}

impl Default for Draw {
    fn default() -> Self {
        Draw {
            filter: Filter::default(),
            top_share: 0.1,
            min_suspicion: None,
            sample_share: 0.1,
            seed: 1,
            keeps_filling: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Overlap {
    pub reviews_each: usize,
    /// The share of trajectories that get one review more.
    pub second_share: f64,
}

impl Overlap {
    pub fn each(reviews_each: usize) -> Overlap {
        Overlap { reviews_each, second_share: 0.0 }
    }
}

crate::keyed_enum! {
    /// Why a trajectory is in a queue.
    pub enum Drawn {
        Flagged = "flagged", "Suspicious", "可疑";
        Sampled = "sampled", "Spot check", "随机抽查";
        Picked = "picked", "Picked by hand", "手动添加";
    }
}

/// A trajectory that a queue's draw has looked at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub trajectory: TrajectoryId,
    /// As it was then. Screening again moves nothing between the two groups.
    pub suspicion: f64,
    pub flagged: bool,
    /// The chance with which it was drawn, if it was.
    pub probability: Option<f64>,
}

/// The share with which a draw takes `count` of `total`. A draw rounds up, so this is rounded down, to the digits
/// that a form keeps.
pub fn share_for(count: usize, total: usize) -> f64 {
    (count as f64 / total.max(1) as f64 * 1e6).floor().min(1e6) / 1e6
}
