//! Making and managing accounts.

mod audit;
mod groups;
mod links;
mod sign_in;
mod sso;
mod tokens;
mod ways_in;

pub use self::groups::GroupSettings;
pub(crate) use self::groups::names_of_groups;
pub use self::sign_in::SIGN_IN_DAYS;
pub use self::sso::{Departure, ProviderAnswer, SSO_ATTEMPT_MINUTES, SentToProvider};
pub use self::tokens::token_expiry;
pub use self::ways_in::Standing;

use stepmark_model::{Client, Edit, Error, ErrorKind, Keyed, Phrase, Result, Role, User, UserId, phrase};
use stepmark_store::{Lock, Tx};

use self::sign_in::{start_password_sign_in, throttle_key};
use self::sso::{keep_role_from_rules, unlink};
use self::ways_in::{admins, end_barred_sign_ins, require_password_allowed};
use crate::input::clean_name;
use crate::queues::rebalance_and_note;
use crate::{Actor, Service, secret};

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

/// Whoever had the old password may have made a link or a token with it. One that can only send traces reads nothing.
async fn reset_access(tx: &mut Tx, actor: &Actor, user: &User, hash: Option<&str>) -> Result<()> {
    replace_password(tx, user, hash).await?;
    unlink(tx, actor, user).await?;
    tx.delete_invitations_by(user.id).await?;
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

/// From the admins `before` a change to those `after` it.
fn require_an_admin_left(before: &[Standing], after: &[Standing]) -> Result<()> {
    let can_sign_in = |admins: &[Standing]| admins.iter().any(Standing::is_sure_of_way_in);
    if !before.is_empty() && after.is_empty() {
        return Err(Error::invalid(phrase!(
            "This is the last admin. Make someone else an admin first.",
            "这是最后一位管理员，请先指定另一位管理员。"
        )));
    }
    if can_sign_in(before) && !can_sign_in(after) {
        return Err(Error::invalid(phrase!(
            "This is the last admin who is known to have a way in. Have another admin sign in first.",
            "这是最后一位确定可以登录的管理员，请先让另一位管理员登录一次。"
        )));
    }
    Ok(())
}

impl Service {
    pub(crate) async fn write_accounts(&self) -> Result<Tx> {
        let mut tx = self.widened().store.write().await?;
        tx.lock(Lock::Accounts).await?;
        Ok(tx)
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
        let admins_before = admins(&mut tx).await?;
        store_user(&mut tx, actor.name(), &user).await?;
        require_an_admin_left(&admins_before, &admins(&mut tx).await?)?;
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
