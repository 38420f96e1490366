//! Reading the audit log.

use crate::{Actor, PAGE_SIZE, Service};
use stepmark_model::{Result, Role};
use stepmark_store::AuditEntry;

impl Service {
    /// A page of entries, the newest first, from the one with the id `from` back; and every action that the log has.
    pub async fn audit_log(
        &self,
        actor: &Actor,
        action: Option<&str>,
        from: Option<i64>,
    ) -> Result<(Vec<AuditEntry>, Vec<String>)> {
        actor.require(Role::Admin)?;
        let mut conn = self.store.read().await?;
        Ok((
            conn.audit_log(action, from.unwrap_or(i64::MAX), PAGE_SIZE).await?,
            conn.audited_actions().await?,
        ))
    }
}
