//! Going to the provider, and coming back.

use std::time::Duration;

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect};
use axum_extra::extract::CookieJar;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Params, Reply, Visit, status_for};

use stepmark_model::{Error, phrase};
use stepmark_service::{Actor, Departure, ProviderAnswer, SSO_ATTEMPT_MINUTES, SentToProvider};

use crate::accounts::sign_in::{join_page, sign_in_page, signed_in};
use crate::ui::shell::Render;

const COOKIE: &str = "stepmark_sso";
const DEPARTURE_COOKIE: &str = "stepmark_sso_departure";
/// Longer than an attempt, since taking too long is one way to fail.
const DEPARTURE_LIFETIME: Duration = Duration::from_hours(24);

fn browser_secret(cookies: &CookieJar) -> Option<&str> {
    cookies.get(COOKIE).map(|cookie| cookie.value()).filter(|secret| !secret.is_empty())
}

fn remember(visit: &Visit, sent: &SentToProvider) -> CookieJar {
    visit.cookie_for(COOKIE, &sent.browser_secret, Duration::from_mins(SSO_ATTEMPT_MINUTES.into()))
}

/// Someone who is signed out gets the page that they left from, to try again. On another, the rules would
/// give them a role in place of their invitation's.
async fn explain(visit: &Visit, error: Error, departure: Departure) -> Reply {
    if !matches!(visit.actor, Actor::SignedOut) {
        return Err(error.into());
    }
    let status = status_for(&error);
    let page = match departure.invitation {
        Some(secret) => join_page(visit, secret, Some(error.clone())).await.map_err(|_| error)?,
        None => sign_in_page(visit, departure.back, Some(error)).await?,
    };
    Ok((status, page).into_response())
}

pub async fn start(visit: Visit, headers: HeaderMap, Params(departure): Params<Departure>) -> Reply {
    // Another site's images and frames could use up the attempts of a whole office.
    let is_embedded = headers.get("sec-fetch-dest").is_some_and(|destination| destination != "document");
    // Nobody joins without having seen, on the invitation's page, as whom.
    let is_from_elsewhere = headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin");
    if is_embedded || (departure.invitation.is_some() && is_from_elsewhere) {
        return Err(Error::not_found().into());
    }
    let cookies = CookieJar::from_headers(&headers);
    let sent = match visit.service.start_sso(&departure, browser_secret(&cookies), &visit.client).await {
        Ok(sent) => sent,
        Err(error) => return explain(&visit, error, departure).await,
    };
    let departure = serde_json::to_string(&departure).map_err(Error::internal)?;
    let departure = visit.cookie_for(DEPARTURE_COOKIE, &departure, DEPARTURE_LIFETIME);
    Ok((remember(&visit, &sent), departure, Redirect::to(&sent.address)).into_response())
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
        Err(error) => {
            let kept =
                cookies.get(DEPARTURE_COOKIE).and_then(|cookie| serde_json::from_str(cookie.value()).ok());
            explain(&visit, error, kept.unwrap_or_default()).await
        }
    }
}
