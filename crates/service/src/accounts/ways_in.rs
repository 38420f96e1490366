//! How each person may sign in, and how long that holds.

use std::collections::BTreeSet;

use stepmark_model::{Error, Identity, Phrase, Result, Role, SsoSettings, User, UserId, WayIn, phrase};
use stepmark_store::{Conn, DAY_MS, Tx, now};

use super::require_owner;
use crate::{Actor, Service};

pub const SSO_SETTING: &str = "sso";

/// How one person signs in.
#[derive(Clone, Debug)]
pub struct Standing {
    pub user: User,
    pub identity: Option<Identity>,
    pub way_in: WayIn,
    /// Nothing says when the provider removes someone, so their tokens rest on their having signed in lately.
    pub are_tokens_paused: bool,
    /// When they will pause, without another sign-in.
    pub tokens_pause_at: Option<i64>,
    is_sso_on: bool,
}

impl Standing {
    fn new(user: User, has_password: bool, identity: Option<Identity>, settings: &SsoSettings) -> Standing {
        let current = identity.as_ref().filter(|identity| identity.issuer == settings.issuer);
        let way_in = match current {
            Some(_) => WayIn::Provider,
            None if has_password && settings.allows_password(user.role) => WayIn::Password,
            None => WayIn::Missing,
        };
        let tokens_pause_at = current
            .filter(|identity| !identity.is_turned_away)
            .map(|identity| identity.signed_in_at.unwrap_or(identity.linked_at))
            .map(|seen_at| seen_at + i64::from(settings.token_days) * DAY_MS)
            .filter(|at| *at > now());
        let are_tokens_paused = match way_in {
            WayIn::Provider => tokens_pause_at.is_none(),
            WayIn::Password => false,
            // An account with neither is a program's.
            WayIn::Missing => has_password || identity.is_some(),
        };
        Standing { user, identity, way_in, are_tokens_paused, tokens_pause_at, is_sso_on: settings.is_on() }
    }

    pub fn follows_rules(&self) -> bool {
        self.identity.as_ref().is_some_and(Identity::follows_rules)
    }

    pub fn lacks_role(&self) -> bool {
        self.identity.as_ref().is_some_and(Identity::lacks_role)
    }

    /// An ID that nobody has signed in with is no proof.
    pub fn is_sure_of_way_in(&self) -> bool {
        self.way_in != WayIn::Missing && !self.identity.as_ref().is_some_and(Identity::is_untried)
    }

    /// While their tokens are paused, says so and what would end it.
    pub fn pause_notice(&self) -> Option<Phrase> {
        self.are_tokens_paused.then(|| match self.way_in {
            WayIn::Missing if self.is_sso_on => phrase!(
                "This account has no way in, so its API tokens that can read are paused. An admin can link it.",
                "此账号目前无法登录，因此其可读取数据的 API 令牌已暂停。管理员可以关联该账号。"
            ),
            WayIn::Missing => phrase!(
                "Single sign-on is off, so this account's API tokens that can read are paused. An admin can turn it on again, or reset the account's sign-in, which ends them.",
                "单点登录已关闭，因此此账号可读取数据的 API 令牌已暂停。管理员可以重新开启，或重置该账号的登录方式（这些令牌将随之失效）。"
            ),
            _ => phrase!(
                "This account's API tokens that can read are paused until its next sign-in.",
                "此账号可读取数据的 API 令牌已暂停，再次登录后恢复。"
            ),
        })
    }
}

pub async fn sso_settings(conn: &mut Conn) -> Result<SsoSettings> {
    Ok(conn.setting(SSO_SETTING).await?.unwrap_or_default())
}

pub async fn standings(conn: &mut Conn) -> Result<Vec<Standing>> {
    let (settings, identities) = (sso_settings(conn).await?, conn.identities().await?);
    let with_passwords = BTreeSet::from_iter(conn.users_with_passwords().await?);
    let standing = |user: User| {
        let found = identities.binary_search_by_key(&user.id, |identity| identity.user_id);
        let identity = found.ok().map(|index| identities[index].clone());
        let has_password = with_passwords.contains(&user.id);
        Standing::new(user, has_password, identity, &settings)
    };
    Ok(conn.users().await?.into_iter().map(standing).collect())
}

/// The active ones, without those whom the rules turn away.
pub async fn admins(conn: &mut Conn) -> Result<Vec<Standing>> {
    let mut all = standings(conn).await?;
    all.retain(|each| each.user.active && each.user.role == Role::Admin && !each.lacks_role());
    Ok(all)
}

pub async fn standing_of(conn: &mut Conn, user: User) -> Result<Standing> {
    let has_password = conn.user_by_name(&user.name).await?.is_some_and(|(_, hash)| hash.is_some());
    let identity = conn.identity_of(user.id).await?;
    Ok(Standing::new(user, has_password, identity, &sso_settings(conn).await?))
}

pub async fn require_password_allowed(conn: &mut Conn, role: Role) -> Result<()> {
    let settings = sso_settings(conn).await?;
    if settings.allows_password(role) {
        return Ok(());
    }
    let message = phrase!(
        "Passwords are switched off for this account. Sign in with {name}, once an admin has linked it.",
        "此账号已不能使用密码。请在管理员完成关联后通过 {name} 登录。",
        name = &settings.name
    );
    Err(Error::forbidden(message).caused_by("to allow them: stepmark sso set --passwords everyone"))
}

/// Those that began with a password or a provider which is no longer allowed.
pub async fn end_barred_sign_ins(tx: &mut Tx) -> Result<()> {
    for each in standings(tx).await? {
        if each.way_in == WayIn::Missing {
            tx.delete_sign_ins(each.user.id).await?;
        }
    }
    Ok(())
}

impl Service {
    /// For anyone, since the sign-in page rests on them. They hold no secret.
    pub async fn sso_settings(&self) -> Result<SsoSettings> {
        sso_settings(&mut self.store.read().await?).await
    }

    /// By name.
    pub async fn standings(&self, actor: &Actor) -> Result<Vec<Standing>> {
        actor.require(Role::Admin)?;
        standings(&mut self.store.read().await?).await
    }

    pub async fn standing(&self, actor: &Actor, user: UserId) -> Result<Standing> {
        require_owner(actor, user)?;
        let mut conn = self.store.read().await?;
        let user = conn.user(user).await?;
        standing_of(&mut conn, user).await
    }
}
