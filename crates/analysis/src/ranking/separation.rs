//! AUROC: the chance that a failed trajectory is more suspicious than a passed one.

use std::collections::{BTreeMap, BTreeSet};

use super::Cluster;

const RESAMPLES: usize = 400;
/// With fewer tasks that failed, or that passed, resampling them says nothing.
const LEAST_OF_EACH: usize = 5;

#[derive(Clone, Copy)]
pub struct Ranked {
    pub cluster: Cluster,
    pub failed: bool,
    pub suspicion: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separation {
    pub failed: usize,
    pub passed: usize,
    pub auroc: f64,
    /// 95%, from resampling whole tasks.
    pub interval: (f64, f64),
}

/// Pairs of a failed and a passed trajectory.
#[derive(Clone, Copy, Default)]
pub(super) struct Pairs {
    /// A tie counts half.
    pub in_order: f64,
    pub all: f64,
}

impl Pairs {
    /// Of trajectories with the least suspicious first, each counted so many `times`.
    fn among(sorted: &[Ranked], times: impl Fn(usize) -> f64) -> Pairs {
        let (mut in_order, mut failed, mut passed, mut at) = (0.0, 0.0, 0.0, 0);
        for tied in sorted.chunk_by(|a, b| a.suspicion == b.suspicion) {
            let (mut failed_here, mut passed_here) = (0.0, 0.0);
            for each in tied {
                *if each.failed { &mut failed_here } else { &mut passed_here } += times(at);
                at += 1;
            }
            in_order += failed_here * (passed + passed_here / 2.0);
            (failed, passed) = (failed + failed_here, passed + passed_here);
        }
        Pairs { in_order, all: failed * passed }
    }

    pub fn of(mut ranked: Vec<Ranked>) -> Pairs {
        ranked.sort_by(|a, b| a.suspicion.total_cmp(&b.suspicion));
        Pairs::among(&ranked, |_| 1.0)
    }

    pub fn auroc(self) -> Option<f64> {
        if self.all > 0.0 { Some(self.in_order / self.all) } else { None }
    }
}

impl Separation {
    /// Nothing, if too few tasks failed or too few passed.
    pub fn of(mut ranked: Vec<Ranked>) -> Option<Separation> {
        let tasks_with = |failed: bool| {
            BTreeSet::from_iter(ranked.iter().filter(|each| each.failed == failed).map(|each| each.cluster))
                .len()
        };
        if tasks_with(true).min(tasks_with(false)) < LEAST_OF_EACH {
            return None;
        }
        ranked.sort_by(|a, b| a.suspicion.total_cmp(&b.suspicion));
        let clusters = BTreeSet::from_iter(ranked.iter().map(|each| each.cluster));
        let numbers: BTreeMap<Cluster, usize> = clusters.into_iter().zip(0..).collect();
        let number_of = Vec::from_iter(ranked.iter().map(|each| numbers[&each.cluster]));
        let (mut random, mut areas) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..RESAMPLES {
            let mut times = vec![0.0; numbers.len()];
            (0..numbers.len()).for_each(|_| times[random.usize(..numbers.len())] += 1.0);
            areas.extend(Pairs::among(&ranked, |at| times[number_of[at]]).auroc());
        }
        areas.sort_by(f64::total_cmp);
        let (tail, failed) = (areas.len() / 40, ranked.iter().filter(|each| each.failed).count());
        Some(Separation {
            failed,
            passed: ranked.len() - failed,
            auroc: Pairs::among(&ranked, |_| 1.0).auroc()?,
            interval: (*areas.get(tail)?, areas[areas.len() - 1 - tail]),
        })
    }

    pub fn beats_chance(&self) -> bool {
        self.interval.0 > 0.5
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranked(failed: &[f64], passed: &[f64]) -> Vec<Ranked> {
        let all = failed.iter().map(|&value| (true, value)).chain(passed.iter().map(|&value| (false, value)));
        all.zip(0..)
            .map(|((failed, suspicion), n)| Ranked { cluster: Cluster(n), failed, suspicion })
            .collect()
    }

    #[test]
    fn ties_count_half() {
        let pairs = Pairs::of(ranked(&[0.9, 0.5, 0.1], &[0.5, 0.2]));
        assert_eq!((pairs.in_order, pairs.all), (3.5, 6.0));
        assert_eq!(Pairs::of(ranked(&[0.9], &[])).auroc(), None);
    }

    #[test]
    fn only_an_interval_above_a_half_beats_chance() {
        let (low, high) = ([0.1, 0.2, 0.3, 0.4, 0.5, 0.65], [0.6, 0.7, 0.8, 0.9, 0.95, 0.99]);
        assert!(Separation::of(ranked(&high, &low)).unwrap().beats_chance());
        assert!(!Separation::of(ranked(&low, &high)).unwrap().beats_chance());
        assert!(!Separation::of(ranked(&low.map(|value| value + 0.01), &low)).unwrap().beats_chance());
        assert_eq!(Separation::of(ranked(&high[..4], &low)), None);
    }

    #[test]
    fn more_trials_of_the_same_tasks_do_not_narrow_the_interval() {
        let once = ranked(&[0.3, 0.5, 0.6, 0.7, 0.9], &[0.1, 0.2, 0.4, 0.65, 0.8]);
        assert_eq!(Separation::of(once.repeat(9)).unwrap().interval, Separation::of(once).unwrap().interval);
    }
}
