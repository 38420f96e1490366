//! Is a judge as good as a reviewer?
//!
//! Each person's answer is taken in turn as the truth, and the judge is set against the other people on it. The gap is
//! averaged over the kinds of answer, so that a judge which never finds a rare failure does not pass for good.

use std::collections::{BTreeMap, BTreeSet};

use stepmark_model::{Phrase, phrase};

use super::{Compared, Split};
use crate::estimate::{Interval, Z};

/// How far below a reviewer's its agreement may be.
pub const MARGIN: f64 = 0.1;
const MIN_TASKS: usize = 20;
/// Rarer answers are pooled, and the pool must be this large too.
const MIN_OF_A_KIND: usize = 5;
/// The most that are asked for where too few are in to project from.
const MAX_FIRST_ESTIMATE: f64 = 400.0;
/// Even a flawless judge needs about so many of each of two kinds.
const FLAWLESS_NEEDS: f64 = 18.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// Each has the interval of the judge's agreement less a reviewer's.
    AsGood(Interval),
    Worse(Interval),
    /// About how many more trajectories to draw and have two people review.
    NeedsVerdicts(usize),
    /// It has not answered so many that people have. Those that it fails on may be the hard ones.
    NeedsJudging(usize),
}

impl Standing {
    pub fn sentence(self) -> Phrase {
        let points = (MARGIN * 100.0).round();
        match self {
            Standing::AsGood(_) => phrase!(
                "As good as a reviewer: it agrees with people as they do with each other, to within {points} points.",
                "与评审员相当：它与人工的一致程度，和评审员彼此之间相差不超过 {points} 个百分点。"
            ),
            Standing::Worse(_) => phrase!(
                "Worse than a reviewer: it agrees with people less than they do with each other.",
                "不如评审员：它与人工的一致程度低于评审员彼此之间的一致程度。"
            ),
            Standing::NeedsVerdicts(more) => phrase!(
                "Not yet known whether it is as good as a reviewer: about {more} more trajectories, drawn at random and reviewed by two people each, would tell.",
                "尚不能确定它是否与评审员相当：大约还需随机抽取 {more} 条轨迹，每条由两人评审。"
            ),
            Standing::NeedsJudging(count) => phrase!(
                "Not yet known whether it is as good as a reviewer: it has yet to answer {count} of the questions that two people have.",
                "尚不能确定它是否与评审员相当：两人都已作答的问题中，它还有 {count} 个未回答。"
            ),
        }
    }
}

/// How much more often than another person the judge gave one person's answer.
struct Gap {
    question: usize,
    task: usize,
    weight: f64,
    gap: f64,
}

fn questions_in(gaps: &[Gap]) -> usize {
    BTreeSet::from_iter(gaps.iter().map(|gap| gap.question)).len()
}

fn gaps_by_kind(paired: &[&Compared]) -> Vec<Vec<Gap>> {
    let mut kinds: BTreeMap<&str, Vec<Gap>> = BTreeMap::new();
    for (question, each) in paired.iter().enumerate() {
        let count = each.people.len() as f64;
        for truth in &each.people {
            let others_agreeing = each.people.iter().filter(|other| *other == truth).count() as f64 - 1.0;
            let gap = f64::from(each.judge_says(truth)) - others_agreeing / (count - 1.0);
            kinds.entry(truth).or_default().push(Gap {
                question,
                task: each.task,
                weight: each.weight() / count,
                gap,
            });
        }
    }
    let (mut common, rare): (Vec<_>, Vec<_>) =
        kinds.into_values().partition(|gaps| questions_in(gaps) >= MIN_OF_A_KIND);
    let pooled = Vec::from_iter(rare.into_iter().flatten());
    if questions_in(&pooled) >= MIN_OF_A_KIND || common.len() < 2 {
        common.push(pooled);
    }
    common
}

/// The mean gap over the kinds, and half the width of its interval, by task.
fn estimate(kinds: &[Vec<Gap>]) -> (f64, f64) {
    let (share, mut mean, mut unseen) = (1.0 / kinds.len() as f64, 0.0, 0.0);
    let mut by_task: BTreeMap<usize, f64> = BTreeMap::new();
    for gaps in kinds {
        let total: f64 = gaps.iter().map(|each| each.weight).sum();
        let own = gaps.iter().map(|each| each.weight * each.gap).sum::<f64>() / total;
        mean += share * own;
        let mut weights: BTreeMap<usize, f64> = BTreeMap::new();
        for each in gaps {
            *by_task.entry(each.task).or_default() += share * each.weight * (each.gap - own) / total;
            *weights.entry(each.task).or_default() += each.weight;
        }
        // One more disagreement each way, so that a sample with none still has a width.
        let tasks = total * total / weights.values().map(|weight| weight * weight).sum::<f64>();
        unseen += share * share * 2.0 / (tasks + 2.0).powi(2);
    }
    let tasks = by_task.len() as f64;
    let variance = tasks / (tasks - 1.0) * by_task.values().map(|part| part * part).sum::<f64>();
    (mean, Z * (variance + unseen).sqrt())
}

/// `paired` have two people's answers or more, and the judge's. `unanswered` lack only the judge's.
pub(super) fn standing(paired: &[&Compared], unanswered: usize) -> Standing {
    if unanswered * 10 > paired.len() {
        return Standing::NeedsJudging(unanswered);
    }
    let (kinds, count) = (gaps_by_kind(paired), paired.len() as f64);
    let tasks = BTreeSet::from_iter(paired.iter().map(|each| each.task)).len();
    // Several decision points come with one trajectory.
    let trajectories = BTreeSet::from_iter(paired.iter().map(|each| each.trajectory)).len() as f64;
    let each_brings = if count > 0.0 { count / trajectories } else { 1.0 };
    let more = |needed: f64| {
        Standing::NeedsVerdicts(
            Split::needed_for(((needed - count) / each_brings).max(1.0)).next_multiple_of(5),
        )
    };
    let rarest = kinds.iter().map(|gaps| questions_in(gaps)).min().unwrap_or(0);
    if tasks < MIN_TASKS || kinds.len() < 2 || rarest < MIN_OF_A_KIND {
        let share_of_rarest = ((rarest as f64 + 1.0) / (count + 2.0)).min(0.5);
        let for_tasks = count * MIN_TASKS as f64 / tasks.max(1) as f64;
        return more((FLAWLESS_NEEDS / share_of_rarest).max(for_tasks).min(count + MAX_FIRST_ESTIMATE));
    }
    let (gap, half) = estimate(&kinds);
    let interval = (gap - half, gap + half);
    if interval.0 >= -MARGIN {
        Standing::AsGood(interval)
    } else if interval.1 < 0.0 {
        Standing::Worse(interval)
    } else {
        more(count * (half / (gap + MARGIN).max(-gap)).powi(2))
    }
}
