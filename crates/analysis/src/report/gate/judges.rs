//! What the gate makes of outcomes that an approved judge decided.

use stepmark_model::paths::home::HOME;
use stepmark_model::paths::judges::JUDGE;
use stepmark_model::{Phrase, phrase};

use super::doubt::Kind;
use super::{Doubt, Inquiry, WayOut, trials_where};
use crate::report::{CorrectedPasses, OfJudges, Trial};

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
        let OfJudges { worse, is_withheld, .. } = &self.expected.of_judges;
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

    /// The rate to go by in place of the `counted` one, and what to say of it. A sample that is only partly in can
    /// lower that, by ruling it out, and never raise it.
    pub(super) fn corrected(&self, counted: f64) -> Option<(f64, Phrase)> {
        let CorrectedPasses { rate, interval: (low, high), is_complete } =
            self.expected.of_judges.corrected?;
        // It takes the environment's failures for failures, and the gate leaves them out.
        let (all, set_apart) =
            (self.run.trials.len(), trials_where(self.run, |trial| trial.is_environment_failure).len());
        let [rate, low, high] =
            [rate, low, high].map(|share| (share * all as f64 / (all - set_apart) as f64).min(1.0));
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
