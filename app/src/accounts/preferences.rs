//! A reader's language and theme, and their role in the demo.

use axum::response::IntoResponse;
use serde::Deserialize;
use stepmark_http::{COOKIE_DEMO_ROLE, COOKIE_LANG, COOKIE_THEME, Fields, Reply, Theme, Visit, redirect};
use stepmark_model::{Keyed, Lang, Role};

#[derive(Deserialize)]
pub struct Preferences {
    lang: Option<Lang>,
    theme: Option<Theme>,
    demo_role: Option<Role>,
    back: Option<String>,
}

pub async fn set_preferences(visit: Visit, Fields(form): Fields<Preferences>) -> Reply {
    let cookie = |name, key: Option<&str>| key.map(|key| visit.cookie(name, key));
    Ok((
        cookie(COOKIE_LANG, form.lang.map(Keyed::key)),
        cookie(COOKIE_THEME, form.theme.map(Keyed::key)),
        cookie(COOKIE_DEMO_ROLE, form.demo_role.map(Keyed::key)),
        redirect(&form.back.unwrap_or_default())?,
    )
        .into_response())
}
