//! What the gate makes of outcomes that an approved judge decided.

use stepmark_model::paths::home::HOME;
use stepmark_model::paths::judges::JUDGE;
use stepmark_model::paths::queues::QUEUE;
use stepmark_model::{Keyed, Outcome, Phrase, phrase, run_path};

use super::doubt::Kind;
use super::{Doubt, GateRule, Inquiry, WayOut, trials_where};
use crate::report::{CorrectedPasses, Run, Sample, Trial};

fn percents(CorrectedPasses { rate, interval: (low, high), .. }: CorrectedPasses) -> Phrase {
    let [rate, low, high] = [rate, low, high].map(|share| 100.0 * share);
    phrase!("{rate:.1}% ({low:.1}% to {high:.1}%)", "{rate:.1}%（{low:.1}% 至 {high:.1}%）")
}

pub(super) fn worse_judges(run: &Run) -> impl Iterator<Item = Doubt> {
    run.worse_judges.iter().map(|(id, name)| {
        let message = phrase!(
            "The judge “{name}” decided outcomes here, and its check says that it is worse than a reviewer. Withdraw its approval, or review them.",
            "评判器“{name}”在此判定了结果，而校验表明它不如评审员。请撤回对它的批准，或人工评审这些轨迹。"
        );
        let doubt = Doubt::new(Kind::WorseJudge, run, message, JUDGE.with(id), WayOut::Accept);
        Doubt { topic: format!("{}:{id}", doubt.topic), ..doubt }
    })
}

fn what_would_confirm(sample: Sample) -> Phrase {
    match sample {
        Sample::Lacking => {
            phrase!("Queue the random sample on the run's page.", "请在运行页面上把随机样本加入队列。")
        }
        Sample::UnderWay(_) => phrase!(
            "Its random sample is queued. Have people finish it.",
            "随机样本已加入队列，请等待人工评审完毕。"
        ),
        Sample::Unfit => phrase!(
            "Its random sample has too few blind verdicts, or the run has grown since. Queue another on the run's page.",
            "随机样本中的盲评结论太少，或运行此后有所增长。请在运行页面上另抽一份。"
        ),
        Sample::Withheld => phrase!(
            "The corrected rate is hidden from you while you have a review left in the run. Finish it, or ask another lead.",
            "你在该运行中尚有评审未完成，因此校正后的通过率对你隐藏。请先完成评审，或请其他负责人查看。"
        ),
        Sample::In(found) => phrase!(
            "People's random sample puts its pass rate at {rate}, and whether there is a drop depends on where in that interval it is. Have more of the run reviewed.",
            "人工随机样本得出的通过率为 {rate}，是否存在下降取决于它落在区间的何处。请人工评审此运行的更多轨迹。",
            rate = &percents(found)
        ),
    }
}

fn unconfirmed(run: &Run) -> Doubt {
    let trials = trials_where(run, Trial::is_decided_by_judge);
    let cause = phrase!(
        "A model decided {n} of {all} outcomes, and its errors could change the ruling.",
        "{all} 个结果中有 {n} 个由模型判定，其误差可能改变判定。",
        n = trials.len(),
        all = run.trials.len()
    );
    let (link, way_out) = match run.sample {
        Sample::UnderWay(queue) => (QUEUE.with(queue), WayOut::Accept),
        Sample::Withheld => (HOME.to_owned(), WayOut::MendTheCause),
        _ => (run_path(&run.name) + "#judged", WayOut::Accept),
    };
    let message = Phrase::sentences([&cause, &what_would_confirm(run.sample)]);
    let doubt = Doubt::new(Kind::Unconfirmed, run, message, link, way_out).about(&trials);
    // Another judge's outcomes are news to whoever accepted these, and so is the sample that they did not wait for.
    let subjects = trials.iter().map(|trial| format!("{}:{}", trial.id, trial.by_judge.key())).collect();
    Doubt { topic: format!("{}:{}", doubt.topic, run.corrected_passes().is_some()), subjects, ..doubt }
}

/// The run at the edge of its sample's interval or, with no sample, as it is counted.
fn as_far_as_sampled(run: &Run, outcome: Outcome) -> Run {
    if run.corrected_passes().is_some() { run.at_most(outcome) } else { run.clone() }
}

/// The run at its sample's rate or, with no sample, at its extreme.
fn as_sampled_or_at_most(run: &Run, outcome: Outcome) -> Run {
    run.corrected_passes().map_or_else(|| run.at_most(outcome), |found| run.moved_to(found.rate, found))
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

    fn breaks(&self, rule: GateRule, run: &Run, base: Option<&Run>) -> bool {
        Inquiry { run, base, ..*self }.rules_broken_by_outcomes().contains(&rule)
    }

    fn pass_rate_rests_on_judge(&self) -> bool {
        let is_below =
            |outcome| self.breaks(GateRule::PassRate, &self.run.with_judge_overruled(outcome), None);
        self.run.has_outcomes_by_judge()
            && (self.run.trials.iter().all(|trial| trial.passed() != Some(true))
                || is_below(Outcome::Failed) != is_below(Outcome::Passed))
    }

    /// The rate to go by in place of the counted one, and what to say of it.
    pub(super) fn corrected(&self) -> Option<(f64, Phrase)> {
        let found = self.run.corrected_passes().filter(|_| self.pass_rate_rests_on_judge())?;
        let message = phrase!(
            "A model decided some of these, so the gate goes by the rate from people's random sample: {rate}.",
            "其中部分结果由模型判定，因此门禁以人工随机样本得出的通过率为准：{rate}。",
            rate = &percents(found)
        );
        Some((found.rate, message))
    }

    /// If a judge decided outcomes of either, and they are two.
    fn base_beside_judge(&self) -> Option<&Run> {
        self.base.filter(|base| base.name != self.run.name && self.runs().any(Run::has_outcomes_by_judge))
    }

    /// Whether there is a drop even at the edge of the samples' intervals, and what to say of it. Absent with no sample.
    pub(super) fn corrected_drop(&self) -> Option<(bool, Phrase)> {
        let base =
            self.base_beside_judge().filter(|_| self.runs().any(|run| run.corrected_passes().is_some()))?;
        let (run, base) =
            (as_far_as_sampled(self.run, Outcome::Passed), as_far_as_sampled(base, Outcome::Failed));
        Some(match self.breaks(GateRule::Drop, &run, Some(&base)) {
            true => (
                true,
                phrase!(
                    "Corrected by people's random sample, it is worse beyond chance, even at the edge of the interval.",
                    "经人工随机样本校正后，即使取区间的边缘，下降也超出随机波动。"
                ),
            ),
            false => (
                false,
                phrase!(
                    "Corrected by people's random sample, it is not shown to be worse.",
                    "经人工随机样本校正后，不能认定它更差。"
                ),
            ),
        })
    }

    fn drop_rests_on_judge(&self) -> bool {
        let Some(base) = self.base_beside_judge() else { return false };
        let drops = |version: fn(&Run, Outcome) -> Run, of_run, of_base| {
            self.breaks(GateRule::Drop, &version(self.run, of_run), Some(&version(base, of_base)))
        };
        // The test is not monotone, so the two extremes do not settle what lies between.
        let as_ruled = drops(as_far_as_sampled, Outcome::Passed, Outcome::Failed);
        drops(Run::at_most, Outcome::Passed, Outcome::Failed) != as_ruled
            || drops(as_sampled_or_at_most, Outcome::Failed, Outcome::Passed) != as_ruled
    }

    /// Of the rules that go by rates.
    pub(super) fn rules_that_a_judge_could_turn(&self) -> Vec<GateRule> {
        let pass_rate = self.run.corrected_passes().is_none() && self.pass_rate_rests_on_judge();
        let all = [(GateRule::PassRate, pass_rate), (GateRule::Drop, self.drop_rests_on_judge())];
        all.into_iter().filter(|(_, could_turn)| *could_turn).map(|(rule, _)| rule).collect()
    }

    pub(super) fn doubts_about_counts(&self, on_judge: &[GateRule]) -> Vec<Doubt> {
        let base = self.base.filter(|_| on_judge.contains(&GateRule::Drop));
        let runs = (!on_judge.is_empty()).then_some(self.run).into_iter().chain(base);
        let (sampled, unsampled): (Vec<&Run>, Vec<&Run>) =
            runs.filter(|run| run.has_outcomes_by_judge()).partition(|run| run.corrected_passes().is_some());
        // The missing sample may well settle it.
        let runs = if unsampled.is_empty() { sampled } else { unsampled };
        runs.into_iter().map(|run| self.with_acceptance(unconfirmed(run))).collect()
    }
}
