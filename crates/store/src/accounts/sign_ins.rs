//! Sign-ins, and the attempts at them.

use stepmark_model::{Client, Result, SignIn, User, UserId};

use super::USER;
use crate::db::{from_row, params};
use crate::{Conn, Tx, now};

from_row!(Client { address, browser });
from_row!(SignIn { key = "secret_hash", started_at, expires_at, client: nested });

impl Conn {
    pub async fn signed_in_user(&mut self, secret_hash: &str) -> Result<Option<User>> {
        let sql = format!(
            "SELECT {USER} FROM sign_ins s JOIN users u ON u.id = s.user_id
             WHERE s.secret_hash = $1 AND s.expires_at > $2 AND u.active"
        );
        self.optional(&sql, params![secret_hash, now()]).await
    }

    /// The newest first.
    pub async fn sign_ins(&mut self, user: UserId) -> Result<Vec<SignIn>> {
        let sql = "SELECT * FROM sign_ins WHERE user_id = $1 AND expires_at > $2 ORDER BY started_at DESC NULLS LAST, secret_hash";
        self.all(sql, params![user, now()]).await
    }
}

impl Tx {
    pub async fn insert_sign_in(
        &mut self,
        secret_hash: &str,
        user: UserId,
        expires_at: i64,
        client: &Client,
    ) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE expires_at < $1", params![now()]).await?;
        let sql = "INSERT INTO sign_ins (secret_hash, user_id, expires_at, started_at, address, browser)
                   VALUES ($1, $2, $3, $4, $5, $6)";
        let values = params![secret_hash, user, expires_at, now(), &client.address, &client.browser];
        self.execute(sql, values).await.map(drop)
    }

    pub async fn delete_sign_in(&mut self, secret_hash: &str) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE secret_hash = $1", params![secret_hash]).await.map(drop)
    }

    pub async fn delete_sign_ins(&mut self, user: UserId) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE user_id = $1", params![user]).await.map(drop)
    }

    /// Ends the user's sign-ins, and the links that would reset their password.
    pub async fn end_sign_ins(&mut self, user: UserId) -> Result<()> {
        self.delete_sign_ins(user).await?;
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
}
