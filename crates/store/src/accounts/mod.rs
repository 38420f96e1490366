//! Users, sign-ins, invitations and API tokens.

mod audit;

pub use self::audit::AuditEntry;

use stepmark_model::{Invitation, InvitationId, Keyed, Result, Role, Token, TokenId, User, UserId};

use crate::db::{from_row, params};
use crate::{Conn, Tx, now};

pub(crate) const USER: &str = "u.id, u.name, u.role, u.active, u.created_at";
const TOKEN: &str = "t.id, t.user_id, t.name, t.traces_only, t.created_at, t.last_used_at";
const INVITATION: &str = "id, role, user_id, first_admin, expires_at";

from_row!(User { id, name, role: keyed, active, created_at });
from_row!(Token { id, user_id, name, traces_only, created_at, last_used_at });
from_row!(Invitation { id, role: keyed, user_id, first_admin, expires_at });

impl Conn {
    pub async fn users(&mut self) -> Result<Vec<User>> {
        self.all(&format!("SELECT {USER} FROM users u ORDER BY u.name_key"), params![]).await
    }

    pub async fn user(&mut self, id: UserId) -> Result<User> {
        self.one(&format!("SELECT {USER} FROM users u WHERE u.id = $1"), params![id]).await
    }

    /// The user of that name in any letter case, with their password hash.
    pub async fn user_by_name(&mut self, name: &str) -> Result<Option<(User, Option<String>)>> {
        let sql = format!("SELECT {USER}, u.password_hash FROM users u WHERE u.name_key = $1");
        let found = self.all_by("password_hash", &sql, params![&name.to_lowercase()]).await?.pop();
        Ok(found.map(|(hash, user)| (user, hash)))
    }

    pub async fn active_admins(&mut self) -> Result<i64> {
        self.one("SELECT COUNT(*) FROM users WHERE active AND role = 'admin'", params![]).await
    }

    pub async fn signed_in_user(&mut self, secret_hash: &str) -> Result<Option<User>> {
        let sql = format!(
            "SELECT {USER} FROM sign_ins s JOIN users u ON u.id = s.user_id
             WHERE s.secret_hash = $1 AND s.expires_at > $2 AND u.active"
        );
        self.optional(&sql, params![secret_hash, now()]).await
    }

    pub async fn invitation(&mut self, secret_hash: &str) -> Result<Option<Invitation>> {
        let sql = format!("SELECT {INVITATION} FROM invitations WHERE secret_hash = $1 AND expires_at > $2");
        self.optional(&sql, params![secret_hash, now()]).await
    }

    pub async fn open_invitations(&mut self) -> Result<Vec<Invitation>> {
        let sql = format!(
            "SELECT {INVITATION} FROM invitations WHERE expires_at > $1 AND NOT first_admin ORDER BY id"
        );
        self.all(&sql, params![now()]).await
    }

    pub async fn tokens(&mut self, user: UserId) -> Result<Vec<Token>> {
        self.all(&format!("SELECT {TOKEN} FROM tokens t WHERE t.user_id = $1 ORDER BY t.id"), params![user])
            .await
    }

    pub async fn token_with_user(&mut self, secret_hash: &str) -> Result<Option<(Token, User)>> {
        let sql = format!("SELECT {TOKEN} FROM tokens t WHERE t.secret_hash = $1");
        let Some(token) = self.optional::<Token>(&sql, params![secret_hash]).await? else { return Ok(None) };
        let user = self.user(token.user_id).await?;
        Ok(user.active.then_some((token, user)))
    }
}

impl Tx {
    pub async fn insert_user(&mut self, name: &str, role: Role, password_hash: Option<&str>) -> Result<User> {
        let sql = "INSERT INTO users (name, name_key, role, password_hash, active, created_at)
                   VALUES ($1, $2, $3, $4, TRUE, $5) RETURNING id, name, role, active, created_at";
        self.one(sql, params![name, &name.to_lowercase(), role.key(), password_hash, now()]).await
    }

    pub async fn update_user(&mut self, user: &User) -> Result<()> {
        let sql = "UPDATE users SET role = $2, active = $3 WHERE id = $1";
        self.execute(sql, params![user.id, user.role.key(), user.active]).await.map(drop)
    }

    pub async fn set_password_hash(&mut self, user: UserId, hash: Option<&str>) -> Result<()> {
        self.execute("UPDATE users SET password_hash = $2 WHERE id = $1", params![user, hash]).await.map(drop)
    }

    pub async fn insert_sign_in(&mut self, secret_hash: &str, user: UserId, expires_at: i64) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE expires_at < $1", params![now()]).await?;
        self.execute(
            "INSERT INTO sign_ins (secret_hash, user_id, expires_at) VALUES ($1, $2, $3)",
            params![secret_hash, user, expires_at],
        )
        .await
        .map(drop)
    }

    pub async fn delete_sign_in(&mut self, secret_hash: &str) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE secret_hash = $1", params![secret_hash]).await.map(drop)
    }

    /// Ends the user's sign-ins, and the links that would reset their password.
    pub async fn end_sign_ins(&mut self, user: UserId) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE user_id = $1", params![user]).await?;
        self.execute("DELETE FROM invitations WHERE user_id = $1", params![user]).await.map(drop)
    }

    /// Counts an attempt under `key`, and returns how many its window of `window_ms` now holds.
    pub async fn count_attempt(&mut self, key: &str, window_ms: i64) -> Result<i64> {
        self.execute("DELETE FROM throttles WHERE expires_at < $1", params![now()]).await?;
        let sql = "INSERT INTO throttles (key, attempts, expires_at) VALUES ($1, 1, $2)
                   ON CONFLICT (key) DO UPDATE SET attempts = throttles.attempts + 1 RETURNING attempts";
        self.one(sql, params![key, now() + window_ms]).await
    }

    pub async fn uncount_attempt(&mut self, key: &str) -> Result<()> {
        self.execute("UPDATE throttles SET attempts = attempts - 1 WHERE key = $1", params![key])
            .await
            .map(drop)
    }

    pub async fn forget_attempts(&mut self, key: &str) -> Result<()> {
        self.execute("DELETE FROM throttles WHERE key = $1", params![key]).await.map(drop)
    }

    pub async fn insert_invitation(
        &mut self,
        secret_hash: &str,
        new: &Invitation,
        by: Option<UserId>,
    ) -> Result<()> {
        let sql = "INSERT INTO invitations (secret_hash, role, user_id, first_admin, created_by, expires_at)
                   VALUES ($1, $2, $3, $4, $5, $6)";
        let values = params![secret_hash, new.role.key(), new.user_id, new.first_admin, by, new.expires_at];
        self.execute(sql, values).await.map(drop)
    }

    pub async fn delete_invitation(&mut self, id: InvitationId) -> Result<()> {
        self.execute("DELETE FROM invitations WHERE id = $1", params![id]).await.map(drop)
    }

    pub async fn delete_invitations_by(&mut self, user: UserId) -> Result<()> {
        self.execute("DELETE FROM invitations WHERE created_by = $1", params![user]).await.map(drop)
    }

    pub async fn insert_token(
        &mut self,
        secret_hash: &str,
        user: UserId,
        name: &str,
        traces_only: bool,
    ) -> Result<()> {
        let sql = "INSERT INTO tokens (secret_hash, user_id, name, traces_only, created_at) VALUES ($1, $2, $3, $4, $5)";
        self.execute(sql, params![secret_hash, user, name, traces_only, now()]).await.map(drop)
    }

    pub async fn touch_token(&mut self, id: TokenId) -> Result<()> {
        self.execute("UPDATE tokens SET last_used_at = $2 WHERE id = $1", params![id, now()]).await.map(drop)
    }

    /// Deletes one of the user's tokens, or with no `id` all of them. Returns how many.
    pub async fn delete_tokens(&mut self, user: UserId, id: Option<TokenId>) -> Result<u64> {
        self.execute("DELETE FROM tokens WHERE user_id = $1 AND id = COALESCE($2, id)", params![user, id])
            .await
    }

    /// Leaves those that can only send traces.
    pub async fn delete_reading_tokens(&mut self, user: UserId) -> Result<()> {
        self.execute("DELETE FROM tokens WHERE user_id = $1 AND NOT traces_only", params![user])
            .await
            .map(drop)
    }
}
