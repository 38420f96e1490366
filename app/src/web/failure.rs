//! Turns an error into a page, a redirect to sign in, or JSON, whichever the asker can use.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use leptos::prelude::*;
use serde::de::DeserializeOwned;
use stepmark_model::{Error, ErrorKind, phrase};

use super::Visit;
use super::widgets::with_query;
use crate::language::say;

pub type Reply = Result<Response, Failure>;

pub struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure(error)
    }
}

impl Failure {
    pub fn into_error(self) -> Error {
        self.0
    }
}

/// The status for an error. One that is the server's fault is logged too.
pub fn report(error: &Error) -> StatusCode {
    match error.kind {
        ErrorKind::Invalid => StatusCode::BAD_REQUEST,
        ErrorKind::SignedOut => StatusCode::UNAUTHORIZED,
        ErrorKind::Forbidden => StatusCode::FORBIDDEN,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::Throttled => StatusCode::TOO_MANY_REQUESTS,
        ErrorKind::Unavailable => {
            tracing::error!(%error, "request failed");
            StatusCode::SERVICE_UNAVAILABLE
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (report(&self.0), axum::Extension(self.0)).into_response()
    }
}

/// Middleware that gives a [`Failure`] its body, which needs the reader's language.
pub async fn explain_failures(request: Request, next: Next) -> Response {
    let visit = request.extensions().get::<Visit>().cloned();
    let wants_page = request
        .headers()
        .get(header::ACCEPT)
        .is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"))
        && !request.uri().path().starts_with("/api/");
    let can_return = request.method() == Method::GET;
    let mut response = next.run(request).await;
    let (Some(visit), Some(error)) = (visit, response.extensions_mut().remove::<Error>()) else {
        return response;
    };
    let status = response.status();
    if !wants_page {
        let body =
            serde_json::json!({"error": {"kind": error.kind, "message": error.message.get(visit.lang)}});
        return (status, Json(body)).into_response();
    }
    if error.kind == ErrorKind::SignedOut {
        let back = if can_return { visit.here.as_str() } else { "/" };
        return Redirect::to(&with_query("/sign-in", &[("back", back)])).into_response();
    }
    let page = visit.page(phrase!("That did not work", "操作未成功"), || {
        view! {
            <div class="empty">
                <h1>{t!("That did not work", "操作未成功")}</h1>
                <p class="lines">{say(&error.message)}</p>
                <a class="button" href="/">{t!("Go to my work", "前往我的工作")}</a>
            </div>
        }
    });
    (status, page).into_response()
}

pub fn parse_fields<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, Error> {
    serde_html_form::from_bytes(encoded).map_err(|cause| {
        Error::invalid(phrase!("A value is missing or wrong: {cause}", "有值缺失或不正确：{cause}"))
    })
}

/// A route's `{id}`. One that is not a number names nothing.
pub struct Id(pub i64);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        let Path(id) = Path::from_request_parts(parts, state).await.map_err(|_| Error::not_found())?;
        Ok(Id(id))
    }
}

/// The query string. An empty value is an absent one, and a repeated key fills a list.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        Ok(Params(parse_fields(parts.uri.query().unwrap_or_default().as_bytes())?))
    }
}

/// A posted form, read like [`Params`].
pub struct Fields<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Fields<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let body = Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        parse_fields(&body).map(Fields).map_err(|error| Failure(error).into_response())
    }
}
