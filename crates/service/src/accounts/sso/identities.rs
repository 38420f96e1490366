//! Linking an account to who its owner is at the provider, and what rests on that link.

use std::collections::BTreeSet;

use stepmark_model::{Error, GroupId, Identity, Result, Role, RoleSource, User, UserId, phrase};
use stepmark_store::{Tx, now};

use super::settings::require_on;
use crate::accounts::ways_in::sso_settings;
use crate::accounts::{deactivated, replace_password};
use crate::{Actor, Service};

/// The name for the audit log.
pub const BY_RULES: &str = "(sign-on rules)";
/// The standard's limit.
const MAX_SUBJECT: usize = 255;

/// For a role that an admin has chosen. An account that was reset would go back to the rules when it is linked again.
pub async fn keep_role_from_rules(tx: &mut Tx, user: UserId) -> Result<()> {
    if tx.identity_of(user).await?.is_some() || tx.role_source(user).await? == RoleSource::Rules {
        tx.set_role_source(user, RoleSource::Admin).await?;
    }
    Ok(())
}

/// Ends the password and its sign-ins, with which someone removed at the provider could go on.
pub async fn link(tx: &mut Tx, by: &str, user: &User, issuer: &str, subject: &str) -> Result<Identity> {
    if let Some(linked) = tx.identity(issuer, subject).await? {
        if linked.user_id == user.id {
            return Ok(linked);
        }
        return Err(already_linked(&tx.user(linked.user_id).await?));
    }
    let former = tx.identity_of(user.id).await?;
    let role_source = match tx.role_source(user.id).await? {
        // Nobody is a guest by default, and a broad rule would open every run to them.
        RoleSource::Undecided if user.role == Role::Guest => RoleSource::Admin,
        source => source,
    };
    let identity = Identity {
        user_id: user.id,
        issuer: issuer.to_owned(),
        subject: subject.to_owned(),
        known_as: None,
        linked_at: now(),
        signed_in_at: None,
        role_source,
        is_turned_away: false,
        given_groups: former.map(|former| former.given_groups).unwrap_or_default(),
    };
    tx.save_identity(&identity).await?;
    replace_password(tx, user, None).await?;
    tx.audit(by, "link_account", &format!("{}: {subject} at {issuer}", user.name)).await?;
    Ok(identity)
}

/// For a reset. It takes back the groups that rules gave, since no rule could do so later.
pub async fn unlink(tx: &mut Tx, actor: &Actor, user: &User) -> Result<()> {
    let Some(identity) = tx.identity_of(user.id).await? else { return Ok(()) };
    if identity.lacks_role() && !matches!(actor, Actor::Operator) {
        return Err(Error::invalid(phrase!(
            "No rule gives {name} a role any more, and a reset would bring the old one back. Give them a role first, on their page.",
            "已没有规则为 {name} 授予角色，重置会恢复其原角色。请先在其页面上指定角色。",
            name = &user.name
        )));
    }
    set_groups(tx, user, &identity.given_groups, &BTreeSet::new()).await?;
    tx.end_identity(&identity).await
}

/// From the groups that rules `gave`, to those that they `give` now.
pub async fn set_groups(
    tx: &mut Tx,
    user: &User,
    gave: &BTreeSet<GroupId>,
    give: &BTreeSet<GroupId>,
) -> Result<()> {
    for mut group in tx.groups().await? {
        let act = match give.contains(&group.id) {
            true if group.members.insert(user.id) => "added",
            false if gave.contains(&group.id) && group.members.remove(&user.id) => "removed",
            _ => continue,
        };
        tx.update_group(group.id, &group.name, &group.members).await?;
        tx.audit(BY_RULES, "change_group", &format!("{}: {act} {}", group.name, user.name)).await?;
    }
    Ok(())
}

fn already_linked(other: &User) -> Error {
    Error::conflict(phrase!(
        "That person already has the account “{name}”, so nothing was changed. An admin can deactivate that one, and then link the right one.",
        "此人已关联账号“{name}”，因此未做更改。管理员可先停用该账号，再关联正确的账号。",
        name = &other.name
    ))
}

impl Service {
    /// `subject` is the ID that someone is shown when they are turned away.
    pub async fn link_account(&self, actor: &Actor, user: UserId, subject: &str) -> Result<()> {
        actor.require(Role::Admin)?;
        let subject = subject.trim();
        if subject.is_empty() || subject.len() > MAX_SUBJECT || subject.contains(char::is_control) {
            let message = phrase!(
                "An ID is one line of 1 to {MAX_SUBJECT} characters.",
                "ID 须为一行，长度 1 至 {MAX_SUBJECT} 个字符。"
            );
            return Err(Error::invalid(message).in_field("subject"));
        }

        // A slip would lock them out.
        if actor.id() == Some(user) {
            return Err(Error::invalid(phrase!(
                "Link your own account on your account page.",
                "请在你的账号页面关联自己的账号。"
            )));
        }
        let mut tx = self.write_accounts().await?;
        let settings = sso_settings(&mut tx).await?;
        require_on(&settings)?;
        if tx
            .identity_of(user)
            .await?
            .is_some_and(|old| old.issuer == settings.issuer && old.subject != subject && !old.is_untried())
        {
            return Err(Error::conflict(phrase!(
                "This account is linked to someone else. Reset it first.",
                "此账号已关联其他人，请先重置。"
            )));
        }
        let user = tx.user(user).await?;
        if !user.active {
            return Err(Error::invalid(deactivated()));
        }
        // Such as a second account of theirs, which a rule made.
        if let Some(other) = tx.identity(&settings.issuer, subject).await? {
            let other = tx.user(other.user_id).await?;
            if !other.active {
                unlink(&mut tx, &Actor::Operator, &other).await?;
            }
        }
        link(&mut tx, actor.name(), &user, &settings.issuer, subject).await?;
        tx.commit().await
    }

    /// Whether, from their next sign-in, the rules set their role.
    pub async fn follow_rules(&self, actor: &Actor, user: UserId, follows_rules: bool) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.write_accounts().await?;
        if follows_rules && actor.id() == Some(user) {
            return Err(Error::invalid(phrase!(
                "The rules might not make you an admin. Ask another admin to do this.",
                "规则不一定会授予你管理员角色，请让其他管理员操作。"
            )));
        }
        let name = tx.user(user).await?.name;
        let unlinked = || Error::conflict(phrase!("This account is not linked.", "此账号尚未关联。"));
        let identity = tx.identity_of(user).await?.ok_or_else(unlinked)?;
        let role_source = if follows_rules { RoleSource::Rules } else { RoleSource::Admin };
        if identity.role_source != role_source {
            tx.set_role_source(user, role_source).await?;
            tx.audit(actor.name(), "follow_rules", &format!("{name}: {follows_rules}")).await?;
        }
        tx.commit().await
    }
}
