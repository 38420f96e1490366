//! What the gate makes of outcomes that an approved judge decided.

use stepmark_model::paths::home::HOME;
use stepmark_model::paths::judges::JUDGE;
use stepmark_model::{Outcome, Phrase, phrase, run_path};

use super::doubt::Kind;
use super::{Doubt, GateRule, Inquiry, WayOut, trials_where};
use crate::report::{CorrectedPasses, OfJudges, Run, Trial};

fn unconfirmed(run: &Run) -> Doubt {
    let trials = trials_where(run, Trial::is_decided_by_judge);
    let contradiction = run.corrected_passes().filter(|found| found.is_complete);
    let message = match contradiction {
        None => phrase!(
            "A model decided {n} of {all} outcomes, and its errors could change the ruling. Queue the random sample on the run's page, and have people finish it.",
            "{all} 个结果中有 {n} 个由模型判定，其误差可能改变判定。请在运行页面上把随机样本加入队列，并由人工评审完毕。",
            n = trials.len(),
            all = run.trials.len()
        ),
        Some(found) => phrase!(
            "People's random sample puts its pass rate at {low:.1}% to {high:.1}%, and the count with the model's {n} outcomes is outside that, so the runs cannot be compared. Review them, or approve a better judge.",
            "人工随机样本得出的通过率为 {low:.1}% 至 {high:.1}%，而计入模型判定的 {n} 个结果后不在此范围内，因此两个运行无法对比。请人工评审这些轨迹，或批准更好的评判器。",
            n = trials.len(),
            low = 100.0 * found.interval.0,
            high = 100.0 * found.interval.1
        ),
    };
    let doubt = Doubt::new(Kind::Unconfirmed, run, message, run_path(&run.name) + "#judged", WayOut::Accept);
    // That the sample tells against the judge is news to whoever chose not to wait for it.
    Doubt { topic: format!("{}:{}", doubt.topic, contradiction.is_some()), ..doubt.about(&trials) }
}

impl Inquiry<'_> {
    pub(super) fn decided_by_judges(&self) -> Option<Phrase> {
        let count = trials_where(self.run, Trial::is_decided_by_judge).len();
        (count > 0).then(|| {
            phrase!(
                "Outcomes that an approved model judge decided: {count}.",
                "其中 {count} 个结果由已获批准的模型评判器判定。"
            )
        })
    }

    pub(super) fn doubts_about_judges(&self) -> impl Iterator<Item = Doubt> {
        let OfJudges { worse, is_withheld } = &self.expected.of_judges;
        let withheld = is_withheld.then(|| {
            let message = phrase!(
                "A model decided outcomes here, and their corrected rate is hidden from you while you have a review left in the run. Finish it, or ask another lead.",
                "模型在此判定了结果；你在该运行中尚有评审未完成，因此校正后的通过率对你隐藏。请先完成评审，或请其他负责人查看。"
            );
            let doubt = Doubt::new(Kind::Withheld, self.run, message, HOME.to_owned(), WayOut::MendTheCause);
            Doubt { topic: format!("{}:judge", doubt.topic), ..doubt }
        });
        let worse = worse.iter().map(|(id, name)| {
            let message = phrase!(
                "The judge “{name}” decided outcomes here, and its check says that it is worse than a reviewer. Withdraw its approval, or review them.",
                "评判器“{name}”在此判定了结果，而校验表明它不如评审员。请撤回对它的批准，或人工评审这些轨迹。"
            );
            let doubt = Doubt::new(Kind::WorseJudge, self.run, message, JUDGE.with(id), WayOut::Accept);
            Doubt { topic: format!("{}:{id}", doubt.topic), ..doubt }
        });
        worse.chain(withheld)
    }

    /// Of the rules that go by rates: each is tried with the judge wrong one way, and then the other.
    pub(super) fn rules_that_a_judge_could_turn(&self) -> Vec<GateRule> {
        let turns = |rule: GateRule, broken_if: &dyn Fn(Outcome, Outcome) -> Vec<GateRule>| {
            broken_if(Outcome::Failed, Outcome::Passed).contains(&rule)
                && !broken_if(Outcome::Passed, Outcome::Failed).contains(&rule)
        };
        let mut rules = Vec::new();
        let is_settled = |found: CorrectedPasses| found.is_complete || self.is_below_least(found.interval.1);
        if self.run.has_outcomes_by_judge() && !self.run.corrected_passes().is_some_and(is_settled) {
            let broken_if = |of_run, _| {
                Inquiry { run: &self.run.with_judge_saying(of_run), base: None, ..*self }
                    .rules_broken_by_outcomes()
            };
            rules.extend(turns(GateRule::PassRate, &broken_if).then_some(GateRule::PassRate));
        }
        if let Some(base) = self.base.filter(|base| base.name != self.run.name)
            && !self.runs().all(Run::count_is_borne_out)
        {
            let broken_if = |of_run, of_base| {
                let (run, base) =
                    (self.run.with_unconfirmed_saying(of_run), base.with_unconfirmed_saying(of_base));
                Inquiry { run: &run, base: Some(&base), ..*self }.rules_broken_by_outcomes()
            };
            rules.extend(turns(GateRule::Drop, &broken_if).then_some(GateRule::Drop));
        }
        rules
    }

    pub(super) fn doubts_about_counts(&self, on_judge: &[GateRule]) -> Vec<Doubt> {
        let base = self.base.filter(|_| on_judge.contains(&GateRule::Drop));
        let runs = (!on_judge.is_empty()).then_some(self.run).into_iter().chain(base);
        runs.filter(|run| !run.count_is_borne_out())
            .map(|run| self.with_acceptance(unconfirmed(run)))
            .collect()
    }

    /// The rate to go by in place of the `counted` one, and what to say of it. A sample that is only partly in can
    /// lower that, by ruling it out, and never raise it.
    pub(super) fn corrected(&self, counted: f64) -> Option<(f64, Phrase)> {
        let CorrectedPasses { rate, interval: (low, high), is_complete } = self.run.corrected_passes()?;
        let message = phrase!(
            "A model decided some of these, so the gate goes by the rate from people's random sample: {rate:.1}% ({low:.1}% to {high:.1}%).",
            "其中部分结果由模型判定，因此门禁以人工随机样本得出的通过率为准：{rate:.1}%（{low:.1}% 至 {high:.1}%）。",
            rate = 100.0 * rate,
            low = 100.0 * low,
            high = 100.0 * high
        );
        (is_complete || high < counted).then_some((rate, message))
    }
}
