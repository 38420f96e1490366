//! Rules that point at suspicious steps, the decision points that follow from them, and one score to
//! rank trajectories by.
//!
//! A story is first read into a [`Record`] of steps and calls, which holds no outcome. Each group of
//! rules then makes a few passes over it.

mod catalogue;
mod comparison;
mod effects;
mod ending;
mod facts;
mod findings;
mod logic;
mod outcome;
mod own;
mod points;
mod record;
mod results;
mod risk;
mod settings;
#[cfg(test)]
mod tests;
mod waste;
mod words;

use std::collections::BTreeMap;

use stepmark_model::{Facts, Flag, Phrase, PointReason, Screening, Story};

pub use catalogue::{Rule, is_comparison, rules};
pub use comparison::Profile;
use findings::Findings;
use record::Record;
use settings::Settings;
pub(crate) use settings::Tools;

/// Raise it when a change alters what is stored for a trajectory; an upgrade then screens again.
pub const RULES_VERSION: i64 = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Screened {
    /// In step order.
    pub flags: Vec<Flag>,
    /// The spans that open the steps, in step order. They never depend on the outcome.
    pub points: Vec<(String, PointReason)>,
    pub profile: Profile,
    /// Without the task's checks, which the code graders add.
    pub facts: Facts,
    /// The tools that the agent called, in order, and whether each call worked.
    pub calls: Vec<(String, bool)>,
}

pub struct Screener {
    settings: Settings,
}

impl Screener {
    /// Refuses a bad pattern or threshold, saying why.
    pub fn new(screening: &Screening) -> Result<Screener, Phrase> {
        Ok(Screener { settings: Settings::new(screening)? })
    }

    pub fn screen(&self, story: &Story, ignore_outcome: bool) -> Screened {
        let record = Record::of(story, &self.settings);
        if record.steps.is_empty() {
            return Screened::default();
        }
        let mut findings = Findings::new(&self.settings);
        for check in [waste::check, risk::check, logic::check, ending::check, own::check] {
            check(&record, &mut findings);
        }
        let points = points::propose(&record, &findings);
        if !ignore_outcome {
            outcome::check(story, &record, &mut findings);
        }
        let calls = record.calls.iter().map(|call| (call.name().to_owned(), !call.failed)).collect();
        Screened {
            flags: findings.into_flags(&record),
            points,
            profile: Profile::of(&record),
            facts: facts::of(&record, &self.settings),
            calls,
        }
    }

    /// `trials` are the other trials of the task. `others`, from the same run, stand in where there are none.
    pub fn compare(&self, own: &Profile, trials: &[&Profile], others: &[&Profile]) -> Vec<Flag> {
        comparison::check(&self.settings, own, trials, others)
    }
}

/// From 0 to 1. It ranks trajectories, and is no probability of failure.
///
/// Rules count as independent signs. One rule's flags are not independent, so each counts half as much
/// as the one before. Length adds a little, which orders the trajectories that flags leave level.
pub fn suspicion(flags: &[Flag], profile: &Profile) -> f64 {
    let mut by_rule: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for flag in flags {
        by_rule.entry(&flag.rule).or_default().push(flag.weight.clamp(0.0, 1.0));
    }
    let steps = profile.steps() as f64;
    let mut innocence = 1.0 - 0.1 * steps / (steps + 30.0);
    for mut weights in by_rule.into_values() {
        weights.sort_by(|a, b| b.total_cmp(a));
        innocence *=
            weights.iter().zip(0..).map(|(weight, n)| 1.0 - weight * 0.5_f64.powi(n)).product::<f64>();
    }
    1.0 - innocence
}
