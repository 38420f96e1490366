//! What an admin is told of who reaches what.

use std::collections::BTreeSet;

use stepmark_model::{Group, GroupId, Result, Role, User, UserId, Worklist};

use crate::{Actor, Service};

pub struct RestrictedRun {
    pub name: String,
    pub groups: BTreeSet<GroupId>,
}

/// Why a run is open to someone, or is not.
#[derive(Debug, PartialEq)]
pub enum Because {
    Open,
    Admin,
    /// Their groups that it is restricted to, by name.
    Member(Vec<String>),
    /// The groups that it is restricted to. They do not reach it.
    Outsider(Vec<String>),
}

pub struct PersonsReach {
    pub user: User,
    pub groups: Vec<Group>,
    /// Every run, the newest first, with how many of its trajectories they reach. For a guest, those are handed to them.
    pub runs: Vec<(String, Because, usize)>,
    /// The open queues and rounds that they review in, each with how many trajectories they hold or have reviewed there.
    pub worklists: Vec<(Worklist, usize)>,
}

impl Service {
    /// The newest first.
    pub async fn restricted_runs(&self, actor: &Actor) -> Result<Vec<RestrictedRun>> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let (mut restrictions, runs) = (conn.restrictions().await?, conn.runs().await?);
        let restricted = runs
            .into_iter()
            .rev()
            .filter_map(|run| Some(RestrictedRun { groups: restrictions.remove(&run.id)?, name: run.name }));
        Ok(restricted.collect())
    }

    /// The counts are read as that person's own requests are, so they cannot differ from what those get.
    pub async fn reach_of_person(&self, actor: &Actor, user: UserId) -> Result<PersonsReach> {
        actor.require(Role::Admin)?;
        let mut conn = self.store.read().await?;
        let (user, groups) = (conn.user(user).await?, conn.groups().await?);
        let (all_runs, restrictions) = (conn.runs().await?, conn.restrictions().await?);
        drop(conn);
        let mut conn = self.narrowed_to(&Actor::Person(user.clone())).await?.store.read().await?;
        let (counts, mut runs) = (conn.trajectories_by_run().await?, Vec::new());
        for run in all_runs.into_iter().rev() {
            let allowed = || groups.iter().filter(|group| restrictions[&run.id].contains(&group.id));
            let is_own = |group: &&Group| group.members.contains(&user.id);
            let name = |group: &Group| group.name.clone();
            let because = match restrictions.get(&run.id) {
                None => Because::Open,
                Some(_) if user.role == Role::Admin => Because::Admin,
                Some(_) if allowed().any(|group| is_own(&group)) => {
                    Because::Member(allowed().filter(is_own).map(name).collect())
                }
                Some(_) => Because::Outsider(allowed().map(name).collect()),
            };
            let count = counts.get(&run.id).filter(|_| user.active).copied().unwrap_or(0);
            runs.push((run.name, because, count as usize));
        }
        let (handed, mut worklists) = (conn.handed_worklists(user.id).await?, Vec::new());
        for list in conn.worklists().await? {
            if handed.contains(&list.id) {
                let held = conn.held_slots(list.id, user.id).await?.len();
                worklists.push((list, held));
            }
        }
        let groups = groups.into_iter().filter(|group| group.members.contains(&user.id)).collect();
        Ok(PersonsReach { user, groups, runs, worklists })
    }
}
