//! Going to the provider, and coming back.

use std::time::Duration;

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect};
use axum_extra::extract::CookieJar;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Params, Reply, Visit, status_for};

use stepmark_model::{Error, phrase};
use stepmark_service::{Actor, ProviderAnswer, SSO_ATTEMPT_MINUTES, SentToProvider};

use crate::accounts::sign_in::{Departure, sign_in_page, signed_in};
use crate::ui::shell::Render;

const COOKIE: &str = "stepmark_sso";

fn browser_secret(cookies: &CookieJar) -> Option<&str> {
    cookies.get(COOKIE).map(|cookie| cookie.value()).filter(|secret| !secret.is_empty())
}

fn remember(visit: &Visit, sent: &SentToProvider) -> CookieJar {
    visit.cookie_for(COOKIE, &sent.browser_secret, Duration::from_mins(SSO_ATTEMPT_MINUTES.into()))
}

/// Someone who is signed out can try again from there.
async fn explain(visit: &Visit, error: Error, back: String) -> Reply {
    if !matches!(visit.actor, Actor::SignedOut) {
        return Err(error.into());
    }
    Ok((status_for(&error), sign_in_page(visit, back, Some(error)).await?).into_response())
}

pub async fn start(
    visit: Visit,
    headers: HeaderMap,
    Params(Departure { back, invitation }): Params<Departure>,
) -> Reply {
    // Another site's images and frames could use up the attempts of a whole office.
    let is_embedded = headers.get("sec-fetch-dest").is_some_and(|destination| destination != "document");
    // Nobody joins without having seen, on the invitation's page, as whom.
    let is_from_elsewhere = headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin");
    if is_embedded || (invitation.is_some() && is_from_elsewhere) {
        return Err(Error::not_found().into());
    }
    let (cookies, back) = (CookieJar::from_headers(&headers), back.unwrap_or_default());
    match visit.service.start_sso(&back, invitation.as_deref(), browser_secret(&cookies), &visit.client).await
    {
        Ok(sent) => Ok((remember(&visit, &sent), Redirect::to(&sent.address)).into_response()),
        Err(error) => explain(&visit, error, back).await,
    }
}

#[derive(Deserialize)]
pub struct Proof {
    current: String,
}

/// The content policy lets no form be redirected to another site, so the reply is a page that leads on.
pub async fn link_own(visit: Visit, cookies: CookieJar, Fields(form): Fields<Proof>) -> Reply {
    let Visit { service, actor, client, .. } = &visit;
    let sent = service.start_linking(actor, &form.current, browser_secret(&cookies), client).await?;
    let page = visit.page(phrase!("Single sign-on", "单点登录"), || {
        view! { <a href=sent.address.clone()>{t!("Continue", "继续")}</a> }
    });
    Ok((remember(&visit, &sent), [(header::REFRESH, format!("0; url={}", sent.address))], page)
        .into_response())
}

pub async fn finish(visit: Visit, cookies: CookieJar, Params(answer): Params<ProviderAnswer>) -> Reply {
    let secret = browser_secret(&cookies).unwrap_or_default();
    match visit.service.finish_sso(&visit.actor, &answer, secret, &visit.client).await {
        Ok((cookie, onward)) => signed_in(&visit, cookie, &onward),
        Err(error) => explain(&visit, error, String::new()).await,
    }
}
