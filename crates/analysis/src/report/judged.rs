//! How far a run's outcomes could be from what an approved judge made of them.

use stepmark_model::{Outcome, WorklistId};

use super::{Run, Trial, tally};
use crate::estimate::Interval;

/// The run's pass rate by people's random sample, with the judge's help.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CorrectedPasses {
    pub rate: f64,
    pub interval: Interval,
    /// The rate that it corrects. It stays that of the whole run when trials are left out.
    counted: f64,
}

/// People's random sample of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sample {
    #[default]
    Lacking,
    UnderWay(WorklistId),
    /// There is one, and it can no longer be completed.
    Unfit,
    /// The reader is not to see it while they have a review left in the run.
    Withheld,
    In(CorrectedPasses),
}

impl Run {
    pub fn has_outcomes_by_judge(&self) -> bool {
        self.trials.iter().any(Trial::is_decided_by_judge)
    }

    /// A sample takes the environment's failures for failures. They are left out here, as in every count.
    pub fn take_sample(&mut self, rate: f64, (low, high): Interval) {
        let Some(counted) = tally(&Vec::from_iter(&self.trials), Trial::passed) else { return };
        let counting = self.trials.iter().filter(|trial| !trial.is_environment_failure).count();
        let [rate, low, high] =
            [rate, low, high].map(|share| (share * self.trials.len() as f64 / counting as f64).min(1.0));
        self.sample = Sample::In(CorrectedPasses { rate, interval: (low, high), counted: counted.rate() });
    }

    pub(super) fn corrected_passes(&self) -> Option<CorrectedPasses> {
        if let Sample::In(found) = self.sample { Some(found) } else { None }
    }

    /// The run, were people to say this of the chosen trials.
    pub(super) fn supposing(&self, outcome: Outcome, is_chosen: impl Fn(&Trial) -> bool) -> Run {
        let mut run = self.clone();
        for trial in run.trials.iter_mut().filter(|trial| is_chosen(trial)) {
            (trial.by_people, trial.is_environment_failure) = (outcome, false);
        }
        run
    }

    /// The run, were all that the judge decided to be this. Open reviews go the same way, since the two add up.
    pub(super) fn with_judge_overruled(&self, outcome: Outcome) -> Run {
        let has_judge = self.has_outcomes_by_judge();
        self.supposing(outcome, |trial| has_judge && (trial.is_decided_by_judge() || trial.is_open()))
    }

    /// With as many of the judge's outcomes reversed, evenly through the run, as would give that rate.
    pub(super) fn moved_to(&self, rate: f64, found: CorrectedPasses) -> Run {
        let (mut run, shift) = (self.clone(), rate - found.counted);
        let counting = run.trials.iter().filter(|trial| trial.passed().is_some()).count();
        let may_turn =
            |trial: &&mut Trial| trial.is_decided_by_judge() && trial.passed() == Some(shift < 0.0);
        let mut turning = Vec::from_iter(run.trials.iter_mut().filter(may_turn));
        let all = turning.len();
        let wanted = ((shift.abs() * counting as f64).round() as usize).min(all);
        for place in 0..wanted {
            turning[place * all / wanted].by_judge = Outcome::of(Some(shift > 0.0));
        }
        run
    }

    /// With as many passes, or failures, as its sample's interval allows or, with no sample, as there could be.
    pub(super) fn at_most(&self, outcome: Outcome) -> Run {
        match self.corrected_passes() {
            Some(found) if outcome == Outcome::Passed => self.moved_to(found.interval.1, found),
            Some(found) => self.moved_to(found.interval.0, found),
            None => self.with_judge_overruled(outcome),
        }
    }
}
