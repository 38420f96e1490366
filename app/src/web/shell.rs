//! The document around every page: its head, the navigation bar and the reader's menu.

use std::sync::Arc;

use axum::response::{Html, IntoResponse, Response};
use hydration_context::SsrSharedContext;
use leptos::prelude::*;
use stepmark_http::{Theme, Visit};
use stepmark_model::{Keyed, Lang, Phrase, Role, paths};

use super::widgets::escaped;
use crate::language::{name_of, say};
use crate::review::unsaved::UnsavedAnswers;

/// The ways of answering a visit with HTML. Each builds its view in the reader's language.
pub trait Render {
    /// HTML for a script to put into a page.
    fn fragment<V: IntoView>(&self, view: impl FnOnce() -> V) -> Response;

    /// An ordinary page, in a column that scrolls.
    fn page<V: IntoView + 'static>(&self, title: Phrase, body: impl FnOnce() -> V) -> Response;

    /// A page that lays out the whole window itself.
    fn screen<V: IntoView + 'static>(&self, title: Phrase, body: impl FnOnce() -> V) -> Response;
}

impl Render for Visit {
    fn fragment<V: IntoView>(&self, view: impl FnOnce() -> V) -> Response {
        Html(to_html(self.lang, view)).into_response()
    }

    fn page<V: IntoView + 'static>(&self, title: Phrase, body: impl FnOnce() -> V) -> Response {
        self.screen(title, || {
            let unsaved = self.actor.person().ok().map(|user| view! { <UnsavedAnswers user=user.clone() /> });
            view! { <main class="page">{tabs(self)} {unsaved} {body().into_any()}</main> }
        })
    }

    fn screen<V: IntoView + 'static>(&self, title: Phrase, body: impl FnOnce() -> V) -> Response {
        let html = to_html(self.lang, || document(self, say(&title), body().into_any()));
        Html(format!("<!DOCTYPE html>{html}")).into_response()
    }
}

fn to_html<V: IntoView>(lang: Lang, view: impl FnOnce() -> V) -> String {
    let owner = Owner::new_root(Some(Arc::new(SsrSharedContext::new_islands())));
    let html = owner.with(|| {
        provide_context(lang);
        view().to_html()
    });
    owner.unset_with_forced_cleanup();
    html
}

fn document(visit: &Visit, title: String, body: AnyView) -> AnyView {
    let asset = |name| format!("/assets/{}/{name}", visit.site.build);
    let tag = if visit.lang == Lang::Zh { "zh-Hans" } else { "en" };
    view! {
        <html lang=tag data-theme=visit.theme.key()>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title inner_html=escaped(&format!("{title} · Stepmark"))></title>
                <link rel="icon" href=asset("icon.svg") />
                <link rel="stylesheet" href=asset("stepmark.css") />
                <link rel="modulepreload" href=asset("app.js") />
                <script type="module" src=asset("boot.js")></script>
                <script type="module" src=asset("forms.js")></script>
                <script type="module" src=asset("reading.js")></script>
            </head>
            <body>
                <header class="bar">
                    <a class="brand" href=paths::my_work::HOME><img src=asset("icon.svg") alt="" width="20" height="20" />"Stepmark"</a>
                    {navigation(visit)}
                    {demo_switch(visit)}
                    {menu(visit)}
                </header>
                {body}
            </body>
        </html>
    }
    .into_any()
}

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

fn navigation(visit: &Visit) -> AnyView {
    let links = sections().into_iter().filter(|(_, places)| visit.actor.has(places[0].2)).map(|(name, places)| {
        view! { <a href=places[0].0 aria-current=places.iter().any(|place| is_here(visit, place)).then_some("page")>{name}</a> }
    });
    view! { <nav aria-label=t!("Main", "主导航")>{links.collect_view()}</nav> }.into_any()
}

/// The pages of this section, if it has several.
fn tabs(visit: &Visit) -> Option<AnyView> {
    let (name, mut places) =
        sections().into_iter().find(|(_, places)| places.iter().any(|place| is_here(visit, place)))?;
    places.retain(|place| visit.actor.has(place.2));
    let links = places.iter().map(
        |place| view! { <a href=place.0 aria-current=is_here(visit, place).then_some("page")>{place.1}</a> },
    );
    (places.len() > 1)
        .then(|| view! { <nav class="tabs controls" aria-label=name>{links.collect_view()}</nav> }.into_any())
}

fn demo_switch(visit: &Visit) -> Option<AnyView> {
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

fn menu(visit: &Visit) -> AnyView {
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
