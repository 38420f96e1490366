//! A run as a whole: its counts and the state of its record.

use std::collections::HashMap;

use stepmark_model::{
    Error, ErrorKind, Filter, Finding, Listed, Problem, ProblemKind, Repetition, Result, Role, RunCounts,
    Wholeness, phrase,
};
use stepmark_store::{Conn, Problems};

use crate::withholding::veiled;
use crate::{Actor, PAGE_SIZE, Service};

pub struct Integrity {
    pub wholeness: Wholeness,
    pub counts: Problems,
    /// One page of them.
    pub findings: Vec<Finding>,
}

pub(crate) fn duplicates_problem(repetition: Repetition) -> Option<Problem> {
    let Repetition { records, duplicates } = repetition;
    let (received, ratio) = (records + duplicates, repetition.inflation().filter(|_| duplicates > 0)?);
    let message = phrase!(
        "{received} records arrived and {records} were distinct, an inflation of {ratio:.2}×. Each is stored once.",
        "共收到 {received} 条记录，其中 {records} 条不重复，膨胀 {ratio:.2} 倍。每条只保存一次。"
    );
    Some(Problem::new(ProblemKind::Duplicate, message))
}

/// Starts each message with the trajectory that it is about.
pub(crate) async fn name_trajectories(conn: &mut Conn, mut findings: Vec<Finding>) -> Result<Vec<Finding>> {
    let mut ids: Vec<i64> = findings.iter().filter_map(|finding| finding.trajectory).collect();
    ids.dedup();
    let names: HashMap<_, _> =
        conn.listed(None, &ids).await?.iter().map(|row| (row.id, Listed::name(row))).collect();
    for Finding { trajectory, problem } in &mut findings {
        if let Some(name) = trajectory.and_then(|id| names.get(&id)) {
            problem.message = problem.message.at(name);
        }
    }
    Ok(findings)
}

pub(crate) async fn require_run(conn: &mut Conn, run: &str) -> Result<i64> {
    conn.run_id(run).await?.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, phrase!("There is no run named “{run}”.", "没有名为“{run}”的运行。"))
    })
}

pub(crate) async fn wholeness(conn: &mut Conn, actor: &Actor, run: &str) -> Result<Wholeness> {
    conn.wholeness(actor.id(), Some(run)).await?.remove(run).ok_or_else(Error::not_found)
}

impl Service {
    pub async fn runs(&self, actor: &Actor) -> Result<Vec<RunCounts>> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let wholeness = conn.wholeness(actor.id(), None).await?;
        let mut runs = conn.count_by_run(actor.id(), &Filter::default()).await?;
        for counts in &mut runs {
            counts.whole = wholeness.get(&counts.run).is_some_and(Wholeness::is_whole);
        }
        Ok(runs)
    }

    /// `damaged` counts the whole run's, even when they are left out of the other figures.
    pub async fn run_counts(&self, actor: &Actor, run: &str, without_damaged: bool) -> Result<RunCounts> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        require_run(&mut conn, run).await?;
        let only = |damaged| Filter { run: Some(run.to_owned()), damaged, ..Filter::default() };
        let counts = conn.count_by_run(actor.id(), &only(without_damaged.then_some(false))).await?.pop();
        let damaged = conn.count_trajectories(actor.id(), &only(Some(true))).await?;
        let whole = wholeness(&mut conn, actor, run).await?.is_whole();
        Ok(RunCounts { run: run.to_owned(), damaged, whole, ..counts.unwrap_or_default() })
    }

    /// `page` is from 1.
    pub async fn integrity(&self, actor: &Actor, name: &str, page: u32) -> Result<Integrity> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let run = require_run(&mut conn, name).await?;
        let mut findings =
            conn.problems_of_run(run, i64::from(page.saturating_sub(1)) * PAGE_SIZE, PAGE_SIZE).await?;
        let veiled = veiled(&mut conn, actor).await?;
        findings.retain(|finding| finding.trajectory.is_none_or(|id| !veiled.contains(&id)));
        Ok(Integrity {
            wholeness: wholeness(&mut conn, actor, name).await?,
            counts: conn.count_problems(run).await?,
            findings: name_trajectories(&mut conn, findings).await?,
        })
    }
}
