//! One-time links: an invitation, a reset and the first admin's.

use stepmark_model::{
    Client, Error, ErrorKind, Invitation, InvitationId, Keyed, Result, Role, User, UserId, paths, phrase,
};
use stepmark_store::{Conn, DAY_MS, Tx, now};

use super::sign_in::start_password_sign_in;
use super::ways_in::{admins, standing_of};
use super::{insert_user, replace_password};
use crate::{Actor, Service, secret};

const LINK_DAYS: i64 = 7;

pub async fn usable_invitation(conn: &mut Conn, link_hash: &str) -> Result<Invitation> {
    let invitation = match conn.invitation(link_hash).await? {
        Some(invitation) if !invitation.first_admin || admins(conn).await?.is_empty() => invitation,
        _ => return Err(used_up()),
    };
    // Otherwise an admin whom the provider has removed could come back through a link of their own.
    if let Some(maker) = conn.invitation_maker(invitation.id).await?
        && standing_of(conn, maker).await?.are_tokens_paused
    {
        return Err(Error::forbidden(phrase!(
            "This link is paused until the admin who made it signs in again. Ask them to, or ask another admin for a new one.",
            "此链接已暂停，生成它的管理员再次登录后才会恢复。请联系对方登录，或向其他管理员索取新链接。"
        )));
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
    /// Returns the link. Only a first admin's has no `by`.
    pub(super) async fn new_link(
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
        if !admins(&mut tx).await?.is_empty() {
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
}
