//! How well suspicion ranks the outcomes that are known, and what it rests on in one run.

use std::collections::BTreeSet;

use stepmark_analysis::ranking::{Cluster, ModelCheck, Ranked, Separation};
use stepmark_analysis::screening::Profile;
use stepmark_model::{DIFFERS_FROM_PASSING, FAILED_BEFORE, Result, Role, TrajectoryId, WorklistId};
use stepmark_store::{KnownOutcome, Measured};

use super::base::{PAGE, parsed, tasks_tried};
use crate::suites::{Bases, history};
use crate::{Actor, Service, compute};

/// Only so many of the latest known outcomes are held against their suspicion.
const MOST_MEASURED: usize = 5000;

pub struct RunScreening {
    /// Absent while too few outcomes are known.
    pub by_suspicion: Option<Separation>,
    pub by_steps: Option<Separation>,
    pub base: Option<String>,
    /// Whether a lead chose it.
    pub is_base_named: bool,
    /// How many of its trajectories differ from a trial that passed there, and how many are of tasks that failed there.
    pub differing: usize,
    pub failed_before: usize,
    /// For each of its suites, unless models are switched off. A check is absent while there is too little to learn from.
    pub models: Vec<(String, Option<ModelCheck>)>,
}

fn separation(known: &[KnownOutcome], score: fn(&KnownOutcome) -> f64) -> Option<Separation> {
    let ranked = |each: &KnownOutcome| Ranked {
        cluster: Cluster::of(each.task.as_deref(), each.conversation.as_deref(), each.id),
        failed: each.failed,
        suspicion: score(each),
    };
    Separation::of(known.iter().map(ranked).collect())
}

impl Service {
    pub async fn run_screening(&self, actor: &Actor, name: &str) -> Result<RunScreening> {
        actor.require(Role::Lead)?;
        let run = self.store.read().await?.require_run(name).await?;
        let learns = self.screener().await?.learns();
        let mut conn = self.store.read().await?;
        let trials = conn.trials(actor.viewer()?, run).await?;
        let tasks = tasks_tried(&trials);
        let suites = BTreeSet::from_iter(trials.into_iter().map(|trial| trial.suite));
        let (rankings, mut past, mut models) = (conn.rankings().await?, Vec::new(), Vec::new());
        for suite in suites {
            past.extend(history(&mut conn, actor, Some(&suite)).await?);
            let stored = rankings.iter().find(|ranking| ranking.suite == suite);
            // One that has learned from a run which is out of reach is not there.
            if learns && (stored.is_some() || !conn.is_narrowed()) {
                models.push((suite, parsed(stored.map(|ranking| ranking.model_check.clone()))));
            }
        }
        let bases = Bases::load(&mut conn, past).await?;
        let known = conn.known_outcomes(actor.viewer()?, Measured::OfRun(run), MOST_MEASURED).await?;
        let flagged = conn.flagged_in(actor.viewer()?, run).await?;
        drop(conn);
        let flagged_by = |key: &str| flagged.iter().filter(|(_, rule)| rule == key).count();
        let (by_suspicion, by_steps) = compute(move || {
            Ok((separation(&known, |each| each.suspicion), separation(&known, |each| each.steps as f64)))
        })
        .await?;
        Ok(RunScreening {
            by_suspicion,
            by_steps,
            base: bases.of(run, &tasks).map(|base| base.name.clone()),
            is_base_named: bases.named(run).is_some(),
            differing: flagged_by(DIFFERS_FROM_PASSING),
            failed_before: flagged_by(FAILED_BEFORE),
            models,
        })
    }

    /// How well the suspicion that a queue drew by ranks the outcomes that are known now.
    pub(crate) async fn draw_separation(
        &self,
        actor: &Actor,
        queue: WorklistId,
    ) -> Result<Option<Separation>> {
        let of = Measured::OfCandidates(queue);
        let known = self.store.read().await?.known_outcomes(actor.viewer()?, of, MOST_MEASURED).await?;
        compute(move || Ok(separation(&known, |each| each.suspicion))).await
    }

    /// The one of `others` that is most like the trajectory in what it changed. Of equals, it is the first.
    pub async fn nearest(
        &self,
        actor: &Actor,
        id: TrajectoryId,
        others: &[TrajectoryId],
    ) -> Result<Option<TrajectoryId>> {
        actor.require(Role::Reviewer)?;
        let others = &others[..others.len().min(PAGE)];
        let mut profiles =
            self.store.read().await?.profiles(actor.viewer()?, &[&[id], others].concat()).await?;
        let own: Profile = parsed(profiles.remove(&id));
        Ok(others.iter().copied().min_by_key(|other| own.distance_to(&parsed(profiles.get(other).cloned()))))
    }
}
