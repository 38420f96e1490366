//! How far apart reviewers' scores are, and who is harsh or lenient.

use std::collections::BTreeMap;

use stepmark_model::{Review, Rubric, TrajectoryId};

use super::pairs;
use crate::agreement::{Metric, Rating, Table, mean_interval};
use crate::estimate::Interval;
use crate::verdict::{mean, score};

/// How one reviewer's values stand to the others' on the same items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaning {
    pub rater: usize,
    /// As a share of the scale. Below 0 is harsher.
    pub offset: f64,
    pub items: usize,
}

pub(super) fn leanings(values: &Table) -> Vec<Leaning> {
    let mut offsets: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
    for item in values.paired() {
        let total: f64 = item.iter().map(|rating| rating.score).sum();
        for Rating { rater, score, .. } in item {
            offsets.entry(*rater).or_default().push(score - (total - score) / (item.len() - 1) as f64);
        }
    }
    let leaning = |(rater, all): (usize, Vec<f64>)| {
        Some(Leaning { rater, items: all.len(), offset: mean(all.into_iter())? })
    };
    offsets.into_iter().filter_map(leaning).collect()
}

/// The mean difference between two reviewers' scores for a trajectory, as a share of the scale.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreGap {
    pub gap: f64,
    pub interval: Option<Interval>,
    pub trajectories: usize,
    pub leanings: Vec<Leaning>,
}

pub fn score_gap(
    rubric: &Rubric,
    reviews: &[Review],
    raters: &[String],
    unit_of: impl Fn(TrajectoryId) -> usize,
) -> Option<ScoreGap> {
    let rating = |review: &Review| {
        Some(Rating {
            unit: unit_of(review.key.trajectory),
            item: review.key.trajectory.0 as usize,
            rater: raters.iter().position(|rater| *rater == review.reviewer)?,
            score: score(rubric, &review.first)?,
        })
    };
    let table = Table::new(Metric::Interval, Vec::new(), reviews.iter().filter_map(rating).collect());
    let gap =
        |item: &Vec<Rating>| Some((item[0].unit, mean(pairs(item).map(|(a, b)| (a.score - b.score).abs()))?));
    let gaps: Vec<(usize, f64)> = table.paired().filter_map(gap).collect();
    Some(ScoreGap {
        gap: mean(gaps.iter().map(|(_, gap)| *gap))?,
        interval: mean_interval(&gaps),
        trajectories: gaps.len(),
        leanings: leanings(&table),
    })
}
