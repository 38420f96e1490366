//! Signing in and out, and finding who a request comes from.

use std::net::IpAddr;

use stepmark_model::{Client, Error, ErrorKind, Result, SignIn, User, UserId, phrase};
use stepmark_store::{DAY_MS, Tx, now};

use super::require_owner;
use crate::{Actor, Service, secret};

pub const SIGN_IN_DAYS: i64 = 30;
const THROTTLE_MINUTES: i64 = 15;
const ATTEMPTS_PER_NAME: i64 = 10;
/// Higher, since a whole office may share one address.
const ATTEMPTS_PER_ADDRESS: i64 = 100;

pub(crate) fn throttle_key(name: &str) -> String {
    format!("name {}", secret::hash(&name.trim().to_lowercase()))
}

/// Returns the secret for the cookie.
pub(crate) async fn start_sign_in(tx: &mut Tx, user: &User) -> Result<String> {
    let cookie = secret::random()?;
    tx.insert_sign_in(&secret::hash(&cookie), user.id, now() + SIGN_IN_DAYS * DAY_MS).await?;
    tx.audit(&user.name, "sign_in", "").await?;
    Ok(cookie)
}

fn wrong_password() -> Error {
    Error::invalid(phrase!("The name or password is wrong.", "用户名或密码不正确。"))
}

/// The user and their password hash, if they can sign in.
async fn active_account(tx: &mut Tx, name: &str) -> Result<Option<(User, String)>> {
    let found = tx.user_by_name(name.trim()).await?;
    Ok(found.filter(|(user, _)| user.active).and_then(|(user, hash)| Some((user, hash?))))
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
    pub async fn sign_in(&self, name: &str, password: &str, from: Option<IpAddr>) -> Result<String> {
        let checked = self.check_password(name, password, from).await?;
        let mut tx = self.write_accounts().await?;
        let user = checked.confirm(&mut tx).await?;
        let cookie = start_sign_in(&mut tx, &user).await?;
        tx.commit().await?;
        Ok(cookie)
    }

    pub(crate) async fn check_password(
        &self,
        name: &str,
        password: &str,
        from: Option<IpAddr>,
    ) -> Result<CheckedPassword> {
        let by_address = from.map(|address| format!("address {address}"));
        let window = THROTTLE_MINUTES * 60_000;
        // Counted before the check, so that parallel guesses cannot outrun the count.
        let mut tx = self.write_accounts().await?;
        let address_throttled = match &by_address {
            Some(key) => tx.count_attempt(key, window).await? > ATTEMPTS_PER_ADDRESS,
            None => false,
        };
        // A throttled address counts against no name, or it could go on locking people out.
        let throttled =
            address_throttled || tx.count_attempt(&throttle_key(name), window).await? > ATTEMPTS_PER_NAME;
        let hash = active_account(&mut tx, name).await?.map(|(_, hash)| hash);
        tx.commit().await?;
        if throttled {
            let message = phrase!(
                "Too many attempts. Try again in {THROTTLE_MINUTES} minutes.",
                "尝试次数过多，请 {THROTTLE_MINUTES} 分钟后再试。"
            );
            return Err(Error::new(ErrorKind::Throttled, message));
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

    /// Says where the sign-in with this new cookie comes from, for its owner to know it by.
    pub async fn describe_sign_in(&self, cookie: &str, client: &Client) -> Result<()> {
        let mut tx = self.store.write().await?;
        tx.describe_sign_in(&secret::hash(cookie), client).await?;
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
