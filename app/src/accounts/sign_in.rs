//! Signing in and out, and joining through a link.

use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::Cookie;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{COOKIE_SIGN_IN, Fields, Params, Reply, Visit, redirect};
use stepmark_model::{Error, ErrorKind, Invitation, Passwords, Result, SsoSettings, User, paths, phrase};
use stepmark_service::{Departure, MIN_PASSWORD};

use crate::ui::fields::HiddenField;
use crate::ui::language::name_of;
use crate::ui::notices::ErrorNotice;
use crate::ui::shell::Render;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Credentials {
    name: String,
    password: String,
    back: String,
}

pub async fn show(visit: Visit, Params(Credentials { back, .. }): Params<Credentials>) -> Reply {
    Ok(sign_in_page(&visit, back, None).await?)
}

/// With `trouble`, it says why the last attempt failed.
pub async fn sign_in_page(visit: &Visit, back: String, trouble: Option<Error>) -> Result<Response> {
    let settings = visit.service.sso_settings().await?;
    Ok(visit.page(phrase!("Sign in", "登录"), || view! { <SignInPage settings back trouble /> }))
}

/// Gives the browser the cookie of a new sign-in, and leads it on.
pub fn signed_in(visit: &Visit, cookie: String, to: &str) -> Reply {
    Ok((visit.cookie(COOKIE_SIGN_IN, cookie), redirect(to)?).into_response())
}

pub async fn submit(visit: Visit, Fields(form): Fields<Credentials>) -> Reply {
    let cookie = visit.service.sign_in(&form.name, &form.password, &visit.client).await?;
    signed_in(&visit, cookie, &form.back)
}

pub async fn sign_out(visit: Visit, cookies: CookieJar) -> Reply {
    if let Some(cookie) = cookies.get(COOKIE_SIGN_IN) {
        visit.service.sign_out(cookie.value()).await?;
    }
    Ok((cookies.remove(Cookie::build(COOKIE_SIGN_IN).path("/")), redirect(paths::accounts::SIGN_IN)?)
        .into_response())
}

pub async fn show_join(visit: Visit, Path(secret): Path<String>) -> Reply {
    Ok(join_page(&visit, secret, None).await?)
}

/// With `trouble`, it says why the last attempt failed.
pub async fn join_page(visit: &Visit, secret: String, trouble: Option<Error>) -> Result<Response> {
    let (invitation, user) = visit.service.invitation(&secret).await?;
    let settings = visit.service.sso_settings().await?;
    Ok(visit.page(phrase!("Join", "加入"), || view! { <JoinPage settings secret invitation user trouble /> }))
}

pub async fn join(visit: Visit, Path(secret): Path<String>, Fields(form): Fields<Credentials>) -> Reply {
    let cookie = visit.service.join(&secret, &form.name, &form.password, &visit.client).await?;
    signed_in(&visit, cookie, paths::home::HOME)
}

#[component]
fn SignInPage(settings: SsoSettings, back: String, trouble: Option<Error>) -> AnyView {
    let departure = Departure { back: back.clone(), ..Departure::default() };
    let was_refused = trouble.as_ref().is_some_and(|error| error.kind == ErrorKind::Forbidden);
    let as_someone_else = (was_refused && settings.is_on()).then(|| {
        let departure = Departure { is_switching: true, ..departure.clone() };
        view! {
            <a href=paths::with_query(
                paths::accounts::TO_PROVIDER,
                &departure,
            )>{tf!("Use another account at {name}", "使用 {name} 的其他账号", name = &settings.name)}</a>
        }
    });
    let form = (settings.passwords != Passwords::Nobody)
        .then(|| view! { <PasswordSignIn settings=&settings back /> });
    view! {
        <div class="card narrow stack">
            <h1>{t!("Sign in", "登录")}</h1>
            {trouble.map(|error| view! { <ErrorNotice error /> })}
            <ProviderButton settings=&settings departure />
            {as_someone_else}
            {form}
        </div>
    }
    .into_any()
}

#[component]
fn ProviderButton<'a>(settings: &'a SsoSettings, departure: Departure) -> AnyView {
    let button = settings.is_on().then(|| {
        view! {
            <a class="button primary" href=paths::with_query(paths::accounts::TO_PROVIDER, &departure)>
                {tf!("Continue with {name}", "通过 {name} 继续", name = &settings.name)}
            </a>
        }
    });
    button.into_any()
}

#[component]
fn PasswordSignIn<'a>(settings: &'a SsoSettings, back: String) -> AnyView {
    let is_only_way = !settings.is_on();
    let lead_in = match settings.passwords {
        Passwords::Guests => t!("Guests can use a password:", "访客可以使用密码："),
        _ => t!("Or use a password:", "或使用密码："),
    };
    let advice = t!(
        "No account, or a forgotten password? Ask an admin for a link. On a new server, open the link that it printed at start.",
        "没有账号或忘记密码？请向管理员索取链接。若是新部署的服务器，请打开它启动时打印的链接。"
    );
    view! {
        <form class="stack" method="post" action=paths::accounts::SIGN_IN data-inline>
            {(!is_only_way).then(|| view! { <p class="muted">{lead_in}</p> })}
            <HiddenField name="back" value=back />
            <label>
                {t!("Name", "用户名")} <input name="name" required autofocus=is_only_way autocomplete="username" />
            </label>
            <label>
                {t!("Password", "密码")}
                <input name="password" type="password" required autocomplete="current-password" />
            </label>
            <button class=is_only_way.then_some("primary")>{t!("Sign in", "登录")}</button>
            <p class="muted">{advice}</p>
        </form>
    }
    .into_any()
}

/// With a `user`, it lets them in again and makes no account.
#[component]
fn JoinPage(
    settings: SsoSettings,
    secret: String,
    invitation: Invitation,
    user: Option<User>,
    trouble: Option<Error>,
) -> AnyView {
    let role = user.as_ref().map_or(invitation.role, |user| user.role);
    let name = user.map(|user| user.name);
    let title = match &name {
        Some(name) if settings.is_on() => tf!("Sign in as {name}", "以 {name} 的身份登录"),
        Some(_) => t!("Choose a new password", "设置新密码").to_owned(),
        None if invitation.first_admin => t!("Make the first admin", "创建首位管理员").to_owned(),
        None => t!("Join Stepmark", "加入 Stepmark").to_owned(),
    };
    let is_only_way = !settings.is_on();
    let address = paths::accounts::JOIN.with(&secret);
    let form = settings.allows_password(role).then(|| view! { <JoinForm address name is_only_way /> });
    let departure = Departure { invitation: Some(secret), ..Departure::default() };
    view! {
        <div class="card narrow stack">
            <h1>{title}</h1>
            <p class="muted">{tf!("Role: {role}", "角色：{role}", role = name_of(role))}</p>
            {trouble.map(|error| view! { <ErrorNotice error /> })}
            <ProviderButton settings=&settings departure />
            {form}
        </div>
    }
    .into_any()
}

/// With a `name`, it sets that account's password.
#[component]
fn JoinForm(address: String, name: Option<String>, is_only_way: bool) -> AnyView {
    let is_reset = name.is_some();
    let action = if is_reset {
        t!("Save and sign in", "保存并登录")
    } else {
        t!("Create account", "创建账号")
    };
    view! {
        <form class="stack" method="post" action=address data-inline>
            {(!is_only_way).then(|| view! { <p class="muted">{t!("Or use a password:", "或使用密码：")}</p> })}
            <label>
                {t!("Name", "用户名")}
                <input
                    name="name"
                    required
                    autofocus=is_only_way
                    autocomplete="username"
                    readonly=is_reset
                    value=name
                />
            </label>
            <NewPasswordField />
            <button class=is_only_way.then_some("primary")>{action}</button>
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
