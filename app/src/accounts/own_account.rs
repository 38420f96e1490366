//! A person's own password and API tokens.

use axum::http::HeaderMap;
use axum::response::IntoResponse;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{COOKIE_SIGN_IN, Fields, Id, Params, Reply, Visit, redirect};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Role, Token, phrase};

use super::shown_once::Secret;
use super::sign_in::new_password_field;
use crate::ui::shell::Render;
use crate::ui::widgets::{secret, table, time};

#[derive(Deserialize)]
pub struct Shown {
    #[serde(default)]
    changed: bool,
}

pub async fn show(
    visit: Visit,
    headers: HeaderMap,
    Params(Shown { changed: password_changed }): Params<Shown>,
) -> Reply {
    let (new_token, forget) = Secret::Token.take(&visit, &headers);
    let user = visit.actor.person()?;
    let tokens = visit.service.tokens(&visit.actor, user.id).await?;
    let page = visit.page(phrase!("Account", "账号"), || {
        let explanation = t!("Copy this token now. It is not shown again.", "请立即复制此令牌，之后将不再显示。");
        let traces_only = visit.actor.has(Role::Lead).then(|| {
            view! { <label class="check"><input type="checkbox" name="traces_only" value="true" />{t!("Can only send traces", "只能发送轨迹")}</label> }
        });
        let changed = t!("Your password is changed, and your other sign-ins have ended.", "密码已更改，其他登录均已失效。");
        view! {
            <h1>{user.name.clone()}</h1>
            {password_changed.then(|| view! { <p class="notice" role="status">{changed}</p> })}
            <h2>{t!("API tokens", "API 令牌")}</h2>
            <p class="muted">
                {t!("A token acts as you. Send it in this header: ", "令牌代表你的身份。请通过此请求头发送：")}
                <code>"Authorization: Bearer TOKEN"</code>
            </p>
            {new_token.map(|token| secret(explanation.to_owned(), token))}
            {token_table(&tokens, paths::accounts::OWN)}
            <form class="row end" method="post" action=paths::accounts::TOKENS data-inline>
                <label>{t!("Token name", "令牌名称")}<input name="name" required maxlength="200" /></label>
                {traces_only}
                <button>{t!("Create token", "创建令牌")}</button>
            </form>
            <h2>{t!("Password", "密码")}</h2>
            <form class="row end" method="post" action=paths::accounts::PASSWORD data-inline>
                <label>{t!("Current password", "当前密码")}<input name="current" type="password" required autocomplete="current-password" /></label>
                {new_password_field()}
                <button>{t!("Change password", "更改密码")}</button>
            </form>
        }
    });
    Ok((forget, page).into_response())
}

pub fn token_table(tokens: &[Token], back: &'static str) -> Option<AnyView> {
    let row = |token: &Token| {
        view! {
            <tr>
                <td>{token.name.clone()}</td>
                <td>{if token.traces_only { t!("Send traces", "发送轨迹") } else { t!("Everything its owner can", "与所有者相同") }}</td>
                <td>{time(token.created_at)}</td>
                <td>{token.last_used_at.map_or(t!("Never", "从未").into_any(), time)}</td>
                <td class="actions">
                    <form method="post" action=paths::accounts::REVOKE_TOKEN.with(token.user_id) data-inline>
                        <input type="hidden" name="back" value=back />
                        <button name="token" value=token.id>{t!("Revoke", "吊销")}</button>
                    </form>
                </td>
            </tr>
        }
    };
    let headings = [
        t!("Token", "令牌"),
        t!("Can do", "权限"),
        t!("Created", "创建时间"),
        t!("Last used", "最近使用"),
        "",
    ];
    (!tokens.is_empty()).then(|| table(&headings, tokens.iter().map(row).collect_view()))
}

#[derive(Deserialize)]
pub struct NewPassword {
    current: String,
    password: String,
}

pub async fn change_password(visit: Visit, Fields(form): Fields<NewPassword>) -> Reply {
    let cookie = visit.service.change_password(&visit.actor, &form.current, &form.password).await?;
    Ok((
        visit.cookie(COOKIE_SIGN_IN, cookie),
        redirect(&with_query(paths::accounts::OWN, &[("changed", true)]))?,
    )
        .into_response())
}

#[derive(Deserialize)]
pub struct NewToken {
    name: String,
    #[serde(default)]
    traces_only: bool,
}

pub async fn create_token(visit: Visit, Fields(form): Fields<NewToken>) -> Reply {
    let token = visit
        .service
        .create_token(&visit.actor, visit.actor.person()?.id, &form.name, form.traces_only)
        .await?;
    Secret::Token.show_at(&visit, paths::accounts::OWN, &token)
}

#[derive(Deserialize)]
pub struct Revocation {
    token: i64,
    back: Option<String>,
}

pub async fn revoke_token(visit: Visit, Id(user): Id, Fields(form): Fields<Revocation>) -> Reply {
    visit.service.revoke_token(&visit.actor, user, form.token).await?;
    redirect(&form.back.unwrap_or_default())
}
