//! A suite's model. The tasks are split into folds, and each fold is scored by weights that were fitted without it.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use stepmark_model::{Phrase, RunId};

use super::Cluster;
use super::inputs::{Inputs, log_odds};
use super::logistic::{Column, fit, sigmoid};
use super::separation::{Pairs, Ranked};
use crate::screening::Signs;

const FOLDS: usize = 5;
/// Strong, since a hundred examples have hundreds of inputs.
const PENALTY: f64 = 20.0;
/// Suspicion is no probability, and its log odds spread wider than those of failure do.
const RULES_SHARE: f64 = 0.5;
/// It must beat the rules by this much AUROC.
const MARGIN: f64 = 0.01;
/// A smaller rise in the log odds is not worth explaining.
const NOTABLE_RISE: f64 = 0.3;
const REASONS: usize = 3;

/// A trajectory whose outcome is known.
pub struct Example {
    pub cluster: Cluster,
    pub run: RunId,
    pub failed: bool,
    /// By the rules.
    pub suspicion: f64,
    pub signs: Signs,
}

/// How a model did on tasks that it had not seen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelCheck {
    pub examples: usize,
    pub tasks: usize,
    /// AUROCs, over pairs of one run, since telling one agent from another finds no failure.
    pub by_rules: f64,
    pub by_model: f64,
}

impl ModelCheck {
    /// A model needs this many tasks that failed, and as many that passed.
    pub const LEAST_TASKS: usize = 10;

    pub fn is_passed(&self) -> bool {
        self.by_model >= self.by_rules.max(0.5) + MARGIN
    }
}

/// Weights that were fitted to some of the examples.
struct Fitted {
    inputs: Inputs,
    weights: Vec<f64>,
    /// Each input's mean in those examples.
    means: Vec<f64>,
    usual_rise: f64,
}

impl Fitted {
    fn to(examples: &[&Example]) -> Fitted {
        let inputs = Inputs::of(&Vec::from_iter(examples.iter().map(|each| (&each.signs, each.suspicion))));
        let mut columns = vec![Column::new(); inputs.count()];
        for (row, each) in examples.iter().enumerate() {
            for (input, value) in inputs.values(&each.signs, each.suspicion) {
                columns[input].push((row, value));
            }
        }
        let offsets = Vec::from_iter(examples.iter().map(|each| RULES_SHARE * log_odds(each.suspicion)));
        let outcomes = Vec::from_iter(examples.iter().map(|each| each.failed));
        let mut weights = fit(&columns, &offsets, &outcomes, PENALTY);
        weights.iter_mut().for_each(|weight| *weight /= RULES_SHARE);
        let mean =
            |column: &Column| column.iter().map(|(_, value)| value).sum::<f64>() / examples.len() as f64;
        let means = Vec::from_iter(columns.iter().map(mean));
        let usual_rise = weights.iter().zip(&means).map(|(weight, mean)| weight * mean).sum();
        Fitted { inputs, weights, means, usual_rise }
    }

    /// The usual trajectory keeps its suspicion, which so stays a rank and on the rules' scale.
    fn score(&self, signs: &Signs, suspicion: f64) -> Score {
        let mut values = self.inputs.values(signs, suspicion);
        let rise =
            values.iter().map(|&(input, value)| self.weights[input] * value).sum::<f64>() - self.usual_rise;
        let effect = |&(input, value): &(usize, f64)| self.weights[input] * (value - self.means[input]);
        values.retain(|each| rise >= NOTABLE_RISE && effect(each) > 0.0);
        values.sort_by(|a, b| effect(b).total_cmp(&effect(a)));
        let reasons = values.into_iter().filter_map(|(input, value)| self.inputs.describe(input, value));
        Score { suspicion: sigmoid(log_odds(suspicion) + rise), reasons: reasons.take(REASONS).collect() }
    }
}

#[derive(Debug, PartialEq)]
pub struct Score {
    pub suspicion: f64,
    /// What raised it most. None unless it rose notably.
    pub reasons: Vec<Phrase>,
}

pub struct Learned {
    without_fold: Vec<Fitted>,
    with_all: Fitted,
    learned_from: HashSet<Cluster>,
    pub check: ModelCheck,
}

fn fold_of(cluster: Cluster) -> usize {
    (cluster.0 % FOLDS as u64) as usize
}

impl Learned {
    /// By weights that no outcome of its task had a part in.
    pub fn score(&self, cluster: Cluster, signs: &Signs, suspicion: f64) -> Score {
        let is_known = self.learned_from.contains(&cluster);
        let fitted = if is_known { &self.without_fold[fold_of(cluster)] } else { &self.with_all };
        fitted.score(signs, suspicion)
    }
}

fn auroc_within_runs(examples: &[Example], score: impl Fn(&Example) -> f64) -> Option<f64> {
    let mut runs: BTreeMap<RunId, Vec<Ranked>> = BTreeMap::new();
    for each in examples {
        let ranked = Ranked { cluster: each.cluster, failed: each.failed, suspicion: score(each) };
        runs.entry(each.run).or_default().push(ranked);
    }
    let add = |a: Pairs, b: Pairs| Pairs { in_order: a.in_order + b.in_order, all: a.all + b.all };
    runs.into_values().map(Pairs::of).reduce(add)?.auroc()
}

/// Nothing, if there is too little to learn from.
pub fn learn(examples: &[Example]) -> Option<Learned> {
    let tasks_with = |failed: bool| {
        HashSet::<_>::from_iter(examples.iter().filter(|each| each.failed == failed).map(|each| each.cluster))
            .len()
    };
    if tasks_with(true).min(tasks_with(false)) < ModelCheck::LEAST_TASKS {
        return None;
    }
    let by_rules = auroc_within_runs(examples, |each| each.suspicion)?;
    let mut without_fold = Vec::new();
    for fold in 0..FOLDS {
        let others = Vec::from_iter(examples.iter().filter(|each| fold_of(each.cluster) != fold));
        if others.is_empty() {
            return None;
        }
        without_fold.push(Fitted::to(&others));
    }
    let unseen =
        |each: &Example| without_fold[fold_of(each.cluster)].score(&each.signs, each.suspicion).suspicion;
    let by_model = auroc_within_runs(examples, unseen)?;
    let learned_from = HashSet::from_iter(examples.iter().map(|each| each.cluster));
    let check = ModelCheck { examples: examples.len(), tasks: learned_from.len(), by_rules, by_model };
    Some(Learned { without_fold, with_all: Fitted::to(&Vec::from_iter(examples)), learned_from, check })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Generated: each has a few words at random, and `telling` ones when it fails.
    fn examples(tasks: u64, trials: usize, telling: fn(u64) -> String) -> Vec<Example> {
        let mut random = fastrand::Rng::with_seed(7);
        let mut all = Vec::new();
        for task in 0..tasks {
            let failed = random.bool();
            for _ in 0..trials {
                let mut signs = Signs::default();
                signs.traits.extend((0..4).map(|_| format!("said:w{}", random.u8(..30))));
                signs.traits.extend(failed.then(|| telling(task)));
                let suspicion = 0.1 + random.f64() / 10.0 + f64::from(failed) / 50.0;
                all.push(Example { cluster: Cluster(task), run: RunId(1), failed, suspicion, signs });
            }
        }
        all
    }

    fn score(learned: &Learned, each: &Example) -> Score {
        learned.score(each.cluster, &each.signs, each.suspicion)
    }

    #[test]
    fn it_learns_what_failures_share_and_says_so() {
        let examples = examples(60, 1, |_| "tool:guess".to_owned());
        let learned = learn(&examples).unwrap();
        assert!(learned.check.is_passed() && learned.check.by_model > 0.95, "{:?}", learned.check);
        let failure = examples.iter().find(|each| each.failed).unwrap();
        assert_eq!(score(&learned, failure).reasons[0].en, "a call to “guess”");
    }

    #[test]
    fn knowing_a_task_by_heart_does_not_pass_the_check() {
        let check = learn(&examples(60, 4, |task| format!("user:task{task}"))).unwrap().check;
        assert!(check.by_model < 0.75, "{check:?}");
    }

    #[test]
    fn a_tasks_own_outcomes_make_no_difference_to_its_scores() {
        let mut examples = examples(40, 2, |_| "tool:guess".to_owned());
        for task in 0..6 {
            let before = score(&learn(&examples).unwrap(), &examples[2 * task]);
            examples[2 * task..][..2].iter_mut().for_each(|each| each.failed = !each.failed);
            assert_eq!(score(&learn(&examples).unwrap(), &examples[2 * task]), before);
        }
    }

    #[test]
    fn it_needs_enough_tasks_and_both_outcomes_in_one_run() {
        assert!(learn(&examples(15, 10, |_| "tool:guess".to_owned())).is_none());
        let mut apart = examples(60, 1, |_| "tool:guess".to_owned());
        apart.iter_mut().for_each(|each| each.run = RunId(i64::from(each.failed)));
        assert!(learn(&apart).is_none());
    }
}
