//! Suggests trajectories for a round, as unlike each other as can be.

use std::collections::HashMap;

use stepmark_model::{Outcome, TrajectoryId};

use crate::sampling::seeded_fraction;

pub struct Traits {
    pub trajectory: TrajectoryId,
    /// The same for trajectories of one task.
    pub unit: usize,
    pub outcome: Outcome,
    /// The rule of its weightiest flag.
    pub flag: Option<String>,
}

/// Takes a new task first, then the outcome and the flag that it has least of. `used` are earlier rounds' units.
pub fn varied(all: &[Traits], used: &[usize], size: usize) -> Vec<TrajectoryId> {
    let mut left: Vec<&Traits> = all.iter().collect();
    // The bits of numbers that are not negative sort as the numbers do.
    left.sort_by_cached_key(|each| seeded_fraction("round", 0, each.trajectory.0).to_bits());
    let mut units: HashMap<usize, usize> = used.iter().map(|&unit| (unit, 1)).collect();
    let (mut outcomes, mut flags, mut chosen) = (HashMap::new(), HashMap::new(), Vec::new());
    while chosen.len() < size {
        let familiarity = |&place: &usize| {
            let Traits { unit, outcome, flag, .. } = left[place];
            [units.get(unit), outcomes.get(outcome), flags.get(flag)].map(|count| count.copied())
        };
        let Some(place) = (0..left.len()).min_by_key(familiarity) else { break };
        let Traits { trajectory, unit, outcome, flag } = left.remove(place);
        // Twice in one round is worse than once in each of two.
        *units.entry(*unit).or_default() += 2;
        *outcomes.entry(outcome).or_default() += 1;
        *flags.entry(flag).or_default() += 1;
        chosen.push(*trajectory);
    }
    chosen
}
