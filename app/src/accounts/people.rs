//! The admin's page: everyone's account.

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Group, Invitation, Role, Token, User, UserId, paths, phrase};

use super::invitations::{InvitationForm, NewLink, UnusedLinks};
use super::shown_once::Secret;
use super::tokens::TokenTable;
use crate::ui::fields::SeenField;
use crate::ui::figures::Time;
use crate::ui::selects::KeyedOptions;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show(visit: Visit, headers: HeaderMap) -> Reply {
    let (invitation, forget_invitation) = Secret::Invitation.take(&visit, &headers);
    let (reset, forget_reset) = Secret::PasswordReset.take(&visit, &headers);
    let own_id = visit.actor.person()?.id;
    let invitations = visit.service.open_invitations(&visit.actor).await?;
    let users = visit.service.users(&visit.actor).await?;
    let groups = visit.service.groups(&visit.actor).await?;
    let mut tokens = Vec::new();
    for user in &users {
        for token in visit.service.tokens(&visit.actor, user.id).await? {
            tokens.push(Token { name: format!("{} · {}", user.name, token.name), ..token });
        }
    }
    let page = visit.page(phrase!("People", "成员"), || {
        view! { <PeoplePage users groups own_id invitations tokens invitation reset /> }
    });
    Ok((forget_invitation, forget_reset, page).into_response())
}

#[derive(Deserialize)]
pub struct Change {
    role: Option<Role>,
    active: Option<bool>,
}

pub async fn update(visit: Visit, Id(id): Id<UserId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Admin)?;
    let form: Change = parse_fields(&body)?;
    let role = form.role.map(|role| parse_edit(&body, role)).transpose()?;
    visit.service.update_user(&visit.actor, id, role, form.active).await?;
    redirect(if visit.actor.person()?.id == id { paths::home::HOME } else { paths::accounts::USERS })
}

#[component]
fn PeoplePage(
    users: Vec<User>,
    groups: Vec<Group>,
    own_id: UserId,
    invitations: Vec<Invitation>,
    tokens: Vec<Token>,
    /// A link that has just been made, as is `reset`.
    invitation: Option<String>,
    reset: Option<String>,
) -> AnyView {
    let mut columns = vec![Column::Text(t!("Name", "用户名")), Column::Text(t!("Role", "角色"))];
    columns.extend((!groups.is_empty()).then(|| Column::Text(t!("Groups", "群组"))));
    columns.extend([Column::Text(t!("Joined", "加入时间")), Column::Blank]);
    let rows = users.iter().map(|user| view! { <UserRow user own_id groups=&groups /> }).collect_view();
    view! {
        <div class="heading">
            <h1>{t!("People", "成员")}</h1>
            <InvitationForm />
        </div>
        <NewLink invitation reset />
        <Table columns>{rows}</Table>
        <UnusedLinks invitations users />
        {(!tokens.is_empty()).then(|| view! { <h2>{t!("API tokens", "API 令牌")}</h2> })}
        <TokenTable tokens groups back=paths::accounts::USERS />
    }
    .into_any()
}

#[component]
fn UserRow<'a>(user: &'a User, own_id: UserId, groups: &'a [Group]) -> AnyView {
    let badge = (!user.active).then(|| view! { <span class="badge">{t!("Deactivated", "已停用")}</span> });
    let own = groups.iter().filter(|group| group.members.contains(&user.id)).map(|group| group.name.as_str());
    let own = (!groups.is_empty()).then(|| view! { <td>{Vec::from_iter(own).join(t!(", ", "、"))}</td> });
    let can_reset = user.active && user.id != own_id;
    view! {
        <tr>
            <td>
                <a href=paths::accounts::USER.with(user.id)>{user.name.clone()}</a>
                " "
                {badge}
            </td>
            <td>
                <RoleForm user />
            </td>
            {own}
            <td>
                <Time ms=user.created_at />
            </td>
            <td class="actions">{can_reset.then(|| view! { <ResetButton user /> })} <ActivationButton user /></td>
        </tr>
    }
    .into_any()
}

#[component]
fn RoleForm<'a>(user: &'a User) -> AnyView {
    let label = tf!("Role of {name}", "{name} 的角色", name = &user.name);
    view! {
        <form class="row" method="post" action=paths::accounts::USER.with(user.id) data-inline>
            <SeenField shown=user.role />
            <select name="role" aria-label=label>
                <KeyedOptions chosen=Some(user.role) />
            </select>
            <button>{t!("Change", "更改")}</button>
        </form>
    }
    .into_any()
}

#[component]
fn ResetButton<'a>(user: &'a User) -> AnyView {
    let question = tf!(
        "End the password, sign-ins and API tokens of {name}? Tokens that can only send traces stay.",
        "要作废 {name} 的密码、登录和 API 令牌吗？只能发送轨迹的令牌会保留。",
        name = &user.name
    );
    view! {
        <form method="post" action=paths::accounts::RESET_PASSWORD.with(user.id) data-inline data-confirm=question>
            <button>{t!("Reset password", "重置密码")}</button>
        </form>
    }
    .into_any()
}

#[component]
fn ActivationButton<'a>(user: &'a User) -> AnyView {
    let label = if user.active { t!("Deactivate", "停用") } else { t!("Restore", "恢复") };
    let question = user.active.then(|| {
        tf!(
            "Deactivate {name}? Their sign-ins and tokens end. Their labels stay.",
            "要停用 {name} 吗？其登录和令牌将失效，标注会保留。",
            name = &user.name
        )
    });
    view! {
        <form method="post" action=paths::accounts::USER.with(user.id) data-inline data-confirm=question>
            <button name="active" value=(!user.active).to_string()>
                {label}
            </button>
        </form>
    }
    .into_any()
}
