//! Gathers the flags of one trajectory: one per rule and step, and none from a rule that is off.

use std::collections::BTreeMap;

use stepmark_model::{Flag, Phrase};

use super::record::Record;
use super::settings::Settings;

pub struct Findings<'a> {
    pub settings: &'a Settings,
    /// By the step's index and the rule.
    found: BTreeMap<(usize, &'a str), (f64, Phrase)>,
}

impl<'a> Findings<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Findings { settings, found: BTreeMap::new() }
    }

    pub fn add(&mut self, rule: &'a str, step: usize, evidence: Phrase) {
        if let Some(weight) = self.settings.weight(rule) {
            self.add_weighing(weight, rule, step, evidence);
        }
    }

    /// For a case that is milder than the rule's usual one.
    pub fn add_mild(&mut self, weight: f64, rule: &'a str, step: usize, evidence: Phrase) {
        if self.settings.weight(rule).is_some() {
            self.add_weighing(weight, rule, step, evidence);
        }
    }

    /// The heaviest finding of a rule in a step stays, and of equals the first.
    pub fn add_weighing(&mut self, weight: f64, rule: &'a str, step: usize, evidence: Phrase) {
        if self.found.get(&(step, rule)).is_none_or(|(earlier, _)| *earlier < weight) {
            self.found.insert((step, rule), (weight, evidence));
        }
    }

    /// Each flag's step and weight.
    pub fn weights(&self) -> impl Iterator<Item = (usize, f64)> {
        self.found.iter().map(|(&(step, _), &(weight, _))| (step, weight))
    }

    pub fn into_flags(self, record: &Record) -> Vec<Flag> {
        let flags = self.found.into_iter().map(|((step, rule), (weight, evidence))| Flag {
            rule: rule.to_owned(),
            span: record.steps[step].span.id.clone(),
            evidence,
            weight,
        });
        flags.collect()
    }
}
