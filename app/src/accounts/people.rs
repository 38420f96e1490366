//! The admin's page: accounts and invitations.

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Invitation, Role, Token, User, paths, phrase};

use super::own_account::token_table;
use super::shown_once::Secret;
use crate::ui::language::name_of;
use crate::ui::shell::Render;
use crate::ui::widgets::{keyed_options, secret, seen_field, table, time};

pub async fn show(visit: Visit, headers: HeaderMap) -> Reply {
    let (invitation, forget_invitation) = Secret::Invitation.take(&visit, &headers);
    let (reset, forget_reset) = Secret::PasswordReset.take(&visit, &headers);
    let own_id = visit.actor.person()?.id;
    let invitations = visit.service.open_invitations(&visit.actor).await?;
    let users = visit.service.users(&visit.actor).await?;
    let mut tokens: Vec<Token> = Vec::new();
    for user in &users {
        let own = visit.service.tokens(&visit.actor, user.id).await?;
        tokens.extend(
            own.into_iter().map(|token| Token { name: format!("{} · {}", user.name, token.name), ..token }),
        );
    }
    let page = visit.page(phrase!("People", "成员"), || {
        let invitation = invitation.map(|link| {
            (t!("Send this link to one person. It works once, and is not shown again.", "请将此链接发给一个人。它只能使用一次，且不会再次显示。"), link)
        });
        let reset = reset.map(|link| {
            (t!("The old password, sign-ins and tokens have ended. This link sets a new password, once.", "原密码、登录和令牌均已失效。此链接可用于设置新密码，仅限一次。"), link)
        });
        let open = (!invitations.is_empty()).then(|| {
            let rows = invitations.iter().map(|invitation| invitation_row(invitation, &users)).collect_view();
            view! { <h2>{t!("Unused links", "未使用的链接")}</h2> {table(&[t!("For", "用途"), t!("Expires", "过期时间"), ""], rows)} }
        });
        view! {
            <div class="heading">
                <h1>{t!("People", "成员")}</h1>
                <form class="row" method="post" action=paths::accounts::INVITATIONS data-inline>
                    <select name="role" aria-label=t!("Role to invite", "邀请的角色")>{keyed_options(Some(Role::Reviewer))}</select>
                    <button class="primary">{t!("Make an invitation link", "生成邀请链接")}</button>
                </form>
            </div>
            {reset.or(invitation).map(|(explanation, link)| secret(explanation.to_owned(), link))}
            {table(&[t!("Name", "用户名"), t!("Role", "角色"), t!("Joined", "加入时间"), ""], users.iter().map(|user| user_row(user, own_id)).collect_view())}
            {open}
            {token_table(&tokens, paths::accounts::USERS).map(|table| view! { <h2>{t!("API tokens", "API 令牌")}</h2> {table} })}
        }
    });
    Ok((forget_invitation, forget_reset, page).into_response())
}

fn user_row(user: &User, own_id: i64) -> AnyView {
    let (name, path) = (&user.name, paths::accounts::USER.with(user.id));
    let actions = if user.active {
        let question = tf!(
            "End the password, sign-ins and API tokens of {name}? Tokens that can only send traces stay.",
            "要作废 {name} 的密码、登录和 API 令牌吗？只能发送轨迹的令牌会保留。"
        );
        let reset = (user.id != own_id).then(|| {
            view! { <form method="post" action=paths::accounts::RESET_PASSWORD.with(user.id) data-inline data-confirm=question><button>{t!("Reset password", "重置密码")}</button></form> }
        });
        let deactivate = tf!(
            "Deactivate {name}? Their sign-ins and tokens end. Their labels stay.",
            "要停用 {name} 吗？其登录和令牌将失效，标注会保留。"
        );
        view! {
            {reset}
            <form method="post" action=path.clone() data-inline data-confirm=deactivate>
                <button name="active" value="false">{t!("Deactivate", "停用")}</button>
            </form>
        }
        .into_any()
    } else {
        view! { <form method="post" action=path.clone() data-inline><button name="active" value="true">{t!("Restore", "恢复")}</button></form> }
            .into_any()
    };
    view! {
        <tr>
            <td>{name.clone()} " " {(!user.active).then(|| view! { <span class="badge">{t!("Deactivated", "已停用")}</span> })}</td>
            <td>
                <form class="row" method="post" action=path data-inline>
                    {seen_field(&user.role)}
                    <select name="role" aria-label=tf!("Role of {name}", "{name} 的角色")>{keyed_options(Some(user.role))}</select>
                    <button>{t!("Change", "更改")}</button>
                </form>
            </td>
            <td>{time(user.created_at)}</td>
            <td class="actions">{actions}</td>
        </tr>
    }
    .into_any()
}

fn invitation_row(invitation: &Invitation, users: &[User]) -> AnyView {
    let purpose = match users.iter().find(|user| Some(user.id) == invitation.user_id) {
        Some(User { name, .. }) => tf!("A new password for {name}", "{name} 的新密码"),
        None => tf!("A new account: {role}", "新账号：{role}", role = name_of(invitation.role)),
    };
    view! {
        <tr>
            <td>{purpose}</td>
            <td>{time(invitation.expires_at)}</td>
            <td class="actions">
                <form method="post" action=paths::accounts::WITHDRAW_INVITATION.with(invitation.id) data-inline>
                    <button>{t!("Withdraw", "撤回")}</button>
                </form>
            </td>
        </tr>
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct Change {
    role: Option<Role>,
    active: Option<bool>,
}

pub async fn invite(visit: Visit, Fields(form): Fields<Change>) -> Reply {
    let link = visit.service.invite(&visit.actor, form.role.unwrap_or(Role::Reviewer)).await?;
    Secret::Invitation.show_at(&visit, paths::accounts::USERS, &link)
}

pub async fn withdraw(visit: Visit, Id(id): Id) -> Reply {
    visit.service.withdraw_invitation(&visit.actor, id).await?;
    redirect(paths::accounts::USERS)
}

pub async fn update(visit: Visit, Id(id): Id, body: Bytes) -> Reply {
    visit.actor.require(Role::Admin)?;
    let form: Change = parse_fields(&body)?;
    let role = form.role.map(|role| parse_edit(&body, role)).transpose()?;
    visit.service.update_user(&visit.actor, id, role, form.active).await?;
    redirect(if visit.actor.person()?.id == id { paths::my_work::HOME } else { paths::accounts::USERS })
}

pub async fn reset(visit: Visit, Id(id): Id) -> Reply {
    let link = visit.service.reset_password(&visit.actor, id).await?;
    Secret::PasswordReset.show_at(&visit, paths::accounts::USERS, &link)
}
