//! The page that says why a request failed.

use axum::response::Response;
use leptos::prelude::*;
use stepmark_http::Visit;
use stepmark_model::{Error, paths, phrase};

use super::language::say;
use super::shell::Render;

pub fn error_page(visit: &Visit, error: &Error) -> Response {
    visit.page(phrase!("That did not work", "操作未成功"), || {
        view! {
            <div class="empty">
                <h1>{t!("That did not work", "操作未成功")}</h1>
                <p class="lines">{say(&error.message)}</p>
                <a class="button" href=paths::home::HOME>
                    {t!("Go to Home", "前往主页")}
                </a>
            </div>
        }
    })
}
