//! The team's screening settings, and running the rules: on arrival, again, or as a preview.

mod base;
mod comparing;
mod quality;
mod redacted_flags;
mod whole_run;

pub(crate) use self::base::{BaseTrials, MOST_RANKED, PAGE, parsed, tasks_of};
pub(crate) use self::comparing::{Fresh, compare};
pub use self::quality::RunScreening;
pub(crate) use self::redacted_flags::word_again;
pub use self::whole_run::ScreenedTrajectory;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use stepmark_analysis::screening::{OutcomeUse, Screener};
use stepmark_model::{Edit, Error, Filter, Flag, Listed, OwnRule, Result, Role, Screening, Votes};
use stepmark_store::Lock;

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
}
