//! The team's screening settings, and running the rules: on arrival, again, or as a preview.

mod comparing;

pub(crate) use self::comparing::{Fresh, compare};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use stepmark_analysis::screening::{OutcomeUse, Screener, suspicion};
use stepmark_model::{
    Edit, Error, Filter, Flag, Listed, OwnRule, Result, Role, Screening, TrajectoryId, Votes, phrase,
};
use stepmark_store::{JobScope, Lock, Priority};

use crate::input::clean_name;
use crate::{Actor, Service, compute};

const SETTINGS: &str = "screening";
/// How many of the latest trajectories a preview reads.
const PREVIEWED: i64 = 300;

pub(crate) type ScreenerCache = Mutex<Option<(Screening, Arc<Screener>)>>;

/// How a rule has done so far.
#[derive(Clone, Copy, Default)]
pub struct RuleRecord {
    pub trajectories: i64,
    pub votes: Votes,
}

/// What a rule that is not saved yet would flag.
pub struct Hits {
    pub read: usize,
    /// Each flag with the number of its step.
    pub found: Vec<(Listed, Vec<(u32, Flag)>)>,
}

pub struct ScreenedTrajectory {
    pub id: TrajectoryId,
    pub task: Option<String>,
    pub trial: Option<i64>,
    pub steps: i64,
    pub suspicion: f64,
    /// Each with the number of its step.
    pub flags: Vec<(u32, Flag)>,
    /// Each step's number, and the place of its message in the source.
    pub decision_points: Vec<(u32, Option<u32>)>,
}

fn numbered(step_of: impl Fn(&str) -> Option<u32>, flags: Vec<Flag>) -> Vec<(u32, Flag)> {
    let mut flags: Vec<_> = flags.into_iter().filter_map(|flag| Some((step_of(&flag.span)?, flag))).collect();
    flags.sort_by_key(|(step, _)| *step);
    flags
}

impl Service {
    async fn screening_settings(&self) -> Result<Screening> {
        Ok(self.store.read().await?.setting(SETTINGS).await?.unwrap_or_default())
    }

    pub(crate) async fn screener(&self) -> Result<Arc<Screener>> {
        let settings = self.screening_settings().await?;
        let mut cache = self.screener.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, screener)) = cache.as_ref().filter(|(cached, _)| *cached == settings) {
            return Ok(screener.clone());
        }
        let screener = Arc::new(Screener::new(&settings).map_err(Error::invalid)?);
        *cache = Some((settings, screener.clone()));
        Ok(screener)
    }

    /// The settings, and each rule's record by its key.
    pub async fn screening(&self, actor: &Actor) -> Result<(Screening, HashMap<String, RuleRecord>)> {
        actor.require(Role::Reviewer)?;
        let settings = self.screening_settings().await?;
        let mut conn = self.store.read().await?;
        let mut records: HashMap<String, RuleRecord> = HashMap::new();
        for (rule, trajectories) in conn.flagged_by_rule(actor.viewer()?).await? {
            records.entry(rule).or_default().trajectories = trajectories;
        }
        for (rule, votes) in conn.votes_by_rule().await? {
            records.entry(rule).or_default().votes = votes;
        }
        Ok((settings, records))
    }

    /// Everything is then screened again in the background. Labels, marks and queues stay as they are.
    pub async fn change_screening(&self, actor: &Actor, edit: impl Into<Edit<Screening>>) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Settings).await?;
        let before: Screening = tx.setting(SETTINGS).await?.unwrap_or_default();
        let settings = edit.into().onto(&before)?;
        settings.own.iter().try_for_each(|rule| clean_name(&rule.name).map(drop))?;
        Screener::new(&settings).map_err(Error::invalid)?;
        if settings == before {
            return Ok(());
        }
        tx.save_setting(SETTINGS, &settings).await?;
        tx.screen_everything().await?;
        tx.audit(actor.name(), "set_screening", "").await?;
        tx.commit().await?;
        self.jobs.arrived.notify_one();
        Ok(())
    }

    pub async fn preview_rule(&self, actor: &Actor, rule: OwnRule, run: Option<String>) -> Result<Hits> {
        actor.require(Role::Lead)?;
        let key = rule.key();
        let off = stepmark_analysis::screening::rules().iter().map(|rule| rule.key.to_owned()).collect();
        let screener = Arc::new(
            Screener::new(&Screening { off, own: vec![rule], ..Screening::default() })
                .map_err(Error::invalid)?,
        );
        let mut ids = self.matching_ids(actor, &Filter { run, ..Filter::default() }).await?;
        let hidden = self.store.read().await?.partly_hidden(actor.viewer()?).await?;
        let set_aside = self.store.read().await?.set_aside_trajectories().await?;
        ids.retain(|id| !hidden.contains(id) && !set_aside.contains(id));
        ids.sort_unstable_by_key(|&id| Reverse(id));
        ids.truncate(PREVIEWED as usize);
        let mut found = Vec::new();
        for &id in &ids {
            let (story, screener) = (self.read_record(actor.viewer()?, id).await?.story, screener.clone());
            let mut flags = compute(move || {
                Ok(numbered(|span| story.step_of(span), screener.screen(&story, OutcomeUse::Ignore).flags))
            })
            .await?;
            flags.retain(|(_, flag)| flag.rule == key);
            if !flags.is_empty() {
                found.push((self.listed(actor, id).await?, flags));
            }
        }
        Ok(Hits { read: ids.len(), found })
    }

    /// Screens a run again. If the outcome is ignored, nothing is stored.
    pub async fn screen(
        &self,
        actor: &Actor,
        run: &str,
        outcome: OutcomeUse,
    ) -> Result<Vec<ScreenedTrajectory>> {
        actor.require(Role::Lead)?;
        let run_id = self.store.read().await?.require_run(run).await?;
        if outcome == OutcomeUse::Use {
            let mut tx = self.store.write().await?;
            tx.screen_run(run_id, Priority::Awaited).await?;
            tx.commit().await?;
        }
        self.finish_jobs(JobScope::Run(run_id)).await?;
        let screener = self.screener().await?;
        let (mut fresh, mut outlines) = (Vec::new(), Vec::new());
        let set_aside = self.store.read().await?.set_aside_trajectories().await?;
        for id in self.matching_ids(actor, &Filter { run: Some(run.to_owned()), ..Filter::default() }).await?
        {
            // Reading it may be what kills the process.
            if set_aside.contains(&id) {
                return Err(Error::invalid(phrase!(
                    "The job on trajectory {id} has failed, so this run cannot be screened. Retry it under Jobs, or with `stepmark jobs --retry`.",
                    "轨迹 {id} 的后台作业已失败，因此无法筛查此运行。请在“后台作业”中重试，或运行 `stepmark jobs --retry`。"
                )));
            }
            let crate::Record { about, story, .. } = self.read_record(actor.viewer()?, id).await?;
            fresh.push(Fresh::new(&screener, &about, &story, outcome));
            let steps: HashMap<String, (u32, Option<u32>)> = story
                .steps()
                .filter_map(|node| Some((node.span.id.clone(), (node.step?, node.span.message_index))))
                .collect();
            outlines.push((story.head.task, story.head.trial, steps));
        }
        let mut results = if outcome == OutcomeUse::Ignore {
            compare(&screener, &fresh, None).await?
        } else {
            BTreeMap::new()
        };
        let mut all = Vec::new();
        for (Fresh { id, screened, .. }, (task, trial, steps)) in fresh.into_iter().zip(outlines) {
            let (flags, suspicion) = match results.remove(&id) {
                Some(result) => result,
                None => {
                    let flags = self
                        .store
                        .read()
                        .await?
                        .flags(actor.viewer()?, &[id])
                        .await?
                        .remove(&id)
                        .unwrap_or_default();
                    let suspicion = suspicion(&flags, &screened.profile);
                    (flags, suspicion)
                }
            };
            let flags = numbered(|span| Some(steps.get(span)?.0), flags);
            let decision_points =
                screened.points.iter().filter_map(|(span, _)| steps.get(span).copied()).collect();
            all.push(ScreenedTrajectory {
                id,
                task,
                trial,
                steps: steps.len() as i64,
                suspicion,
                flags,
                decision_points,
            });
        }
        Ok(all)
    }
}
