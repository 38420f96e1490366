//! Groups of people.

use std::collections::BTreeSet;

use stepmark_model::{Group, GroupId, Result, UserId};

use crate::db::params;
use crate::{Conn, Tx};

impl Conn {
    /// By name.
    pub async fn groups(&mut self) -> Result<Vec<Group>> {
        let members: Vec<(GroupId, UserId)> = self
            .pairs(["group_id", "user_id"], "SELECT group_id, user_id FROM group_members", params![])
            .await?;
        let names = self
            .pairs(["id", "name"], "SELECT id, name FROM user_groups ORDER BY name_key", params![])
            .await?;
        let group = |(id, name)| {
            let own = members.iter().filter(|(group, _)| *group == id);
            Group { id, name, members: own.map(|(_, user)| *user).collect() }
        };
        Ok(names.into_iter().map(group).collect())
    }
}

/// The caller of each holds the lock on accounts.
impl Tx {
    pub async fn insert_group(&mut self, name: &str) -> Result<GroupId> {
        let sql = "INSERT INTO user_groups (name, name_key) VALUES ($1, $2) RETURNING id";
        self.one(sql, params![name, &name.to_lowercase()]).await
    }

    pub async fn update_group(&mut self, id: GroupId, name: &str, members: &BTreeSet<UserId>) -> Result<()> {
        let sql = "UPDATE user_groups SET name = $2, name_key = $3 WHERE id = $1";
        self.execute(sql, params![id, name, &name.to_lowercase()]).await?;
        self.execute("DELETE FROM group_members WHERE group_id = $1", params![id]).await?;
        let rows = members.iter().map(|&user| params![id, user]).collect();
        self.insert_all("INSERT INTO group_members (group_id, user_id) VALUES {}", rows).await
    }

    /// Its runs stay restricted.
    pub async fn delete_group(&mut self, id: GroupId) -> Result<()> {
        self.execute("DELETE FROM user_groups WHERE id = $1", params![id]).await.map(drop)
    }
}
