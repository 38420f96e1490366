//! Requests to a provider.

use std::io;
use std::pin::Pin;
use std::time::Duration;

use openidconnect::{AsyncHttpClient, HttpRequest, HttpResponse};
use reqwest::Url;
use stepmark_model::{Error, Result};
use stepmark_outbound::{client_for, is_loopback, read_body, root_cause};

/// Someone is waiting for each.
const REPLY_WITHIN: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 1 << 20;

/// Whether nobody on the way can read or change what is sent there.
pub fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

pub struct Transport(reqwest::Client);

impl Transport {
    pub fn to(issuer: &Url) -> Result<Transport> {
        client_for(issuer).timeout(REPLY_WITHIN).build().map(Transport).map_err(Error::internal)
    }

    async fn send(&self, request: HttpRequest) -> io::Result<HttpResponse> {
        let broken = |error: reqwest::Error| io::Error::other(root_cause(&error.without_url()));
        let request = reqwest::Request::try_from(request).map_err(broken)?;
        if !is_private(request.url()) {
            return Err(io::Error::other(format!("{} is not an https address", request.url())));
        }
        let mut received = self.0.execute(request).await.map_err(broken)?;
        if received.status().is_server_error() {
            return Err(io::Error::other(format!("it answered {}", received.status())));
        }
        let body = read_body(&mut received, MAX_REPLY_BYTES).await.map_err(broken)?;
        let too_long = || io::Error::other(format!("the reply is over {MAX_REPLY_BYTES} bytes"));
        let mut response = HttpResponse::new(body.ok_or_else(too_long)?);
        *response.status_mut() = received.status();
        *response.headers_mut() = received.headers().clone();
        Ok(response)
    }
}

impl<'a> AsyncHttpClient<'a> for Transport {
    type Error = io::Error;
    type Future = Pin<Box<dyn Future<Output = io::Result<HttpResponse>> + Send + 'a>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        Box::pin(self.send(request))
    }
}
