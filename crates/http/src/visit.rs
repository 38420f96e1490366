//! One request's reader: who they are, and their language and theme.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use stepmark_model::{Client, Error, Keyed, Lang, Result, Role, opening};
use stepmark_service::{Actor, DemoUsers, SIGN_IN_DAYS, Service};

use crate::failure::Failure;

pub const COOKIE_SIGN_IN: &str = "stepmark_sign_in";
pub const COOKIE_LANG: &str = "stepmark_lang";
pub const COOKIE_THEME: &str = "stepmark_theme";
pub const COOKIE_DEMO_ROLE: &str = "stepmark_demo_role";

stepmark_model::keyed_enum! {
    pub enum Theme {
        System = "system", "Match the system", "跟随系统";
        Light = "light", "Light", "浅色";
        Dark = "dark", "Dark", "深色";
    }
}

/// What is the same for every request.
pub struct Site {
    pub service: Service,
    /// A hash of the assets, which is part of their addresses.
    pub build: &'static str,
    /// The proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpNet>,
    /// Set in the demo, where nobody signs in.
    pub demo: Option<DemoUsers>,
}

#[derive(Clone)]
pub struct Visit {
    /// Narrowed to the runs that `actor` reaches.
    pub service: Service,
    pub actor: Actor,
    pub lang: Lang,
    pub site: Arc<Site>,
    pub theme: Theme,
    /// The path and query asked for.
    pub here: String,
    pub client: Client,
    /// Why `actor` could not be looked up or let in, if they could not.
    trouble: Option<Error>,
}

/// Middleware that attaches a [`Visit`] to the request.
pub async fn identify(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    let headers = request.headers();
    let cookies = CookieJar::from_headers(headers);
    let asks_for_chinese =
        text_of(headers, header::ACCEPT_LANGUAGE).is_some_and(|tags| tags.starts_with("zh"));
    let admitted = admit(&site, token_in(headers, request.uri().path()), &cookies, request.method()).await;
    let trouble = admitted.as_ref().err().cloned();
    let (actor, service) = admitted.unwrap_or_else(|_| (Actor::SignedOut, site.service.clone()));
    let visit = Visit {
        service,
        trouble,
        actor,
        lang: choice(&cookies, COOKIE_LANG).unwrap_or(if asks_for_chinese { Lang::Zh } else { Lang::En }),
        theme: choice(&cookies, COOKIE_THEME).unwrap_or(Theme::System),
        here: request.uri().path_and_query().map_or("/", |path| path.as_str()).to_owned(),
        client: Client {
            address: request
                .extensions()
                .get::<ConnectInfo<SocketAddr>>()
                .map(|peer| sender(peer.ip(), headers, &site.trusted_proxies).to_string()),
            browser: text_of(headers, header::USER_AGENT).map(|name| opening(name, 300)),
        },
        site,
    };
    request.extensions_mut().insert(visit);
    next.run(request).await.into_response()
}

/// The nearest address that is not a trusted proxy's. Whatever lies beyond it, the sender may have made up.
fn sender(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev().map(|line| line.to_str().unwrap_or_default());
    let mut hops = lines.flat_map(|line| line.rsplit(',')).map_while(|hop| hop.trim().parse::<IpAddr>().ok());
    let mut address = peer.to_canonical();
    while let Some(hop) =
        trusted.iter().any(|proxies| proxies.contains(&address)).then(|| hops.next()).flatten()
    {
        address = hop.to_canonical();
    }
    address
}

fn text_of(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn choice<T: Keyed>(cookies: &CookieJar, name: &str) -> Option<T> {
    T::from_key(cookies.get(name)?.value())
}

/// Some exporters leave the space in `Bearer%20…` encoded. Langfuse's sends its secret key as a Basic password,
/// which counts only for traces: elsewhere it is meant for a proxy, and a browser sends it by itself.
fn token_in(headers: &HeaderMap, path: &str) -> Option<String> {
    let value = text_of(headers, header::AUTHORIZATION)?.replacen("%20", " ", 1);
    let (scheme, credentials) = value.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(credentials.trim().to_owned()),
        "basic" if path.ends_with("/v1/traces") => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(credentials.trim()).ok()?).ok()?;
            pair.split_once(':').map(|(_, password)| password.to_owned())
        }
        _ => None,
    }
}

/// Who asks, and the service as far as they reach.
async fn admit(
    site: &Site,
    token: Option<String>,
    cookies: &CookieJar,
    method: &Method,
) -> Result<(Actor, Service)> {
    let actor = find_actor(site, token, cookies).await?;
    if !method.is_safe() {
        actor.require_writer()?;
    }
    let service = site.service.narrowed_to(&actor).await?;
    Ok((actor, service))
}

async fn find_actor(site: &Site, token: Option<String>, cookies: &CookieJar) -> Result<Actor> {
    if let Some(demo) = &site.demo {
        let reviews = choice(cookies, COOKIE_DEMO_ROLE) == Some(Role::Reviewer);
        Ok(Actor::Person(if reviews { demo.reviewer.clone() } else { demo.lead.clone() }))
    } else if let Some(token) = token {
        site.service.actor_for_token(&token).await
    } else if let Some(cookie) = cookies.get(COOKIE_SIGN_IN) {
        site.service.actor_for_cookie(cookie.value()).await
    } else {
        Ok(Actor::SignedOut)
    }
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Visit, Failure> {
        let visit: &Visit = parts.extensions.get().ok_or_else(Error::not_found)?;
        visit.trouble.clone().map_or_else(|| Ok(visit.clone()), |error| Err(error.into()))
    }
}

impl Visit {
    /// Whoever opens a shared file: nobody, with no site around them.
    pub fn of_stranger(service: &Service, lang: Lang) -> Visit {
        let site = Site { service: service.clone(), build: "", trusted_proxies: Vec::new(), demo: None };
        Visit {
            service: service.clone(),
            actor: Actor::SignedOut,
            lang,
            site: Arc::new(site),
            theme: Theme::System,
            here: "/".to_owned(),
            client: Client::default(),
            trouble: None,
        }
    }

    pub fn cookie(&self, name: &'static str, value: impl Into<String>) -> CookieJar {
        let days = if name == COOKIE_SIGN_IN { SIGN_IN_DAYS } else { 365 };
        self.cookie_for(name, value, Duration::from_secs(days as u64 * 24 * 60 * 60))
    }

    /// A cookie that scripts cannot read and other sites' forms do not send.
    pub fn cookie_for(&self, name: &'static str, value: impl Into<String>, lifetime: Duration) -> CookieJar {
        let cookie = Cookie::build((name, value.into()))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.service.link("").starts_with("https:"))
            .max_age(lifetime.try_into().unwrap_or_default());
        CookieJar::new().add(cookie)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forwarded_address_counts_only_from_a_trusted_proxy() {
        for (peer, forwarded, trusted, expected) in [
            ("10.0.0.1", "1.1.1.1", "192.168.0.0/16", "10.0.0.1"),
            ("::ffff:10.0.0.1", "6.6.6.6, 1.1.1.1, 10.0.0.2", "10.0.0.0/8", "1.1.1.1"),
            ("10.0.0.1", "6.6.6.6, unknown", "10.0.0.0/8", "10.0.0.1"),
        ] {
            let headers = HeaderMap::from_iter([(
                header::HeaderName::from_static("x-forwarded-for"),
                forwarded.parse().unwrap(),
            )]);
            assert_eq!(
                sender(peer.parse().unwrap(), &headers, &[trusted.parse().unwrap()]).to_string(),
                expected
            );
        }
    }
}
