//! The admin's page for single sign-on.

use axum::body::Bytes;
use leptos::prelude::*;
use stepmark_http::{Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Role, SSO_SECRET_VARIABLE, SsoSettings, WayIn, paths, phrase};
use stepmark_service::Standing;

use super::rules::Rules;
use crate::ui::fields::SeenField;
use crate::ui::numbers::count;
use crate::ui::selects::KeyedOptions;
use crate::ui::shell::Render;

pub async fn show(visit: Visit) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let (mut people, rules) = (service.standings(actor).await?, service.sso_rules(actor).await?);
    people.retain(|each| each.user.active);
    let (settings, groups) = (service.sso_settings().await?, service.groups(actor).await?);
    Ok(visit.page(phrase!("Single sign-on", "单点登录"), || {
        view! {
            <h1>{t!("Single sign-on", "单点登录")}</h1>
            <Summary settings=&settings people=&people />
            <SettingsForm settings people=&people />
            <Rules rules groups />
        }
    }))
}

pub async fn change(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Admin)?;
    let wanted: SsoSettings = parse_fields(&body)?;
    visit.service.change_sso(&visit.actor, parse_edit(&body, wanted)?).await?;
    redirect(paths::accounts::SSO)
}

fn how_many(people: &[Standing], way_in: WayIn) -> String {
    count(people.iter().filter(|each| each.way_in == way_in).count())
}

#[component]
fn Summary<'a>(settings: &'a SsoSettings, people: &'a [Standing]) -> AnyView {
    if !settings.is_on() {
        let text = t!(
            "Single sign-on is off. Register Stepmark at your OpenID Connect provider, and fill in what it gives you.",
            "单点登录未启用。请在你的 OpenID Connect 身份提供方注册 Stepmark，再填写它给出的信息。"
        );
        return view! { <p>{text}</p> }.into_any();
    }
    let [linked, passwords, neither] =
        [WayIn::Provider, WayIn::Password, WayIn::Missing].map(|way_in| how_many(people, way_in));
    let counts = tf!(
        "Linked: {linked} · With a password: {passwords} · With no way in: {neither}",
        "已关联：{linked} · 使用密码：{passwords} · 无法登录：{neither}"
    );
    view! {
        <p>
            {tf!("People can sign in with {name}. ", "可以通过 {name} 登录。", name = &settings.name)}
            <a href=paths::accounts::USERS>{counts}</a>
        </p>
    }
    .into_any()
}

#[component]
fn SettingsForm<'a>(settings: SsoSettings, people: &'a [Standing]) -> AnyView {
    let service = expect_context::<Visit>().service;
    let is_on = settings.is_on();
    let secret = match service.has_sso_secret() {
        true => t!(" is set.", " 已设置。"),
        false => t!(
            " is not set. Unless the client is a public one, set it where Stepmark runs, and restart.",
            " 未设置。除非是公共客户端，否则请在 Stepmark 的运行环境中设置后重启。"
        ),
    };
    let lifetimes = t!(
        "Stepmark is not told when the provider removes someone, so these two are how long they keep access. Deactivating their account ends it at once.",
        "身份提供方移除某人时不会通知 Stepmark，因此这两项就是此人还能访问的时长。停用其账号可立即终止访问。"
    );
    let passwords = tf!(
        "People who sign in with a password now: {n}. Whoever loses theirs is signed out, and their tokens pause, until an admin links them. After {days} days, switching back no longer restores either.",
        "目前有 {n} 人使用密码登录。不能再用密码的人会被登出，其令牌也会暂停，直到管理员为其关联。{days} 天后，即使改回此设置，其密码和令牌也不会恢复。",
        days = settings.token_days,
        n = how_many(people, WayIn::Password)
    );
    let question = is_on.then(|| {
        tf!(
            "Leave {name}? Linked accounts ({n}) are signed out and their tokens pause, until an admin links or resets each.",
            "要停用 {name} 吗？已关联的账号（{n} 个）会被登出，其令牌也会暂停，直到管理员逐一重新关联或重置。",
            name = &settings.name,
            n = how_many(people, WayIn::Provider)
        )
    });
    view! {
        <form class="card stack" method="post" action=paths::accounts::SSO data-inline>
            <SeenField shown=settings.clone() />
            <div class="row end">
                <label class="grow">
                    {t!("Issuer", "签发者")}
                    <input
                        name="issuer"
                        value=settings.issuer
                        placeholder="https://accounts.google.com"
                        data-confirm-change=question
                    />
                </label>
                <label class="grow">
                    {t!("Client ID", "客户端 ID")} <input name="client_id" value=settings.client_id />
                </label>
                <label>
                    {t!("Name on the sign-in page", "登录页上的名称")}
                    <input name="name" value=settings.name required maxlength="40" />
                </label>
                <label>{t!("Scopes", "范围（scope）")} <input name="scopes" value=settings.scopes /></label>
            </div>
            <p class="muted">
                {t!("Redirect URI to register: ", "需注册的重定向 URI：")}
                <code>{service.sso_return_address()}</code> <br /> {t!("Client secret: ", "客户端密钥：")}
                <code>{SSO_SECRET_VARIABLE}</code> {secret}
                {is_on
                    .then(|| {
                        view! {
                            <br />
                            {t!(
                                "To turn single sign-on off, empty the issuer.", "清空签发者即可关闭单点登录。"
                            )}
                        }
                    })}
            </p>
            <div class="row end">
                <label>
                    {t!("Hours that a sign-in lasts", "登录有效期（小时）")}
                    <input type="number" name="sign_in_hours" min="1" required value=settings.sign_in_hours />
                </label>
                <label>
                    {t!("Days away until tokens pause", "最近一次登录后几天暂停令牌")}
                    <input type="number" name="token_days" min="1" required value=settings.token_days />
                </label>
            </div>
            <p class="muted">{lifetimes}</p>
            <div class="row">
                <label>
                    {t!("Who may use a password", "谁可以使用密码")} <select name="passwords">
                        <KeyedOptions chosen=Some(settings.passwords) />
                    </select>
                </label>
            </div>
            <p class="muted">{passwords}</p>
            <div class="row">
                <button class="primary">{t!("Save", "保存")}</button>
            </div>
        </form>
    }
    .into_any()
}
