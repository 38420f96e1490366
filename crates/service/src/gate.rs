//! The release gate, and its ruling as JSON, Markdown and JUnit.

use std::collections::HashSet;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;
use stepmark_analysis::report::{self, Expected, Finding, Gate, GateRule, Ruling, Run};
use stepmark_model::{
    DEFAULT_SUITE, Error, Keyed, Lang, Policy, Purpose, Result, Risk, Role, Suite, TaskKey, phrase, step_path,
};
use stepmark_store::Conn;
use utoipa::ToSchema;

use crate::reports::history;
use crate::{Actor, Service};

const POLICY: &str = "gate";
/// How many tasks a line of text names. The JSON has them all.
const NAMED: usize = 20;

/// These keys are the CLI's and the API's JSON.
#[derive(Serialize, ToSchema)]
pub struct GateReport {
    pub run: String,
    pub base: Option<String>,
    /// `ship`, `blocked` or `undecided`.
    pub decision: Ruling,
    pub policy: Policy,
    pub checks: Vec<GateCheck>,
}

#[derive(Serialize, ToSchema)]
pub struct GateCheck {
    pub rule: GateRule,
    /// Null if there was nothing to check it on.
    pub result: Option<Ruling>,
    pub message: String,
    pub tasks: Vec<TaskKey>,
    pub trajectory_ids: Vec<i64>,
    /// To the first of them.
    pub link: Option<String>,
}

impl GateCheck {
    fn details(&self) -> String {
        let mut names: Vec<String> = self.tasks.iter().take(NAMED).map(|key| key.task.clone()).collect();
        names.extend((self.tasks.len() > NAMED).then(|| format!("and {} more", self.tasks.len() - NAMED)));
        if names.is_empty() {
            self.message.clone()
        } else {
            format!("{} Tasks: {}.", self.message, names.join(", "))
        }
    }
}

/// Keeps names as text in a table's cell, where they could otherwise be markup or mention someone.
fn markdown_text(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '#' | '&' | '~' | '$' => format!("\\{c}"),
        '@' => "@\u{200b}".to_owned(),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

impl GateReport {
    pub fn markdown(&self) -> String {
        let base =
            self.base.as_ref().map(|base| format!(", against {}", markdown_text(base))).unwrap_or_default();
        let mut text = format!(
            "## {}: {}{base}\n\n| Check | Result | Details |\n| --- | --- | --- |\n",
            self.decision.name(Lang::En),
            markdown_text(&self.run)
        );
        for check in &self.checks {
            let result = match check.result {
                None => "Not checked".to_owned(),
                Some(Ruling::Ship) => "Holds".to_owned(),
                Some(other) => format!("**{}**", other.name(Lang::En)),
            };
            let link =
                check.link.as_ref().map(|link| format!(" [Open the first]({link})")).unwrap_or_default();
            text += &format!(
                "| {} | {result} | {}{link} |\n",
                check.rule.name(Lang::En),
                markdown_text(&check.details())
            );
        }
        text
    }

    /// A block is a failure, a doubt is an error, and a warning passes with its text as output.
    pub fn junit(&self) -> Result<String> {
        let case = |check: &GateCheck| {
            let mut status = match check.result {
                None => TestCaseStatus::skipped(),
                Some(Ruling::Ship | Ruling::Warn) => TestCaseStatus::success(),
                Some(Ruling::Blocked) => TestCaseStatus::non_success(NonSuccessKind::Failure),
                Some(Ruling::Undecided) => TestCaseStatus::non_success(NonSuccessKind::Error),
            };
            status.set_message(check.details());
            let mut case = TestCase::new(check.rule.key(), status);
            case.set_classname("stepmark.gate").set_system_out(format!(
                "{} {}",
                check.details(),
                check.link.as_deref().unwrap_or_default()
            ));
            case
        };
        let (mut suite, mut report) =
            (TestSuite::new(self.run.as_str()), quick_junit::Report::new("stepmark gate"));
        suite.add_test_cases(self.checks.iter().map(case));
        report.add_test_suite(suite).to_string().map_err(Error::unavailable)
    }
}

fn check_policy(policy: Policy) -> Result<Policy> {
    let is_sound = (0.0..=1.0).contains(&policy.significance) && (0.0..1e6).contains(&policy.max_cost_rise);
    is_sound.then_some(policy).ok_or_else(|| {
        Error::invalid(phrase!(
            "The significance is from 0 to 1, and the cost rise from 0.",
            "显著性水平须在 0 到 1 之间，成本涨幅不能小于 0。"
        ))
    })
}

async fn expected_of(conn: &mut Conn, actor: &Actor, run: &Run) -> Result<Expected> {
    let (declared, mut expected) = (conn.declared_suites(run.id).await?, Expected::default());
    let tried = || run.trials.iter().filter_map(|trial| trial.task.as_ref());
    let unplaced: HashSet<&String> =
        tried().filter(|key| key.suite == DEFAULT_SUITE).map(|key| &key.task).collect();
    for Suite { name, settings, .. } in conn.suites().await? {
        let is_regression = settings.purpose == Purpose::Regression;
        for (key, task) in conn.tasks(&name, None).await? {
            if declared.contains(&key.suite) || declared.contains(&name) {
                match settings.purpose {
                    Purpose::Regression => expected.regression.insert(key),
                    Purpose::Capability => expected.tasks.insert(key),
                    Purpose::Exploration => false,
                };
            } else if unplaced.contains(&key.task) && (is_regression || task.risk == Some(Risk::High)) {
                expected.namesakes.insert(key);
            }
        }
    }
    // A regression suite may have no tasks listed, and be known only by its runs.
    let of_regression = run.trials.iter().filter(|trial| trial.settings.purpose == Purpose::Regression);
    expected.regression.extend(of_regression.filter_map(|trial| trial.task.clone()));
    for suite in declared.iter().filter(|suite| *suite != DEFAULT_SUITE) {
        let mut past = history(conn, actor, Some(suite)).await?;
        past.retain(|each| each.run_id < run.id && !each.is_control);
        let previous = past.last().map(|each| each.run_id);
        expected
            .last_time
            .extend(past.into_iter().filter(|each| Some(each.run_id) == previous).map(|each| each.task));
    }
    Ok(expected)
}

impl Service {
    pub async fn policy(&self, actor: &Actor) -> Result<Policy> {
        actor.require(Role::Lead)?;
        Ok(self.store.read().await?.setting(POLICY).await?.unwrap_or_default())
    }

    pub async fn save_policy(&self, actor: &Actor, policy: Policy) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.save_setting(POLICY, &check_policy(policy)?).await?;
        tx.audit(
            actor.name(),
            "set_policy",
            &format!("p below {}, cost rise {}", policy.significance, policy.max_cost_rise),
        )
        .await?;
        tx.commit().await
    }

    pub async fn gate(&self, actor: &Actor, run: &str, base: Option<&str>) -> Result<Gate> {
        let (policy, run) = (self.policy(actor).await?, self.load_run(actor, run).await?);
        let base = match base {
            Some(base) => Some(self.load_run(actor, base).await?),
            None => None,
        };
        let expected = expected_of(&mut self.store.read().await?, actor, &run).await?;
        Ok(report::gate(&run, base.as_ref(), &expected, policy))
    }

    pub async fn gate_report(&self, actor: &Actor, run: &str, base: Option<&str>) -> Result<GateReport> {
        let Gate { run, base, policy, ruling, findings } = self.gate(actor, run, base).await?;
        let check = |Finding { rule, ruling, message, trajectories, tasks }| GateCheck {
            rule,
            result: ruling,
            message: message.en,
            tasks,
            link: trajectories.first().map(|&id| self.link(&step_path(id, ""))),
            trajectory_ids: trajectories,
        };
        Ok(GateReport {
            run,
            base,
            decision: ruling,
            policy,
            checks: findings.into_iter().map(check).collect(),
        })
    }
}
