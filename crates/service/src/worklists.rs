//! Making queues and rounds, and handing out their trajectories.

use std::collections::HashSet;

use stepmark_model::{
    Draw, Drawn, Error, Hidden, Keyed, Listed, Overlap, Progress, Result, Role, RubricVersion, Skip, Targets,
    User, Worklist, WorklistKind, phrase,
};
use stepmark_store::{Conn, Lock, now};

use crate::gold::take_gold;
use crate::queues::{PICKED, balance_and_note, check_draw, check_shares, enter, is_unstarted};
use crate::{Actor, PAGE_SIZE, Service, clean_name, clean_note};

const MAX_ITEMS: usize = 10_000;

pub struct NewWorklist {
    pub kind: WorklistKind,
    pub name: String,
    pub instructions: String,
    pub rubric_version: i64,
    pub reviewers: Vec<i64>,
    pub trajectories: Vec<i64>,
    /// For a queue. In a round everyone reviews everything.
    pub overlap: Overlap,
    /// For a queue, in place of `trajectories`.
    pub draw: Option<Draw>,
    pub hides: Hidden,
    pub uses_proposals: bool,
    pub targets: Targets,
    pub follows: Option<i64>,
    /// For a queue.
    pub gold_share: f64,
}

impl NewWorklist {
    /// With one review each, nothing hidden, and the usual targets.
    pub fn plain(
        kind: WorklistKind,
        name: &str,
        rubric_version: i64,
        reviewers: Vec<i64>,
        trajectories: Vec<i64>,
    ) -> NewWorklist {
        NewWorklist {
            kind,
            name: name.to_owned(),
            instructions: String::new(),
            rubric_version,
            reviewers,
            trajectories,
            overlap: Overlap::each(1),
            draw: None,
            hides: Hidden::default(),
            uses_proposals: false,
            targets: Targets::default(),
            follows: None,
            gold_share: 0.0,
        }
    }

    pub(crate) fn checked(&self) -> Result<Worklist> {
        let is_round = self.kind == WorklistKind::Round;
        check_shares(&[self.targets.alpha, self.targets.score_gap, self.gold_share])?;
        Ok(Worklist {
            id: 0,
            kind: self.kind,
            name: clean_name(&self.name)?.to_owned(),
            instructions: self.instructions.trim().to_owned(),
            rubric_version: self.rubric_version,
            created_at: now(),
            revealed_at: None,
            closed_at: None,
            hides: self.hides,
            overlap: if is_round { Overlap::each(distinct(&self.reviewers).len()) } else { self.overlap },
            draw: self.draw.clone().filter(|_| !is_round),
            uses_proposals: self.uses_proposals,
            targets: self.targets,
            follows: self.follows,
            gold_share: if is_round { 0.0 } else { self.gold_share },
        })
    }
}

/// How far a queue or round has got. It says who has finished, never what they answered.
pub struct WorklistStatus {
    pub worklist: Worklist,
    pub rubric: RubricVersion,
    pub progress: Progress,
    pub reviewers: Vec<(User, Progress)>,
    /// The actor's share, if they review in it.
    pub own: Option<Progress>,
    /// How many of its trajectories wait for a review that nobody may give.
    pub stalled: usize,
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

/// What the reviewer has submitted, of what they hold and could still take.
pub(crate) async fn own_progress(conn: &mut Conn, worklist: i64, reviewer: i64) -> Result<Progress> {
    let held = conn.held_slots(worklist, reviewer).await?;
    let total = held.len() as i64 + conn.open_items(worklist, reviewer).await?;
    Ok(Progress { done: held.iter().filter(|(_, done)| *done).count() as i64, total })
}

async fn status(conn: &mut Conn, actor: &Actor, worklist: Worklist) -> Result<WorklistStatus> {
    let reviewers = conn.worklist_reviewers(worklist.id).await?;
    let own = match actor.id().filter(|id| reviewers.iter().any(|(user, _)| user.id == *id)) {
        Some(id) => Some(own_progress(conn, worklist.id, id).await?),
        None => None,
    };
    let rubric = conn.rubric_version(worklist.rubric_version).await?;
    let progress = conn.worklist_progress(worklist.id).await?;
    let is_waiting = worklist.kind == WorklistKind::Queue && progress.done < progress.total;
    let stalled = if is_waiting { conn.stalled_items(worklist.id).await?.len() } else { 0 };
    Ok(WorklistStatus { progress, stalled, worklist, rubric, reviewers, own })
}

/// The values in their order, each once.
pub(crate) fn distinct(ids: &[i64]) -> Vec<i64> {
    let mut seen = HashSet::new();
    ids.iter().copied().filter(|id| seen.insert(*id)).collect()
}

/// Hand-picked trajectories, each once.
pub(crate) fn check_size(trajectories: &[i64]) -> Result<Vec<i64>> {
    Some(distinct(trajectories)).filter(|ids| (1..=MAX_ITEMS).contains(&ids.len())).ok_or_else(|| {
        Error::invalid(phrase!("Choose 1 to {MAX_ITEMS} trajectories.", "请选择 1 至 {MAX_ITEMS} 条轨迹。"))
    })
}

/// Whether these people can do the reviews asked for.
pub(crate) async fn check_people(
    conn: &mut Conn,
    kind: WorklistKind,
    reviewers: &[i64],
    overlap: Overlap,
) -> Result<()> {
    let (count, most) = (reviewers.len(), overlap.reviews_each + usize::from(overlap.second_share > 0.0));
    if kind == WorklistKind::Round && count < 2 {
        return Err(Error::invalid(phrase!(
            "A round needs at least two reviewers.",
            "校准轮次至少需要两位评审员。"
        )));
    }
    if overlap.reviews_each == 0 || most > count || !(0.0..=1.0).contains(&overlap.second_share) {
        return Err(Error::invalid(phrase!(
            "Each trajectory needs at least one review, and no more than there are reviewers ({count} chosen).",
            "每条轨迹至少评审一次，且次数不能超过评审员人数（已选 {count} 人）。"
        )));
    }
    for &reviewer in reviewers {
        let User { name, active, .. } = conn.user(reviewer).await?;
        if !active {
            return Err(Error::invalid(phrase!("{name} is deactivated.", "{name} 已停用。")));
        }
    }
    Ok(())
}

impl Service {
    pub async fn create_worklist(&self, actor: &Actor, new: NewWorklist) -> Result<i64> {
        self.create_worklist_once(actor, new, None).await
    }

    /// `compares` names two runs. If they have a queue of their changes already, gives that.
    pub(crate) async fn create_worklist_once(
        &self,
        actor: &Actor,
        new: NewWorklist,
        compares: Option<&str>,
    ) -> Result<i64> {
        actor.require(Role::Lead)?;
        if new.kind == WorklistKind::Practice {
            return Err(Error::not_found());
        }
        let (reviewers, mut worklist) = (distinct(&new.reviewers), new.checked()?);
        let picked = match &worklist.draw {
            Some(draw) => check_draw(draw).map(|()| Vec::new())?,
            None => check_size(&new.trajectories)?,
        };
        // A draw from a run that is half screened would take the worst of that half.
        if worklist.draw.is_some() || worklist.uses_proposals || worklist.hides.future {
            self.finish_owed_work().await?;
        }

        let mut tx = self.store.write().await?;
        if let Some(runs) = compares {
            tx.lock(Lock::Settings).await?;
            if let Some(id) = tx.queue_comparing(runs).await? {
                return Ok(id);
            }
        }
        check_people(&mut tx, new.kind, &reviewers, worklist.overlap).await?;
        tx.rubric_version(new.rubric_version).await?;
        worklist.id = tx.insert_worklist(&worklist).await?;
        if let Some(runs) = compares {
            tx.set_compared_runs(worklist.id, runs).await?;
        }
        tx.set_reviewers(worklist.id, &reviewers).await?;
        if enter(&mut tx, &worklist, picked.iter().map(|&id| (id, PICKED)).collect()).await? < picked.len() {
            return Err(Error::not_found());
        }
        // From here on the version is in use, so it must not be changing under us.
        tx.lock(Lock::Rubrics).await?;
        tx.audit(actor.name(), &format!("create_{}", new.kind.key()), &worklist.name).await?;
        tx.commit().await?;
        self.fill_queue(worklist.id, true).await?;
        Ok(worklist.id)
    }

    /// The trajectories as they would enter a queue or round now.
    pub async fn preview_items(&self, actor: &Actor, trajectories: &[i64]) -> Result<Vec<WorklistItem>> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let mut items = Vec::new();
        for trajectory in conn.listed(actor.id(), &distinct(trajectories)).await? {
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

    pub async fn worklist(&self, actor: &Actor, id: i64) -> Result<WorklistStatus> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let worklist = conn.worklist(id).await?;
        status(&mut conn, actor, worklist).await
    }

    /// One page of its items, from 1, and how many there are in all.
    pub async fn items(&self, actor: &Actor, id: i64, page: u32) -> Result<(Vec<WorklistItem>, i64)> {
        actor.require(Role::Reviewer)?;
        let mut conn = self.store.read().await?;
        let own = actor.id().unwrap_or_default();
        let (held, stored, candidates) =
            (conn.held_slots(id, own).await?, conn.items(id).await?, conn.candidates(id).await?);
        let is_member = conn.is_reviewer(id, own).await?;
        let started: HashSet<i64> = conn
            .slots(id, None)
            .await?
            .iter()
            .filter(|slot| !is_unstarted(slot))
            .map(|slot| slot.trajectory)
            .collect();
        let shown =
            stored.chunks(PAGE_SIZE as usize).nth(page.saturating_sub(1) as usize).unwrap_or_default();
        let ids: Vec<i64> = shown.iter().map(|item| item.trajectory).collect();
        let mut items = Vec::new();
        for (item, trajectory) in shown.iter().zip(conn.listed(actor.id(), &ids).await?) {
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
        Ok((items, stored.len() as i64))
    }

    /// The actor's next trajectory in a queue or round: one that they hold unfinished, else a newly taken one.
    pub async fn next_trajectory(&self, actor: &Actor, worklist: i64) -> Result<Option<i64>> {
        let reviewer = actor.person()?.id;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Worklist(worklist)).await?;
        let list = tx.worklist(worklist).await?;
        if list.revealed_at.is_some() {
            return Ok(None);
        }
        if !tx.is_reviewer(worklist, reviewer).await? {
            return Err(Error::forbidden(phrase!(
                "You are not one of its reviewers.",
                "你不是其中的评审员。"
            )));
        }
        let held = tx.held_slots(worklist, reviewer).await?;
        if let Some((trajectory, _)) = held.iter().find(|(_, done)| !done) {
            return Ok(Some(*trajectory));
        }
        let open = tx.open_slot(worklist, reviewer, None).await?;
        let mut next = None;
        if open.is_some() || list.kind == WorklistKind::Practice {
            next = take_gold(&mut tx, &list, reviewer, held.len()).await?;
        }
        if let (None, Some((slot, trajectory))) = (next, open) {
            tx.take_slot(slot, reviewer).await?;
            next = Some(trajectory);
        }
        tx.commit().await.map(|()| next)
    }

    /// Passes over a trajectory that the actor holds or could take. They are not offered it again.
    pub async fn skip(&self, actor: &Actor, worklist: i64, trajectory: i64, reason: &str) -> Result<()> {
        let reviewer = actor.person()?.id;
        let reason = clean_note(reason, phrase!("Say why you are skipping it.", "请说明跳过的原因。"))?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Worklist(worklist)).await?;
        let worklist = tx.worklist(worklist).await?;
        // One that was opened from the list is not theirs until they act on it.
        if let Some((slot, _)) = tx.open_slot(worklist.id, reviewer, Some(trajectory)).await? {
            tx.take_slot(slot, reviewer).await?;
        }
        if worklist.revealed_at.is_none() && tx.skip(&worklist, trajectory, reviewer, reason).await? {
            if worklist.closed_at.is_some() {
                balance_and_note(&mut tx, actor, &worklist).await?;
            }
            return tx.commit().await;
        }
        Err(Error::invalid(phrase!(
            "You have no unfinished review of this trajectory here.",
            "你在此处没有这条轨迹的未完成评审。"
        )))
    }

    /// Empty for anyone but a lead.
    pub async fn skips(&self, actor: &Actor, worklist: i64) -> Result<Vec<Skip>> {
        actor.require(Role::Reviewer)?;
        if !actor.has(Role::Lead) {
            return Ok(Vec::new());
        }
        self.store.read().await?.skips(actor.id(), worklist).await
    }
}
