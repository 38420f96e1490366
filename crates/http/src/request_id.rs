//! An id for each request, which leads from its reply to its lines in the log.

use std::hash::{BuildHasher, RandomState};

use axum::extract::Request;
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

#[derive(Clone)]
pub(crate) struct RequestId(pub String);

/// Middleware that goes around all other.
pub async fn name_request(mut request: Request, next: Next) -> Response {
    let id = format!("{:016x}", RandomState::new().hash_one(()));
    request.extensions_mut().insert(RequestId(id.clone()));
    // At the level of errors, so that no filter keeps the error and drops its id.
    let mut response = next.run(request).instrument(tracing::error_span!("request", id)).await;
    if let Ok(value) = HeaderValue::from_str(&id) {
        response.headers_mut().insert("x-request-id", value);
    }
    response
}
