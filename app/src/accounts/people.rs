//! The admin's page: everyone's account.

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{
    Group, Invitation, Passwords, Role, SsoSettings, Token, User, UserId, WayIn, paths, phrase,
};
use stepmark_service::Standing;

use super::invitations::{InvitationForm, NewLink, UnusedLinks};
use super::shown_once::Secret;
use super::sso::identity::WayInCell;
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
    let (people, settings) =
        (visit.service.standings(&visit.actor).await?, visit.service.sso_settings().await?);
    let groups = visit.service.groups(&visit.actor).await?;
    let mut tokens = Vec::new();
    for Standing { user, are_tokens_paused, .. } in &people {
        for token in visit.service.tokens(&visit.actor, user.id).await? {
            let is_paused = *are_tokens_paused && token.limits.scope.can_pause();
            let state = if is_paused { phrase!(" (paused)", "（已暂停）") } else { Default::default() };
            tokens.push(Token {
                name: format!("{} · {}{}", user.name, token.name, state.get(visit.lang)),
                ..token
            });
        }
    }
    let page = visit.page(phrase!("People", "成员"), || {
        view! { <PeoplePage people settings groups own_id invitations tokens invitation reset /> }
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
    people: Vec<Standing>,
    settings: SsoSettings,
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
    let has_ways_in = settings.is_on() || people.iter().any(|each| each.identity.is_some());
    columns.extend(has_ways_in.then(|| Column::Text(t!("Signs in with", "登录方式"))));
    columns.extend([Column::Text(t!("Joined", "加入时间")), Column::Blank]);
    let rows = people
        .iter()
        .map(|standing| view! { <UserRow standing own_id groups=&groups settings=&settings has_ways_in /> })
        .collect_view();
    let users = people.into_iter().map(|each| each.user).collect();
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
fn UserRow<'a>(
    standing: &'a Standing,
    own_id: UserId,
    groups: &'a [Group],
    settings: &'a SsoSettings,
    has_ways_in: bool,
) -> AnyView {
    let user = &standing.user;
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
                <RoleForm standing settings />
            </td>
            {own}
            {has_ways_in.then(|| view! { <WayInCell standing settings /> })}
            <td>
                <Time ms=user.created_at />
            </td>
            <td class="actions">
                {can_reset.then(|| view! { <ResetButton user has_ways_in /> })} <ActivationButton user />
            </td>
        </tr>
    }
    .into_any()
}

#[component]
fn RoleForm<'a>(standing: &'a Standing, settings: &'a SsoSettings) -> AnyView {
    let (user, name) = (&standing.user, &standing.user.name);
    let question = if standing.follows_rules() {
        Some(tf!(
            "Change the role of {name}? The rules of single sign-on will no longer set it, or take it away.",
            "要更改 {name} 的角色吗？此后单点登录的规则不会再设定或收回其角色。"
        ))
    } else if standing.way_in == WayIn::Password && settings.passwords == Passwords::Guests {
        Some(tf!(
            "Change the role of {name}? Only guests may use a password, so they cannot sign in until you link their account.",
            "要更改 {name} 的角色吗？只有访客可以使用密码，因此在你关联其账号之前，此人将无法登录。"
        ))
    } else {
        None
    };
    let label = tf!("Role of {name}", "{name} 的角色");
    view! {
        <form class="row" method="post" action=paths::accounts::USER.with(user.id) data-inline data-confirm=question>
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
fn ResetButton<'a>(user: &'a User, has_ways_in: bool) -> AnyView {
    let name = &user.name;
    let (label, question) = match has_ways_in {
        true => (
            t!("Reset sign-in", "重置登录"),
            tf!(
                "End the password or single sign-on, sign-ins and API tokens of {name}? They leave the groups that rules gave them. Tokens that can only send traces stay.",
                "要作废 {name} 的密码或单点登录关联、登录和 API 令牌吗？其由规则授予的群组会被收回，只能发送轨迹的令牌会保留。"
            ),
        ),
        false => (
            t!("Reset password", "重置密码"),
            tf!(
                "End the password, sign-ins and API tokens of {name}? Tokens that can only send traces stay.",
                "要作废 {name} 的密码、登录和 API 令牌吗？只能发送轨迹的令牌会保留。"
            ),
        ),
    };
    view! {
        <form method="post" action=paths::accounts::RESET_PASSWORD.with(user.id) data-inline data-confirm=question>
            <button>{label}</button>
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
