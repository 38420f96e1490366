//! Groups of people, to which runs can be restricted.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use stepmark_model::{Edit, Error, ErrorKind, Group, GroupId, Result, Role, UserId, phrase};
use stepmark_store::{Conn, Lock};

use crate::input::{clean_name, name_taken};
use crate::{Actor, Service};

/// What an admin may change of a group.
#[derive(Clone, Serialize, Deserialize)]
pub struct GroupSettings {
    pub name: String,
    pub members: BTreeSet<UserId>,
}

impl From<&Group> for GroupSettings {
    fn from(group: &Group) -> GroupSettings {
        GroupSettings { name: group.name.clone(), members: group.members.clone() }
    }
}

fn is_named(group: &Group, name: &str) -> bool {
    group.name.to_lowercase() == name.trim().to_lowercase()
}

fn require_free_name(groups: &[Group], name: &str, own: Option<GroupId>) -> Result<()> {
    if groups.iter().any(|other| is_named(other, name) && Some(other.id) != own) {
        return Err(name_taken(name));
    }
    Ok(())
}

/// It fails if any of them has been deleted.
pub(crate) async fn names_of_groups(conn: &mut Conn, ids: &[GroupId]) -> Result<Vec<String>> {
    let mut groups = conn.groups().await?;
    groups.retain(|group| ids.contains(&group.id));
    if ids.iter().any(|id| groups.iter().all(|group| group.id != *id)) {
        return Err(Error::conflict(phrase!(
            "One of these groups has been deleted, so nothing was changed. Reload, and choose again.",
            "其中有群组已被删除，因此未做更改。请刷新后重新选择。"
        )));
    }
    Ok(groups.into_iter().map(|group| group.name).collect())
}

impl Service {
    /// By name. Leads need them to restrict runs.
    pub async fn groups(&self, actor: &Actor) -> Result<Vec<Group>> {
        actor.require(Role::Lead)?;
        self.store.read().await?.groups().await
    }

    /// In any letter case.
    pub async fn group_named(&self, actor: &Actor, name: &str) -> Result<Group> {
        let found = self.groups(actor).await?.into_iter().find(|group| is_named(group, name));
        let message = phrase!("There is no group named “{name}”.", "没有名为“{name}”的群组。");
        found.ok_or_else(|| Error::new(ErrorKind::NotFound, message))
    }

    pub async fn create_group(&self, actor: &Actor, name: &str) -> Result<GroupId> {
        actor.require(Role::Admin)?;
        let name = clean_name(name).map_err(|error| error.in_field("name"))?;
        let mut tx = self.write_accounts().await?;
        require_free_name(&tx.groups().await?, name, None)?;
        let id = tx.insert_group(name).await?;
        tx.audit(actor.name(), "create_group", name).await?;
        tx.commit().await.map(|()| id)
    }

    pub async fn change_group(
        &self,
        actor: &Actor,
        id: GroupId,
        edit: impl Into<Edit<GroupSettings>>,
    ) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.write_accounts().await?;
        let groups = tx.groups().await?;
        let before = groups.iter().find(|group| group.id == id).ok_or_else(Error::not_found)?;
        let GroupSettings { name, members } = edit.into().onto(&before.into())?;
        let name = clean_name(&name).map_err(|error| error.in_field("name"))?;
        require_free_name(&groups, name, Some(id))?;
        let mut changes = Vec::from_iter((name != before.name).then(|| format!("renamed to {name}")));
        for &user in members.symmetric_difference(&before.members) {
            let act = if members.contains(&user) { "added" } else { "removed" };
            changes.push(format!("{act} {}", tx.user(user).await?.name));
        }
        if changes.is_empty() {
            return Ok(());
        }
        tx.update_group(id, name, &members).await?;
        tx.audit(actor.name(), "change_group", &format!("{}: {}", before.name, changes.join(", "))).await?;
        tx.commit().await?;
        self.take_back_lost_items(actor).await
    }

    /// No run opens: one that had no other group is left to admins. One that is gone already is no error.
    pub async fn delete_group(&self, actor: &Actor, id: GroupId) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.write_accounts().await?;
        tx.lock(Lock::Arrivals).await?;
        let Some(group) = tx.groups().await?.into_iter().find(|group| group.id == id) else { return Ok(()) };
        tx.delete_group(id).await?;
        tx.audit(actor.name(), "delete_group", &group.name).await?;
        tx.commit().await?;
        self.take_back_lost_items(actor).await
    }
}
