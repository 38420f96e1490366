//! Turns each criterion's answers into tables of ratings.

use std::collections::BTreeMap;

use stepmark_model::{About, Answer, AnswerState, Criterion, Level, Phrase, Rubric, Scale, phrase};

use super::Rated;
use super::leaning::{Leaning, leanings};
use crate::agreement::{Metric, Rating, Reliability, Table, Weights, cohen_kappa};
use crate::verdict::value_of;

/// What about a criterion's answers is measured.
#[derive(Clone, Debug, PartialEq)]
pub enum Aspect {
    Value,
    /// Whether this one of several categories was chosen.
    Option(Box<Level>),
    /// Whether any step was chosen.
    AnyStep,
    /// Whether the question applies.
    Applies,
}

#[derive(Debug)]
pub struct Measure {
    pub criterion: Criterion,
    pub aspect: Aspect,
    /// The levels' names, by score. A number has none.
    pub levels: Vec<Phrase>,
    /// Its items and raters are places in the lists that it was made from.
    pub table: Table,
    pub reliability: Reliability,
    pub cannot_judge: usize,
    pub not_applicable: usize,
    pub leanings: Vec<Leaning>,
}

/// How two raters agree on the items that both answered.
#[derive(Clone, Copy, Debug)]
pub struct PairAgreement {
    pub items: usize,
    pub same: usize,
    /// Cohen's, quadratic if the levels are ordered. Like alpha, it is withheld on too few tasks.
    pub kappa: Option<f64>,
}

pub fn measures(rubric: &Rubric, items: &[Rated], raters: &[String]) -> Vec<Measure> {
    let mut all = Vec::new();
    for criterion in rubric.criteria.iter().filter(|criterion| criterion.scale != Scale::Text) {
        // Most trajectories have no simulated user.
        if criterion.about == About::UserTurn
            && items.iter().all(|item| item.question.criterion != criterion.key)
        {
            continue;
        }
        let aspects = match criterion.scale {
            Scale::Step => vec![Aspect::AnyStep],
            Scale::Categories => {
                criterion.levels.iter().map(|level| Aspect::Option(Box::new(level.clone()))).collect()
            }
            _ => vec![Aspect::Value],
        };
        all.extend(aspects.into_iter().map(|aspect| Measure::new(criterion, aspect, items, raters)));
        if all.last().is_some_and(|last: &Measure| last.not_applicable > 0) {
            all.push(Measure::new(criterion, Aspect::Applies, items, raters));
        }
    }
    all
}

impl Aspect {
    fn score(&self, criterion: &Criterion, answer: &Answer) -> Option<f64> {
        // Yes is the first level.
        let yes_no = |yes: bool| Some(f64::from(!yes));
        match (self, answer.answered()) {
            (Aspect::Applies, value) if answer.state != AnswerState::CannotJudge => yes_no(value.is_some()),
            (Aspect::Applies, _) | (_, None) => None,
            (Aspect::Option(option), _) => yes_no(answer.choices().any(|key| key == option.key)),
            (Aspect::AnyStep, _) => yes_no(answer.step().is_some()),
            (Aspect::Value, Some(value)) if criterion.scale == Scale::Number => value.parse().ok(),
            (Aspect::Value, Some(value)) => {
                criterion.levels.iter().position(|level| level.key == value).map(|place| place as f64)
            }
        }
    }
}

impl Measure {
    fn new(criterion: &Criterion, aspect: Aspect, items: &[Rated], raters: &[String]) -> Measure {
        let own = || items.iter().enumerate().filter(|(_, item)| item.question.criterion == criterion.key);
        let (mut ratings, mut values) = (Vec::new(), Vec::new());
        for (item, Rated { unit, answers, .. }) in own() {
            for (name, answer) in answers {
                let Some(rater) = raters.iter().position(|rater| rater == name) else { continue };
                let rating = |score| Rating { unit: *unit, item, rater, score };
                ratings.extend(aspect.score(criterion, answer).map(rating));
                if aspect == Aspect::Value {
                    values.extend(value_of(criterion, answer).map(rating));
                }
            }
        }
        let (metric, levels) = match (&aspect, criterion.scale) {
            (Aspect::Value, Scale::Number) => (Metric::Interval, Vec::new()),
            (Aspect::Value, scale) => (
                if scale == Scale::Ordered { Metric::Ordinal } else { Metric::Nominal },
                criterion.levels.iter().map(|level| level.name.clone()).collect(),
            ),
            _ => (Metric::Nominal, vec![phrase!("Yes", "是"), phrase!("No", "否")]),
        };
        let table = Table::new(metric, (0..levels.len()).map(|place| place as f64).collect(), ratings);
        let count = |state| {
            own().flat_map(|(_, item)| &item.answers).filter(|(_, answer)| answer.state == state).count()
        };
        Measure {
            criterion: criterion.clone(),
            aspect,
            levels,
            reliability: table.reliability(),
            table,
            cannot_judge: count(AnswerState::CannotJudge),
            not_applicable: count(AnswerState::NotApplicable),
            leanings: leanings(&Table::new(Metric::Interval, Vec::new(), values)),
        }
    }

    /// The same in every version of the rubric.
    pub fn key(&self) -> String {
        let key = &self.criterion.key;
        match &self.aspect {
            Aspect::Value | Aspect::AnyStep => key.clone(),
            Aspect::Option(option) => format!("{key}:{}", option.key),
            Aspect::Applies => format!("{key}::applies"),
        }
    }

    pub fn name(&self) -> Phrase {
        match &self.aspect {
            Aspect::Value => return self.criterion.question.clone(),
            Aspect::Option(option) => option.name.clone(),
            Aspect::AnyStep => phrase!("whether there is one", "是否存在"),
            Aspect::Applies => phrase!("whether it applies", "是否适用"),
        }
        .beside(&self.criterion.question)
    }

    /// How many pairs of reviewers gave each two levels, the earlier level first.
    pub fn confusion(&self) -> Vec<Vec<usize>> {
        let mut counts = vec![vec![0; self.levels.len()]; self.levels.len()];
        if self.levels.is_empty() {
            return counts;
        }
        for (a, b) in self.table.pairs() {
            counts[a.score.min(b.score) as usize][a.score.max(b.score) as usize] += 1;
        }
        counts
    }

    /// The two levels that are confused most often, and by how many pairs.
    pub fn most_confused(&self) -> Option<(usize, usize, usize)> {
        let counts = self.confusion();
        let cells = (0..counts.len()).flat_map(|a| (a + 1..counts.len()).map(move |b| (a, b)));
        let (a, b) = cells.rev().max_by_key(|&(a, b)| counts[a][b])?;
        if counts[a][b] > 0 { Some((a, b, counts[a][b])) } else { None }
    }

    /// How often each level was given on the paired items.
    pub fn distribution(&self) -> Vec<usize> {
        let count =
            |&level: &f64| self.table.paired().flatten().filter(|rating| rating.score == level).count();
        self.table.levels.iter().map(count).collect()
    }

    /// Whether one level makes up over 80% of the answers, so that alpha turns on the rare ones.
    pub fn is_skewed(&self) -> bool {
        let distribution = self.distribution();
        let total: usize = distribution.iter().sum();
        distribution.iter().any(|count| count * 5 > total * 4)
    }

    /// How many pairs of answers are at most one level apart, if the levels are ordered.
    pub fn pairs_within_one_level(&self) -> Option<usize> {
        if self.table.metric != Metric::Ordinal {
            return None;
        }
        Some(self.table.pairs().filter(|(a, b)| (a.score - b.score).abs() <= 1.0).count())
    }

    /// For each two raters who share an item, the earlier rater first.
    pub fn between_raters(&self) -> BTreeMap<(usize, usize), PairAgreement> {
        let weights = if self.table.metric == Metric::Nominal { Weights::Plain } else { Weights::Quadratic };
        let has_enough_tasks = self.reliability.shown().is_some();
        let mut all = BTreeMap::new();
        for (raters, scores) in self.table.by_pair_of_raters() {
            let same = scores.iter().filter(|(a, b)| a == b).count();
            let kappa = if has_enough_tasks { cohen_kappa(&scores, weights).ok() } else { None };
            all.insert(raters, PairAgreement { items: scores.len(), same, kappa });
        }
        all
    }
}
