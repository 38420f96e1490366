//! What is archived. A thing's key is its id, or a suite's name.

mod deleting;
mod removal;
mod renaming;

pub use self::deleting::Dependents;
pub use self::removal::Removable;
pub(crate) use self::removal::WORKED_ON;

use std::collections::HashSet;

use stepmark_model::{Keyed, Result, ThingKind};

use crate::db::params;
use crate::{Conn, Tx};

impl Conn {
    pub async fn archived_keys(&mut self, kind: ThingKind) -> Result<HashSet<String>> {
        Ok(self
            .all("SELECT key FROM archived WHERE kind = $1", params![kind.key()])
            .await?
            .into_iter()
            .collect())
    }
}

impl Tx {
    pub async fn archive(&mut self, kind: ThingKind, key: &str, was_open: bool) -> Result<()> {
        let sql = "INSERT INTO archived (kind, key, was_open) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.execute(sql, params![kind.key(), key, was_open]).await.map(drop)
    }

    /// Whether it was open until it was archived. Nothing if it was not archived.
    pub async fn unarchive(&mut self, kind: ThingKind, key: &str) -> Result<Option<bool>> {
        let sql = "DELETE FROM archived WHERE kind = $1 AND key = $2 RETURNING was_open";
        self.optional(sql, params![kind.key(), key]).await
    }
}
