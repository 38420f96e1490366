//! What a built-in rule consists of.

use std::ops::RangeInclusive;

use stepmark_model::{Phrase, RuleGroup, Story};

use super::base::Base;
use super::findings::{Findings, SLIGHT};
use super::peers::{Deviation, Peers};
use super::record::Record;

const LEAST_TO_BE_COMMON: i64 = 20;
const COMMON_PERCENT: i64 = 25;

/// A rule as its file states it.
pub struct Definition {
    /// Stored with flags and in teams' settings, so it never changes.
    pub key: &'static str,
    pub group: RuleGroup,
    pub name: Phrase,
    pub explanation: Phrase,
    pub weight: f64,
    pub check: Check,
}

/// A rule's code, by what it is given.
pub enum Check {
    Steps(fn(&Record, &mut Findings)),
    /// It is also given the team's threshold.
    Count(Threshold, fn(&Record, f64, &mut Findings)),
    /// Only these see the head, with what the task expects and what its user thought.
    Outcome(fn(&Story, &Record, &mut Findings)),
    /// It runs again whenever the trajectory's peers change.
    Comparison(Threshold, fn(&Peers, f64) -> Option<Deviation>),
    /// It runs again whenever the run's base, or an outcome there, changes.
    Base(fn(&Base) -> Option<Deviation>),
    /// The suite's model raises it.
    Learned,
}

/// A number that a team may set.
pub struct Threshold {
    pub default: f64,
    pub allowed: RangeInclusive<f64>,
    pub label: Phrase,
}

/// A rule as other crates see it.
pub struct Rule {
    pub key: &'static str,
    pub group: RuleGroup,
    pub name: Phrase,
    pub explanation: Phrase,
    /// Its own, or those of other trajectories.
    pub uses_outcome: bool,
    /// What it finds is so, and is no suspicion, so it is always shown quietly.
    pub states_a_fact: bool,
    pub(super) weight: f64,
    pub(super) check: Check,
}

impl From<Definition> for Rule {
    fn from(Definition { key, group, name, explanation, weight, check }: Definition) -> Rule {
        let uses_outcome = matches!(check, Check::Outcome(_) | Check::Base(_) | Check::Learned);
        Rule { key, group, name, explanation, uses_outcome, states_a_fact: false, weight, check }
    }
}

impl Rule {
    pub fn threshold(&self) -> Option<&Threshold> {
        match &self.check {
            Check::Count(threshold, _) | Check::Comparison(threshold, _) => Some(threshold),
            Check::Steps(_) | Check::Outcome(_) | Check::Base(_) | Check::Learned => None,
        }
    }

    /// Whether its flags are badges, in a run where it has flagged `flagged` of `trajectories`.
    /// A serious mistake stays a flag however often it is made.
    pub fn is_quiet(&self, flagged: i64, trajectories: i64) -> bool {
        let is_common = trajectories >= LEAST_TO_BE_COMMON && flagged * 100 > trajectories * COMMON_PERCENT;
        let is_mild = self.weight <= SLIGHT || matches!(self.check, Check::Comparison(..));
        self.states_a_fact || is_common && is_mild
    }
}
