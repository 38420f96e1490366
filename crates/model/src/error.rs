//! The one error that pages, the API and the CLI report.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Phrase, phrase};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    Invalid,
    SignedOut,
    Forbidden,
    NotFound,
    /// It was changed since the caller saw it.
    Conflict,
    TooLarge,
    Throttled,
    /// Not the caller's fault; the same request may work later.
    Unavailable,
    /// A fault in Stepmark.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: Phrase,
    /// The form's field or the parameter that is wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Box<str>>,
    /// After a conflict: what to send as `seen`, for the caller's values to replace the ones that they clash with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Box<str>>,
    /// For the log and the command line. It may quote SQL, a path or a record, so no reply holds it.
    #[serde(skip)]
    pub cause: Option<Box<str>>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(kind: ErrorKind, message: Phrase) -> Error {
        Error { kind, message, field: None, seen: None, cause: None }
    }

    pub fn conflict(message: Phrase) -> Error {
        Error::new(ErrorKind::Conflict, message)
    }

    /// `seen` is kept as JSON.
    pub fn to_overrule_with(self, seen: &impl Serialize) -> Error {
        Error { seen: serde_json::to_string(seen).ok().map(String::into_boxed_str), ..self }
    }

    pub fn in_field(self, field: &str) -> Error {
        Error { field: Some(field.into()), ..self }
    }

    pub fn invalid(message: Phrase) -> Error {
        Error::new(ErrorKind::Invalid, message)
    }

    pub fn forbidden(message: Phrase) -> Error {
        Error::new(ErrorKind::Forbidden, message)
    }

    pub fn not_found() -> Error {
        Error::new(ErrorKind::NotFound, phrase!("There is no such page or record.", "找不到此页面或记录。"))
    }

    pub fn signed_out() -> Error {
        Error::new(
            ErrorKind::SignedOut,
            phrase!("Sign in, or send a valid API token.", "请登录，或提供有效的 API 令牌。"),
        )
    }

    pub fn caused_by(self, cause: impl fmt::Display) -> Error {
        Error { cause: Some(cause.to_string().into()), ..self }
    }

    pub fn unavailable(cause: impl fmt::Display) -> Error {
        Error::new(
            ErrorKind::Unavailable,
            phrase!("That did not go through. Try again.", "操作未完成，请重试。"),
        )
        .caused_by(cause)
    }

    pub fn internal(cause: impl fmt::Display) -> Error {
        Error::new(
            ErrorKind::Internal,
            phrase!("Something went wrong inside Stepmark.", "Stepmark 内部出错。"),
        )
        .caused_by(cause)
    }

    /// Whether it is the server's fault, and not the request's.
    pub fn is_servers_fault(&self) -> bool {
        matches!(self.kind, ErrorKind::Unavailable | ErrorKind::Internal)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Some(cause) => write!(f, "{} ({cause})", self.message),
            None => self.message.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
