//! Identities at a provider, the rules on its claims, and sign-ins that are under way there.

use serde::Serialize;
use serde::de::DeserializeOwned;
use stepmark_model::{
    Error, Grant, GroupId, Identity, Keyed, Result, RoleSource, SsoRule, SsoRuleId, User, UserId,
};

use super::USER;
use crate::db::{FromRow, Row, from_row, params, to_json};
use crate::{Conn, Tx, now};

const IDENTITIES: &str = "SELECT i.*, u.role_source FROM identities i JOIN users u ON u.id = i.user_id";

from_row!(Identity {
    user_id,
    issuer,
    subject,
    known_as,
    linked_at,
    signed_in_at,
    role_source: keyed,
    is_turned_away,
    given_groups: json
});
from_row!(SsoRule { id, claim, value, grant: nested });

impl FromRow for Grant {
    fn from_row(row: &Row) -> Result<Self> {
        match row.get::<Option<GroupId>>("group_id")? {
            Some(group) => Ok(Grant::Group(group)),
            None => row.keyed("role").map(Grant::Role),
        }
    }
}

impl Conn {
    pub async fn identities(&mut self) -> Result<Vec<Identity>> {
        self.all(&format!("{IDENTITIES} ORDER BY i.user_id"), params![]).await
    }

    pub async fn identity_of(&mut self, user: UserId) -> Result<Option<Identity>> {
        self.optional(&format!("{IDENTITIES} WHERE i.user_id = $1"), params![user]).await
    }

    pub async fn identity(&mut self, issuer: &str, subject: &str) -> Result<Option<Identity>> {
        let sql = format!("{IDENTITIES} WHERE i.issuer = $1 AND i.subject = $2");
        self.optional(&sql, params![issuer, subject]).await
    }

    /// An account that was linked to this person until it was reset.
    pub async fn former_account(&mut self, issuer: &str, subject: &str) -> Result<Option<User>> {
        let sql = format!(
            "SELECT {USER} FROM users u WHERE u.former_issuer = $1 AND u.former_subject = $2 ORDER BY u.id LIMIT 1"
        );
        self.optional(&sql, params![issuer, subject]).await
    }

    pub async fn role_source(&mut self, user: UserId) -> Result<RoleSource> {
        let rows = self.rows("SELECT role_source FROM users WHERE id = $1", params![user]).await?;
        rows.first().ok_or_else(Error::not_found)?.keyed("role_source")
    }

    pub async fn sso_rules(&mut self) -> Result<Vec<SsoRule>> {
        self.all("SELECT * FROM sso_rules ORDER BY id", params![]).await
    }
}

/// The caller of each holds the lock on accounts.
impl Tx {
    /// It replaces the one that the account has.
    pub async fn save_identity(&mut self, identity: &Identity) -> Result<()> {
        self.delete_identity(identity.user_id).await?;
        self.set_role_source(identity.user_id, identity.role_source).await?;
        let sql = "UPDATE users SET former_issuer = NULL, former_subject = NULL WHERE id = $1";
        self.execute(sql, params![identity.user_id]).await?;
        let sql = "INSERT INTO identities (user_id, issuer, subject, known_as, linked_at, signed_in_at, is_turned_away, given_groups)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
        let values = params![
            identity.user_id,
            &identity.issuer,
            &identity.subject,
            &identity.known_as,
            identity.linked_at,
            identity.signed_in_at,
            identity.is_turned_away,
            &to_json(&identity.given_groups)?
        ];
        self.execute(sql, values).await.map(drop)
    }

    pub async fn set_role_source(&mut self, user: UserId, source: RoleSource) -> Result<()> {
        let sql = "UPDATE users SET role_source = $2 WHERE id = $1";
        self.execute(sql, params![user, source.key()]).await.map(drop)
    }

    /// The account remembers whose it was.
    pub async fn end_identity(&mut self, identity: &Identity) -> Result<()> {
        let sql = "UPDATE users SET former_issuer = $2, former_subject = $3 WHERE id = $1";
        self.execute(sql, params![identity.user_id, &identity.issuer, &identity.subject]).await?;
        self.delete_identity(identity.user_id).await
    }

    async fn delete_identity(&mut self, user: UserId) -> Result<()> {
        self.execute("DELETE FROM identities WHERE user_id = $1", params![user]).await.map(drop)
    }

    pub async fn insert_sso_rule(&mut self, claim: &str, value: &str, grant: Grant) -> Result<()> {
        let (role, group) = match grant {
            Grant::Role(role) => (Some(role.key()), None),
            Grant::Group(group) => (None, Some(group)),
        };
        let sql = "INSERT INTO sso_rules (claim, value, role, group_id) VALUES ($1, $2, $3, $4)";
        self.execute(sql, params![claim, value, role, group]).await.map(drop)
    }

    pub async fn delete_sso_rule(&mut self, id: SsoRuleId) -> Result<()> {
        self.execute("DELETE FROM sso_rules WHERE id = $1", params![id]).await.map(drop)
    }

    /// Those of linked accounts then last no longer than `lifetime_ms`.
    pub async fn shorten_linked_sign_ins(&mut self, lifetime_ms: i64) -> Result<()> {
        let sql = "UPDATE sign_ins SET expires_at = started_at + $1
                   WHERE expires_at > started_at + $1 AND user_id IN (SELECT user_id FROM identities)";
        self.execute(sql, params![lifetime_ms]).await.map(drop)
    }

    pub async fn insert_sso_attempt(
        &mut self,
        secret_hash: &str,
        stage: &impl Serialize,
        expires_at: i64,
    ) -> Result<()> {
        self.execute("DELETE FROM sso_attempts WHERE expires_at < $1", params![now()]).await?;
        let sql = "INSERT INTO sso_attempts (secret_hash, stage, expires_at) VALUES ($1, $2, $3)";
        self.execute(sql, params![secret_hash, &to_json(stage)?, expires_at]).await.map(drop)
    }

    /// Uses it up, and returns its stage.
    pub async fn take_sso_attempt<T: DeserializeOwned>(&mut self, secret_hash: &str) -> Result<Option<T>> {
        let sql = "DELETE FROM sso_attempts WHERE secret_hash = $1 AND expires_at > $2 RETURNING stage";
        self.rows(sql, params![secret_hash, now()]).await?.first().map(|row| row.json("stage")).transpose()
    }
}
