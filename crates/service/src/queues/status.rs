//! How far a queue or round has got, and what it holds.

use std::collections::HashSet;

use stepmark_model::{
    Drawn, Listed, Progress, Result, Role, RubricVersion, ThingKind, TrajectoryId, User, Worklist,
    WorklistId, WorklistKind,
};
use stepmark_store::Conn;

use super::distinct;
use crate::review::is_unstarted;
use crate::{Actor, PAGE_SIZE, Service};

/// How far a queue or round has got. It says who has finished, never what they answered.
pub struct WorklistStatus {
    pub worklist: Worklist,
    pub rubric: RubricVersion,
    /// While a queue with gold has work for the actor, this is their own, and the others' is absent.
    pub progress: Progress,
    pub reviewers: Vec<(User, Option<Progress>)>,
    /// The actor's share, if they review in it.
    pub own: Option<Progress>,
    /// How many of its trajectories wait for a review that nobody may give.
    pub stalled: usize,
    /// Whether a job has yet to fill or update it, so that its counts may change.
    pub has_unfinished_job: bool,
}

impl WorklistStatus {
    /// Whether the actor still has something to review in it.
    pub fn awaits_actor(&self) -> bool {
        self.worklist.revealed_at.is_none() && self.own.is_some_and(|own| own.done < own.total)
    }
}

pub struct WorklistItem {
    pub trajectory: Listed,
    /// Absent where it would give away the length of a hidden future.
    pub decision_points: Option<usize>,
    /// Whether the actor has submitted their review of it.
    pub done: bool,
    /// Whether nobody has begun to review it there, so that a lead may take it out.
    pub is_unstarted: bool,
    /// Why it is here, and with what chance it was drawn, if the actor may know.
    pub drawn: Option<(Drawn, Option<f64>)>,
}

pub struct ItemPage {
    pub items: Vec<WorklistItem>,
    /// How many are listed, on all pages.
    pub total: i64,
    /// Whether others may be left out, so that the actor cannot tell gold from the rest.
    pub is_partial: bool,
}

/// The actor's progress, if they have work left in a queue with gold. How far the others have got would tell what they hold.
pub(crate) async fn work_left_with_gold(
    conn: &mut Conn,
    actor: &Actor,
    worklist: &Worklist,
) -> Result<Option<Progress>> {
    if worklist.gold_share == 0.0 || !conn.meets_gold_in(actor.viewer()?, worklist.id).await? {
        return Ok(None);
    }
    let own = conn.own_progress(worklist, actor.person()?.id).await?;
    Ok(if own.done < own.total { Some(own) } else { None })
}

/// One of a guest's queues or rounds.
pub struct HandedWork {
    pub worklist: Worklist,
    pub own: Progress,
    /// The trajectories that they have reviewed there, which they may open again.
    pub reviewed: Vec<TrajectoryId>,
    /// How many of their reviews a lead has asked them to look at again.
    pub sent_back: usize,
}

async fn status(conn: &mut Conn, actor: &Actor, mut worklist: Worklist) -> Result<WorklistStatus> {
    conn.hide_runs_in_name(actor.viewer()?, &mut worklist).await?;
    let reviewers = conn.worklist_reviewers(worklist.id).await?;
    let only_own = work_left_with_gold(conn, actor, &worklist).await?;
    let own = match actor.id().filter(|id| reviewers.iter().any(|(user, _)| user.id == *id)) {
        Some(id) if only_own.is_none() => Some(conn.own_progress(&worklist, id).await?),
        _ => only_own,
    };
    let progress = match only_own {
        Some(own) => own,
        None => conn.worklist_progress(worklist.id).await?,
    };
    let is_shown = |user: &User| only_own.is_none() || Some(user.id) == actor.id();
    let reviewers = reviewers
        .into_iter()
        .map(|(user, progress)| {
            let progress = if is_shown(&user) { Some(progress) } else { None };
            (user, progress)
        })
        .collect();
    let is_waiting = worklist.kind == WorklistKind::Queue && progress.done < progress.total;
    let stalled =
        if is_waiting && only_own.is_none() { conn.stalled_items(worklist.id).await?.len() } else { 0 };
    let rubric = conn.rubric_version(worklist.rubric_version).await?;
    let has_unfinished_job = conn.has_jobs_on_items(worklist.id).await?;
    Ok(WorklistStatus { progress, stalled, has_unfinished_job, worklist, rubric, reviewers, own })
}

impl Service {
    /// The trajectories as they would enter a queue or round now.
    pub async fn preview_items(
        &self,
        actor: &Actor,
        trajectories: &[TrajectoryId],
    ) -> Result<Vec<WorklistItem>> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let mut items = Vec::new();
        for trajectory in conn.listed(actor.viewer()?, &distinct(trajectories)).await? {
            let decision_points =
                Some(conn.decision_points(trajectory.id).await?.len()).filter(|_| !trajectory.hidden.future);
            items.push(WorklistItem {
                trajectory,
                decision_points,
                done: false,
                is_unstarted: false,
                drawn: None,
            });
        }
        Ok(items)
    }

    /// The actor's open queues and rounds, the newest first, with nothing of anyone else.
    pub async fn handed_work(&self, actor: &Actor) -> Result<Vec<HandedWork>> {
        let (person, mut conn, mut all) = (actor.person()?.id, self.store.read().await?, Vec::new());
        let handed = conn.handed_worklists(person).await?;
        for mut worklist in conn.worklists().await? {
            if handed.contains(&worklist.id) {
                conn.hide_runs_in_name(actor.viewer()?, &mut worklist).await?;
                let held = conn.held_slots(worklist.id, person).await?.into_iter();
                let mut reviewed = Vec::from_iter(held.filter(|(_, is_done)| *is_done).map(|(id, _)| id));
                // Gold has no place in the queue's order, and would stand out.
                reviewed.sort_unstable();
                let slots = conn.slots(worklist.id, None).await?.into_iter();
                let sent_back = slots
                    .filter(|slot| slot.reviewer == Some(person) && !slot.done && slot.sent_back.is_some())
                    .count();
                all.push(HandedWork {
                    sent_back,
                    own: conn.own_progress(&worklist, person).await?,
                    worklist,
                    reviewed,
                });
            }
        }
        Ok(all)
    }

    /// Every queue and round, the newest first.
    pub async fn worklists(&self, actor: &Actor) -> Result<Vec<WorklistStatus>> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let mut all = Vec::new();
        for worklist in conn.worklists().await?.into_iter().filter(|list| list.kind != WorklistKind::Practice)
        {
            all.push(status(&mut conn, actor, worklist).await?);
        }
        Ok(all)
    }

    /// The queues and rounds that are not archived, without the cost of their progress.
    pub async fn worklist_names(&self, actor: &Actor) -> Result<Vec<Worklist>> {
        actor.require(Role::Reviewer)?;
        let viewer = actor.viewer()?;
        let mut conn = self.store.read().await?;
        let mut archived = conn.archived_keys(ThingKind::Queue).await?;
        archived.extend(conn.archived_keys(ThingKind::Round).await?);
        let mut all = conn.worklists().await?;
        all.retain(|list| list.kind != WorklistKind::Practice && !archived.contains(&list.id.to_string()));
        for list in &mut all {
            conn.hide_runs_in_name(viewer, list).await?;
        }
        Ok(all)
    }

    pub async fn worklist(&self, actor: &Actor, id: WorklistId) -> Result<WorklistStatus> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let worklist = conn.worklist(id).await?;
        status(&mut conn, actor, worklist).await
    }

    /// One page of its items, from 1.
    pub async fn items(&self, actor: &Actor, id: WorklistId, page: u32) -> Result<ItemPage> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let own = actor.id().unwrap_or_default();
        let (held, stored, candidates) = (
            conn.held_slots(id, own).await?,
            conn.listed_items(actor.viewer()?, id).await?,
            conn.candidates(id).await?,
        );
        let is_member = conn.is_reviewer(id, own).await?;
        let started: HashSet<TrajectoryId> = conn
            .slots(id, None)
            .await?
            .iter()
            .filter(|slot| !is_unstarted(slot))
            .map(|slot| slot.trajectory)
            .collect();
        let shown =
            stored.chunks(PAGE_SIZE as usize).nth(page.saturating_sub(1) as usize).unwrap_or_default();
        let ids: Vec<TrajectoryId> = shown.iter().map(|item| item.trajectory).collect();
        let mut items = Vec::new();
        for (item, trajectory) in shown.iter().zip(conn.listed(actor.viewer()?, &ids).await?) {
            let points = match &item.decision_points {
                Some(fixed) => fixed.len(),
                None => conn.decision_points(trajectory.id).await?.len(),
            };
            let done = held.contains(&(trajectory.id, true));
            let drawn = match candidates.iter().find(|each| each.trajectory == trajectory.id) {
                Some(each) if each.flagged => (Drawn::Flagged, each.probability),
                Some(each) if each.probability.is_some() => (Drawn::Sampled, each.probability),
                _ => (Drawn::Picked, None),
            };
            // Whoever may yet review it is not told whether it is a spot check.
            let is_told = actor.has(Role::Lead)
                && !candidates.is_empty()
                && (!is_member
                    || done
                    || conn.slots(id, Some(trajectory.id)).await?.iter().all(|slot| slot.done));
            let decision_points = Some(points).filter(|_| !trajectory.hidden.future);
            let is_unstarted = !started.contains(&trajectory.id);
            items.push(WorklistItem {
                is_unstarted,
                decision_points,
                done,
                drawn: is_told.then_some(drawn),
                trajectory,
            });
        }
        let is_partial = conn.meets_gold(actor.viewer()?).await?
            && (conn.mixes_in_gold(own, id).await? || stored.len() < conn.item_trajectories(id).await?.len());
        Ok(ItemPage { items, total: stored.len() as i64, is_partial })
    }
}
