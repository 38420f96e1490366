//! A table of ratings on a declared scale, and every coefficient that applies to it.

use std::collections::{BTreeMap, BTreeSet};

use super::chance::{fleiss_kappa, gwet};
use super::icc::icc;
use super::{Coefficient, Metric, Reliability, Undefined, Weights, alpha, cohen_kappa, percent_agreement};

/// Units, items and raters are numbered in sorted order, so that the order of a file's rows changes nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rating {
    /// What is resampled whole: a task, or a trajectory.
    pub unit: usize,
    pub item: usize,
    pub rater: usize,
    pub score: f64,
}

#[derive(Clone, Debug)]
pub struct Table {
    pub metric: Metric,
    /// The declared scores, used or not. A number with no declared levels has none.
    pub levels: Vec<f64>,
    /// Each item's ratings, in the raters' order.
    items: Vec<Vec<Rating>>,
}

impl Table {
    pub fn new(metric: Metric, levels: Vec<f64>, mut ratings: Vec<Rating>) -> Table {
        ratings.sort_by_key(|rating| (rating.item, rating.rater));
        Table {
            metric,
            levels,
            items: ratings.chunk_by(|a, b| a.item == b.item).map(<[_]>::to_vec).collect(),
        }
    }

    pub fn items(&self) -> &[Vec<Rating>] {
        &self.items
    }

    pub fn paired(&self) -> impl Iterator<Item = &Vec<Rating>> {
        self.items.iter().filter(|item| item.len() > 1)
    }

    /// The paired items on which everyone gave the same answer.
    pub fn unanimous(&self) -> usize {
        self.paired().filter(|item| item.iter().all(|rating| rating.score == item[0].score)).count()
    }

    pub fn raters(&self) -> BTreeSet<usize> {
        self.items.iter().flatten().map(|rating| rating.rater).collect()
    }

    /// Every two ratings of one item, the earlier rater first.
    pub fn pairs(&self) -> impl Iterator<Item = (Rating, Rating)> {
        self.items.iter().flat_map(|item| {
            item.iter()
                .enumerate()
                .flat_map(|(place, &first)| item[place + 1..].iter().map(move |&second| (first, second)))
        })
    }

    /// The two scores on each item that two raters share.
    pub fn by_pair_of_raters(&self) -> BTreeMap<(usize, usize), Vec<(f64, f64)>> {
        let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.pairs().for_each(|(a, b)| all.entry((a.rater, b.rater)).or_default().push((a.score, b.score)));
        all
    }

    fn scores(&self) -> Vec<Vec<f64>> {
        self.items.iter().map(|item| item.iter().map(|rating| rating.score).collect()).collect()
    }

    pub fn percent_agreement(&self) -> Coefficient {
        percent_agreement(&self.scores())
    }

    /// The alpha that suits the scale, and how far it can be trusted.
    pub fn reliability(&self) -> Reliability {
        let units: Vec<usize> = self.items.iter().map(|item| item[0].unit).collect();
        Reliability::of(&self.scores(), &units, self.metric)
    }

    /// Each coefficient that applies, by its key.
    pub fn coefficients(&self) -> Vec<(&'static str, Coefficient)> {
        let (scores, raters, is_ordered) =
            (self.scores(), self.raters().len(), self.metric != Metric::Nominal);
        let percent = percent_agreement(&scores);
        let mut all = vec![("percent_agreement", percent)];
        if raters == 2 {
            let pairs: Vec<(f64, f64)> = self.pairs().map(|(a, b)| (a.score, b.score)).collect();
            all.push(("cohen_kappa", cohen_kappa(&pairs, Weights::Plain)));
            if is_ordered {
                all.push(("cohen_kappa_linear", cohen_kappa(&pairs, Weights::Linear)));
                all.push(("cohen_kappa_quadratic", cohen_kappa(&pairs, Weights::Quadratic)));
            }
        }
        all.push(("fleiss_kappa", fleiss_kappa(&scores)));
        all.push(("alpha_nominal", alpha(&scores, Metric::Nominal)));
        if is_ordered {
            all.push(("alpha_ordinal", alpha(&scores, Metric::Ordinal)));
            all.push(("alpha_interval", alpha(&scores, Metric::Interval)));
        }
        if !self.levels.is_empty() {
            all.push(("gwet_ac1", gwet(&scores, &self.levels, Weights::Plain)));
            all.extend(
                is_ordered.then(|| ("gwet_ac2_quadratic", gwet(&scores, &self.levels, Weights::Quadratic))),
            );
        }
        if is_ordered {
            let complete: Vec<Vec<f64>> = scores.into_iter().filter(|item| item.len() == raters).collect();
            let both = if percent.is_ok() { icc(&complete) } else { [Err(Undefined::NoOverlap); 2] };
            all.extend(["icc_2_1", "icc_2_k"].into_iter().zip(both));
        }
        all
    }
}
