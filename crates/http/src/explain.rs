//! Turns an error into a page, a redirect to sign in, or JSON, whichever the asker can use.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, ErrorKind, Phrase, phrase};

use crate::request_id::RequestId;
use crate::visit::Visit;

/// Renders an error for a browser.
pub type ErrorPage = fn(&Visit, &Error) -> Response;

/// Whether a browser is about to show the reply, and no script asked for it.
pub fn wants_page(headers: &HeaderMap) -> bool {
    headers.get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"))
}

/// Middleware that gives a [`Failure`](crate::Failure) its body, which needs the reader's language.
pub async fn explain_failures(State(error_page): State<ErrorPage>, request: Request, next: Next) -> Response {
    let visit = request.extensions().get::<Visit>().cloned();
    let request_id = request.extensions().get::<RequestId>().cloned();
    let wants_page = wants_page(request.headers()) && !request.uri().path().starts_with("/api/");
    let can_return = request.method() == Method::GET;
    let mut response = next.run(request).await;
    let (Some(visit), Some(mut error)) = (visit, response.extensions_mut().remove::<Error>()) else {
        return response;
    };
    let request_id = request_id.filter(|_| error.kind == ErrorKind::Internal);
    if let Some(RequestId(id)) = &request_id {
        let advice = phrase!(
            "An admin can find the cause in the log, under the request id {id}.",
            "管理员可在日志中按请求 ID {id} 查找原因。"
        );
        error.message = Phrase::sentences([&error.message, &advice]);
    }
    let status = response.status();
    if !wants_page {
        let mut reason = json!({"kind": error.kind, "message": error.message.get(visit.lang)});
        if let Some(field) = &error.field {
            reason["field"] = json!(field);
        }
        if let Some(RequestId(id)) = &request_id {
            reason["request_id"] = json!(id);
        }
        if let Some(seen) = &error.seen {
            reason["seen"] = serde_json::from_str(seen).unwrap_or_default();
        }
        return (status, Json(json!({"error": reason}))).into_response();
    }
    if error.kind == ErrorKind::SignedOut {
        let back = if can_return { visit.here.as_str() } else { paths::home::HOME };
        return Redirect::to(&with_query(paths::accounts::SIGN_IN, &[("back", back)])).into_response();
    }
    (status, error_page(&visit, &error)).into_response()
}
