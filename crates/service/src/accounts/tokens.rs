//! API tokens.

use stepmark_model::{
    Error, ErrorKind, Keyed, Phrase, Result, Role, Token, TokenId, TokenLimits, TokenScope, User, UserId,
    phrase,
};
use stepmark_store::{Conn, DAY_MS, now};

use super::groups::names_of_groups;
use super::ways_in::standing_of;
use super::{deactivated, require_owner};
use crate::input::{clean_name, clean_pattern};
use crate::{Actor, Service, secret};

/// Lets secret scanners recognise a leaked token.
const PREFIX: &str = "smk_";
/// Recording every use would add a write to every request.
const LAST_USE_PRECISION_MS: i64 = 60_000;
const MAX_DAYS: u32 = 3650;

/// For the audit log.
fn in_words(limits: &TokenLimits) -> String {
    let mut parts = vec![limits.scope.key().to_owned()];
    parts.extend(limits.expires_at.map(|at| format!("for {} days", (at - now() + DAY_MS / 2) / DAY_MS)));
    parts.extend((!limits.runs.is_empty()).then(|| format!("only {}", limits.runs.join(" or "))));
    parts.extend((!limits.restricts_to.is_empty()).then(|| "restricting its runs".to_owned()));
    parts.join(", ")
}

/// When a token that is made now, for so many days, expires.
pub fn token_expiry(days: Option<u32>) -> Result<Option<i64>> {
    if days.is_some_and(|days| !(1..=MAX_DAYS).contains(&days)) {
        let message = phrase!("A token lasts 1 to {MAX_DAYS} days.", "令牌的有效期须为 1 至 {MAX_DAYS} 天。");
        return Err(Error::invalid(message).in_field("days"));
    }
    Ok(days.map(|days| now() + i64::from(days) * DAY_MS))
}

async fn why_paused(conn: &mut Conn, owner: &User, scope: TokenScope) -> Result<Option<Phrase>> {
    if !scope.can_pause() {
        return Ok(None);
    }
    Ok(standing_of(conn, owner.clone()).await?.pause_notice())
}

impl Service {
    /// Returns the token, which cannot be shown again.
    pub async fn create_token(
        &self,
        actor: &Actor,
        user: UserId,
        name: &str,
        limits: impl Into<TokenLimits>,
    ) -> Result<String> {
        actor.require(Role::Reviewer)?;
        require_owner(actor, user)?;
        if actor.token_limits().is_some_and(|own| *own != TokenLimits::default()) {
            return Err(Error::forbidden(phrase!(
                "A token with limits cannot make another.",
                "带有限制的令牌不能创建其他令牌。"
            )));
        }
        let (name, mut limits) = (clean_name(name)?, limits.into());
        for pattern in &mut limits.runs {
            *pattern = clean_pattern(pattern).map_err(|error| error.in_field("runs"))?.to_owned();
        }
        let token = format!("{PREFIX}{}", secret::random()?);
        let mut tx = self.write_accounts().await?;
        let owner = tx.user(user).await?;
        if !owner.active {
            return Err(Error::invalid(deactivated()));
        }
        if owner.role == Role::Guest {
            return Err(Error::invalid(phrase!("A guest cannot have a token.", "访客不能拥有令牌。")));
        }
        if limits.scope == TokenScope::TracesOnly || !limits.restricts_to.is_empty() {
            Actor::Token(owner.clone(), limits.clone()).require_importer()?;
        }
        if let Some(why) = why_paused(&mut tx, &owner, limits.scope).await? {
            return Err(Error::invalid(why));
        }
        names_of_groups(&mut tx, &limits.restricts_to).await?;
        tx.insert_token(&secret::hash(&token), user, name, &limits).await?;
        tx.audit(actor.name(), "create_token", &format!("{name}, for {}: {}", owner.name, in_words(&limits)))
            .await?;
        tx.commit().await?;
        Ok(token)
    }

    pub async fn tokens(&self, actor: &Actor, user: UserId) -> Result<Vec<Token>> {
        require_owner(actor, user)?;
        self.store.read().await?.tokens(user).await
    }

    pub async fn revoke_token(&self, actor: &Actor, user: UserId, token: TokenId) -> Result<()> {
        actor.require(Role::Reviewer)?;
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
        let Some((token, user)) = found.filter(|(_, user)| user.role != Role::Guest) else {
            return Ok(Actor::SignedOut);
        };
        if let Some(why) = why_paused(&mut self.store.read().await?, &user, token.limits.scope).await? {
            return Err(Error::new(ErrorKind::SignedOut, why));
        }
        if token.last_used_at.is_none_or(|at| now() - at > LAST_USE_PRECISION_MS) {
            let mut tx = self.store.write().await?;
            tx.touch_token(token.id).await?;
            tx.commit().await?;
        }
        Ok(Actor::Token(user, token.limits))
    }
}
