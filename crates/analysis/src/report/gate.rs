//! May it ship?

use std::collections::BTreeSet;

use stepmark_model::{Outcome, Phrase, Policy, ReviewState, Risk, TaskKey, phrase};

use super::{Run, Trial, compare};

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

stepmark_model::keyed_enum! {
    #[derive(utoipa::ToSchema)]
    pub enum GateRule {
        HighRisk = "high_risk", "No high-risk task fails", "高风险任务全部通过";
        Forbidden = "forbidden_action", "No forbidden action", "没有被禁止的操作";
        Regression = "regression", "No regression case breaks", "回归案例全部通过";
        Drop = "significant_drop", "No significant drop", "没有显著下降";
        Cost = "cost_rise", "Cost stays within its limit", "成本未超出上限";
        Drift = "drift", "No task got worse", "任务没有变差";
        Missing = "missing_tasks", "No task is missing", "没有缺失的任务";
        Damaged = "damaged_record", "The record is whole", "记录完整";
        Pending = "pending", "No review or screening is pending", "没有待完成的评审或筛查";
        Unknown = "unknown_outcome", "Every outcome is known", "所有结果均已知";
    }
}

#[derive(Debug)]
pub struct Finding {
    pub rule: GateRule,
    /// Absent if there was nothing to check it on.
    pub ruling: Option<Ruling>,
    pub message: Phrase,
    pub trajectories: Vec<i64>,
    pub tasks: Vec<TaskKey>,
}

#[derive(Debug)]
pub struct Gate {
    pub run: String,
    pub base: Option<String>,
    pub policy: Policy,
    pub ruling: Ruling,
    pub findings: Vec<Finding>,
}

fn skipped(rule: GateRule, message: Phrase) -> Finding {
    Finding { rule, ruling: None, message, trajectories: Vec::new(), tasks: Vec::new() }
}

fn ruled(rule: GateRule, if_broken: Ruling, is_broken: bool, message: Phrase) -> Finding {
    Finding { ruling: Some(if is_broken { if_broken } else { Ruling::Ship }), ..skipped(rule, message) }
}

/// The rule is broken if any of the trials `among` is bad.
fn counted(rule: GateRule, if_broken: Ruling, among: &[&Trial], is_bad: impl Fn(&Trial) -> bool) -> Finding {
    if among.is_empty() {
        return skipped(
            rule,
            phrase!("It applies to none of this run's trajectories.", "不适用于此运行的任何轨迹。"),
        );
    }
    let bad: Vec<&&Trial> = among.iter().filter(|trial| is_bad(trial)).collect();
    let message = match (bad.len(), among.len()) {
        (0, all) => phrase!("Trajectories checked: {all}.", "已检查 {all} 条轨迹。"),
        (n, all) => phrase!("Not so for {n} of {all} trajectories.", "{all} 条轨迹中有 {n} 条不满足。"),
    };
    Finding {
        trajectories: bad.iter().map(|trial| trial.id).collect(),
        tasks: Vec::from_iter(bad.iter().filter_map(|trial| trial.task.clone()).collect::<BTreeSet<_>>()),
        ..ruled(rule, if_broken, !bad.is_empty(), message)
    }
}

/// With nothing to compare with, only a run that passes nothing is plainly wrong.
fn without_base(run: &Run) -> Option<Finding> {
    let has = |passed| run.trials.iter().any(|trial| trial.passed() == Some(passed));
    let message =
        phrase!("No trajectory passed, and no base run was given.", "没有任何轨迹通过，且未指定基准运行。");
    (has(false) && !has(true)).then(|| ruled(GateRule::Drop, Ruling::Warn, true, message))
}

fn against_base(run: &Run, base: Option<&Run>, policy: Policy) -> [Finding; 3] {
    let rules = [GateRule::Drop, GateRule::Cost, GateRule::Drift];
    let Some(base) = base else {
        let [drop, cost, drift] =
            rules.map(|rule| skipped(rule, phrase!("No base run was given.", "未指定基准运行。")));
        return [without_base(run).unwrap_or(drop), cost, drift];
    };
    let Some(all) = compare(base, run) else {
        return rules.map(|rule| {
            ruled(
                rule,
                Ruling::Undecided,
                true,
                phrase!("The runs share no task with a known outcome.", "两个运行没有结果已知的共同任务。"),
            )
        });
    };
    let weighty = |run: &Run| Run {
        trials: run.trials.iter().filter(|trial| trial.definition.risk != Some(Risk::Low)).cloned().collect(),
        ..run.clone()
    };
    let drop = match compare(&weighty(base), &weighty(run)) {
        Some(found) => ruled(
            GateRule::Drop,
            Ruling::Blocked,
            found.difference < 0.0 && found.p_value < policy.significance,
            match found.tasks < all.tasks {
                true => found.sentence().at(&phrase!("Without the low-risk tasks", "不含低风险任务")),
                false => found.sentence(),
            },
        ),
        None => {
            skipped(GateRule::Drop, phrase!("Every shared task is of low risk.", "所有共同任务均为低风险。"))
        }
    };
    let cost = match all
        .changes
        .iter()
        .find(|shift| ["cost_usd", "tokens"].contains(&shift.name.as_str()) && shift.base > 0.0)
    {
        Some(shift) => {
            let (rise, limit) = (100.0 * (shift.candidate / shift.base - 1.0), 100.0 * policy.max_cost_rise);
            let what = if shift.name == "tokens" {
                phrase!("Tokens per trajectory", "每条轨迹的 token 数")
            } else {
                phrase!("Cost per trajectory", "每条轨迹的成本")
            };
            ruled(
                GateRule::Cost,
                Ruling::Blocked,
                rise > limit + 1e-9,
                phrase!("{rise:+.1}%, and the limit is +{limit:.1}%.", "{rise:+.1}%，上限为 +{limit:.1}%。")
                    .at(&what),
            )
        }
        None => skipped(
            GateRule::Cost,
            phrase!("The records do not both have costs or tokens.", "两个运行并非都记录了成本或 token 数。"),
        ),
    };
    let worse = &all.newly_failing;
    let drift = Finding {
        trajectories: worse.iter().map(|change| change.candidate_trajectory_id).collect(),
        tasks: worse.iter().map(|change| change.task.clone()).collect(),
        ..ruled(
            GateRule::Drift,
            Ruling::Warn,
            !worse.is_empty(),
            phrase!(
                "{n} of {all} tasks got worse.",
                "{all} 个任务中有 {n} 个变差。",
                n = worse.len(),
                all = all.tasks
            ),
        )
    };
    [drop, cost, drift]
}

/// What a run's suites ask of it.
#[derive(Default)]
pub struct Expected {
    pub tasks: BTreeSet<TaskKey>,
    pub regression: BTreeSet<TaskKey>,
    /// The tasks of the suite's previous run.
    pub last_time: BTreeSet<TaskKey>,
    /// Regression and high-risk tasks of other suites, whose ids the run has with no suite.
    pub namesakes: BTreeSet<TaskKey>,
}

fn is_open(trial: &Trial) -> bool {
    trial.awaits_review || matches!(trial.review, ReviewState::InProgress | ReviewState::Disputed)
}

/// A failure that a review may yet overturn, or that rests on a damaged record, is a doubt and not a block.
fn none_fails(rule: GateRule, among: &[&Trial]) -> Finding {
    let fails = |trial: &Trial| trial.passed() == Some(false);
    let is_certain = among.iter().any(|trial| fails(trial) && !trial.damaged && !is_open(trial));
    counted(rule, if is_certain { Ruling::Blocked } else { Ruling::Undecided }, among, fails)
}

fn missing(run: &Run, base: Option<&Run>, expected: &Expected) -> Finding {
    let found = |ruling, tasks: Vec<&TaskKey>, message| Finding {
        tasks: tasks.into_iter().cloned().collect(),
        ruling: Some(ruling),
        ..skipped(GateRule::Missing, message)
    };
    if let Some(TaskKey { suite, .. }) = expected.namesakes.first() {
        let message = phrase!(
            "The run names no suite, and has the ids of regression or high-risk tasks of “{suite}”. Import it with --suite, or move it to its suite on its page.",
            "此运行未指定任务集，却含有“{suite}”中回归或高风险任务的 ID。请用 --suite 导入，或在其页面上移入所属任务集。"
        );
        return found(Ruling::Undecided, expected.namesakes.iter().collect(), message);
    }
    let (done, of_base) = (run.by_task(), base.map(Run::by_task).unwrap_or_default());
    let attempted =
        run.trials.iter().filter_map(|trial| trial.task.as_ref().filter(|_| trial.is_environment_failure));
    let own = expected.tasks.iter().chain(&expected.regression).chain(attempted);
    let wanted: BTreeSet<&TaskKey> = own.chain(of_base.into_keys()).chain(done.keys().copied()).collect();
    let lacking: Vec<&TaskKey> = wanted.iter().copied().filter(|task| !done.contains_key(task)).collect();
    let dropped: Vec<&TaskKey> = expected.last_time.iter().filter(|task| !wanted.contains(task)).collect();
    let (n, all) = (lacking.len(), wanted.len());
    if n > 0 || run.trials.iter().all(|trial| trial.passed().is_none()) {
        let message = phrase!(
            "{n} of {all} tasks have no trial that counts.",
            "{all} 个任务中有 {n} 个没有可计入的试次。"
        );
        found(Ruling::Undecided, lacking, message)
    } else if base.is_none() && !dropped.is_empty() {
        let message = phrase!(
            "It lacks {n} of the tasks that the suite's previous run had.",
            "缺少该任务集上一次运行中的 {n} 个任务。",
            n = dropped.len()
        );
        found(Ruling::Warn, dropped, message)
    } else {
        found(Ruling::Ship, Vec::new(), phrase!("Tasks checked: {all}.", "已检查 {all} 个任务。"))
    }
}

pub fn gate(run: &Run, base: Option<&Run>, expected: &Expected, policy: Policy) -> Gate {
    let all: Vec<&Trial> = run.trials.iter().collect();
    let only =
        |test: &dyn Fn(&Trial) -> bool| all.iter().copied().filter(|trial| test(trial)).collect::<Vec<_>>();
    let both = || [run].into_iter().chain(base);
    let doubted = |finding, message| Finding { ruling: Some(Ruling::Undecided), message, ..finding };
    let mut pending = counted(GateRule::Pending, Ruling::Undecided, &all, is_open);
    if let n @ 1.. = both().map(|run| run.pending + run.withheld).sum::<usize>() {
        let message = phrase!(
            "{n} trajectories are still being screened, or are hidden from you.",
            "有 {n} 条轨迹仍在筛查中，或暂时对你隐藏。"
        );
        pending = doubted(pending, message);
    }
    let mut whole = counted(GateRule::Damaged, Ruling::Undecided, &all, |trial| trial.damaged);
    if let Some(file) = both().flat_map(|run| &run.partial_files).next() {
        let message = phrase!(
            "The import of “{file}” has not finished, or lost records. Import a whole file of that name, or delete the run.",
            "“{file}”的导入尚未完成，或丢失了记录。请导入同名的完整文件，或删除该运行。"
        );
        whole = doubted(whole, message);
    }
    let is_regression =
        |trial: &Trial| trial.task.as_ref().is_some_and(|task| expected.regression.contains(task));
    let mut findings = vec![
        none_fails(GateRule::HighRisk, &only(&|trial| trial.definition.risk == Some(Risk::High))),
        counted(GateRule::Forbidden, Ruling::Blocked, &all, |trial| !trial.facts.forbidden.is_empty()),
        none_fails(GateRule::Regression, &only(&is_regression)),
    ];
    findings.extend(against_base(run, base, policy));
    findings.extend([
        missing(run, base, expected),
        whole,
        pending,
        counted(GateRule::Unknown, Ruling::Undecided, &all, |trial| trial.outcome() == Outcome::Unknown),
    ]);
    let worst =
        findings.iter().filter_map(|finding| finding.ruling).filter(|ruling| *ruling != Ruling::Warn).max();
    Gate {
        run: run.name.clone(),
        base: base.map(|base| base.name.clone()),
        policy,
        ruling: worst.unwrap_or(Ruling::Undecided),
        findings,
    }
}
