//! May it ship? `deciding` has the checks that can block, `basis` whether any applies, and `evidence` whether enough is known.

mod basis;
mod deciding;
mod doubt;
mod evidence;
mod judges;
mod reviews;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use stepmark_model::{Phrase, Policy, TaskKey, TrajectoryId};

pub use self::doubt::{Acceptance, Doubt, WayOut};
use super::{Expected, GateRule, Run, Trial};

stepmark_model::keyed_enum! {
    /// From the best to the worst. A certain block outweighs a doubt.
    #[derive(utoipa::ToSchema)]
    pub enum Ruling {
        Ship = "ship", "Ship", "可以发布";
        /// Never the whole gate's ruling.
        Warn = "warn", "Warning", "警告";
        Undecided = "undecided", "Could not decide", "无法判定";
        Blocked = "blocked", "Blocked", "阻止发布";
    }
}

#[derive(Debug)]
pub struct Finding {
    pub rule: GateRule,
    /// Absent if there was nothing to check it on.
    pub ruling: Option<Ruling>,
    pub message: Phrase,
    pub trajectories: Vec<TrajectoryId>,
    pub tasks: Vec<TaskKey>,
    /// The path of its cause, where that is not its trajectories.
    pub link: Option<String>,
}

#[derive(Debug)]
pub struct Gate {
    pub run: String,
    pub base: Option<String>,
    pub policy: Policy,
    pub ruling: Ruling,
    pub findings: Vec<Finding>,
    pub doubts: Vec<Doubt>,
}

/// All that a ruling rests on.
pub struct Inquiry<'a> {
    pub run: &'a Run,
    pub base: Option<&'a Run>,
    pub expected: &'a Expected,
    pub policy: Policy,
    pub accepted: &'a [Acceptance],
}

impl Inquiry<'_> {
    pub fn gate(&self) -> Gate {
        let hinging = self.rules_that_reviews_could_turn();
        let mut doubts = self.doubts_about_evidence();
        doubts.extend(self.doubts_about_reviews(&hinging));
        let on_judge = self.rules_that_a_judge_could_turn();
        doubts.extend(self.doubts_about_counts(&on_judge));
        let mut findings = self.deciding_checks(&doubts, &hinging, &on_judge);
        doubts.extend(self.doubt_about_basis(&findings));
        findings.extend(self.evidence_checks(&doubts));
        findings.sort_by_key(|finding| finding.rule);
        let rulings = findings.iter().filter_map(|finding| finding.ruling);
        Gate {
            run: self.run.name.clone(),
            base: self.base.map(|base| base.name.clone()),
            policy: self.policy,
            ruling: rulings.filter(|ruling| *ruling != Ruling::Warn).max().unwrap_or(Ruling::Undecided),
            findings,
            doubts,
        }
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        [self.run].into_iter().chain(self.base)
    }
}

impl Finding {
    fn new(rule: GateRule, ruling: Option<Ruling>, message: Phrase) -> Finding {
        Finding { rule, ruling, message, trajectories: Vec::new(), tasks: Vec::new(), link: None }
    }

    fn about(self, trials: &[&Trial]) -> Finding {
        Finding { trajectories: ids(trials), tasks: task_keys(trials), ..self }
    }
}

fn ids(trials: &[&Trial]) -> Vec<TrajectoryId> {
    trials.iter().map(|trial| trial.id).collect()
}

fn task_keys(trials: &[&Trial]) -> Vec<TaskKey> {
    let keys: BTreeSet<&TaskKey> =
        trials.iter().filter_map(|trial| Some(&trial.task.as_ref()?.key)).collect();
    keys.into_iter().cloned().collect()
}

fn trials_where(run: &Run, test: impl Fn(&Trial) -> bool) -> Vec<&Trial> {
    run.trials.iter().filter(|trial| test(trial)).collect()
}
