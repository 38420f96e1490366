//! Making a queue or round.

use stepmark_model::{
    Draw, Error, Filter, Hidden, Keyed, Overlap, Result, Role, RubricVersionId, RunId, Targets, TrajectoryId,
    UserId, Worklist, WorklistId, WorklistKind, phrase,
};
use stepmark_store::{JobKind, Lock, Made, Priority, now};

use super::filling::{DrawFrom, NewItems};
use super::{check_draw, check_people, check_reach, check_size, distinct};
use crate::input::{check_shares, clean_name};
use crate::{Actor, Service};

pub struct NewWorklist {
    pub kind: WorklistKind,
    pub name: String,
    pub instructions: String,
    pub rubric_version: RubricVersionId,
    pub reviewers: Vec<UserId>,
    pub trajectories: Vec<TrajectoryId>,
    /// For a queue. In a round everyone reviews everything.
    pub overlap: Overlap,
    /// For a queue, in place of `trajectories`.
    pub draw: Option<Draw>,
    pub hides: Hidden,
    pub redacts_for_guests: bool,
    /// Runs that its name tells, beside any that its draw names.
    pub named_after: Vec<RunId>,
    pub uses_proposals: bool,
    pub targets: Targets,
    pub follows: Option<WorklistId>,
    /// For a queue.
    pub gold_share: f64,
}

impl NewWorklist {
    /// With one review each, nothing hidden, and the usual targets.
    pub fn plain(
        kind: WorklistKind,
        name: &str,
        rubric_version: RubricVersionId,
        reviewers: Vec<UserId>,
        trajectories: Vec<TrajectoryId>,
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
            redacts_for_guests: true,
            named_after: Vec::new(),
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
            id: WorklistId(0),
            kind: self.kind,
            name: clean_name(&self.name)?.to_owned(),
            instructions: self.instructions.trim().to_owned(),
            rubric_version: self.rubric_version,
            created_at: now(),
            revealed_at: None,
            closed_at: None,
            hides: self.hides,
            redacts_for_guests: self.redacts_for_guests,
            overlap: if is_round { Overlap::each(distinct(&self.reviewers).len()) } else { self.overlap },
            draw: self.draw.clone().filter(|_| !is_round),
            uses_proposals: self.uses_proposals,
            targets: self.targets,
            follows: self.follows,
            gold_share: if is_round { 0.0 } else { self.gold_share },
        })
    }
}

/// A draw goes by its maker's groups, and could take from more than such a token may read.
fn check_limits(actor: &Actor, draw: &Draw) -> Result<()> {
    let limits = actor.run_limits();
    if limits.is_some_and(|limits| !draw.filter.run.as_ref().is_some_and(|run| limits.allows_run(run))) {
        return Err(Error::forbidden(phrase!(
            "This token is limited to runs, so its draw must name one of them.",
            "此令牌限定了运行，因此抽样必须指定其中一个运行。"
        )));
    }
    Ok(())
}

impl Service {
    pub async fn create_worklist(&self, actor: &Actor, new: NewWorklist) -> Result<WorklistId> {
        self.create_worklist_once(actor, new, None).await
    }

    /// `compares` names what the queue is made for, such as two runs. If that has a queue already, gives that.
    pub(crate) async fn create_worklist_once(
        &self,
        actor: &Actor,
        new: NewWorklist,
        compares: Option<&str>,
    ) -> Result<WorklistId> {
        actor.require(Role::Lead)?;
        if new.kind == WorklistKind::Practice {
            return Err(Error::not_found());
        }
        let (reviewers, mut worklist) = (distinct(&new.reviewers), new.checked()?);
        let picked = match &worklist.draw {
            Some(draw) => check_draw(draw).and_then(|()| check_limits(actor, draw)).map(|()| Vec::new())?,
            None => check_size(&new.trajectories)?,
        };
        if let Some(draw) = &worklist.draw {
            // A draw from a run that is half screened would take the worst of that half.
            self.finish_ranking_behind(&draw.filter).await?;
            // A filter that cannot be answered is refused before there is a queue.
            self.matching_ids(&Actor::Operator, &draw.filter).await?;
            // Whether one matches the rest of the filter is known only once it is screened.
            let of_run = Filter { run: draw.filter.run.clone(), ..Filter::default() };
            self.refuse_cancelled(&self.matching_ids(&Actor::Operator, &of_run).await?).await?;
        } else if self.store.read().await?.existing_trajectories(&picked).await?.len() < picked.len() {
            return Err(Error::not_found());
        } else if worklist.uses_proposals || worklist.hides.future {
            self.require_screened(&picked).await?;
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
        let mut runs = tx.runs_of(&picked).await?;
        let mut named = new.named_after;
        if let Some(run) = worklist.draw.as_ref().and_then(|draw| draw.filter.run.as_deref()) {
            // A queue may wait for a run that is not there yet.
            if let Some(run) = tx.run_id(run).await? {
                runs.insert(run);
                named.push(run);
            }
        }
        check_reach(&mut tx, new.kind, &reviewers, &runs).await?;
        worklist.id = tx.insert_worklist(&worklist, actor.id()).await?;
        tx.note_origins(Made::Worklist, worklist.id.0, named).await?;
        if let Some(runs) = compares {
            tx.set_compared_runs(worklist.id, runs).await?;
        }
        tx.set_reviewers(worklist.id, &reviewers).await?;
        if worklist.draw.is_some() {
            tx.enqueue(JobKind::Draw, worklist.id.0, Priority::Awaited, &DrawFrom::Arrivals).await?;
        } else {
            tx.enqueue(JobKind::AddItems, worklist.id.0, Priority::Awaited, &NewItems::picked(&picked, None))
                .await?;
        }
        // From here on the version is in use, so it must not be changing under us.
        tx.lock(Lock::Rubrics).await?;
        tx.audit(actor.name(), &format!("create_{}", new.kind.key()), &worklist.name).await?;
        self.commit_and_finish_jobs(tx).await?;
        Ok(worklist.id)
    }
}
