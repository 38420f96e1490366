//! Screening a whole run, and giving back all that was found.

use std::collections::{BTreeMap, HashMap, HashSet};

use stepmark_analysis::screening::{OutcomeUse, built_in_rule, suspicion};
use stepmark_model::{Error, Filter, Flag, Result, Role, RunId, TrajectoryId, phrase};
use stepmark_store::{JobScope, Priority};

use super::base::BaseTrials;
use super::comparing::{Fresh, compare};
use super::numbered;
use crate::{Actor, Record, Service};

pub struct ScreenedTrajectory {
    pub id: TrajectoryId,
    pub task: Option<String>,
    pub trial: Option<i64>,
    pub steps: i64,
    pub suspicion: f64,
    /// Each with the number of its step.
    pub flags: Vec<(u32, Flag)>,
    /// The rules among those whose flags are shown as badges.
    pub quiet_rules: HashSet<String>,
    /// Each step's number, and the place of its message in the source.
    pub decision_points: Vec<(u32, Option<u32>)>,
}

fn mark_quiet_rules(all: &mut [ScreenedTrajectory]) {
    let rules_of = |each: &ScreenedTrajectory| {
        HashSet::<_>::from_iter(each.flags.iter().map(|(_, flag)| flag.rule.clone()))
    };
    let (mut flagged, total): (HashMap<String, i64>, _) = (HashMap::new(), all.len() as i64);
    for rule in all.iter().flat_map(rules_of) {
        *flagged.entry(rule).or_default() += 1;
    }
    for each in all {
        each.quiet_rules = rules_of(each);
        each.quiet_rules
            .retain(|key| built_in_rule(key).is_some_and(|rule| rule.is_quiet(flagged[key], total)));
    }
}

impl Service {
    /// Screens a run again, and makes `base` its base. If the outcome is ignored, nothing is stored, and no
    /// outcome is used but those of a `base` that is named here.
    pub async fn screen(
        &self,
        actor: &Actor,
        run: &str,
        base: Option<&str>,
        outcome: OutcomeUse,
    ) -> Result<Vec<ScreenedTrajectory>> {
        actor.require(Role::Lead)?;
        let run_id = self.store.read().await?.require_run(run).await?;
        let mut base_trials = BaseTrials::default();
        match (outcome, base) {
            (OutcomeUse::Use, _) => self.screen_and_store(actor, (run_id, run), base).await?,
            (OutcomeUse::Ignore, None) => self.finish_jobs(JobScope::Run(run_id)).await?,
            (OutcomeUse::Ignore, Some(base)) => {
                let (base, suites) = self.require_base(actor, run_id, base).await?;
                for suite in suites {
                    base_trials.add(&mut self.store.read().await?, &suite, base).await?;
                }
            }
        }
        let screener = self.screener().await?;
        let (mut fresh, mut outlines) = (Vec::new(), Vec::new());
        let set_aside = self.store.read().await?.set_aside_trajectories().await?;
        for id in self.matching_ids(actor, &Filter::of_run(run)).await? {
            // Reading it may be what kills the process.
            if set_aside.contains(&id) {
                return Err(Error::invalid(phrase!(
                    "The job on trajectory {id} has failed, so this run cannot be screened. Retry it under Jobs, or with `stepmark jobs --retry`.",
                    "轨迹 {id} 的后台作业已失败，因此无法筛查此运行。请在“后台作业”中重试，或运行 `stepmark jobs --retry`。"
                )));
            }
            let Record { about, story, .. } = self.read_record(actor.viewer()?, id).await?;
            fresh.push(Fresh::new(&screener, &about, &story, outcome));
            let steps: HashMap<String, (u32, Option<u32>)> = story
                .steps()
                .filter_map(|node| Some((node.span.id.clone(), (node.step?, node.span.message_index))))
                .collect();
            outlines.push((story.head.task, story.head.trial, steps));
        }
        let mut compared = if outcome == OutcomeUse::Ignore {
            compare(&screener, &fresh, None).await?
        } else {
            BTreeMap::new()
        };
        let mut all = Vec::new();
        for (Fresh { id, screened, .. }, (task, trial, steps)) in fresh.into_iter().zip(outlines) {
            let mut conn = self.store.read().await?;
            let (flags, suspicion) = match compared.remove(&id) {
                Some((mut flags, _)) => {
                    if base.is_some() {
                        let tried =
                            conn.listed(actor.viewer()?, &[id]).await?.pop().and_then(|row| row.tried_task());
                        flags.extend(base_trials.flags(&screener, tried, &screened.profile));
                    }
                    let suspicion = suspicion(&flags, &screened.profile);
                    (flags, suspicion)
                }
                None => {
                    let flags = conn.flags(actor.viewer()?, &[id]).await?.remove(&id).unwrap_or_default();
                    (flags, conn.stored_suspicion(id).await?)
                }
            };
            all.push(ScreenedTrajectory {
                id,
                task,
                trial,
                steps: steps.len() as i64,
                suspicion,
                flags: numbered(|span| Some(steps.get(span)?.0), flags),
                quiet_rules: HashSet::new(),
                decision_points: screened
                    .points
                    .iter()
                    .filter_map(|(span, _)| steps.get(span).copied())
                    .collect(),
            });
        }
        mark_quiet_rules(&mut all);
        Ok(all)
    }

    async fn screen_and_store(
        &self,
        actor: &Actor,
        (id, run): (RunId, &str),
        base: Option<&str>,
    ) -> Result<()> {
        if base.is_some() {
            self.name_base(actor, run, base).await?;
        }
        let mut tx = self.store.write().await?;
        tx.screen_run(id, Priority::Awaited).await?;
        tx.commit().await?;
        self.finish_jobs(JobScope::Run(id)).await?;
        self.require_ranked(Some(id)).await
    }
}
