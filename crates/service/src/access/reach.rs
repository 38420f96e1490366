//! Which runs an actor reaches. The store leaves out the rest, for a service that has been narrowed to them.

use stepmark_model::{Error, Result, Role, TrajectoryId, User, WorklistId, phrase};
use stepmark_store::{Conn, Reach};

use super::Actor;
use crate::Service;

/// With no person, the runs that are open to all members.
async fn reach_of(conn: &mut Conn, person: Option<&User>) -> Result<Reach> {
    let id = person.map(|user| user.id);
    // First, so that a run which is made meanwhile is a later one.
    let newest_run = conn.newest_run().await?;
    let mut is_outside_a_rule = false;
    if person.is_none_or(|user| user.role != Role::Admin) {
        let mut own = conn.groups().await?;
        own.retain(|group| id.is_some_and(|id| group.members.contains(&id)));
        let rules = conn.restriction_rules().await?;
        is_outside_a_rule = rules.iter().any(|rule| own.iter().all(|group| !rule.groups.contains(&group.id)));
    }
    Ok(Reach {
        closed_runs: conn.runs_closed_to(id).await?,
        only_runs: None,
        newest_run,
        is_outside_a_rule,
        guest: person.filter(|user| user.role == Role::Guest).map(|user| user.id),
        importer: id,
    })
}

/// For a change to a queue or round, which bears on all its items.
pub(crate) async fn require_whole_worklist(conn: &mut Conn, id: WorklistId) -> Result<()> {
    if conn.worklist_reaches_further(id).await? {
        return Err(Error::forbidden(phrase!(
            "Part of this queue or round is from a run that is not open to you. Ask an admin, or a lead in that run's groups.",
            "此队列或轮次有一部分来自未对你开放的运行。请联系管理员，或该运行所属群组中的负责人。"
        )));
    }
    Ok(())
}

impl Service {
    /// Whether some of a queue or round is out of the lead's reach, and so out of their figures.
    pub async fn reaches_only_part_of(&self, actor: &Actor, id: WorklistId) -> Result<bool> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let list = conn.worklist(id).await?;
        conn.worklist_reaches_further(list.id).await
    }

    /// The service through which the actor's request is to be answered. What they do not reach is not there.
    pub async fn narrowed_to(&self, actor: &Actor) -> Result<Service> {
        let Some(user) = actor.user() else { return Ok(self.widened()) };
        let limits = actor.run_limits();
        let mut conn = self.widened().store.read().await?;
        let may_miss_any = match user.role {
            Role::Guest => true,
            Role::Admin => false,
            Role::Reviewer | Role::Lead => conn.restricts_anything().await?,
        };
        if !may_miss_any && limits.is_none() {
            return Ok(self.widened());
        }
        let mut reach = reach_of(&mut conn, Some(user)).await?;
        if let Some(limits) = limits {
            // Deleted runs have no name left to match.
            let mut allowed = conn.runs().await?;
            allowed.retain(|run| limits.allows_run(&run.name) && !reach.closed_runs.contains(&run.id));
            reach.only_runs = Some(allowed.into_iter().map(|run| run.id).collect());
            reach.importer = None;
        }
        Ok(self.within(Some(reach)))
    }

    /// As a member with the person's groups, or with none. It is for work on their behalf, and not for showing.
    pub(crate) async fn narrowed_to_groups_of(&self, person: Option<&User>) -> Result<Service> {
        let reach = reach_of(&mut self.widened().store.read().await?, person).await?;
        Ok(self.within(Some(Reach { guest: None, ..reach })))
    }

    /// To what everyone who can open the trajectory can open too: its own run, and the open ones.
    pub(crate) async fn narrowed_to_readers_of(&self, trajectory: Option<TrajectoryId>) -> Result<Service> {
        let mut conn = self.widened().store.read().await?;
        let (mut reach, own) = (reach_of(&mut conn, None).await?, conn.runs_of(trajectory.as_slice()).await?);
        reach.closed_runs.retain(|run| !own.contains(run));
        Ok(self.within(Some(reach)))
    }

    /// For a guest, it reaches beyond what is handed to them: to hand them more, or to check them against gold.
    pub(crate) fn as_member(&self) -> Service {
        self.within(self.store.reach().map(|reach| Reach { guest: None, ..reach.clone() }))
    }

    /// For jobs, and for work that has been allowed and makes runs of its own.
    pub(crate) fn widened(&self) -> Service {
        self.within(None)
    }

    fn within(&self, reach: Option<Reach>) -> Service {
        Service { store: self.store.within(reach), ..self.clone() }
    }
}
