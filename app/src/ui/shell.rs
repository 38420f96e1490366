//! The document around every page.

use std::sync::Arc;

use axum::response::{Html, IntoResponse, Response};
use hydration_context::SsrSharedContext;
use leptos::prelude::*;
use stepmark_http::Visit;
use stepmark_model::{Keyed, Phrase, paths};

use super::escape::escaped;
use super::language::{say, tag_of};
use super::navigation::{Navigation, PaletteButton, Tabs};
use super::reader_menu::{DemoSwitch, LanguageSwitch, ReaderMenu};
use super::unsaved::notice::UnsavedAnswers;

/// The ways of answering a visit with HTML. The view has the visit and its language as context.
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
        Html(to_html(self, view)).into_response()
    }

    fn page<V: IntoView + 'static>(&self, title: Phrase, body: impl FnOnce() -> V) -> Response {
        self.screen(title, || {
            let unsaved = self.actor.person().ok().map(|user| view! { <UnsavedAnswers user=user.clone() /> });
            view! {
                <main class="page">
                    <Tabs />
                    {unsaved}
                    {body().into_any()}
                </main>
            }
        })
    }

    fn screen<V: IntoView + 'static>(&self, title: Phrase, body: impl FnOnce() -> V) -> Response {
        let html = to_html(self, || {
            let body = body().into_any();
            view! { <Document title=say(&title)>{body}</Document> }
        });
        Html(format!("<!DOCTYPE html>{html}")).into_response()
    }
}

pub(super) fn to_html<V: IntoView>(visit: &Visit, view: impl FnOnce() -> V) -> String {
    let owner = Owner::new_root(Some(Arc::new(SsrSharedContext::new_islands())));
    let html = owner.with(|| {
        provide_context(visit.lang);
        provide_context(visit.clone());
        view().to_html()
    });
    owner.unset_with_forced_cleanup();
    html
}

#[component]
fn Document(title: String, children: Children) -> AnyView {
    let visit = expect_context::<Visit>();
    let asset = |name| format!("{}/{}/{name}", paths::ASSETS, visit.site.build);
    let tag = tag_of(visit.lang);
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
                    <a class="brand" href=paths::home::HOME>
                        <img src=asset("icon.svg") alt="" width="20" height="20" />
                        "Stepmark"
                    </a>
                    <Navigation />
                    {visit.actor.member().is_ok().then(|| view! { <PaletteButton /> })}
                    {visit.site.demo.is_some().then(|| view! { <DemoSwitch /> })}
                    <LanguageSwitch />
                    <ReaderMenu />
                </header>
                {children()}
            </body>
        </html>
    }
    .into_any()
}
