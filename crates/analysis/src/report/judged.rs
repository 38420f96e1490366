//! Whether the outcomes that an approved judge decided in a run can be counted as they stand.

use stepmark_model::Outcome;

use super::{Run, Trial, tally};
use crate::estimate::Interval;

/// The run's pass rate by people's random sample, with the judge's help.
#[derive(Clone, Copy, Debug)]
pub struct CorrectedPasses {
    pub rate: f64,
    pub interval: Interval,
    /// Whether enough of the sample is in for a correction.
    pub is_complete: bool,
}

impl Run {
    pub fn has_outcomes_by_judge(&self) -> bool {
        self.trials.iter().any(Trial::is_decided_by_judge)
    }

    /// The sample takes the environment's failures for failures. This leaves them out, as every count does.
    pub(super) fn corrected_passes(&self) -> Option<CorrectedPasses> {
        let found @ CorrectedPasses { rate, interval: (low, high), .. } = self.corrected?;
        let counting = self.trials.iter().filter(|trial| !trial.is_environment_failure).count();
        let [rate, low, high] =
            [rate, low, high].map(|share| (share * self.trials.len() as f64 / counting as f64).min(1.0));
        Some(CorrectedPasses { rate, interval: (low, high), ..found })
    }

    /// Whether no judge decided anything, or the plain count is within the interval of a whole sample.
    pub(super) fn count_is_borne_out(&self) -> bool {
        let counted = tally(&Vec::from_iter(&self.trials), Trial::passed);
        !self.has_outcomes_by_judge()
            || self.corrected_passes().zip(counted).is_some_and(|(found, counted)| {
                found.is_complete && (found.interval.0..=found.interval.1).contains(&counted.rate())
            })
    }

    /// The run, were all that the judge decided to be this.
    pub(super) fn with_judge_saying(&self, outcome: Outcome) -> Run {
        let mut run = self.clone();
        for trial in run.trials.iter_mut().filter(|trial| trial.is_decided_by_judge()) {
            trial.by_judge = outcome;
        }
        run
    }

    /// The same, unless people have borne the count out.
    pub(super) fn with_unconfirmed_saying(&self, outcome: Outcome) -> Run {
        if self.count_is_borne_out() { self.clone() } else { self.with_judge_saying(outcome) }
    }
}
