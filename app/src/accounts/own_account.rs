//! A person's own account, and changing its password.

use axum::http::HeaderMap;
use axum::response::IntoResponse;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Params, Reply, Visit};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Group, Role, SsoSettings, Token, phrase};
use stepmark_service::Standing;

use super::shown_once::Secret;
use super::sign_in::{NewPasswordField, signed_in};
use super::sign_ins::{SignInTable, SignIns};
use super::sso::identity::OwnIdentity;
use super::tokens::{NewTokenForm, TokenTable};
use crate::ui::notices::SecretNotice;
use crate::ui::shell::Render;

#[derive(Deserialize)]
pub struct AccountQuery {
    /// Whether the password has just been changed.
    #[serde(default)]
    changed: bool,
}

pub async fn show(visit: Visit, headers: HeaderMap, Params(query): Params<AccountQuery>) -> Reply {
    let (new_token, forget) = Secret::Token.take(&visit, &headers);
    let user = visit.actor.person()?;
    let tokens = visit.service.tokens(&visit.actor, user.id).await?;
    let groups =
        if visit.actor.has(Role::Lead) { visit.service.groups(&visit.actor).await? } else { Vec::new() };
    let sign_ins = SignIns::load(&visit, &headers, user.id).await?;
    let (standing, settings) =
        (visit.service.standing(&visit.actor, user.id).await?, visit.service.sso_settings().await?);
    let page = visit.page(phrase!("Account", "账号"), || {
        view! { <AccountPage standing settings tokens groups sign_ins new_token is_password_changed=query.changed /> }
    });
    Ok((forget, page).into_response())
}

#[derive(Deserialize)]
pub struct NewPassword {
    current: String,
    password: String,
}

pub async fn change_password(visit: Visit, Fields(form): Fields<NewPassword>) -> Reply {
    let cookie =
        visit.service.change_password(&visit.actor, &form.current, &form.password, &visit.client).await?;
    signed_in(&visit, cookie, &with_query(paths::accounts::OWN, &[("changed", true)]))
}

#[component]
fn AccountPage(
    standing: Standing,
    settings: SsoSettings,
    tokens: Vec<Token>,
    groups: Vec<Group>,
    sign_ins: SignIns,
    new_token: Option<String>,
    is_password_changed: bool,
) -> AnyView {
    let changed =
        t!("Your password is changed, and your other sign-ins have ended.", "密码已更改，其他登录均已失效。");
    let is_member = !expect_context::<Visit>().actor.is_guest();
    view! {
        <h1>{standing.user.name.clone()}</h1>
        {is_password_changed
            .then(|| {
                view! {
                    <p class="notice" role="status">
                        {changed}
                    </p>
                }
            })}
        {is_member.then(|| view! { <OwnTokens tokens groups new_token /> })}
        <SignInTable sign_ins back=paths::accounts::OWN.to_owned() />
        <OwnIdentity standing=&standing settings=&settings />
        {standing.identity.is_none().then(|| view! { <PasswordForm /> })}
    }
    .into_any()
}

#[component]
fn OwnTokens(tokens: Vec<Token>, groups: Vec<Group>, new_token: Option<String>) -> AnyView {
    let explanation = t!("Copy this token now. It is not shown again.", "请立即复制此令牌，之后将不再显示。");
    let usage = t!("A token acts as you. Send it in this header: ", "令牌代表你的身份。请通过此请求头发送：");
    view! {
        <h2>{t!("API tokens", "API 令牌")}</h2>
        <p class="muted">{usage} <code>"Authorization: Bearer TOKEN"</code></p>
        {new_token.map(|secret| view! { <SecretNotice explanation secret /> })}
        <TokenTable tokens groups=groups.clone() back=paths::accounts::OWN />
        <NewTokenForm groups />
    }
    .into_any()
}

#[component]
fn PasswordForm() -> AnyView {
    view! {
        <h2>{t!("Password", "密码")}</h2>
        <form class="row end" method="post" action=paths::accounts::PASSWORD data-inline>
            <label>
                {t!("Current password", "当前密码")}
                <input name="current" type="password" required autocomplete="current-password" />
            </label>
            <NewPasswordField />
            <button>{t!("Change password", "更改密码")}</button>
        </form>
    }
    .into_any()
}
