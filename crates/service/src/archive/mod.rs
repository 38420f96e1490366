//! Renaming, closing, archiving, restoring and deleting what leads make.

mod deleting;
mod found;
mod removal;
mod renaming;

use std::collections::HashSet;

use stepmark_model::{
    Act, Edit, Error, Keyed, Losses, Phrase, Removal, Result, Role, RubricId, RunId, Stake, Thing, ThingKind,
    TrajectoryId, Verb, WorklistKind, phrase,
};
use stepmark_store::{Conn, Tx};

use self::found::Found;
use crate::access::require_whole_worklist;
use crate::judges::what_holds_judge;
use crate::queues::{close, rebalance, reopen, waiting_in};
use crate::{Actor, Service, fingerprint};

/// What an act would do.
#[derive(Default)]
pub struct Outlook {
    /// Why it cannot be done.
    pub refusal: Option<Phrase>,
    pub losses: Losses,
    /// For a run, the one that holds its joined conversations, which stays.
    pub joined_run: Option<String>,
    /// The runs whose ruling it may change.
    pub stakes: Vec<Stake>,
    pub fingerprint: String,
}

pub struct Managed {
    pub thing: Thing,
    pub name: Phrase,
    /// Its own page.
    pub path: String,
    /// Whether the name has a meaning of its own, and so stays.
    pub is_built_in: bool,
    pub is_archived: bool,
    /// Absent for all but queues.
    pub is_closed: Option<bool>,
    /// Of closing too.
    pub archiving: Outlook,
    pub deleting: Outlook,
}

impl Outlook {
    fn refused(why: Phrase) -> Outlook {
        Outlook { refusal: Some(why), ..Outlook::default() }
    }

    async fn new(conn: &mut Conn, losses: Losses, at_stake: &[TrajectoryId]) -> Result<Outlook> {
        let stakes = conn.stakes(at_stake).await?;
        // Not how many of each run, which changes for as long as people are reviewing.
        let runs: Vec<RunId> = stakes.iter().map(|stake| stake.run_id).collect();
        Ok(Outlook { fingerprint: fingerprint(&(&losses, runs))?, losses, stakes, ..Outlook::default() })
    }

    fn permit(&self, seen: Option<&String>) -> Result<()> {
        if let Some(why) = &self.refusal {
            return Err(Error::invalid(why.clone()));
        }
        if seen.is_some_and(|seen| *seen != self.fingerprint) {
            return Err(Error::conflict(phrase!(
                "What this would do has changed since you looked, so nothing was done. Reload, and look again.",
                "自你查看以来，此操作的影响已发生变化，因此未执行。请刷新后重新查看。"
            )));
        }
        Ok(())
    }
}

/// A review needs a rubric to start from.
async fn refusal_for_last_rubric(conn: &mut Conn, rubric: RubricId) -> Result<Option<Outlook>> {
    let archived = conn.archived_keys(ThingKind::Rubric).await?;
    let versions = conn.rubric_versions().await?;
    let has_other = versions
        .iter()
        .any(|other| other.rubric_id != rubric && !archived.contains(&other.rubric_id.to_string()));
    let why = phrase!(
        "This is the only rubric on offer. Make or restore another first.",
        "这是唯一可用的评分标准，请先新建或恢复另一个。"
    );
    Ok((!has_other).then(|| Outlook::refused(why)))
}

async fn archiving(conn: &mut Conn, found: &Found) -> Result<Outlook> {
    let mut waiting = Vec::new();
    match found {
        Found::Worklist(list) => {
            let is_blind = list.kind == WorklistKind::Round && list.revealed_at.is_none();
            if is_blind && conn.dependents_of_worklist(list.id).await?.labels > 0 {
                return Ok(Outlook::refused(phrase!(
                    "Reveal this round first. Otherwise its reviews would stay hidden.",
                    "请先揭晓本轮，否则其中的评审将一直隐藏。"
                )));
            }
            waiting = waiting_in(conn, list).await?;
        }
        Found::Rubric(newest) => {
            if let Some(refusal) = refusal_for_last_rubric(conn, newest.rubric_id).await? {
                return Ok(refusal);
            }
        }
        Found::Grader { id, .. } => {
            if let Some(why) = what_holds_judge(conn, *id).await? {
                return Ok(Outlook::refused(why));
            }
        }
        _ => {}
    }
    Outlook::new(conn, Losses::default(), &waiting).await
}

/// What deleting it would do. Nobody deletes more than they are shown.
async fn deleting_within_reach(conn: &mut Conn, found: &Found) -> Result<Outlook> {
    let outlook = deleting::outlook(conn, found).await?;
    if !conn.is_narrowed() || outlook.refusal.is_some() || matches!(found, Found::Run { .. }) {
        return Ok(outlook);
    }
    let whole = deleting::outlook(&mut conn.widened(), found).await?;
    if whole.refusal.is_none() && whole.fingerprint == outlook.fingerprint {
        return Ok(outlook);
    }
    Ok(Outlook::refused(phrase!(
        "A run that is not open to you rests on it. Ask an admin.",
        "有未对你开放的运行依赖于它。请联系管理员。"
    )))
}

/// Whether anything changed.
async fn apply(tx: &mut Tx, actor: &Actor, found: &Found, act: &Act) -> Result<bool> {
    let (kind, key) = (found.kind(), found.key());
    let is_archived = tx.archived_keys(kind).await?.contains(&key);
    let seen = &act.seen;
    if let Found::Worklist(list) = found {
        require_whole_worklist(tx, list.id).await?;
    }
    if act.verb == Verb::Delete {
        deleting_within_reach(tx, found).await?.permit(seen.as_ref())?;
    }
    // Names are unique, and what refers to a thing must follow it, in every run.
    tx.widen();
    match (act.verb, found) {
        (Verb::Rename, _) => {
            renaming::rename(tx, found, Edit { seen: seen.clone(), wanted: act.name.clone() }).await
        }
        (Verb::Close, Found::Worklist(list)) if kind == ThingKind::Queue => {
            if list.closed_at.is_none() {
                archiving(tx, found).await?.permit(seen.as_ref())?;
            }
            close(tx, actor, list, act.verb).await
        }
        (Verb::Reopen, Found::Worklist(list)) if kind == ThingKind::Queue => {
            tx.unarchive(kind, &key).await?;
            reopen(tx, actor, list).await
        }
        (Verb::Close | Verb::Reopen, _) => {
            Err(Error::invalid(phrase!("Only a queue can be closed.", "只有队列可以关闭。")))
        }
        (Verb::Archive, _) if is_archived => Ok(false),
        (Verb::Archive, _) => {
            archiving(tx, found).await?.permit(seen.as_ref())?;
            let was_open = match found {
                Found::Worklist(list) => close(tx, actor, list, act.verb).await?,
                _ => false,
            };
            tx.archive(kind, &key, was_open).await?;
            Ok(true)
        }
        (Verb::Restore, _) => {
            if let (Some(true), Found::Worklist(list)) = (tx.unarchive(kind, &key).await?, found) {
                reopen(tx, actor, list).await?;
            }
            Ok(is_archived)
        }
        (Verb::Delete, _) => {
            deleting::delete(tx, actor, found).await?;
            tx.unarchive(kind, &key).await?;
            Ok(true)
        }
    }
}

impl Service {
    pub async fn managed(&self, actor: &Actor, thing: &Thing) -> Result<Managed> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let found = Found::read(&mut conn, actor, thing).await?;
        let (mut archiving, mut deleting) =
            (archiving(&mut conn, &found).await?, deleting_within_reach(&mut conn, &found).await?);
        if let Found::Worklist(list) = &found
            && list.hides.models
            && conn.is_reviewer(list.id, actor.id().unwrap_or_default()).await?
        {
            archiving.stakes.iter_mut().chain(&mut deleting.stakes).for_each(|stake| stake.run.clear());
        }
        Ok(Managed {
            thing: thing.clone(),
            name: found.name(),
            path: found.path(),
            is_built_in: found.is_built_in(),
            is_archived: conn.archived_keys(thing.kind).await?.contains(&found.key()),
            is_closed: match &found {
                Found::Worklist(list) if thing.kind == ThingKind::Queue => Some(list.closed_at.is_some()),
                _ => None,
            },
            archiving,
            deleting,
        })
    }

    /// Doing an act twice is the same as doing it once. Returns the thing as it is known now.
    pub async fn manage(&self, actor: &Actor, thing: &Thing, mut act: Act) -> Result<Thing> {
        actor.require(Role::Lead)?;
        // A run may be large, so it goes a part at a time.
        if (act.verb, thing.kind) == (Verb::Delete, ThingKind::Run) {
            let outlook = self.managed(actor, thing).await?.deleting;
            outlook.permit(act.seen.as_ref())?;
            let removal = Removal {
                run: Some(thing.id.clone()),
                seen: Some(outlook.fingerprint),
                ..Removal::default()
            };
            return self.remove(actor, &removal).await.map(|_| thing.clone());
        }
        if act.verb == Verb::Delete && matches!(thing.kind, ThingKind::Queue | ThingKind::Round) {
            self.close_for_deleting(actor, thing, act.seen.take()).await?;
        }
        let mut tx = self.store.write_bulk().await?;
        let found = Found::locked(&mut tx, actor, thing).await?;
        if !apply(&mut tx, actor, &found, &act).await? {
            return Ok(thing.clone());
        }
        let (mut detail, mut now) = (found.name().to_string(), thing.clone());
        if act.verb == Verb::Rename {
            let name = act.name.trim();
            detail += &format!(" to {name}");
            if matches!(thing.kind, ThingKind::Run | ThingKind::Suite) {
                name.clone_into(&mut now.id);
            }
        }
        tx.audit(actor.name(), &format!("{}_{}", act.verb.key(), thing.kind.key()), &detail).await?;
        self.commit_and_finish_jobs(tx).await?;
        // Its new name may have restricted it.
        if (act.verb, thing.kind) == (Verb::Rename, ThingKind::Run) {
            self.take_back_lost_items(actor).await?;
        }
        Ok(now)
    }

    /// Closing lets go of its trajectories, which takes a job, and says so on their gates.
    async fn close_for_deleting(&self, actor: &Actor, thing: &Thing, seen: Option<String>) -> Result<()> {
        let mut tx = self.store.write_bulk().await?;
        let found = Found::locked(&mut tx, actor, thing).await?;
        if let Found::Worklist(list) = &found {
            require_whole_worklist(&mut tx, list.id).await?;
        }
        deleting_within_reach(&mut tx, &found).await?.permit(seen.as_ref())?;
        if let Found::Worklist(list) = &found
            && !close(&mut tx, actor, list, Verb::Delete).await?
        {
            // An earlier closing's job may have been cancelled.
            rebalance(&mut tx, list).await?;
        }
        self.commit_and_finish_jobs(tx).await
    }

    /// Everything that is archived, with its name.
    pub async fn archive(&self, actor: &Actor) -> Result<Vec<(Thing, Phrase)>> {
        actor.require(Role::Lead)?;
        let mut things: Vec<Thing> =
            self.archived_runs(actor).await?.iter().map(|run| Thing::new(ThingKind::Run, run)).collect();
        let mut conn = self.store.read().await?;
        for &kind in ThingKind::ALL.iter().filter(|kind| **kind != ThingKind::Run) {
            things.extend(conn.archived_keys(kind).await?.iter().map(|key| Thing::new(kind, key)));
        }
        let mut all = Vec::new();
        for thing in things {
            all.extend(Found::find(&mut conn, actor, &thing).await?.map(|found| (thing, found.name())));
        }
        all.sort_by(|a, b| (a.0.kind, &a.1).cmp(&(b.0.kind, &b.1)));
        Ok(all)
    }

    /// The ids of what is archived, or for suites the names.
    pub async fn archived_keys(&self, actor: &Actor, kind: ThingKind) -> Result<HashSet<String>> {
        actor.require(Role::Reviewer)?;
        self.store.read().await?.archived_keys(kind).await
    }

    /// By name.
    pub async fn archived_runs(&self, actor: &Actor) -> Result<HashSet<String>> {
        let keys = self.archived_keys(actor, ThingKind::Run).await?;
        let runs = if keys.is_empty() { Vec::new() } else { self.store.read().await?.runs().await? };
        Ok(runs.into_iter().filter(|run| keys.contains(&run.id.to_string())).map(|run| run.name).collect())
    }

    pub async fn is_archived(&self, actor: &Actor, thing: &Thing) -> Result<bool> {
        let archived = match thing.kind {
            ThingKind::Run => self.archived_runs(actor).await?,
            kind => self.archived_keys(actor, kind).await?,
        };
        Ok(archived.contains(&thing.id))
    }
}
