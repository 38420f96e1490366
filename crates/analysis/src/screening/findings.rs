//! What one rule finds in one trajectory: at most one thing in each step.

use std::collections::BTreeMap;

use stepmark_model::Phrase;

/// Worth a look, but common in good trajectories too.
pub const SLIGHT: f64 = 0.05;
/// Usually a mistake, though often one that is put right.
pub const NOTABLE: f64 = 0.2;
/// Seldom seen in a good trajectory.
pub const GRAVE: f64 = 0.6;

pub struct Finding<'a> {
    pub rule: &'a str,
    /// An index into the record's steps.
    pub step: usize,
    pub weight: f64,
    pub evidence: Phrase,
}

pub struct Findings<'a> {
    rule: &'a str,
    usual_weight: f64,
    by_step: BTreeMap<usize, Finding<'a>>,
}

impl<'a> Findings<'a> {
    pub fn new(rule: &'a str, usual_weight: f64) -> Self {
        Findings { rule, usual_weight, by_step: BTreeMap::new() }
    }

    pub fn add(&mut self, step: usize, evidence: Phrase) {
        self.add_weighing(self.usual_weight, step, evidence);
    }

    /// For a case that is milder than the rule's usual one. The heaviest in a step stays, and of equals the first.
    pub fn add_weighing(&mut self, weight: f64, step: usize, evidence: Phrase) {
        if self.by_step.get(&step).is_none_or(|earlier| earlier.weight < weight) {
            self.by_step.insert(step, Finding { rule: self.rule, step, weight, evidence });
        }
    }

    pub fn into_vec(self) -> Vec<Finding<'a>> {
        self.by_step.into_values().collect()
    }
}
