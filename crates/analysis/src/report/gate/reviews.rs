//! Which open reviews could change the ruling: a check is tried with all of them going one way, and then the other.

use stepmark_model::paths::{self, with_query};
use stepmark_model::{Outcome, ReviewState, phrase, step_path};

use super::doubt::Kind;
use super::{Doubt, GateRule, Inquiry, WayOut, trials_where};
use crate::report::{Figure, Run, Slice, Trial};

impl Inquiry<'_> {
    pub(super) fn rules_that_reviews_could_turn(&self) -> Vec<GateRule> {
        if !self.runs().flat_map(|run| &run.trials).any(Trial::is_open) {
            return Vec::new();
        }
        let broken_if = |of_run, of_base| {
            let run = self.run.supposing(of_run, Trial::is_open);
            let base = self.base.map(|base| base.supposing(of_base, Trial::is_open));
            Inquiry { run: &run, base: base.as_ref(), ..*self }.rules_broken_by_outcomes()
        };
        let at_best = broken_if(Outcome::Passed, Outcome::Failed);
        let mut at_worst = broken_if(Outcome::Failed, Outcome::Passed);
        at_worst.retain(|rule| !at_best.contains(rule));
        at_worst
    }

    pub(super) fn doubts_about_reviews(&self, hinging: &[GateRule]) -> Vec<Doubt> {
        let of_run = trials_where(self.run, |trial| {
            trial.is_open() && hinging.iter().any(|rule| self.bears_on(*rule, trial))
        });
        let base = self.base.filter(|base| hinging.contains(&GateRule::Drop) && base.name != self.run.name);
        let of_base = base.map(|base| {
            (base, trials_where(base, |trial| trial.is_open() && self.bears_on(GateRule::Drop, trial)))
        });
        let all = [(self.run, of_run)].into_iter().chain(of_base).filter(|(_, trials)| !trials.is_empty());
        all.map(|(run, trials)| self.with_acceptance(open_reviews(run, &trials))).collect()
    }
}

fn open_reviews(run: &Run, trials: &[&Trial]) -> Doubt {
    let message = phrase!(
        "Trajectories whose open review or dispute could change the ruling: {n}. Finish or decide them.",
        "有 {n} 条轨迹的评审未完成或存在分歧，可能改变判定。请完成评审或作出裁定。",
        n = trials.len()
    );
    let link = match trials {
        [only] => step_path(only.id, ""),
        _ => with_query(
            paths::trajectories::LIST,
            &[("run", &run.name), ("slice", &Slice::Figure(Figure::OpenReviews).to_string())],
        ),
    };
    // Whoever may not see the verdicts cannot say that they will do.
    let way_out =
        if trials.iter().any(|trial| trial.is_blind) { WayOut::MendTheCause } else { WayOut::Accept };
    // A dispute that arises later is news, even on a trajectory whose review was not to be waited for.
    let subject = |trial: &&Trial| format!("{}:{}", trial.id, trial.review == ReviewState::Disputed);
    Doubt {
        subjects: trials.iter().map(subject).collect(),
        ..Doubt::new(Kind::Reviews, run, message, link, way_out).about(trials)
    }
}
