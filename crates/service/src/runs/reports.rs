//! A run's report, and trends across runs.

use std::collections::BTreeMap;

use serde::Serialize;
use stepmark_analysis::report::{self, Report};
use stepmark_analysis::trend::{Trend, trends};
use stepmark_model::{CodeCheck, REGRESSION_SUITE, Result, Role, RunCounts, Task, ThingKind, TrajectoryId};
use stepmark_store::Lock;
use utoipa::ToSchema;

use super::{Damaged, suites_of};
use crate::suites::{change_tasks, history};
use crate::{Actor, Service, compute};

/// These keys are the CLI's and the API's JSON.
#[derive(Serialize, ToSchema)]
pub struct RunReport {
    #[serde(flatten)]
    pub counts: RunCounts,
    /// Why it is not `whole`.
    pub not_whole_because: Vec<String>,
    /// Whether trajectories of it were deleted, so that the figures are only of what is left.
    pub remnant: bool,
    /// Its suites, each with its version now.
    pub suites: BTreeMap<String, i64>,
    #[serde(flatten)]
    pub report: Report,
}

impl Service {
    pub async fn report(&self, actor: &Actor, name: &str, damaged: Damaged) -> Result<RunReport> {
        let mut run = self.load_run(actor, name).await?;
        if damaged == Damaged::LeftOut {
            run.trials.retain(|trial| !trial.damaged);
        }
        let counts = self.run_counts(actor, name, damaged).await?;
        let mut conn = self.store.read().await?;
        let (mut suites, mut past) = (BTreeMap::new(), Vec::new());
        for suite in suites_of(&run) {
            suites.insert(suite.to_owned(), conn.suite(suite).await?.version);
            past.extend(history(&mut conn, actor, Some(suite)).await?);
        }
        drop(conn);
        let not_whole_because = run.wholeness.reasons().into_iter().map(|reason| reason.en).collect();
        let remnant = run.wholeness.is_remnant();
        compute(move || {
            Ok(RunReport { counts, not_whole_because, remnant, suites, report: report::report(&run, &past) })
        })
        .await
    }

    pub async fn trends(&self, actor: &Actor) -> Result<Vec<Trend>> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let mut past = history(&mut conn, actor, None).await?;
        let (runs, suites) =
            (conn.archived_keys(ThingKind::Run).await?, conn.archived_keys(ThingKind::Suite).await?);
        drop(conn);
        past.retain(|each| {
            !runs.contains(&each.run_id.to_string()) && !suites.contains(&each.task.key.suite)
        });
        compute(move || Ok(trends(&past))).await
    }

    /// What the task's checks made of a trajectory, unless its outcome is hidden from the actor.
    pub async fn code_checks(&self, actor: &Actor, trajectory: TrajectoryId) -> Result<Vec<CodeCheck>> {
        self.store.read().await?.code_checks(actor.viewer()?, trajectory).await
    }

    /// Adds the tasks that a run has mastered to the regression suite.
    pub async fn promote_mastered(&self, actor: &Actor, run: &str) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut mastered = self.report(actor, run, Damaged::Included).await?.report.doubts.mastered.tried;
        mastered.retain(|task| task.key.suite != REGRESSION_SUITE);
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Suites).await?;
        let mut rows = BTreeMap::new();
        for task in mastered {
            tx.note_mastered(&task).await?;
            rows.insert(task.key, Some(Task::default()));
        }
        change_tasks(&mut tx, actor, REGRESSION_SUITE, rows.into_iter().collect()).await?;
        self.commit_and_finish_jobs(tx).await
    }
}
