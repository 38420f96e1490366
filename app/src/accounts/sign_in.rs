//! Signing in and out, and joining through a link.

use axum::extract::Path;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::Cookie;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{COOKIE_SIGN_IN, Fields, Params, Reply, Visit, redirect};
use stepmark_model::{Client, Invitation, User, opening, paths, phrase};
use stepmark_service::MIN_PASSWORD;

use crate::ui::fields::HiddenField;
use crate::ui::language::name_of;
use crate::ui::shell::Render;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Credentials {
    name: String,
    password: String,
    back: String,
}

pub async fn show(visit: Visit, Params(Credentials { back, .. }): Params<Credentials>) -> Reply {
    Ok(visit.page(phrase!("Sign in", "登录"), || view! { <SignInForm back /> }))
}

/// Gives the browser the cookie of a new sign-in, and leads it on.
pub async fn signed_in(visit: &Visit, headers: &HeaderMap, cookie: String, to: &str) -> Reply {
    let browser = headers.get(header::USER_AGENT).and_then(|name| name.to_str().ok());
    let client = Client {
        address: visit.address.map(|address| address.to_string()),
        browser: browser.map(|name| opening(name, 300)),
    };
    visit.service.describe_sign_in(&cookie, &client).await?;
    Ok((visit.cookie(COOKIE_SIGN_IN, cookie), redirect(to)?).into_response())
}

pub async fn submit(visit: Visit, headers: HeaderMap, Fields(form): Fields<Credentials>) -> Reply {
    let cookie = visit.service.sign_in(&form.name, &form.password, visit.address).await?;
    signed_in(&visit, &headers, cookie, &form.back).await
}

pub async fn sign_out(visit: Visit, cookies: CookieJar) -> Reply {
    if let Some(cookie) = cookies.get(COOKIE_SIGN_IN) {
        visit.service.sign_out(cookie.value()).await?;
    }
    Ok((cookies.remove(Cookie::build(COOKIE_SIGN_IN).path("/")), redirect(paths::accounts::SIGN_IN)?)
        .into_response())
}

pub async fn show_join(visit: Visit, Path(secret): Path<String>) -> Reply {
    let (invitation, user) = visit.service.invitation(&secret).await?;
    Ok(visit.page(phrase!("Join", "加入"), || view! { <JoinForm invitation user /> }))
}

pub async fn join(
    visit: Visit,
    headers: HeaderMap,
    Path(secret): Path<String>,
    Fields(form): Fields<Credentials>,
) -> Reply {
    let cookie = visit.service.join(&secret, &form.name, &form.password).await?;
    signed_in(&visit, &headers, cookie, paths::home::HOME).await
}

#[component]
fn SignInForm(back: String) -> AnyView {
    let advice = t!(
        "No account, or a forgotten password? Ask an admin for a link. On a new server, open the link that it printed at start.",
        "没有账号或忘记密码？请向管理员索取链接。若是新部署的服务器，请打开它启动时打印的链接。"
    );
    view! {
        <form class="card narrow stack" method="post" action=paths::accounts::SIGN_IN data-inline>
            <h1>{t!("Sign in", "登录")}</h1>
            <HiddenField name="back" value=back />
            <label>{t!("Name", "用户名")} <input name="name" required autofocus autocomplete="username" /></label>
            <label>
                {t!("Password", "密码")}
                <input name="password" type="password" required autocomplete="current-password" />
            </label>
            <button class="primary">{t!("Sign in", "登录")}</button>
            <p class="muted">{advice}</p>
        </form>
    }
    .into_any()
}

/// With a `user`, it sets their password and makes no account.
#[component]
fn JoinForm(invitation: Invitation, user: Option<User>) -> AnyView {
    let is_reset = user.is_some();
    let title = if is_reset {
        t!("Choose a new password", "设置新密码")
    } else if invitation.first_admin {
        t!("Make the first admin", "创建首位管理员")
    } else {
        t!("Join Stepmark", "加入 Stepmark")
    };
    let action = if is_reset {
        t!("Save and sign in", "保存并登录")
    } else {
        t!("Create account", "创建账号")
    };
    let name = user.map(|user| user.name);
    view! {
        <form class="card narrow stack" method="post" data-inline>
            <h1>{title}</h1>
            <p class="muted">{tf!("Role: {role}", "角色：{role}", role = name_of(invitation.role))}</p>
            <label>
                {t!("Name", "用户名")}
                <input name="name" required autofocus autocomplete="username" readonly=is_reset value=name />
            </label>
            <NewPasswordField />
            <button class="primary">{action}</button>
        </form>
    }
    .into_any()
}

#[component]
pub fn NewPasswordField() -> AnyView {
    view! {
        <label>
            {tf!("New password ({MIN_PASSWORD} characters or more)", "新密码（至少 {MIN_PASSWORD} 个字符）")}
            <input name="password" type="password" required minlength=MIN_PASSWORD autocomplete="new-password" />
        </label>
    }
    .into_any()
}
