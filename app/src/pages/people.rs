//! The admin's page: accounts and invitations.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_model::{Invitation, Phrase, Role, Token, User, phrase};

use super::account::token_table;
use crate::language::{name_of, say};
use crate::web::widgets::{keyed_options, redirect, secret, table, time};
use crate::web::{Fields, Id, Reply, Visit};

pub async fn show(visit: Visit) -> Reply {
    page(visit, None).await
}

async fn page(visit: Visit, link: Option<(Phrase, String)>) -> Reply {
    let visit = Visit { here: "/users".to_owned(), ..visit };
    let invitations = visit.service.open_invitations(&visit.actor).await?;
    let users = visit.service.users(&visit.actor).await?;
    let mut tokens: Vec<Token> = Vec::new();
    for user in &users {
        let own = visit.service.tokens(&visit.actor, user.id).await?;
        tokens.extend(
            own.into_iter().map(|token| Token { name: format!("{} · {}", user.name, token.name), ..token }),
        );
    }
    Ok(visit.page(phrase!("People", "成员"), || {
        let open = (!invitations.is_empty()).then(|| {
            let rows = invitations.iter().map(|invitation| invitation_row(invitation, &users)).collect_view();
            view! { <h2>{t!("Unused links", "未使用的链接")}</h2> {table(&[t!("For", "用途"), t!("Expires", "过期时间"), ""], rows)} }
        });
        view! {
            <div class="heading">
                <h1>{t!("People", "成员")}</h1>
                <form class="row" method="post" action="/users/invitations">
                    <select name="role" aria-label=t!("Role to invite", "邀请的角色")>{keyed_options(Some(Role::Reviewer))}</select>
                    <button class="primary">{t!("Make an invitation link", "生成邀请链接")}</button>
                </form>
            </div>
            {link.map(|(explanation, link)| secret(say(&explanation), link))}
            {table(&[t!("Name", "用户名"), t!("Role", "角色"), t!("Joined", "加入时间"), ""], users.iter().map(user_row).collect_view())}
            {open}
            {token_table(&tokens, "/users").map(|table| view! { <h2>{t!("API tokens", "API 令牌")}</h2> {table} })}
        }
    }))
}

fn user_row(user: &User) -> AnyView {
    let (name, path) = (&user.name, format!("/users/{}", user.id));
    let actions = if user.active {
        let reset = tf!("End the password and sign-ins of {name}?", "要作废 {name} 的密码并使其退出登录吗？");
        let deactivate = tf!(
            "Deactivate {name}? Their sign-ins and tokens end. Their labels stay.",
            "要停用 {name} 吗？其登录和令牌将失效，标注会保留。"
        );
        view! {
            <form method="post" action=format!("{path}/reset") data-confirm=reset><button>{t!("Reset password", "重置密码")}</button></form>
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
                <form method="post" action=format!("/users/invitations/{}/withdraw", invitation.id) data-inline>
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
    let explanation = phrase!(
        "Send this link to one person. It works once, and is not shown again.",
        "请将此链接发给一个人。它只能使用一次，且不会再次显示。"
    );
    page(visit, Some((explanation, link))).await
}

pub async fn withdraw(visit: Visit, Id(id): Id) -> Reply {
    visit.service.withdraw_invitation(&visit.actor, id).await?;
    redirect("/users")
}

pub async fn update(visit: Visit, Id(id): Id, Fields(form): Fields<Change>) -> Reply {
    visit.service.update_user(&visit.actor, id, form.role, form.active).await?;
    redirect(if visit.actor.person()?.id == id { "/" } else { "/users" })
}

pub async fn reset(visit: Visit, Id(id): Id) -> Reply {
    let link = visit.service.reset_password(&visit.actor, id).await?;
    let explanation = phrase!(
        "The old password and sign-ins have ended. This link sets a new password, once.",
        "原密码和登录均已失效。此链接可用于设置新密码，仅限一次。"
    );
    page(visit, Some((explanation, link))).await
}
