//! Whether anything says what is good enough for the run.

use stepmark_model::paths::{self, with_query};
use stepmark_model::{phrase, run_path};

use super::doubt::Kind;
use super::{Doubt, Finding, GateRule, Inquiry, WayOut};
use crate::report::Run;

impl Inquiry<'_> {
    /// `findings` are those of the deciding checks.
    pub(super) fn doubt_about_basis(&self, findings: &[Finding]) -> Option<Doubt> {
        let applied = |rule| findings.iter().any(|finding| finding.rule == rule && finding.ruling.is_some());
        let has_own_standard =
            [GateRule::PassRate, GateRule::HighRisk, GateRule::Regression].into_iter().any(applied);
        // Nothing can be worse than itself.
        match self.base.filter(|base| base.name != self.run.name) {
            Some(base) if !applied(GateRule::Drift) => Some(self.nothing_shared(base)),
            _ if has_own_standard => None,
            Some(base) => self.few_shared(base),
            None if self.policy.min_pass_rate.is_some() => Some(self.nothing_counts()),
            None => Some(self.no_deciding_check()),
        }
    }

    fn nothing_shared(&self, base: &Run) -> Doubt {
        let message = phrase!(
            "It shares no task with a known outcome with {name}. Choose another base or, if their tasks are the same, move both to one suite.",
            "它与 {name} 没有结果已知的共同任务。请另选基准运行；如果任务确实相同，请将两者移入同一任务集。",
            name = &base.name
        );
        Doubt::new(Kind::NothingShared, self.run, message, self.comparison_path(base), WayOut::MendTheCause)
    }

    fn few_shared(&self, base: &Run) -> Option<Doubt> {
        let (own, of_base) = (self.run.counted(), base.counted());
        let left_out: Vec<_> =
            own.tasks().filter(|task| !of_base.contains(task)).map(|task| task.key.clone()).collect();
        let all = own.tasks().count();
        if 2 * left_out.len() <= all {
            return None;
        }
        let message = phrase!(
            "Only {n} of its {all} tasks can be compared with {name}, and nothing else says what is good enough. Choose another base, or set a least pass rate.",
            "其 {all} 个任务中只有 {n} 个可与 {name} 对比，此外没有任何标准说明怎样才算合格。请另选基准运行，或设置最低通过率。",
            n = all - left_out.len(),
            name = &base.name
        );
        let doubt =
            Doubt::new(Kind::FewShared, self.run, message, self.comparison_path(base), WayOut::Accept);
        let topic = format!("{}:{}", doubt.topic, base.id);
        Some(self.with_acceptance(Doubt { topic, ..doubt.about_tasks(left_out) }))
    }

    fn nothing_counts(&self) -> Doubt {
        let message = phrase!(
            "No trial has an outcome that counts, so there is no pass rate to hold to the least. Review its trajectories, or run them again.",
            "没有可计入结果的试次，因此无法与最低通过率对照。请评审其轨迹，或重新运行。"
        );
        Doubt::new(Kind::NothingCounts, self.run, message, run_path(&self.run.name), WayOut::MendTheCause)
    }

    fn no_deciding_check(&self) -> Doubt {
        let message = phrase!(
            "Nothing says what is good enough. Give another run as the base (--base) or a least pass rate (--min-pass-rate, or the policy), or add a high-risk task or a regression case.",
            "没有任何标准说明怎样才算合格。请指定另一个运行作为基准（--base）或最低通过率（--min-pass-rate 或策略），或添加高风险任务、回归案例。"
        );
        let link = with_query(paths::runs::GATE, &[("run", &self.run.name)]) + "#policy";
        Doubt::new(Kind::NoDecidingCheck, self.run, message, link, WayOut::SetMinPassRate)
    }
}
