//! Turns an error into a page, a redirect to sign in, or JSON, whichever the asker can use.

use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use leptos::prelude::*;

use serde_json::json;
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
        ErrorKind::Conflict => StatusCode::CONFLICT,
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

/// Whether a browser is about to show the reply, and no script asked for it.
pub fn wants_page(headers: &HeaderMap) -> bool {
    headers.get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"))
}

/// Middleware that gives a [`Failure`] its body, which needs the reader's language.
pub async fn explain_failures(request: Request, next: Next) -> Response {
    let visit = request.extensions().get::<Visit>().cloned();
    let wants_page = wants_page(request.headers()) && !request.uri().path().starts_with("/api/");
    let can_return = request.method() == Method::GET;
    let mut response = next.run(request).await;
    let (Some(visit), Some(error)) = (visit, response.extensions_mut().remove::<Error>()) else {
        return response;
    };
    let status = response.status();
    if !wants_page {
        let mut reason = json!({"kind": error.kind, "message": error.message.get(visit.lang)});
        if let Some(field) = &error.field {
            reason["field"] = json!(field);
        }
        if let Some(seen) = &error.seen {
            reason["seen"] = serde_json::from_str(seen).unwrap_or_default();
        }
        return (status, Json(json!({"error": reason}))).into_response();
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
