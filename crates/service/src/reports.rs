//! A run's report, trends across runs, and comparing two runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use stepmark_analysis::estimate::Tally;
use stepmark_analysis::report::{self, Comparison, Report, Run, TaskHistory};
use stepmark_analysis::sampling::lot;
use stepmark_analysis::trend::{Trend, trends};
use stepmark_model::{
    CodeCheck, DEFAULT_SUITE, Edit, Error, Result, Role, RunAbout, RunCounts, ThingKind, WorklistKind,
    opening, phrase,
};
use stepmark_store::{Conn, Lock, TaskResult};
use utoipa::ToSchema;

use crate::runs::require_run;
use crate::suites::change_suite;
use crate::{Actor, NewWorklist, Service, clean_name, compute};

/// How many trajectories of each kind a comparison queues for reading.
const TO_READ: usize = 5;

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

/// These keys are the CLI's and the API's JSON.
#[derive(Serialize, ToSchema)]
pub struct Compared {
    /// The result in a sentence.
    pub summary: String,
    #[serde(flatten)]
    pub comparison: Comparison,
}

pub(crate) async fn history(conn: &mut Conn, actor: &Actor, suite: Option<&str>) -> Result<Vec<TaskHistory>> {
    let runs: HashMap<i64, (String, bool)> =
        conn.runs().await?.into_iter().map(|(id, name, about)| (id, (name, about.control))).collect();
    let entry = |TaskResult { run_id, task, passed, trials }| {
        let (run, is_control) = runs.get(&run_id)?.clone();
        Some(TaskHistory {
            run_id,
            run,
            is_control,
            task,
            tally: Tally { passed: passed as usize, trials: trials as usize },
        })
    };
    Ok(conn.task_results(actor.id(), suite).await?.into_iter().filter_map(entry).collect())
}

fn suites_of(run: &Run) -> BTreeSet<&str> {
    run.trials.iter().filter_map(|trial| Some(trial.task.as_ref()?.key.suite.as_str())).collect()
}

fn nothing_shared(base: &Run, candidate: &Run) -> Error {
    let [a, b] = [base, candidate].map(|run| Vec::from_iter(suites_of(run)).join(", "));
    Error::invalid(if a == DEFAULT_SUITE && b == DEFAULT_SUITE {
        phrase!(
            "The runs share no task with a known outcome. With no suite, tasks pair up only if their ids match and their statements do not differ. If the ids alone say which task is which, move both runs to one suite.",
            "两个运行没有结果已知的共同任务。未指定任务集时，只有 ID 相同且任务描述没有差异的任务才会配对。如果仅凭 ID 即可确定任务，请将两个运行移入同一任务集。"
        )
    } else {
        phrase!(
            "The runs share no task with a known outcome. Tasks pair up within a suite: the base's is “{a}”, and the candidate's “{b}”.",
            "两个运行没有结果已知的共同任务。任务只在同一任务集内配对：基准运行属于“{a}”，候选运行属于“{b}”。"
        )
    })
}

impl Service {
    pub async fn report(&self, actor: &Actor, name: &str, without_damaged: bool) -> Result<RunReport> {
        let mut run = self.load_run(actor, name).await?;
        run.trials.retain(|trial| !(without_damaged && trial.damaged));
        let counts = self.run_counts(actor, name, without_damaged).await?;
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

    pub async fn run_about(&self, actor: &Actor, run: &str) -> Result<RunAbout> {
        actor.require(Role::Reviewer)?;
        Ok(self
            .store
            .read()
            .await?
            .runs()
            .await?
            .into_iter()
            .find(|each| each.1 == run)
            .map(|each| each.2)
            .unwrap_or_default())
    }

    /// With a suite, all the run's trajectories move to it, and cases follow their tasks.
    pub async fn describe_run(
        &self,
        actor: &Actor,
        run: &str,
        edit: impl Into<Edit<RunAbout>>,
        suite: Option<&str>,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Suites).await?;
        let id = require_run(&mut tx, run).await?;
        let stored = tx.runs().await?.into_iter().find(|each| each.0 == id).map(|each| each.2);
        let about = edit.into().onto(&stored.unwrap_or_default())?;
        for version in
            [&about.agent_version, &about.prompt_version, &about.environment_version].into_iter().flatten()
        {
            clean_name(version)?;
        }
        tx.describe_run(id, &about).await?;
        if let Some(suite) = suite.map(clean_name).transpose()? {
            change_suite(&mut tx, actor, id, run, suite).await?;
        }
        tx.audit(actor.name(), "describe_run", run).await?;
        tx.commit().await?;
        self.finish_owed_work().await
    }

    /// What the task's checks made of a trajectory, unless its outcome is hidden from the actor.
    pub async fn code_checks(&self, actor: &Actor, trajectory: i64) -> Result<Vec<CodeCheck>> {
        if self.listed(actor, trajectory).await?.hidden.outcome {
            return Ok(Vec::new());
        }
        Ok(self.store.read().await?.facts(trajectory).await?.0.checks)
    }

    pub async fn compare(&self, actor: &Actor, base: &str, candidate: &str) -> Result<Compared> {
        let runs = [self.load_run(actor, base).await?, self.load_run(actor, candidate).await?];
        compute(move || {
            let [base, candidate] = &runs;
            let comparison =
                report::compare(base, candidate).ok_or_else(|| nothing_shared(base, candidate))?;
            Ok(Compared { summary: comparison.sentence().en, comparison })
        })
        .await
    }

    /// Makes the actor a queue of the candidate's trajectories: some newly failing, some newly passing, some at random.
    /// If these two runs have one already, gives that.
    pub async fn queue_changes(&self, actor: &Actor, base: &str, candidate: &str) -> Result<i64> {
        actor.require(Role::Lead)?;
        let found = self.compare(actor, base, candidate).await?.comparison;
        let changed =
            [&found.newly_failing, &found.newly_passing].into_iter().flat_map(|all| all.iter().take(TO_READ));
        let mut ids: Vec<i64> = changed.map(|change| change.candidate_trajectory_id).collect();
        let mut rest = self
            .matching_ids(
                actor,
                &stepmark_model::Filter { run: Some(candidate.to_owned()), ..Default::default() },
            )
            .await?;
        rest.retain(|id| !ids.contains(id));
        rest.sort_by_cached_key(|&id| lot("reading", 0, id).to_bits());
        ids.extend(rest.into_iter().take(TO_READ));
        let rubric = self.default_rubric(actor).await?.id;
        let name = opening(&format!("{base} → {candidate}"), 190);
        let new = NewWorklist {
            uses_proposals: true,
            ..NewWorklist::plain(WorklistKind::Queue, &name, rubric, vec![actor.person()?.id], ids)
        };
        let mut conn = self.store.read().await?;
        let runs =
            format!("{} {}", require_run(&mut conn, base).await?, require_run(&mut conn, candidate).await?);
        drop(conn);
        self.create_worklist_once(actor, new, Some(&runs)).await
    }
}
