//! An error as a reply, and its status.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use stepmark_model::{Error, ErrorKind};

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
pub fn status_for(error: &Error) -> StatusCode {
    if error.is_servers_fault() {
        tracing::error!(%error, "request failed");
    }
    match error.kind {
        ErrorKind::Invalid => StatusCode::BAD_REQUEST,
        ErrorKind::SignedOut => StatusCode::UNAUTHORIZED,
        ErrorKind::Forbidden => StatusCode::FORBIDDEN,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Conflict => StatusCode::CONFLICT,
        ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::Throttled => StatusCode::TOO_MANY_REQUESTS,
        ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (status_for(&self.0), axum::Extension(self.0)).into_response()
    }
}
