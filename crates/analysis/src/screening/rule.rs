//! What a built-in rule consists of.

use std::ops::RangeInclusive;

use stepmark_model::{Phrase, RuleGroup, Story};

use super::findings::Findings;
use super::peers::{Deviation, Peers};
use super::record::Record;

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
    pub uses_outcome: bool,
    pub(super) weight: f64,
    pub(super) check: Check,
}

impl From<Definition> for Rule {
    fn from(Definition { key, group, name, explanation, weight, check }: Definition) -> Rule {
        let uses_outcome = matches!(check, Check::Outcome(_));
        Rule { key, group, name, explanation, uses_outcome, weight, check }
    }
}

impl Rule {
    pub fn threshold(&self) -> Option<&Threshold> {
        match &self.check {
            Check::Count(threshold, _) | Check::Comparison(threshold, _) => Some(threshold),
            Check::Steps(_) | Check::Outcome(_) => None,
        }
    }
}
