//! Who someone is at the provider: on their own page, and on an admin's.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::{Identity, Role, SsoSettings, User, UserId, WayIn, paths};
use stepmark_service::Standing;

use crate::ui::figures::Time;
use crate::ui::language::{name_of, say};

#[derive(Deserialize)]
pub struct Linking {
    subject: String,
}

pub async fn link(visit: Visit, Id(id): Id<UserId>, Fields(form): Fields<Linking>) -> Reply {
    visit.service.link_account(&visit.actor, id, &form.subject).await?;
    redirect(&paths::accounts::USER.with(id))
}

#[derive(Deserialize)]
pub struct Following {
    follows: bool,
}

pub async fn follow_rules(visit: Visit, Id(id): Id<UserId>, Fields(form): Fields<Following>) -> Reply {
    visit.service.follow_rules(&visit.actor, id, form.follows).await?;
    redirect(&paths::accounts::USER.with(id))
}

/// For a list of people.
#[component]
pub fn WayInCell<'a>(standing: &'a Standing, settings: &'a SsoSettings) -> AnyView {
    let warning = |text: &'static str| view! { <span class="badge warning">{text}</span> }.into_any();
    let content = match (standing.way_in, &standing.identity) {
        _ if !standing.user.active => ().into_any(),
        (WayIn::Missing, _) => warning(t!("No way in", "无法登录")),
        (_, None) => t!("Password", "密码").into_any(),
        _ if standing.lacks_role() => warning(t!("No rule gives a role", "没有规则授予角色")),
        _ if standing.follows_rules() => {
            tf!("{name}, whose rules set the role", "{name}，角色由规则决定", name = &settings.name)
                .into_any()
        }
        (_, Some(_)) => settings.name.clone().into_any(),
    };
    view! { <td>{content}</td> }.into_any()
}

/// Nothing, where there is no provider and has been none for them.
#[component]
fn IdentitySection<'a>(standing: &'a Standing, settings: &'a SsoSettings, children: Children) -> AnyView {
    if !settings.is_on() && standing.identity.is_none() {
        return ().into_any();
    }
    let linked = standing.identity.as_ref().map(|Identity { issuer, subject, known_as, .. }| {
        let place = if *issuer == settings.issuer { &settings.name } else { issuer };
        let text = match known_as {
            Some(name) => tf!("Linked to {name} at {place}. ID: ", "已关联 {place} 的 {name}。ID："),
            None => tf!("Linked to {place}. ID: ", "已关联 {place}。ID："),
        };
        let former = t!(". That provider is no longer in use.", "。该身份提供方已不再使用。");
        view! { <p>{text} <code>{subject.clone()}</code> {(standing.way_in == WayIn::Missing).then_some(former)}</p> }
    });
    let has_tokens = standing.user.role != Role::Guest;
    let paused = standing.pause_notice().filter(|_| has_tokens);
    let paused = paused.map(|why| view! { <p class="notice caution">{say(&why)}</p> });
    let tokens = standing.tokens_pause_at.filter(|_| has_tokens).map(|ms| {
        let text = t!(
            "Without another sign-in, API tokens that can read will pause: ",
            "若不再登录，可读取数据的 API 令牌将于此时暂停："
        );
        view! { <p class="muted">{text} <Time ms /></p> }
    });
    view! {
        <h2>{t!("Single sign-on", "单点登录")}</h2>
        {linked}
        {paused}
        {tokens}
        {children()}
    }
    .into_any()
}

#[component]
pub fn OwnIdentity<'a>(standing: &'a Standing, settings: &'a SsoSettings) -> AnyView {
    let name = &settings.name;
    let explanation = tf!(
        "Once it is linked, you sign in to this account with {name}. Your password and your other sign-ins end.",
        "关联后，你将通过 {name} 登录此账号，原密码和其他登录均会失效。"
    );
    let label = tf!("Link to {name}", "关联到 {name}");
    let form = standing.identity.is_none().then(|| {
        view! {
            <p class="muted">{explanation}</p>
            <form class="row end" method="post" action=paths::accounts::LINK_OWN data-inline>
                <label>
                    {t!("Your password", "你的密码")}
                    <input name="current" type="password" required autocomplete="current-password" />
                </label>
                <button>{label}</button>
            </form>
        }
    });
    view! {
        <IdentitySection standing settings>
            {form}
        </IdentitySection>
    }
    .into_any()
}

/// For an admin.
#[component]
pub fn PersonsIdentity<'a>(standing: &'a Standing, settings: &'a SsoSettings) -> AnyView {
    let user = &standing.user;
    let form = match &standing.identity {
        Some(identity) if standing.way_in == WayIn::Provider => {
            let untried = t!(
                "Nobody has signed in with this ID yet. If it is wrong, link the right one.",
                "还没有人用此 ID 登录过。如果填错了，请关联正确的 ID。"
            );
            let correction = (identity.is_untried() && user.active).then(|| {
                view! {
                    <p>{untried}</p>
                    <LinkForm user settings />
                }
            });
            view! {
                <RoleSourceForm identity />
                {correction}
            }
            .into_any()
        }
        _ if settings.is_on() && user.active => view! { <LinkForm user settings /> }.into_any(),
        _ => ().into_any(),
    };
    view! {
        <IdentitySection standing settings>
            {form}
        </IdentitySection>
    }
    .into_any()
}

#[component]
fn RoleSourceForm<'a>(identity: &'a Identity) -> AnyView {
    let text = match identity.lacks_role() {
        true => t!(
            "No rule gave them a role when they last came, so they were turned away.",
            "上次登录时没有规则为其授予角色，因此被拒绝。"
        ),
        false => name_of(identity.role_source),
    };
    let follows_rules = identity.follows_rules();
    let label = match follows_rules {
        true => t!("Keep this role, whatever the rules say", "保留此角色，不再跟随规则"),
        false => t!("Let the rules set it", "改由规则决定"),
    };
    view! {
        <form class="row" method="post" action=paths::accounts::FOLLOW_RULES.with(identity.user_id) data-inline>
            <a href=paths::accounts::SSO>{text}</a>
            <button name="follows" value=(!follows_rules).to_string()>
                {label}
            </button>
        </form>
    }
    .into_any()
}

#[component]
fn LinkForm<'a>(user: &'a User, settings: &'a SsoSettings) -> AnyView {
    let (name, provider) = (&user.name, &settings.name);
    let explanation = tf!(
        "Someone who tries {provider} and is turned away is shown their ID. Take it from {name} directly: whoever it names gets this account.",
        "通过 {provider} 登录被拒的人会看到自己的 ID。请直接向 {name} 索取：该 ID 对应的人将获得此账号。"
    );
    let question = tf!(
        "Link {name}? Their password and sign-ins end. Their tokens stay.",
        "要关联 {name} 吗？其密码和登录将失效，令牌会保留。"
    );
    view! {
        <p class="muted">{explanation}</p>
        <form
            class="row end"
            method="post"
            action=paths::accounts::LINK.with(user.id)
            data-inline
            data-confirm=question
        >
            <label>
                {tf!("Their ID at {provider}", "其在 {provider} 的 ID")}
                <input name="subject" required maxlength="255" />
            </label>
            <button>{t!("Link", "关联")}</button>
        </form>
    }
    .into_any()
}
