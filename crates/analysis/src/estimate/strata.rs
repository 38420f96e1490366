//! The failure rate of a whole run, from a queue that is biased towards failures.

use stepmark_model::Candidate;

use super::{Interval, wilson};

/// A run in two groups. Every flagged trajectory is to be reviewed, and a random sample of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strata {
    pub flagged: usize,
    pub flagged_failures: usize,
    /// Flagged ones whose outcome is not in yet.
    pub flagged_waiting: usize,
    pub unflagged: usize,
    pub sampled: usize,
    pub sampled_failures: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FailureRate {
    /// Absent while flagged trajectories wait. They are reviewed worst first, so those done do not stand for them.
    pub estimate: Option<f64>,
    /// It allows for any outcome of those that wait.
    pub interval: Interval,
    /// How many failures are among the unflagged, sampled or not.
    pub missed: f64,
    pub missed_interval: Interval,
}

/// What has come of a trajectory that was drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Found {
    /// Whether it has what is being counted.
    Known(bool),
    Waiting,
    /// Reviewed, with no answer.
    Unknown,
    Deleted,
}

impl Strata {
    /// `found` is asked about each candidate that was drawn.
    pub fn of(candidates: &[Candidate], found: impl Fn(&Candidate) -> Found) -> Strata {
        let mut strata = Strata::default();
        for candidate in candidates {
            let found = candidate.probability.map(|_| found(candidate));
            match (candidate.flagged, found) {
                // Deleting spares what was reviewed, so what is left of a draw is no random part of it.
                (_, Some(Found::Deleted)) | (true, Some(Found::Waiting)) => {
                    strata.flagged += 1;
                    strata.flagged_waiting += 1;
                }
                (true, Some(Found::Known(has_it))) => {
                    strata.flagged += 1;
                    strata.flagged_failures += usize::from(has_it);
                }
                (true, _) => {}
                (false, Some(Found::Known(has_it))) => {
                    strata.unflagged += 1;
                    strata.sampled += 1;
                    strata.sampled_failures += usize::from(has_it);
                }
                (false, _) => strata.unflagged += 1,
            }
        }
        strata
    }

    /// Absent while nothing is known of the unflagged.
    pub fn failure_rate(self) -> Option<FailureRate> {
        let [rest, sampled, found] =
            [self.unflagged, self.sampled, self.sampled_failures].map(|count| count as f64);
        let (missed, low, high) = match wilson(self.sampled_failures, self.sampled) {
            Some((low, high)) => {
                let possible = |share: f64| (share * rest).clamp(found, rest - sampled + found);
                (rest * found / sampled, possible(low), possible(high))
            }
            None if self.unflagged == 0 && self.flagged > 0 => (0.0, 0.0, 0.0),
            None => return None,
        };
        let rate = |failures: f64| (self.flagged_failures as f64 + failures) / (self.flagged as f64 + rest);
        Some(FailureRate {
            estimate: (self.flagged_waiting == 0).then(|| rate(missed)),
            interval: (rate(low), rate(high + self.flagged_waiting as f64)),
            missed,
            missed_interval: (low, high),
        })
    }
}
