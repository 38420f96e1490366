//! A run's base, as screening holds trajectories against it.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::Value;
use stepmark_analysis::screening::{Base, Profile, Screener};
use stepmark_model::{
    ByTask, Error, Flag, Outcome, Result, Role, RunId, TaskKey, TaskSet, TriedTask, phrase,
};
use stepmark_store::{Conn, JobScope, RankedRow, TrialRow};

use crate::access::Viewer;
use crate::suites::history;
use crate::{Actor, Service};

/// Of a suite, or of a base, only so many of the latest trajectories are read.
pub(crate) const MOST_RANKED: usize = 20_000;
pub(crate) const PAGE: usize = 200;
/// Of one task's passing trials.
const MOST_PASSED: usize = 20;

/// What an older version of the rules stored reads as empty, until it is screened again.
pub(crate) fn parsed<T: Default + DeserializeOwned>(stored: Option<Value>) -> T {
    stored.and_then(|value| serde_json::from_value(value).ok()).unwrap_or_default()
}

#[derive(Default)]
struct TaskOutcomes {
    passed: Vec<Profile>,
    failed: usize,
}

#[derive(Default)]
pub(crate) struct BaseTrials(ByTask<TaskOutcomes>);

impl BaseTrials {
    pub async fn load(conn: &mut Conn, suite: &str, base: RunId) -> Result<BaseTrials> {
        let mut trials = BaseTrials::default();
        trials.add(conn, suite, base).await?;
        Ok(trials)
    }

    pub async fn add(&mut self, conn: &mut Conn, suite: &str, base: RunId) -> Result<()> {
        let mut rows = conn.ranked_rows(suite, base, MOST_RANKED).await?;
        rows.retain(|row| row.outcome != Outcome::Unknown && !row.is_withheld);
        for rows in rows.chunks(PAGE) {
            let mut profiles =
                conn.profiles(Viewer::SYSTEM, &Vec::from_iter(rows.iter().map(|row| row.id))).await?;
            for row in rows {
                let Some(task) = row.tried_task() else { continue };
                let outcomes = self.0.entry(&task);
                if row.outcome == Outcome::Failed {
                    outcomes.failed += 1;
                } else if outcomes.passed.len() < MOST_PASSED {
                    outcomes.passed.push(parsed(profiles.remove(&row.id)));
                }
            }
        }
        Ok(())
    }

    pub fn flags(&self, screener: &Screener, task: Option<TriedTask>, own: &Profile) -> Vec<Flag> {
        let Some(TaskOutcomes { passed, failed }) = task.and_then(|task| self.0.get(&task)) else {
            return Vec::new();
        };
        screener.against_base(&Base { own, passed: passed.iter().collect(), failed: *failed })
    }
}

pub(crate) fn tasks_of<'a>(rows: impl IntoIterator<Item = &'a RankedRow>) -> TaskSet {
    Vec::from_iter(rows.into_iter().filter_map(RankedRow::tried_task)).iter().collect()
}

pub(super) fn tasks_tried(trials: &[TrialRow]) -> TaskSet {
    let tried = |trial: &TrialRow| {
        let key = TaskKey { suite: trial.suite.clone(), task: trial.task.clone()? };
        Some(TriedTask { key, statement: trial.statement.clone() })
    };
    Vec::from_iter(trials.iter().filter_map(tried)).iter().collect()
}

impl Service {
    /// The base's id, and the suites in which it has outcomes for the run's tasks.
    pub(super) async fn require_base(
        &self,
        actor: &Actor,
        run: RunId,
        base: &str,
    ) -> Result<(RunId, BTreeSet<String>)> {
        let id = self.store.read().await?.require_run(base).await?;
        if id == run {
            return Err(Error::invalid(phrase!("A run cannot be its own base.", "运行不能以自身为基准。")));
        }
        self.finish_jobs(JobScope::Run(run)).await?;
        self.finish_jobs(JobScope::Run(id)).await?;
        let tasks = tasks_tried(&self.store.read().await?.trials(actor.viewer()?, run).await?);
        let past = history(&mut self.store.read().await?, actor, None).await?;
        let shared = past
            .into_iter()
            .filter(|each| each.run_id == id && each.run.is_some() && tasks.contains(&each.task));
        let suites = BTreeSet::from_iter(shared.map(|each| each.task.key.suite));
        if suites.is_empty() {
            return Err(Error::invalid(phrase!(
                "“{base}” cannot be the base: it has no known outcome for any task of this run, or some of it was deleted. Tasks are the same only within one suite.",
                "“{base}”不能作为基准：它对本运行的任何任务都没有已知结果，或其部分轨迹已被删除。只有同一任务集中的任务才算相同。"
            )));
        }
        Ok((id, suites))
    }

    /// With no `base`, it is the previous run again.
    pub async fn name_base(&self, actor: &Actor, run: &str, base: Option<&str>) -> Result<()> {
        actor.require(Role::Lead)?;
        let id = self.store.read().await?.require_run(run).await?;
        let base_id = match base {
            Some(base) => Some(self.require_base(actor, id, base).await?.0),
            None => None,
        };
        let mut tx = self.store.write().await?;
        tx.name_base(id, base_id).await?;
        tx.audit(actor.name(), "describe_run", run).await?;
        tx.commit().await?;
        self.require_ranked(Some(id)).await
    }
}
