//! A run's report, trends across runs, and comparing two runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;
use stepmark_analysis::estimate::Tally;
use stepmark_analysis::report::{self, Comparison, Rate, Report, Run, TaskHistory, Trial};
use stepmark_analysis::sampling::lot;
use stepmark_analysis::verdict::{self, Rubrics, Verdict};
use stepmark_model::{
    AnswerState, CodeCheck, Error, NO_STEP, Result, ReviewState, Role, RunAbout, RunCounts, SuiteSettings,
    Task, TaskKey, WorklistKind, opening, phrase,
};
use stepmark_store::{Conn, ReviewScope, TaskResult};
use utoipa::ToSchema;

use crate::runs::require_run;
use crate::{Actor, NewWorklist, Service, clean_name, compute};

/// How many trajectories of each kind a comparison queues for reading.
const TO_READ: usize = 5;

/// These keys are the CLI's and the API's JSON.
#[derive(Serialize, ToSchema)]
pub struct RunReport {
    #[serde(flatten)]
    pub counts: RunCounts,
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

/// A suite's runs, the oldest first, each with its pass rate.
pub struct Trend {
    pub suite: String,
    pub runs: Vec<(String, Rate)>,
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
    run.trials.iter().filter_map(|trial| Some(trial.task.as_ref()?.suite.as_str())).collect()
}

async fn add_verdicts(conn: &mut Conn, actor: &Actor, trials: &mut [Trial]) -> Result<()> {
    let rubrics = Rubrics::new(conn.rubric_versions().await?);
    let is_reviewed =
        |trial: &&mut Trial| matches!(trial.review, ReviewState::Reviewed | ReviewState::Disputed);
    let mut reviewed: BTreeMap<i64, &mut Trial> =
        trials.iter_mut().filter(is_reviewed).map(|trial| (trial.id, trial)).collect();
    for ids in Vec::from_iter(reviewed.keys().copied()).chunks(200) {
        let reviews = conn.visible_reviews(actor.id(), ReviewScope::Trajectories(ids)).await?;
        let decisions = conn.visible_decisions(actor.id(), ids).await?;
        for own in reviews.chunk_by(|a, b| a.key.trajectory == b.key.trajectory) {
            let Some(trial) = reviewed.get_mut(&own[0].key.trajectory) else { continue };
            let counted = verdict::counted(own, &decisions, &rubrics);
            let outcome_key = verdict::outcome_key(&own[0], &rubrics);
            for (question, verdict) in verdict::verdicts(&counted.iter().collect::<Vec<_>>()) {
                match verdict {
                    Verdict::Agreed((AnswerState::Answered, value)) if question.span.is_empty() => {
                        trial.verdicts.insert(question.criterion.clone(), value.to_owned());
                    }
                    Verdict::Agreed((AnswerState::CannotJudge, _)) => {
                        trial.cannot_judge |= outcome_key == Some(&question.criterion)
                    }
                    _ => {}
                }
            }
            if let Some(span) = trial.verdicts.get("first_wrong").filter(|span| *span != NO_STEP) {
                let (_, steps) = conn.facts(trial.id).await?;
                trial.first_wrong = steps
                    .iter()
                    .position(|step| step == span)
                    .map(|place| (place + 1) as f64 / steps.len() as f64);
            }
        }
    }
    Ok(())
}

impl Service {
    pub(crate) async fn load_run(&self, actor: &Actor, name: &str) -> Result<Run> {
        actor.require(Role::Reviewer)?;
        if matches!(actor, Actor::Operator) {
            // No server may be running to do it.
            self.finish_owed_work().await?;
        }
        let mut conn = self.store.read().await?;
        let id = require_run(&mut conn, name).await?;
        let about =
            conn.runs().await?.into_iter().find(|run| run.0 == id).map(|run| run.2).unwrap_or_default();
        let rows = conn.trials(actor.id(), id).await?;
        let (mut settings, mut tasks) =
            (HashMap::<String, Arc<SuiteSettings>>::new(), HashMap::<TaskKey, Arc<Task>>::new());
        for suite in rows.iter().map(|row| &row.suite).collect::<BTreeSet<_>>() {
            settings.insert(suite.clone(), Arc::new(conn.suite(suite).await?.settings));
            tasks.extend(
                conn.tasks(suite, None)
                    .await?
                    .into_iter()
                    .filter(|(key, _)| key.suite == *suite)
                    .map(|(key, task)| (key, Arc::new(task))),
            );
        }
        let (mut run, undefined) =
            (Run { id, name: name.to_owned(), about, ..Run::default() }, Arc::default());
        for row in rows {
            run.pending += usize::from(row.is_pending);
            run.withheld += usize::from(row.is_veiled);
            let task = row.task.map(|task| TaskKey { suite: row.suite.clone(), task });
            run.trials.extend((!row.is_veiled).then(|| Trial {
                id: row.id,
                definition: Arc::clone(task.as_ref().and_then(|key| tasks.get(key)).unwrap_or(&undefined)),
                settings: settings[&row.suite].clone(),
                task,
                by_code: row.by_code,
                by_people: row.by_people,
                review: row.review,
                awaits_review: row.awaits_review,
                is_environment_failure: row.is_environment_failure,
                damaged: row.damaged,
                tokens: row.tokens,
                cost_usd: row.cost_usd,
                duration_ms: row.duration_ms,
                at: row.at,
                facts: row.facts.unwrap_or_default(),
                verdicts: BTreeMap::new(),
                cannot_judge: false,
                first_wrong: None,
            }));
        }
        run.partial_files = conn.partial_files(name).await?;
        add_verdicts(&mut conn, actor, &mut run.trials).await?;
        Ok(run)
    }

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
        compute(move || Ok(RunReport { counts, suites, report: report::report(&run, &past) })).await
    }

    /// The suites that have had two runs or more. Control runs are left out.
    pub async fn trends(&self, actor: &Actor) -> Result<Vec<Trend>> {
        actor.require(Role::Reviewer)?;
        let mut suites: BTreeMap<String, BTreeMap<(i64, String), Vec<Tally>>> = BTreeMap::new();
        for each in history(&mut self.store.read().await?, actor, None)
            .await?
            .into_iter()
            .filter(|each| !each.is_control)
        {
            suites
                .entry(each.task.suite)
                .or_default()
                .entry((each.run_id, each.run))
                .or_default()
                .push(each.tally);
        }
        let trend = |(suite, runs): (String, BTreeMap<(i64, String), Vec<Tally>>)| Trend {
            suite,
            runs: runs
                .into_iter()
                .filter_map(|((_, run), tasks)| Some((run, Rate::of_tasks(&tasks)?)))
                .collect(),
        };
        Ok(suites.into_iter().map(trend).filter(|trend| trend.runs.len() > 1).collect())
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

    /// With a suite, all the run's trajectories move to it.
    pub async fn describe_run(
        &self,
        actor: &Actor,
        run: &str,
        about: &RunAbout,
        suite: Option<&str>,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        for version in
            [&about.agent_version, &about.prompt_version, &about.environment_version].into_iter().flatten()
        {
            clean_name(version)?;
        }
        let mut tx = self.store.write().await?;
        let id = require_run(&mut tx, run).await?;
        tx.describe_run(id, about).await?;
        if let Some(suite) = suite {
            tx.move_run_to_suite(id, clean_name(suite)?).await?;
            tx.owe_screening(Some(id)).await?;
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
            let comparison = report::compare(&runs[0], &runs[1]).ok_or_else(|| {
                let [a, b] = [0, 1].map(|side| Vec::from_iter(suites_of(&runs[side])).join(", "));
                Error::invalid(phrase!(
                    "The runs share no task with a known outcome. Tasks pair up within a suite: the base's is “{a}”, and the candidate's “{b}”.",
                    "两个运行没有结果已知的共同任务。任务只在同一任务集内配对：基准运行属于“{a}”，候选运行属于“{b}”。"
                ))
            })?;
            Ok(Compared { summary: comparison.sentence().en, comparison })
        })
        .await
    }

    /// Makes the actor a queue of the candidate's trajectories: some newly failing, some newly passing, some at random.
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
        self.create_worklist(actor, new).await
    }
}
