//! Signing in and out, and finding who a request comes from.

use stepmark_model::{Client, Error, ErrorKind, Result, SignIn, User, UserId, phrase};
use stepmark_store::{DAY_MS, Tx, now};

use super::require_owner;
use super::ways_in::require_password_allowed;
use crate::{Actor, Service, secret};

pub const SIGN_IN_DAYS: i64 = 30;
const THROTTLE_MINUTES: i64 = 15;
const THROTTLE_MS: i64 = THROTTLE_MINUTES * 60_000;
const ATTEMPTS_PER_NAME: i64 = 10;
/// Higher, since a whole office may share one address.
const ATTEMPTS_PER_ADDRESS: i64 = 100;

pub(crate) fn throttle_key(name: &str) -> String {
    format!("name {}", secret::hash(&name.trim().to_lowercase()))
}

/// Each `way` of signing in has its own count, so that a provider that is down locks no password out.
pub(super) fn address_key(way: &str, client: &Client) -> Option<String> {
    client.address.as_ref().map(|address| format!("{way} {address}"))
}

/// Counts this attempt too.
pub(super) async fn is_address_throttled(tx: &mut Tx, key: Option<&str>) -> Result<bool> {
    match key {
        Some(key) => Ok(tx.count_attempt(key, THROTTLE_MS).await? > ATTEMPTS_PER_ADDRESS),
        None => Ok(false),
    }
}

pub(super) fn too_many_attempts() -> Error {
    let message = phrase!(
        "Too many attempts. Try again in {THROTTLE_MINUTES} minutes.",
        "尝试次数过多，请 {THROTTLE_MINUTES} 分钟后再试。"
    );
    Error::new(ErrorKind::Throttled, message)
}

/// Returns the secret for the cookie.
pub(super) async fn start_sign_in_for(
    tx: &mut Tx,
    user: &User,
    lifetime_ms: i64,
    client: &Client,
) -> Result<String> {
    let cookie = secret::random()?;
    tx.insert_sign_in(&secret::hash(&cookie), user.id, now() + lifetime_ms, client).await?;
    tx.audit(&user.name, "sign_in", "").await?;
    Ok(cookie)
}

/// Likewise, for someone who gave or chose a password.
pub(super) async fn start_password_sign_in(tx: &mut Tx, user: &User, client: &Client) -> Result<String> {
    require_password_allowed(tx, user.role).await?;
    start_sign_in_for(tx, user, SIGN_IN_DAYS * DAY_MS, client).await
}

fn wrong_password() -> Error {
    Error::invalid(phrase!("The name or password is wrong.", "用户名或密码不正确。"))
}

/// The user and their password hash, if they can sign in.
async fn active_account(tx: &mut Tx, name: &str) -> Result<Option<(User, String)>> {
    let found = tx.user_by_name(name.trim()).await?;
    Ok(found.filter(|(user, _)| user.active).and_then(|(user, hash)| Some((user, hash?))))
}

/// It changes whenever their password is changed or ended.
pub(super) async fn password_stamp(tx: &mut Tx, user: &User) -> Result<String> {
    Ok(secret::hash(&active_account(tx, &user.name).await?.map(|(_, hash)| hash).unwrap_or_default()))
}

/// A password that was right when it was looked up. Hashing takes long enough for a reset to come between.
pub(crate) struct CheckedPassword {
    name: String,
    hash: String,
    by_address: Option<String>,
}

impl CheckedPassword {
    /// The user, if the password still stands. `tx` holds the accounts lock.
    pub(crate) async fn confirm(self, tx: &mut Tx) -> Result<User> {
        let account = active_account(tx, &self.name).await?;
        let (user, _) = account.filter(|(_, hash)| *hash == self.hash).ok_or_else(wrong_password)?;
        tx.forget_attempts(&throttle_key(&self.name)).await?;
        if let Some(key) = &self.by_address {
            tx.uncount_attempt(key).await?;
        }
        Ok(user)
    }
}

impl Service {
    /// Returns the secret for the cookie.
    pub async fn sign_in(&self, name: &str, password: &str, client: &Client) -> Result<String> {
        let checked = self.check_password(name, password, address_key("password", client)).await?;
        let mut tx = self.write_accounts().await?;
        let user = checked.confirm(&mut tx).await?;
        let cookie = start_password_sign_in(&mut tx, &user, client).await?;
        tx.commit().await?;
        Ok(cookie)
    }

    pub(crate) async fn check_password(
        &self,
        name: &str,
        password: &str,
        by_address: Option<String>,
    ) -> Result<CheckedPassword> {
        // Counted before the check, so that parallel guesses cannot outrun the count.
        let mut tx = self.write_accounts().await?;
        let address_throttled = is_address_throttled(&mut tx, by_address.as_deref()).await?;
        // A throttled address counts against no name, or it could go on locking people out.
        let throttled = address_throttled
            || tx.count_attempt(&throttle_key(name), THROTTLE_MS).await? > ATTEMPTS_PER_NAME;
        let hash = active_account(&mut tx, name).await?.map(|(_, hash)| hash);
        tx.commit().await?;
        if throttled {
            return Err(too_many_attempts());
        }
        let matches = secret::password_matches(password, hash.clone()).await?;
        let hash = hash.filter(|_| matches).ok_or_else(wrong_password)?;
        Ok(CheckedPassword { name: name.to_owned(), hash, by_address })
    }

    pub async fn sign_out(&self, cookie: &str) -> Result<()> {
        let mut tx = self.store.write().await?;
        tx.delete_sign_in(&secret::hash(cookie)).await?;
        tx.commit().await
    }

    /// The newest first, each with whether it is the one of that `cookie`.
    pub async fn sign_ins(&self, actor: &Actor, user: UserId, cookie: &str) -> Result<Vec<(SignIn, bool)>> {
        require_owner(actor, user)?;
        let (all, current) = (self.store.read().await?.sign_ins(user).await?, secret::hash(cookie));
        let marked = |sign_in: SignIn| {
            let is_current = sign_in.key == current;
            (sign_in, is_current)
        };
        Ok(all.into_iter().map(marked).collect())
    }

    /// The user's sign-ins with these keys. One that has ended already is no error.
    pub async fn end_sign_ins(&self, actor: &Actor, user: UserId, keys: &[String]) -> Result<()> {
        require_owner(actor, user)?;
        let mut tx = self.write_accounts().await?;
        let (name, mut chosen) = (tx.user(user).await?.name, tx.sign_ins(user).await?);
        chosen.retain(|each| keys.contains(&each.key));
        for each in &chosen {
            tx.delete_sign_in(&each.key).await?;
        }
        if !chosen.is_empty() {
            tx.audit(actor.name(), "end_sign_ins", &format!("{} of {name}", chosen.len())).await?;
        }
        tx.commit().await
    }

    pub async fn actor_for_cookie(&self, cookie: &str) -> Result<Actor> {
        let user = self.store.read().await?.signed_in_user(&secret::hash(cookie)).await?;
        Ok(user.map_or(Actor::SignedOut, Actor::Person))
    }
}
