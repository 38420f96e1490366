//! Rates and differences over tasks, whose trials are not independent.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

use super::{Interval, share, wilson, wilson_at};
use crate::verdict::mean;

/// A standard error below this is rounding.
const NO_SPREAD: f64 = 1e-12;
/// How many tasks must hold the rarer outcome to show how it clusters.
const TASKS_TO_SHOW_CLUSTERING: usize = 4;

/// One task's trials with a known outcome. There is at least one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub passed: usize,
    pub trials: usize,
}

impl Tally {
    pub fn rate(self) -> f64 {
        self.passed as f64 / self.trials as f64
    }
}

fn student(count: usize) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, count as f64 - 1.0).ok()
}

/// The mean, and its standard error if there are two values.
fn mean_and_error(values: &[f64]) -> Option<(f64, Option<f64>)> {
    let (centre, count) = (mean(values.iter().copied())?, values.len() as f64);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    Some((centre, (values.len() > 1).then(|| (squares / (count - 1.0) / count).sqrt())))
}

/// The pooled rate, and its standard error clustered by task.
pub(super) fn clustered(tasks: &[Tally]) -> Option<(f64, Option<f64>)> {
    let trials = tasks.iter().map(|task| task.trials).sum();
    let (rate, count) = (share(tasks.iter().map(|task| task.passed).sum(), trials)?, tasks.len() as f64);
    let squares: f64 =
        tasks.iter().map(|task| (task.passed as f64 - rate * task.trials as f64).powi(2)).sum();
    Some((rate, (tasks.len() > 1).then(|| (count / (count - 1.0) * squares).sqrt() / trials as f64)))
}

/// Whether so few tasks hold the rarer outcome that those in which it clusters may all have been missed.
fn is_lopsided(tasks: &[Tally]) -> bool {
    let with_a_pass = tasks.iter().filter(|task| task.passed > 0).count();
    let with_a_failure = tasks.iter().filter(|task| task.passed < task.trials).count();
    let rarer = with_a_pass.min(with_a_failure);
    rarer < TASKS_TO_SHOW_CLUSTERING && (rarer as f64) < tasks.len() as f64 / 4.0
}

/// How many independent trials would give this standard error. Where it is no guide, each task counts once.
fn effective_trials(tasks: &[Tally], rate: f64, se: f64) -> f64 {
    let fewest = tasks.len() as f64;
    if se < NO_SPREAD || is_lopsided(tasks) {
        return fewest;
    }
    let most = tasks.iter().map(|task| task.trials).sum::<usize>() as f64;
    (rate * (1.0 - rate) / (se * se)).clamp(fewest, most)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PassRate {
    pub rate: f64,
    /// Wilson's on the effective number of trials, with t in place of z. One task has one only if its trials agree.
    pub interval: Option<Interval>,
    /// With tasks weighted equally, which is fairer when failed tasks are run again more often.
    pub task_mean: f64,
}

pub fn pass_rate(tasks: &[Tally]) -> Option<PassRate> {
    let (rate, se) = clustered(tasks)?;
    let interval = se.zip(student(tasks.len())).map(|(se, t)| {
        let trials = effective_trials(tasks, rate, se);
        wilson_at(t.inverse_cdf(0.975), rate * trials, trials)
    });
    let interval = interval.or(match tasks {
        [only] if only.passed == 0 || only.passed == only.trials => wilson(only.passed.min(1), 1),
        _ => None,
    });
    Some(PassRate { rate, interval, task_mean: mean(tasks.iter().map(|task| task.rate()))? })
}

/// The chance that at least one of k trials passes, that all do, and how many tasks have k trials.
pub fn pass_k(tasks: &[Tally], k: usize) -> Option<(f64, f64, usize)> {
    let used: Vec<&Tally> = tasks.iter().filter(|task| task.trials >= k).collect();
    let all_among = |good: usize, trials: usize| {
        (0..k).map(|drawn| good.saturating_sub(drawn) as f64 / (trials - drawn) as f64).product::<f64>()
    };
    let any = mean(used.iter().map(|task| 1.0 - all_among(task.trials - task.passed, task.trials)))?;
    Some((any, mean(used.iter().map(|task| all_among(task.passed, task.trials)))?, used.len()))
}

/// McNemar's exact test, given how many tasks only one system passed, and how many only the other.
pub fn mcnemar(only_one: usize, only_other: usize) -> f64 {
    let tosses = Binomial::new(0.5, (only_one + only_other) as u64);
    tosses.map_or(1.0, |tosses| (2.0 * tosses.cdf(only_one.min(only_other) as u64)).min(1.0))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paired {
    pub difference: f64,
    /// Absent with one task, or with no spread to go by.
    pub interval: Option<Interval>,
    /// Of the paired t test.
    pub p: Option<f64>,
}

/// The mean of the first rate less the second, over tasks.
pub fn paired_difference(tasks: &[(Tally, Tally)]) -> Option<Paired> {
    let (difference, se) =
        mean_and_error(&tasks.iter().map(|(a, b)| a.rate() - b.rate()).collect::<Vec<_>>())?;
    let spread = se.filter(|se| *se >= NO_SPREAD).zip(student(tasks.len()));
    let interval = spread.map(|(se, t)| {
        let half = se * t.inverse_cdf(0.975);
        ((difference - half).max(-1.0), (difference + half).min(1.0))
    });
    let p = spread.map(|(se, t)| 2.0 * t.sf(difference.abs() / se));
    Some(Paired { difference, interval, p })
}
