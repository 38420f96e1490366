//! Links that make an account or set a new password.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::{Invitation, InvitationId, Role, User, UserId, paths};

use super::shown_once::Secret;
use crate::ui::figures::Time;
use crate::ui::language::name_of;
use crate::ui::notices::SecretNotice;
use crate::ui::selects::KeyedOptions;
use crate::ui::tables::{Column, Table};

#[derive(Deserialize)]
pub struct NewInvitation {
    role: Option<Role>,
}

pub async fn invite(visit: Visit, Fields(form): Fields<NewInvitation>) -> Reply {
    let link = visit.service.invite(&visit.actor, form.role.unwrap_or(Role::Reviewer)).await?;
    Secret::Invitation.show_at(&visit, paths::accounts::USERS, &link)
}

pub async fn withdraw(visit: Visit, Id(id): Id<InvitationId>) -> Reply {
    visit.service.withdraw_invitation(&visit.actor, id).await?;
    redirect(paths::accounts::USERS)
}

pub async fn reset(visit: Visit, Id(id): Id<UserId>) -> Reply {
    let link = visit.service.reset_password(&visit.actor, id).await?;
    Secret::PasswordReset.show_at(&visit, paths::accounts::USERS, &link)
}

#[component]
pub fn InvitationForm() -> AnyView {
    view! {
        <form class="row" method="post" action=paths::accounts::INVITATIONS data-inline>
            <select name="role" aria-label=t!("Role to invite", "邀请的角色")>
                <KeyedOptions chosen=Some(Role::Reviewer) />
            </select>
            <button class="primary">{t!("Make an invitation link", "生成邀请链接")}</button>
        </form>
    }
    .into_any()
}

/// The link that has just been made, if one has.
#[component]
pub fn NewLink(invitation: Option<String>, reset: Option<String>) -> AnyView {
    let explanation = if reset.is_some() {
        t!(
            "Their old way in, sign-ins and tokens have ended. This link lets them set a new one, once.",
            "原登录方式、登录和令牌均已失效。此链接可用于设置新的登录方式，仅限一次。"
        )
    } else {
        t!(
            "Send this link to one person. It works once, and is not shown again.",
            "请将此链接发给一个人。它只能使用一次，且不会再次显示。"
        )
    };
    reset.or(invitation).map(|secret| view! { <SecretNotice explanation secret /> }).into_any()
}

#[component]
pub fn UnusedLinks(invitations: Vec<Invitation>, users: Vec<User>) -> AnyView {
    if invitations.is_empty() {
        return ().into_any();
    }
    let columns = [Column::Text(t!("For", "用途")), Column::Text(t!("Expires", "过期时间")), Column::Blank];
    let rows = invitations.into_iter().map(move |invitation| {
        let user = users.iter().find(|user| Some(user.id) == invitation.user_id).cloned();
        view! { <InvitationRow invitation user /> }
    });
    view! {
        <h2>{t!("Unused links", "未使用的链接")}</h2>
        <Table columns>{rows.collect_view()}</Table>
    }
    .into_any()
}

/// With a `user`, the link lets them in again.
#[component]
fn InvitationRow(invitation: Invitation, user: Option<User>) -> AnyView {
    let purpose = match user {
        Some(User { name, .. }) => tf!("A new way in for {name}", "{name} 的新登录方式"),
        None => tf!("A new account: {role}", "新账号：{role}", role = name_of(invitation.role)),
    };
    view! {
        <tr>
            <td>{purpose}</td>
            <td>
                <Time ms=invitation.expires_at />
            </td>
            <td class="actions">
                <form method="post" action=paths::accounts::WITHDRAW_INVITATION.with(invitation.id) data-inline>
                    <button>{t!("Withdraw", "撤回")}</button>
                </form>
            </td>
        </tr>
    }
    .into_any()
}
