//! The filters that people have given a name.

use stepmark_model::{Filter, Result, UserId};

use crate::db::{from_row, params, to_json};
use crate::{Conn, Tx};

#[derive(Clone, Debug, PartialEq)]
pub struct SavedFilter {
    pub name: String,
    pub filter: Filter,
    pub owner_id: UserId,
    pub owner: String,
    /// Whether everyone is offered it.
    pub is_shared: bool,
}

from_row!(SavedFilter { name, filter: json, owner_id, owner, is_shared });

impl Conn {
    /// The person's own, and then those that others share.
    pub async fn saved_filters(&mut self, user: UserId) -> Result<Vec<SavedFilter>> {
        let sql = "SELECT f.name, f.filter, u.id AS owner_id, u.name AS owner, f.is_shared FROM saved_filters f
                   JOIN users u ON u.id = f.user_id WHERE u.id = $1 OR f.is_shared ORDER BY u.id <> $1, f.name, u.id";
        self.all(sql, params![user]).await
    }
}

impl Tx {
    /// False if the name is taken.
    pub async fn save_filter(&mut self, user: UserId, name: &str, filter: &Filter) -> Result<bool> {
        let sql =
            "INSERT INTO saved_filters (user_id, name, filter) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        Ok(self.execute(sql, params![user, name, &to_json(filter)?]).await? > 0)
    }

    pub async fn share_filter(&mut self, owner: UserId, name: &str, is_shared: bool) -> Result<()> {
        let sql = "UPDATE saved_filters SET is_shared = $3 WHERE user_id = $1 AND name = $2";
        self.execute(sql, params![owner, name, is_shared]).await.map(drop)
    }

    pub async fn forget_filter(&mut self, user: UserId, name: &str) -> Result<()> {
        self.execute("DELETE FROM saved_filters WHERE user_id = $1 AND name = $2", params![user, name])
            .await
            .map(drop)
    }
}
