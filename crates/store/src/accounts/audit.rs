//! The audit log.

use stepmark_model::Result;

use crate::db::{from_row, params};
use crate::{Conn, Tx, now};

pub struct AuditEntry {
    pub id: i64,
    pub at: i64,
    pub actor: String,
    pub action: String,
    pub detail: String,
}

from_row!(AuditEntry { id, at, actor, action, detail });

impl Conn {
    /// The newest first, from the one with the id `from` back.
    pub async fn audit_log(
        &mut self,
        action: Option<&str>,
        from: i64,
        limit: i64,
    ) -> Result<Vec<AuditEntry>> {
        let sql = "SELECT id, at, actor, action, detail FROM audit WHERE id <= $1 AND action = COALESCE($2, action) ORDER BY id DESC LIMIT $3";
        self.all(sql, params![from, action, limit]).await
    }

    pub async fn audited_actions(&mut self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT action FROM audit ORDER BY action", params![]).await
    }
}

impl Tx {
    pub async fn audit(&mut self, actor: &str, action: &str, detail: &str) -> Result<()> {
        let sql = "INSERT INTO audit (at, actor, action, detail) VALUES ($1, $2, $3, $4)";
        self.execute(sql, params![now(), actor, action, detail]).await.map(drop)
    }
}
