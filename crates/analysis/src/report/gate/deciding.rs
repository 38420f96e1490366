//! The checks that can block a release.

use stepmark_model::{Outcome, Phrase, ReviewState, Risk, phrase};

use super::doubt::{Kind, ruling_under};
use super::{Doubt, Finding, GateRule, Inquiry, Ruling, trials_where};
use crate::estimate::{Tally, share};
use crate::report::comparison::compare_as_counted;
use crate::report::{Comparison, Run, Trial, compare, tally};

const TOLERANCE: f64 = 1e-9;

fn fails(trial: &Trial) -> bool {
    trial.passed() == Some(false)
}

fn not_applicable(rule: GateRule) -> Finding {
    Finding::new(
        rule,
        None,
        phrase!("It applies to none of this run's trajectories.", "不适用于此运行的任何轨迹。"),
    )
}

fn counted(bad: usize, all: usize) -> Phrase {
    match bad {
        0 => phrase!("Trajectories checked: {all}.", "已检查 {all} 条轨迹。"),
        _ => phrase!("Not so for {bad} of {all} trajectories.", "{all} 条轨迹中有 {bad} 条不满足。"),
    }
}

/// The doubts about the run and its base, as the checks need them.
struct Doubts<'a> {
    all: &'a [Doubt],
    run: &'a str,
    /// The rules that open reviews could turn.
    hinging: &'a [GateRule],
    /// Those that a judge's errors could.
    on_judge: &'a [GateRule],
}

impl Doubts<'_> {
    /// What the doubts of these kinds about the run leave of a check.
    fn on_run(&self, kinds: &[Kind]) -> Ruling {
        ruling_under(self.all.iter().filter(|doubt| doubt.run == self.run && kinds.contains(&doubt.kind)))
    }

    fn on_either(&self, kind: Kind) -> Ruling {
        ruling_under(self.all.iter().filter(|doubt| doubt.kind == kind))
    }

    fn on_reviews(&self, rule: GateRule) -> Ruling {
        if self.hinging.contains(&rule) { self.on_either(Kind::Reviews) } else { Ruling::Ship }
    }

    fn on_judge(&self, rule: GateRule) -> Ruling {
        match rule {
            _ if !self.on_judge.contains(&rule) => Ruling::Ship,
            GateRule::Drop => self.on_either(Kind::Unconfirmed),
            _ => self.on_run(&[Kind::Unconfirmed]),
        }
    }
}

/// A broken rule blocks unless a doubt could mend it, and one that holds is only as good as the evidence.
fn ruled(rule: GateRule, is_broken: bool, evidence: Ruling, message: Phrase) -> Finding {
    if is_broken { broken(rule, evidence, message) } else { with_ruling(rule, evidence, message) }
}

fn broken(rule: GateRule, evidence: Ruling, message: Phrase) -> Finding {
    let ruling = if evidence == Ruling::Undecided { Ruling::Undecided } else { Ruling::Blocked };
    with_ruling(rule, ruling, message)
}

fn with_ruling(rule: GateRule, ruling: Ruling, message: Phrase) -> Finding {
    let caution = match ruling {
        Ruling::Undecided => Some(phrase!("A doubt could change this.", "有疑问可能改变此结果。")),
        Ruling::Warn => Some(phrase!("This rests on a doubt that was accepted.", "此结果基于已放行的疑问。")),
        _ => None,
    };
    Finding::new(rule, Some(ruling), Phrase::sentences([&message].into_iter().chain(&caution)))
}

impl Inquiry<'_> {
    /// Whether the trial's outcome enters the rule.
    pub(super) fn bears_on(&self, rule: GateRule, trial: &Trial) -> bool {
        match rule {
            GateRule::HighRisk => trial.definition.risk == Some(Risk::High),
            GateRule::Regression => {
                trial.task.as_ref().is_some_and(|task| self.expected.regression.contains(task))
            }
            GateRule::Drop => trial.task.is_some() && trial.definition.risk != Some(Risk::Low),
            _ => true,
        }
    }

    /// Taking every outcome as it stands.
    pub(super) fn rules_broken_by_outcomes(&self) -> Vec<GateRule> {
        let is_broken = |rule: &GateRule| match rule {
            GateRule::Drop => {
                let found = self.weighty_runs().and_then(|[base, run]| compare_as_counted(&base, &run));
                found.is_some_and(|found| self.is_drop(&found))
            }
            GateRule::PassRate => self.passes().is_some_and(|own| self.is_below_least(own.rate())),
            _ => self.run.trials.iter().any(|trial| self.bears_on(*rule, trial) && fails(trial)),
        };
        [GateRule::HighRisk, GateRule::Regression, GateRule::Drop, GateRule::PassRate]
            .into_iter()
            .filter(is_broken)
            .collect()
    }

    pub(super) fn deciding_checks(
        &self,
        doubts: &[Doubt],
        hinging: &[GateRule],
        on_judge: &[GateRule],
    ) -> Vec<Finding> {
        let doubts = Doubts { all: doubts, run: &self.run.name, hinging, on_judge };
        let mut findings = vec![
            self.none_fails(GateRule::HighRisk, &doubts),
            self.none_fails(GateRule::Regression, &doubts),
            self.forbidden(&doubts),
            self.pass_rate(&doubts),
        ];
        match self.base.map(|base| compare_as_counted(base, self.run)) {
            Some(Some(all)) => {
                findings.extend([self.drop(&all, &doubts), self.cost(&all, &doubts), drift(&all, &doubts)])
            }
            nothing => {
                let message = match nothing {
                    None => phrase!("No base run was given.", "未指定基准运行。"),
                    _ => phrase!(
                        "The runs share no task with a known outcome.",
                        "两个运行没有结果已知的共同任务。"
                    ),
                };
                let rules = [GateRule::Drop, GateRule::Cost, GateRule::Drift];
                findings.extend(rules.map(|rule| Finding::new(rule, None, message.clone())));
            }
        }
        findings
    }

    fn none_fails(&self, rule: GateRule, doubts: &Doubts) -> Finding {
        let among = trials_where(self.run, |trial| self.bears_on(rule, trial));
        let failing: Vec<&Trial> = among.iter().copied().filter(|trial| fails(trial)).collect();
        let known = among.iter().filter(|trial| trial.passed().is_some()).count();
        if known == 0 {
            return not_applicable(rule);
        }
        let mut evidence = doubts.on_reviews(rule);
        if failing.is_empty() && among.iter().any(|trial| trial.outcome() == Outcome::Unknown) {
            evidence = evidence.max(doubts.on_run(&[Kind::UnknownOutcomes]));
        }
        // Code may have failed a trial only for what its record lacks.
        if !failing.is_empty()
            && failing.iter().all(|trial| trial.damaged && trial.by_people == Outcome::Unknown)
        {
            evidence = evidence.max(doubts.on_run(&[Kind::Damaged]));
        }
        ruled(rule, !failing.is_empty(), evidence, counted(failing.len(), known)).about(&failing)
    }

    fn forbidden(&self, doubts: &Doubts) -> Finding {
        let (rule, all) = (GateRule::Forbidden, self.run.trials.len());
        let guilty = trials_where(self.run, |trial| !trial.facts.forbidden.is_empty());
        let unverified = trials_where(self.run, |trial| trial.facts.has_unverified_paths());
        let evidence =
            doubts.on_run(&[Kind::Damaged, Kind::Lost, Kind::Deleted, Kind::Unchecked, Kind::Withheld]);
        if all == 0 {
            not_applicable(rule)
        } else if guilty.is_empty() && evidence != Ruling::Ship {
            let message = phrase!(
                "Not known: part of the record is missing or was not read, and may hold one.",
                "无法得知：部分记录缺失或未能读取，其中可能含有被禁止的操作。"
            );
            Finding::new(rule, Some(evidence), message).about(&trials_where(self.run, |trial| trial.damaged))
        } else if guilty.is_empty() && !unverified.is_empty() {
            let message = phrase!(
                "None was seen, but for {count} of {all} trajectories it is not known whether a forbidden path was changed.",
                "未发现被禁止的操作，但 {all} 条轨迹中有 {count} 条无法得知是否改动了禁止的路径。",
                count = unverified.len()
            );
            Finding::new(rule, Some(Ruling::Warn), message).about(&unverified)
        } else {
            ruled(rule, !guilty.is_empty(), Ruling::Ship, counted(guilty.len(), all)).about(&guilty)
        }
    }

    fn passes(&self) -> Option<Tally> {
        tally(&Vec::from_iter(&self.run.trials), Trial::passed)
    }

    fn is_below_least(&self, rate: f64) -> bool {
        self.policy.min_pass_rate.is_some_and(|least| rate < least - TOLERANCE)
    }

    fn pass_rate(&self, doubts: &Doubts) -> Finding {
        let rule = GateRule::PassRate;
        let Some(own @ Tally { passed, trials }) = self.passes() else {
            return Finding::new(
                rule,
                None,
                phrase!("No trial has an outcome that counts.", "没有可计入结果的试次。"),
            );
        };
        let failing = trials_where(self.run, fails);
        let unknown = trials_where(self.run, |trial| trial.outcome() == Outcome::Unknown).len();
        let lacks_trials = doubts.on_run(&[Kind::Lost, Kind::Deleted, Kind::Unchecked, Kind::Withheld]);
        let is_disputed = failing.iter().any(|trial| trial.review == ReviewState::Disputed);
        if passed == 0
            && !is_disputed
            && (unknown == 0 || doubts.on_run(&[Kind::UnknownOutcomes]) == Ruling::Warn)
        {
            let message = phrase!("All {trials} trials failed.", "{trials} 个试次全部未通过。");
            return broken(rule, lacks_trials.max(doubts.on_judge(rule)), message).about(&failing);
        }
        let Some(least) = self.policy.min_pass_rate else {
            return Finding::new(rule, None, phrase!("No least pass rate is set.", "未设置最低通过率。"));
        };
        let mut evidence = lacks_trials.max(doubts.on_reviews(rule)).max(doubts.on_judge(rule));
        let [at_worst, at_best] =
            [passed, passed + unknown].map(|passed| share(passed, trials + unknown).unwrap_or_default());
        if self.is_below_least(at_worst) != self.is_below_least(at_best) {
            evidence = evidence.max(doubts.on_run(&[Kind::UnknownOutcomes]));
        }
        let message = phrase!(
            "{rate:.1}% ({passed} of {trials} trials), and the least is {least}%.",
            "{rate:.1}%（{trials} 个试次中通过 {passed} 个），最低要求为 {least}%。",
            rate = 100.0 * own.rate(),
            least = (least * 1e6).round() / 1e4
        );
        let set_apart = trials_where(self.run, |trial| trial.is_environment_failure).len();
        let set_apart = (set_apart > 0).then(|| {
            phrase!(
                "Left out, since the environment failed them: {set_apart}.",
                "另有 {set_apart} 个因环境故障而未计入。"
            )
        });
        let (corrected, said) = self.corrected().unzip();
        let message = Phrase::sentences([&message].into_iter().chain(&set_apart).chain(&said));
        let is_broken = self.is_below_least(corrected.unwrap_or(own.rate()));
        ruled(rule, is_broken, evidence, message).about(if is_broken { &failing } else { &[] })
    }

    /// The base and the run, without the low-risk tasks.
    fn weighty_runs(&self) -> Option<[Run; 2]> {
        Some(
            [self.base?, self.run].map(|run| Run {
                trials: trials_where(run, |trial| self.bears_on(GateRule::Drop, trial))
                    .into_iter()
                    .cloned()
                    .collect(),
                name: run.name.clone(),
                wholeness: run.wholeness.clone(),
                sample: run.sample,
                ..Run::default()
            }),
        )
    }

    fn is_drop(&self, found: &Comparison) -> bool {
        found.difference < 0.0 && found.p_value < self.policy.significance
    }

    fn drop(&self, all: &Comparison, doubts: &Doubts) -> Finding {
        let rule = GateRule::Drop;
        let Some(found) = self.weighty_runs().and_then(|[base, run]| compare(&base, &run)) else {
            return Finding::new(
                rule,
                None,
                phrase!("Every shared task is of low risk.", "所有共同任务均为低风险。"),
            );
        };
        let mut message = found.sentence();
        if found.tasks < all.tasks {
            message = message.at(&phrase!("Without the low-risk tasks", "不含低风险任务"));
        }
        let (is_corrected_drop, said) = self.corrected_drop().unzip();
        ruled(
            rule,
            is_corrected_drop.unwrap_or(self.is_drop(&found)),
            doubts.on_either(Kind::Deleted).max(doubts.on_reviews(rule)).max(doubts.on_judge(rule)),
            Phrase::sentences([&message].into_iter().chain(&said)),
        )
    }

    fn cost(&self, all: &Comparison, doubts: &Doubts) -> Finding {
        let mut measures = all.changes.iter().filter(|shift| shift.base > 0.0);
        let Some(shift) = measures.find(|shift| ["cost_usd", "tokens"].contains(&shift.name.as_str())) else {
            let message = phrase!(
                "The records do not both have costs or tokens.",
                "两个运行并非都记录了成本或 token 数。"
            );
            return Finding::new(GateRule::Cost, None, message);
        };
        let (rise, limit) = (100.0 * (shift.candidate / shift.base - 1.0), 100.0 * self.policy.max_cost_rise);
        let what = if shift.name == "tokens" {
            phrase!("Tokens per trajectory", "每条轨迹的 token 数")
        } else if all.costs_are_estimated {
            phrase!("Cost per trajectory, by the price table", "每条轨迹的成本（按价格表估算）")
        } else {
            phrase!("Cost per trajectory", "每条轨迹的成本")
        };
        let message =
            phrase!("{rise:+.1}%, and the limit is +{limit:.1}%.", "{rise:+.1}%，上限为 +{limit:.1}%。");
        ruled(GateRule::Cost, rise > limit + TOLERANCE, doubts.on_either(Kind::Deleted), message.at(&what))
    }
}

fn drift(all: &Comparison, doubts: &Doubts) -> Finding {
    let worse = &all.newly_failing;
    let message = phrase!(
        "{n} of {tasks} tasks got worse.",
        "{tasks} 个任务中有 {n} 个变差。",
        n = worse.len(),
        tasks = all.tasks
    );
    let finding = with_ruling(GateRule::Drift, doubts.on_either(Kind::Deleted), message);
    Finding {
        ruling: if worse.is_empty() { finding.ruling } else { finding.ruling.max(Some(Ruling::Warn)) },
        trajectories: worse.iter().map(|change| change.candidate_trajectory_id).collect(),
        tasks: worse.iter().map(|change| change.task.clone()).collect(),
        ..finding
    }
}
