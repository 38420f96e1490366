//! What all requests to other hosts share.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::{ClientBuilder, Response, Url, redirect};

const CONNECT_WITHIN: Duration = Duration::from_secs(10);

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// It trusts the system's certificate authorities, and follows no redirect, which could carry a secret elsewhere.
pub fn client_for(url: &Url) -> ClientBuilder {
    // It fails only if a provider is there already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is what sqlx links already")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder()
        .user_agent(concat!("stepmark/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_WITHIN);
    // No proxy can reach it.
    if is_loopback(url) { client.no_proxy() } else { client }
}

/// Nothing, if it is longer than `max_bytes`.
pub async fn read_body(response: &mut Response, max_bytes: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend(chunk);
        if bytes.len() > max_bytes {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}

/// The innermost of its causes, which says the most.
pub fn root_cause(error: &dyn Error) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
