//! The filters that each person has given a name.

use stepmark_model::{Filter, Result, UserId};

use crate::db::{from_row, params, to_json};
use crate::{Conn, Tx};

#[derive(Clone, Debug, PartialEq)]
pub struct SavedFilter {
    pub name: String,
    pub filter: Filter,
}

from_row!(SavedFilter { name, filter: json });

impl Conn {
    pub async fn saved_filters(&mut self, user: UserId) -> Result<Vec<SavedFilter>> {
        self.all("SELECT name, filter FROM saved_filters WHERE user_id = $1 ORDER BY name", params![user])
            .await
    }
}

impl Tx {
    /// False if the name is taken.
    pub async fn save_filter(&mut self, user: UserId, name: &str, filter: &Filter) -> Result<bool> {
        let sql =
            "INSERT INTO saved_filters (user_id, name, filter) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        Ok(self.execute(sql, params![user, name, &to_json(filter)?]).await? > 0)
    }

    pub async fn forget_filter(&mut self, user: UserId, name: &str) -> Result<()> {
        self.execute("DELETE FROM saved_filters WHERE user_id = $1 AND name = $2", params![user, name])
            .await
            .map(drop)
    }
}
