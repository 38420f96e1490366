//! Themes in a run, and between two.

use std::cmp::Reverse;
use std::collections::HashSet;

use stepmark_analysis::themes::{
    Population, Reading, RunDraw, RunReading, ThemeCount, ThemeShift, count_theme, reading, shift,
};
use stepmark_model::{Error, Filter, Outcome, Result, ReviewState, RunId, Theme, TrajectoryId};
use stepmark_store::Conn;

use super::Evidence;
use crate::access::Viewer;
use crate::queues::DrawnItems;
use crate::{Actor, Service};

/// Leaves out those of which the viewer may not see all.
async fn add_draws(conn: &mut Conn, viewer: Viewer, run: RunId, reading: &mut RunReading) -> Result<()> {
    let (mut blind, partly_hidden) = (conn.blind_to(viewer).await?, conn.partly_hidden(viewer).await?);
    blind.extend(conn.under_blind_review().await?);
    for queue in conn.queues_drawn_from(run).await? {
        // Among a theme's own examples its share says nothing.
        let Some(draw) = conn.worklist(queue).await?.draw.filter(|draw| draw.filter.theme.is_none()) else {
            continue;
        };
        let (mut candidates, items) =
            (conn.candidates(queue).await?, DrawnItems::load(conn, viewer, queue).await?);
        if draw.filter.run.is_none() {
            // A deleted candidate no longer tells its run, so the size of this run's part is lost.
            let ids = Vec::from_iter(candidates.iter().map(|each| each.trajectory));
            if conn.existing_trajectories(&ids).await?.len() < ids.len() {
                continue;
            }
            let own = conn.trajectories_of_run(run).await?;
            candidates.retain(|each| own.binary_search(&each.trajectory).is_ok());
        }
        let drawn =
            || candidates.iter().filter(|each| each.probability.is_some()).map(|each| each.trajectory);
        // Those that are hidden may have been picked for a theme, so the rest are no random sample.
        // And the number of failures would tell a hidden outcome.
        let is_done = |id: &TrajectoryId| items.standings.get(id).is_some_and(|each| each.complete);
        if drawn().any(|id| blind.contains(&id) && is_done(&id))
            || candidates.iter().any(|each| partly_hidden.contains(&each.trajectory))
        {
            reading.has_hidden_draw = true;
            continue;
        }
        let is_read = |id: &TrajectoryId| {
            let standing = items.standings.get(id);
            standing.is_some_and(|each| {
                each.complete && matches!(each.review, ReviewState::Reviewed | ReviewState::Disputed)
            })
        };
        let population = Population::of(&draw.filter);
        let drift = reading.drift(population, &candidates);
        reading.draws.push(RunDraw {
            queue,
            population,
            drift,
            read: drawn().filter(is_read).collect(),
            deleted: drawn().filter(|&id| items.is_deleted(id)).collect(),
            candidates,
        });
    }
    Ok(())
}

impl Evidence {
    pub(super) fn count(&self, theme: &Theme, run: &RunReading) -> ThemeCount {
        count_theme(theme, self.state(theme), &self.findings, run)
    }

    /// The themes that a run of these suites shows, or is to be checked for.
    pub(super) fn expected_in(&self, run: &RunReading, suites: &[String]) -> Vec<&Theme> {
        let is_expected = |theme: &&Theme| {
            suites.iter().any(|suite| self.book.is_expected(theme.id, suite))
                || self.findings.showing(theme.id).any(|id| run.trajectories.contains(&id))
        };
        self.book.in_use().filter(is_expected).collect()
    }
}

impl Service {
    /// `filter` names a run, and may leave out its damaged trajectories.
    pub(super) async fn run_reading(&self, actor: &Actor, filter: &Filter) -> Result<(RunId, RunReading)> {
        let (viewer, name) = (actor.viewer()?, filter.run.as_deref().ok_or_else(Error::not_found)?);
        let mut conn = self.store.read().await?;
        let id = conn.visible_run(viewer, name).await?;
        let outcomes = conn.outcomes(viewer, filter).await?;
        let with = |outcome: Outcome| {
            let own = outcomes.iter().filter(|(_, each)| each.that_counts == outcome);
            own.map(|(id, _)| *id).collect()
        };
        let (failures, undecided) = (with(Outcome::Failed), with(Outcome::Unknown));
        let trajectories: HashSet<TrajectoryId> = outcomes.into_keys().collect();
        let mut read = conn.read_in(viewer, id).await?;
        read.retain(|id| trajectories.contains(id));
        let mut reading = RunReading { trajectories, failures, undecided, read, ..RunReading::default() };
        add_draws(&mut conn, viewer, id, &mut reading).await?;
        Ok((id, reading))
    }

    /// The themes that the run was or is to be checked for, the most common first.
    pub(crate) async fn themes_in_run(
        &self,
        actor: &Actor,
        filter: &Filter,
    ) -> Result<(Vec<ThemeCount>, Reading)> {
        let (id, run) = self.run_reading(actor, filter).await?;
        let mut conn = self.store.read().await?;
        let (evidence, suites) =
            (Evidence::load(&mut conn, actor, None).await?, conn.suites_of_run(id).await?);
        let mut counts = Vec::from_iter(
            evidence.expected_in(&run, &suites).into_iter().map(|theme| evidence.count(theme, &run)),
        );
        counts.sort_by_key(|count| (Reverse(count.trajectories), count.id));
        let ids = Vec::from_iter(counts.iter().map(|count| count.id));
        Ok((counts, reading(&ids, &evidence.findings, &run)))
    }

    /// Of the themes that either run shows.
    pub(crate) async fn theme_shifts(
        &self,
        actor: &Actor,
        base: &str,
        candidate: &str,
    ) -> Result<Vec<ThemeShift>> {
        let evidence = Evidence::load(&mut self.store.read().await?, actor, None).await?;
        if evidence.labels.is_empty() {
            return Ok(Vec::new());
        }
        let (_, before) = self.run_reading(actor, &Filter::of_run(base)).await?;
        let (_, after) = self.run_reading(actor, &Filter::of_run(candidate)).await?;
        let sizes = [before.trajectories.len(), after.trajectories.len()];
        let shifts = evidence
            .book
            .in_use()
            .map(|theme| shift(evidence.count(theme, &before), evidence.count(theme, &after), sizes));
        let mut shifts =
            Vec::from_iter(shifts.filter(|each| each.base.trajectories + each.candidate.trajectories > 0));
        shifts.sort_by_key(|each| {
            (each.direction, !each.is_clear, Reverse(each.candidate.trajectories), each.id)
        });
        Ok(shifts)
    }
}
