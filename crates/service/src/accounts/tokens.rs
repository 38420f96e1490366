//! API tokens.

use stepmark_model::{Error, Result, Role, Token, TokenId, UserId, phrase};
use stepmark_store::now;

use crate::input::clean_name;
use crate::{Actor, Service, secret};

/// Lets secret scanners recognise a leaked token.
const PREFIX: &str = "smk_";
/// Recording every use would add a write to every request.
const LAST_USE_PRECISION_MS: i64 = 60_000;

/// People manage their own tokens, and admins anyone's.
fn require_owner(actor: &Actor, user: UserId) -> Result<()> {
    actor.require(if actor.id() == Some(user) { Role::Reviewer } else { Role::Admin })
}

#[derive(Clone, Copy, PartialEq)]
pub enum TokenScope {
    /// All that its owner may do.
    Everything,
    TracesOnly,
}

impl Service {
    /// Returns the token, which cannot be shown again.
    pub async fn create_token(
        &self,
        actor: &Actor,
        user: UserId,
        name: &str,
        scope: TokenScope,
    ) -> Result<String> {
        require_owner(actor, user)?;
        let name = clean_name(name)?;
        let token = format!("{PREFIX}{}", secret::random()?);
        let mut tx = self.write_accounts().await?;
        let owner = tx.user(user).await?;
        if !owner.active {
            return Err(Error::invalid(phrase!("That account is deactivated.", "该账号已停用。")));
        }
        let traces_only = scope == TokenScope::TracesOnly;
        if traces_only {
            Actor::TraceSender(owner.clone()).require_importer()?;
        }
        tx.insert_token(&secret::hash(&token), user, name, traces_only).await?;
        tx.audit(actor.name(), "create_token", &format!("{name}, for {}", owner.name)).await?;
        tx.commit().await?;
        Ok(token)
    }

    pub async fn tokens(&self, actor: &Actor, user: UserId) -> Result<Vec<Token>> {
        require_owner(actor, user)?;
        self.store.read().await?.tokens(user).await
    }

    pub async fn revoke_token(&self, actor: &Actor, user: UserId, token: TokenId) -> Result<()> {
        require_owner(actor, user)?;
        let mut tx = self.store.write().await?;
        if tx.delete_tokens(user, Some(token)).await? == 0 {
            return Err(Error::not_found());
        }
        tx.audit(actor.name(), "revoke_token", &token.to_string()).await?;
        tx.commit().await
    }

    pub async fn actor_for_token(&self, token: &str) -> Result<Actor> {
        let found = self.store.read().await?.token_with_user(&secret::hash(token)).await?;
        let Some((token, user)) = found else { return Ok(Actor::SignedOut) };
        if token.last_used_at.is_none_or(|at| now() - at > LAST_USE_PRECISION_MS) {
            let mut tx = self.store.write().await?;
            tx.touch_token(token.id).await?;
            tx.commit().await?;
        }
        Ok(if token.traces_only { Actor::TraceSender(user) } else { Actor::Person(user) })
    }
}
