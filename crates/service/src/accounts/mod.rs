//! Making and managing accounts.

mod audit;
mod groups;
mod sign_in;
mod sso;
mod tokens;
mod ways_in;

pub use self::groups::GroupSettings;
pub(crate) use self::groups::names_of_groups;
pub use self::sign_in::SIGN_IN_DAYS;
pub use self::sso::{ProviderAnswer, SSO_ATTEMPT_MINUTES, SentToProvider};
pub use self::tokens::token_expiry;
pub use self::ways_in::Standing;

use stepmark_model::{
    Client, Edit, Error, ErrorKind, Invitation, InvitationId, Keyed, Phrase, Result, Role, User, UserId,
    paths, phrase,
};
use stepmark_store::{Conn, DAY_MS, Lock, Tx, now};

use self::sign_in::{start_password_sign_in, throttle_key};
use self::sso::{keep_role_from_rules, unlink};
use self::ways_in::{end_barred_sign_ins, require_password_allowed, standing_of};
use crate::input::clean_name;
use crate::queues::rebalance_and_note;
use crate::{Actor, Service, secret};

const LINK_DAYS: i64 = 7;

/// People manage their own tokens and sign-ins, and admins anyone's.
fn require_owner(actor: &Actor, user: UserId) -> Result<()> {
    actor.require(if actor.id() == Some(user) { Role::Guest } else { Role::Admin })
}

fn deactivated() -> Phrase {
    phrase!("That account is deactivated.", "该账号已停用。")
}

pub(crate) async fn insert_user(
    tx: &mut Tx,
    name: &str,
    role: Role,
    password_hash: Option<&str>,
) -> Result<User> {
    let name = clean_name(name)?;
    if tx.user_by_name(name).await?.is_some() {
        return Err(Error::invalid(phrase!("The name “{name}” is taken.", "用户名“{name}”已被使用。")));
    }
    tx.insert_user(name, role, password_hash).await
}

async fn replace_password(tx: &mut Tx, user: &User, hash: Option<&str>) -> Result<()> {
    tx.set_password_hash(user.id, hash).await?;
    tx.forget_attempts(&throttle_key(&user.name)).await?;
    tx.end_sign_ins(user.id).await
}

/// Whoever had the old password may have made a token with it. One that can only send traces reads nothing.
async fn reset_access(tx: &mut Tx, actor: &Actor, user: &User, hash: Option<&str>) -> Result<()> {
    replace_password(tx, user, hash).await?;
    unlink(tx, actor, user).await?;
    tx.delete_reading_tokens(user.id).await
}

/// Saves a change of role or state, and ends what the user may no longer have.
async fn store_user(tx: &mut Tx, by: &str, user: &User) -> Result<()> {
    tx.update_user(user).await?;

    // Otherwise a departing admin could come back through a link of their own.
    if !user.active || user.role != Role::Admin {
        tx.delete_invitations_by(user.id).await?;
    }
    end_barred_sign_ins(tx).await?;
    let state = if user.active { "active" } else { "deactivated" };
    tx.audit(by, "update_user", &format!("{}, {}, {state}", user.name, user.role.key())).await
}

async fn usable_invitation(conn: &mut Conn, link_hash: &str) -> Result<Invitation> {
    let invitation = match conn.invitation(link_hash).await? {
        Some(invitation) if !invitation.first_admin || conn.active_admins().await? == 0 => invitation,
        _ => return Err(used_up()),
    };
    // Otherwise an admin whom the provider has removed could come back through a link of their own.
    if let Some(maker) = conn.invitation_maker(invitation.id).await?
        && standing_of(conn, maker).await?.are_tokens_paused
    {
        return Err(used_up());
    }
    Ok(invitation)
}

fn used_up() -> Error {
    let message = phrase!(
        "This link has been used or has expired. Ask an admin for a new one.",
        "此链接已被使用或已过期，请向管理员索取新链接。"
    );
    Error::new(ErrorKind::NotFound, message)
}

impl Service {
    pub(crate) async fn write_accounts(&self) -> Result<Tx> {
        let mut tx = self.widened().store.write().await?;
        tx.lock(Lock::Accounts).await?;
        Ok(tx)
    }

    /// Returns the link. Only a first admin's has no `by`.
    async fn new_link(
        &self,
        tx: &mut Tx,
        role: Role,
        user_id: Option<UserId>,
        by: Option<&Actor>,
    ) -> Result<String> {
        if let Some(maker) = by.and_then(Actor::user)
            && standing_of(tx, maker.clone()).await?.are_tokens_paused
        {
            return Err(Error::invalid(phrase!(
                "Sign out and in again first. Until then, a link that you make would not work.",
                "请先退出并重新登录。在此之前，你生成的链接将无法使用。"
            )));
        }
        let link_secret = secret::random()?;
        let invitation = Invitation {
            id: InvitationId(0),
            role,
            user_id,
            first_admin: by.is_none(),
            expires_at: now() + LINK_DAYS * DAY_MS,
        };
        tx.insert_invitation(&secret::hash(&link_secret), &invitation, by.and_then(Actor::id)).await?;
        Ok(self.link(&paths::accounts::JOIN.with(link_secret)))
    }

    /// A one-time link that makes the first admin, while there is none.
    pub async fn first_admin_link(&self) -> Result<Option<String>> {
        let mut tx = self.write_accounts().await?;
        if tx.active_admins().await? > 0 {
            return Ok(None);
        }
        let link = self.new_link(&mut tx, Role::Admin, None, None).await?;
        tx.commit().await?;
        Ok(Some(link))
    }

    pub async fn invite(&self, actor: &Actor, role: Role) -> Result<String> {
        actor.require(Role::Admin)?;
        let mut tx = self.write_accounts().await?;
        let link = self.new_link(&mut tx, role, None, Some(actor)).await?;
        tx.audit(actor.name(), "invite", role.key()).await?;
        tx.commit().await?;
        Ok(link)
    }

    pub async fn open_invitations(&self, actor: &Actor) -> Result<Vec<Invitation>> {
        actor.require(Role::Admin)?;
        self.store.read().await?.open_invitations().await
    }

    pub async fn withdraw_invitation(&self, actor: &Actor, id: InvitationId) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.write_accounts().await?;
        tx.delete_invitation(id).await?;
        tx.audit(actor.name(), "withdraw_invitation", &id.to_string()).await?;
        tx.commit().await
    }

    /// What a link offers and, for a password reset, to whom. Holding the link is the permission.
    pub async fn invitation(&self, link_secret: &str) -> Result<(Invitation, Option<User>)> {
        let mut conn = self.store.read().await?;
        let invitation = usable_invitation(&mut conn, &secret::hash(link_secret)).await?;
        let user = match invitation.user_id {
            Some(id) => Some(conn.user(id).await?),
            None => None,
        };
        Ok((invitation, user))
    }

    /// Uses up a link, and returns the secret for the cookie. A password reset ignores `name`.
    pub async fn join(
        &self,
        link_secret: &str,
        name: &str,
        password: &str,
        client: &Client,
    ) -> Result<String> {
        self.invitation(link_secret).await?;
        let hash = secret::hash_password(password).await?;
        let mut tx = self.write_accounts().await?;
        let invitation = usable_invitation(&mut tx, &secret::hash(link_secret)).await?;
        let user = match invitation.user_id {
            Some(id) => tx.user(id).await?,
            None => insert_user(&mut tx, name, invitation.role, None).await?,
        };
        replace_password(&mut tx, &user, Some(&hash)).await?;
        tx.delete_invitation(invitation.id).await?;
        tx.audit(&user.name, "join", user.role.key()).await?;
        let cookie = start_password_sign_in(&mut tx, &user, client).await?;
        tx.commit().await?;
        Ok(cookie)
    }

    pub async fn add_user(
        &self,
        actor: &Actor,
        name: &str,
        role: Role,
        password: Option<&str>,
    ) -> Result<User> {
        actor.require(Role::Admin)?;
        let hash = match password {
            Some(password) => Some(secret::hash_password(password).await?),
            None => None,
        };
        let mut tx = self.write_accounts().await?;
        if hash.is_some() {
            require_password_allowed(&mut tx, role).await?;
        }
        let user = insert_user(&mut tx, name, role, hash.as_deref()).await?;
        tx.audit(actor.name(), "add_user", &format!("{}, {}", user.name, role.key())).await?;
        tx.commit().await?;
        Ok(user)
    }

    /// Leads need the list to choose reviewers.
    pub async fn users(&self, actor: &Actor) -> Result<Vec<User>> {
        actor.require(Role::Lead)?;
        self.store.read().await?.users().await
    }

    pub async fn user_named(&self, actor: &Actor, name: &str) -> Result<User> {
        actor.require(Role::Lead)?;
        let found = self.store.read().await?.user_by_name(name.trim()).await?;
        let missing = || {
            Error::new(
                ErrorKind::NotFound,
                phrase!("There is no user named “{name}”.", "没有名为“{name}”的用户。"),
            )
        };
        found.map(|(user, _)| user).ok_or_else(missing)
    }

    /// Ends the user's password or identity, sign-ins and tokens, and returns a link with which they get in again.
    pub async fn reset_password(&self, actor: &Actor, user: UserId) -> Result<String> {
        actor.require(Role::Admin)?;
        let mut tx = self.write_accounts().await?;
        let user = tx.user(user).await?;
        if !user.active {
            return Err(Error::invalid(deactivated()));
        }
        // It would sign them out before they had seen the link.
        if actor.id() == Some(user.id) {
            return Err(Error::invalid(phrase!(
                "Change your own password under “Password and API tokens”, or ask another admin to reset it.",
                "请在“密码与 API 令牌”中更改你自己的密码，或请其他管理员重置。"
            )));
        }
        reset_access(&mut tx, actor, &user, None).await?;
        let link = self.new_link(&mut tx, user.role, Some(user.id), Some(actor)).await?;
        tx.audit(actor.name(), "reset_password", &user.name).await?;
        tx.commit().await?;
        self.take_back_lost_items(actor).await?;
        Ok(link)
    }

    /// Sets anyone's password and ends their sign-ins and tokens.
    pub async fn set_password(&self, actor: &Actor, user: UserId, password: &str) -> Result<()> {
        actor.require(Role::Admin)?;
        let hash = secret::hash_password(password).await?;
        let mut tx = self.write_accounts().await?;
        let user = tx.user(user).await?;
        require_password_allowed(&mut tx, user.role).await?;
        reset_access(&mut tx, actor, &user, Some(&hash)).await?;
        tx.audit(actor.name(), "set_password", &user.name).await?;
        tx.commit().await?;
        self.take_back_lost_items(actor).await
    }

    /// Changes the actor's own password and ends their sign-ins. Returns the secret for a new cookie.
    pub async fn change_password(
        &self,
        actor: &Actor,
        current: &str,
        new: &str,
        client: &Client,
    ) -> Result<String> {
        let name = &actor.person()?.name;
        let hash = secret::hash_password(new).await?;
        let checked = self.check_password(name, current, None).await?;
        let mut tx = self.write_accounts().await?;
        let user = checked.confirm(&mut tx).await?;
        replace_password(&mut tx, &user, Some(&hash)).await?;
        tx.audit(name, "set_password", name).await?;
        let cookie = start_password_sign_in(&mut tx, &user, client).await?;
        tx.commit().await?;
        Ok(cookie)
    }

    /// Changes a role, or deactivates or restores someone. Their labels stay.
    pub async fn update_user(
        &self,
        actor: &Actor,
        id: UserId,
        role: Option<Edit<Role>>,
        active: Option<bool>,
    ) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.write_accounts().await?;
        let before = tx.user(id).await?;
        let user = User {
            role: role.map_or(Ok(before.role), |edit| edit.onto(&before.role))?,
            active: active.unwrap_or(before.active),
            ..before.clone()
        };
        store_user(&mut tx, actor.name(), &user).await?;
        if before.active && before.role == Role::Admin && tx.active_admins().await? == 0 {
            return Err(Error::invalid(phrase!(
                "This is the last admin. Make someone else an admin first.",
                "这是最后一位管理员，请先指定另一位管理员。"
            )));
        }
        if !user.active || user.role == Role::Guest {
            tx.delete_tokens(id, None).await?;
        }
        if user.role != before.role {
            keep_role_from_rules(&mut tx, id).await?;
        }
        if !user.active {
            tx.end_sign_ins(id).await?;
            tx.release_slots(id).await?;
            // In a closed queue nobody else can take what they leave.
            for list in tx.worklists().await?.iter().rev().filter(|list| list.closed_at.is_some()) {
                if tx.is_reviewer(list.id, id).await? {
                    tx.lock(Lock::Worklist(list.id)).await?;
                    rebalance_and_note(&mut tx, actor, list).await?;
                }
            }
        }
        self.commit_and_finish_jobs(tx).await?;
        self.take_back_lost_items(actor).await
    }
}
