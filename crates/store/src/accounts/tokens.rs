//! API tokens.

use stepmark_model::{Result, Token, TokenId, TokenLimits, TokenScope, User, UserId};

use crate::db::{FromRow, Row, from_row, params, to_json};
use crate::{Conn, Tx, now};

const TOKEN: &str = "t.id, t.user_id, t.name, t.created_at, t.last_used_at,
    t.traces_only, t.read_only, t.expires_at, t.run_patterns, t.restricts_to";

from_row!(Token { id, user_id, name, limits: nested, created_at, last_used_at });

impl FromRow for TokenLimits {
    fn from_row(row: &Row) -> Result<Self> {
        let scope = match (row.get("traces_only")?, row.get("read_only")?) {
            (true, _) => TokenScope::TracesOnly,
            (false, true) => TokenScope::ReadOnly,
            (false, false) => TokenScope::Everything,
        };
        Ok(TokenLimits {
            scope,
            expires_at: row.get("expires_at")?,
            runs: row.json("run_patterns")?,
            restricts_to: row.json("restricts_to")?,
        })
    }
}

impl Conn {
    pub async fn tokens(&mut self, user: UserId) -> Result<Vec<Token>> {
        self.all(&format!("SELECT {TOKEN} FROM tokens t WHERE t.user_id = $1 ORDER BY t.id"), params![user])
            .await
    }

    pub async fn token_with_user(&mut self, secret_hash: &str) -> Result<Option<(Token, User)>> {
        let sql = format!(
            "SELECT {TOKEN} FROM tokens t WHERE t.secret_hash = $1 AND (t.expires_at IS NULL OR t.expires_at > $2)"
        );
        let Some(token) = self.optional::<Token>(&sql, params![secret_hash, now()]).await? else {
            return Ok(None);
        };
        let user = self.user(token.user_id).await?;
        Ok(user.active.then_some((token, user)))
    }
}

impl Tx {
    pub async fn insert_token(
        &mut self,
        secret_hash: &str,
        user: UserId,
        name: &str,
        limits: &TokenLimits,
    ) -> Result<()> {
        let sql = "INSERT INTO tokens (secret_hash, user_id, name, created_at, traces_only, read_only, expires_at, run_patterns, restricts_to)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)";
        let TokenLimits { scope, expires_at, runs, restricts_to } = limits;
        let (traces_only, read_only) = (*scope == TokenScope::TracesOnly, *scope == TokenScope::ReadOnly);
        let limits = params![traces_only, read_only, *expires_at, &to_json(runs)?, &to_json(restricts_to)?];
        self.execute(sql, [params![secret_hash, user, name, now()], limits].concat()).await.map(drop)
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
