//! The reader's own corner of the bar: language, theme and account.

use leptos::prelude::*;
use stepmark_http::{Theme, Visit};
use stepmark_model::{Keyed, Role, paths};

use super::fields::HiddenField;
use super::language::name_of;

#[component]
pub fn DemoSwitch() -> AnyView {
    let (other, label) = if expect_context::<Visit>().actor.has(Role::Lead) {
        (Role::Reviewer, t!("Switch to reviewer", "切换为评审员"))
    } else {
        (Role::Lead, t!("Switch to lead", "切换为负责人"))
    };
    view! {
        <form class="demo" method="post" action=paths::accounts::PREFERENCES>
            <span class="badge">
                {t!("Demo: generated data", "演示：生成的数据")}
                <span class="wide-only">{t!(", not kept", "，不会保留")}</span>
            </span>
            <button name="demo_role" value=other.key()>
                {label}
            </button>
        </form>
    }
    .into_any()
}

#[component]
pub fn LanguageSwitch() -> AnyView {
    let visit = expect_context::<Visit>();
    let other = visit.lang.other();
    view! {
        <form method="post" action=paths::accounts::PREFERENCES>
            <HiddenField name="back" value=visit.here />
            <button class="quiet" name="lang" value=other.key() lang=other.key()>
                {name_of(other)}
            </button>
        </form>
    }
    .into_any()
}

#[component]
pub fn ReaderMenu() -> AnyView {
    let visit = expect_context::<Visit>();
    let user = visit.actor.person().ok();
    let archive = visit.actor.has(Role::Lead).then(|| {
        view! {
            <hr />
            <a href=paths::archive::LIST>{t!("Archive", "归档")}</a>
        }
    });
    let account = (user.is_some() && visit.site.demo.is_none()).then(|| {
        view! {
            <hr />
            <a href=paths::accounts::OWN>{t!("Password and API tokens", "密码与 API 令牌")}</a>
            <form method="post" action=paths::accounts::SIGN_OUT>
                <button>{t!("Sign out", "退出登录")}</button>
            </form>
        }
    });
    view! {
        <details class="menu">
            <summary>{user.map_or(t!("Theme", "主题").to_owned(), |user| user.name.clone())}</summary>
            <div>
                {user.map(|user| view! { <p class="muted">{name_of(user.role)}</p> })} <ThemeSwitch /> {archive}
                {account}
            </div>
        </details>
    }
    .into_any()
}

#[component]
fn ThemeSwitch() -> AnyView {
    let visit = expect_context::<Visit>();
    let buttons = Theme::ALL.iter().map(|&theme| {
        let pressed = (theme == visit.theme).to_string();
        view! {
            <button name="theme" value=theme.key() aria-pressed=pressed>
                {name_of(theme)}
            </button>
        }
    });
    view! {
        <form method="post" action=paths::accounts::PREFERENCES>
            <HiddenField name="back" value=visit.here.clone() />
            {buttons.collect_view()}
        </form>
    }
    .into_any()
}
