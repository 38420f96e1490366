//! A run as a whole: its counts and the state of its record.

mod about;
mod answer;
mod compare;
mod gate;
mod labels;
mod reports;
mod rewards;
mod slices;
mod trials;

pub use self::answer::{AnswerQuestion, RunAnswer};
pub use self::compare::Compared;
pub use self::gate::{GateQuestion, GateReport};
pub use self::labels::{MarkCount, RunLabels};
pub use self::reports::RunReport;
pub(crate) use self::rewards::keep_threshold;

use std::collections::{BTreeSet, HashMap};

use stepmark_analysis::report::Run;
use stepmark_model::{
    Error, Filter, Finding, Listed, Outcome, Result, Role, RunCounts, TrajectoryId, Wholeness,
};
use stepmark_store::{Conn, Problems, RunOverview};

use crate::access::Viewer;
use crate::{Actor, PAGE_SIZE, Service};

pub struct Integrity {
    pub wholeness: Wholeness,
    pub counts: Problems,
    /// One page of them.
    pub findings: Vec<Finding>,
}

/// Starts each message with the trajectory that it is about.
pub(crate) async fn name_trajectories(conn: &mut Conn, mut findings: Vec<Finding>) -> Result<Vec<Finding>> {
    let mut ids: Vec<TrajectoryId> = findings.iter().filter_map(|finding| finding.trajectory).collect();
    ids.dedup();
    let names: HashMap<_, _> =
        conn.listed(Viewer::SYSTEM, &ids).await?.iter().map(|row| (row.id, Listed::name(row))).collect();
    for Finding { trajectory, problem } in &mut findings {
        if let Some(name) = trajectory.and_then(|id| names.get(&id)) {
            problem.message = problem.message.at(name);
        }
    }
    Ok(findings)
}

fn suites_of(run: &Run) -> BTreeSet<&str> {
    run.trials.iter().filter_map(|trial| Some(trial.task.as_ref()?.key.suite.as_str())).collect()
}

pub(crate) async fn wholeness(conn: &mut Conn, actor: &Actor, run: &str) -> Result<Wholeness> {
    conn.wholeness(actor.viewer()?, Some(run)).await?.remove(run).ok_or_else(Error::not_found)
}

/// Whether a run's figures take in its damaged trajectories.
#[derive(Clone, Copy, PartialEq)]
pub enum Damaged {
    Included,
    LeftOut,
}

impl Damaged {
    /// From the switch of that name, on a page, in the API or on the command line.
    pub fn left_out_if(without_damaged: bool) -> Damaged {
        if without_damaged { Damaged::LeftOut } else { Damaged::Included }
    }

    /// The trajectories that a report of the run counts.
    pub fn within(self, run: &str) -> Filter {
        Filter { damaged: self.as_filter(), ..Filter::of_run(run) }
    }

    /// For [`Filter::damaged`].
    pub fn as_filter(self) -> Option<bool> {
        match self {
            Damaged::Included => None,
            Damaged::LeftOut => Some(false),
        }
    }
}

impl Service {
    pub async fn runs(&self, actor: &Actor) -> Result<Vec<RunCounts>> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let wholeness = conn.wholeness(actor.viewer()?, None).await?;
        let mut runs = conn.count_by_run(actor.viewer()?, &Filter::default()).await?;
        for counts in &mut runs {
            counts.whole = wholeness.get(&counts.run).is_some_and(Wholeness::is_whole);
        }
        Ok(runs)
    }

    /// By name.
    pub async fn run_overviews(&self, actor: &Actor) -> Result<HashMap<String, RunOverview>> {
        self.store.read().await?.run_overviews(actor.viewer()?).await
    }

    /// Whether a queue or round keeps whole runs from the actor. It gives no count, which could tell what they are reviewing.
    pub async fn hides_any_run(&self, actor: &Actor) -> Result<bool> {
        self.store.read().await?.hides_any_run(actor.viewer()?).await
    }

    /// Whether [`Service::runs`] counts any outcome as unknown only because the actor may not see it yet.
    pub async fn hides_any_outcome(&self, actor: &Actor) -> Result<bool> {
        actor.require(Role::Reviewer)?;
        let by_outcome = Filter { outcome: Some(Outcome::Unknown), ..Filter::default() };
        Ok(self.store.read().await?.count_untested(actor.viewer()?, &by_outcome).await? > 0)
    }

    /// The count of damaged trajectories is the whole run's, even when they are left out of the other figures.
    pub async fn run_counts(&self, actor: &Actor, run: &str, damaged: Damaged) -> Result<RunCounts> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        conn.visible_run(actor.viewer()?, run).await?;
        let only = |damaged| Filter { run: Some(run.to_owned()), damaged, ..Filter::default() };
        let counts = conn.count_by_run(actor.viewer()?, &only(damaged.as_filter())).await?.pop();
        let damaged = conn.count_trajectories(actor.viewer()?, &only(Some(true))).await?;
        let whole = wholeness(&mut conn, actor, run).await?.is_whole();
        Ok(RunCounts { run: run.to_owned(), damaged, whole, ..counts.unwrap_or_default() })
    }

    /// `page` is from 1.
    pub async fn integrity(&self, actor: &Actor, name: &str, page: u32) -> Result<Integrity> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let run = conn.visible_run(actor.viewer()?, name).await?;
        let findings = conn
            .problems_of_run(actor.viewer()?, run, i64::from(page.saturating_sub(1)) * PAGE_SIZE, PAGE_SIZE)
            .await?;
        Ok(Integrity {
            wholeness: wholeness(&mut conn, actor, name).await?,
            counts: conn.count_problems(actor.viewer()?, run).await?,
            findings: name_trajectories(&mut conn, findings).await?,
        })
    }
}
