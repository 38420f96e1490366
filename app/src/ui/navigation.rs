//! The navigation bar, a section's tabs and the reader's menu.

use leptos::prelude::*;
use stepmark_http::{Theme, Visit};
use stepmark_model::{Keyed, Role, paths};

use super::language::name_of;

/// A page's path and name, and the least role that may open it.
type Place = (&'static str, &'static str, Role);

/// Each section's name and pages.
fn sections() -> Vec<(&'static str, Vec<Place>)> {
    let single = |path, name, role| (name, vec![(path, name, role)]);
    vec![
        single(paths::my_work::HOME, t!("My work", "我的工作"), Role::Reviewer),
        single(paths::trajectories::LIST, t!("Trajectories", "轨迹"), Role::Reviewer),
        (
            t!("Runs", "运行"),
            vec![
                (paths::runs::LIST, t!("Reports", "报告"), Role::Reviewer),
                (paths::runs::COMPARE, t!("Compare", "对比"), Role::Reviewer),
                (paths::runs::GATE, t!("Release gate", "发布门禁"), Role::Lead),
                (paths::suites::LIST, t!("Suites", "任务集"), Role::Lead),
            ],
        ),
        single(paths::screening::RULES, t!("Screening", "筛查"), Role::Reviewer),
        single(paths::queues::LIST, t!("Queues", "队列"), Role::Reviewer),
        (
            t!("Calibration", "校准"),
            vec![
                (paths::calibration::ROUNDS, t!("Rounds", "轮次"), Role::Reviewer),
                (paths::rubrics::LIST, t!("Rubrics", "评分标准"), Role::Reviewer),
                (paths::calibration::ACCURACY, t!("Accuracy", "准确度"), Role::Reviewer),
                (paths::graders::LIST, t!("Graders", "评分器"), Role::Lead),
            ],
        ),
        single(paths::cases::LIST, t!("Cases", "案例"), Role::Reviewer),
        single(paths::imports::LIST, t!("Import", "导入"), Role::Lead),
        (
            t!("People", "成员"),
            vec![
                (paths::accounts::USERS, t!("Accounts", "账号"), Role::Admin),
                (paths::accounts::AUDIT, t!("Audit log", "审计日志"), Role::Admin),
            ],
        ),
    ]
}

fn is_here(visit: &Visit, (path, ..): &Place) -> bool {
    visit.here[1..].split(['/', '?']).next() == Some(&path[1..])
}

pub fn navigation(visit: &Visit) -> AnyView {
    let links = sections().into_iter().filter(|(_, places)| visit.actor.has(places[0].2)).map(|(name, places)| {
        view! { <a href=places[0].0 aria-current=places.iter().any(|place| is_here(visit, place)).then_some("page")>{name}</a> }
    });
    view! { <nav aria-label=t!("Main", "主导航")>{links.collect_view()}</nav> }.into_any()
}

/// The pages of this section, if it has several.
pub fn tabs(visit: &Visit) -> Option<AnyView> {
    let (name, mut places) =
        sections().into_iter().find(|(_, places)| places.iter().any(|place| is_here(visit, place)))?;
    places.retain(|place| visit.actor.has(place.2));
    let links = places.iter().map(
        |place| view! { <a href=place.0 aria-current=is_here(visit, place).then_some("page")>{place.1}</a> },
    );
    (places.len() > 1)
        .then(|| view! { <nav class="tabs controls" aria-label=name>{links.collect_view()}</nav> }.into_any())
}

pub fn demo_switch(visit: &Visit) -> Option<AnyView> {
    visit.site.demo.as_ref()?;
    let (other, label) = if visit.actor.has(Role::Lead) {
        (Role::Reviewer, t!("Switch to reviewer", "切换为评审员"))
    } else {
        (Role::Lead, t!("Switch to lead", "切换为负责人"))
    };
    let switch = view! {
        <form class="demo" method="post" action=paths::accounts::PREFERENCES>
            <span class="badge">{t!("Demo: generated data", "演示：生成的数据")}<span class="wide-only">{t!(", not kept", "，不会保留")}</span></span>
            <button name="demo_role" value=other.key()>{label}</button>
        </form>
    };
    Some(switch.into_any())
}

pub fn menu(visit: &Visit) -> AnyView {
    let user = visit.actor.person().ok();
    let other_lang = visit.lang.other();
    let themes = Theme::ALL.iter().map(|&theme| {
        view! { <button name="theme" value=theme.key() aria-pressed=(theme == visit.theme).to_string()>{name_of(theme)}</button> }
    });
    let archive = visit
        .actor
        .has(Role::Lead)
        .then(|| view! { <hr /> <a href=paths::archive::LIST>{t!("Archive", "归档")}</a> });
    let account = user.filter(|_| visit.site.demo.is_none()).map(|_| {
        view! {
            <hr />
            <a href=paths::accounts::OWN>{t!("Password and API tokens", "密码与 API 令牌")}</a>
            <form method="post" action=paths::accounts::SIGN_OUT><button>{t!("Sign out", "退出登录")}</button></form>
        }
    });
    let back = || view! { <input type="hidden" name="back" value=visit.here.clone() /> };
    view! {
        <form method="post" action=paths::accounts::PREFERENCES>
            {back()}
            <button class="quiet" name="lang" value=other_lang.key() lang=other_lang.key()>{name_of(other_lang)}</button>
        </form>
        <details class="menu">
            <summary>{user.map_or(t!("Theme", "主题").to_owned(), |user| user.name.clone())}</summary>
            <div>
                {user.map(|user| view! { <p class="muted">{name_of(user.role)}</p> })}
                <form method="post" action=paths::accounts::PREFERENCES>{back()} {themes.collect_view()}</form>
                {archive}
                {account}
            </div>
        </details>
    }
    .into_any()
}
