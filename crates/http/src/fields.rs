//! Reading a request's id, query and form.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use stepmark_model::{Edit, Error, Phrase, phrase};

use crate::failure::Failure;

/// The parser's complaint, which is in English and names no field, as one that people can act on.
fn what_is_wrong(field: &str, cause: &str) -> Phrase {
    if cause.contains("empty string") || cause.starts_with("missing field") {
        phrase!("“{field}” needs a value.", "请填写“{field}”。")
    } else if cause.contains("float") {
        phrase!("“{field}” must be a number.", "“{field}”须为数字。")
    } else if cause.contains("digit") {
        phrase!("“{field}” must be a whole number, from 0.", "“{field}”须为不小于 0 的整数。")
    } else if cause.contains("to fit") {
        phrase!("“{field}” is too large a number.", "“{field}”的数值过大。")
    } else if cause.contains("`true` or `false`") {
        phrase!("“{field}” must be true or false.", "“{field}”须为 true 或 false。")
    } else if let Some((_, choices)) =
        cause.rsplit_once(", expected ").filter(|_| cause.starts_with("unknown variant"))
    {
        let choices = choices.split('`').skip(1).step_by(2).collect::<Vec<_>>().join(", ");
        phrase!("“{field}” must be one of: {choices}.", "“{field}”须为以下之一：{choices}。")
    } else {
        phrase!("“{field}” could not be read: {cause}", "无法读取“{field}”：{cause}")
    }
}

pub fn parse_fields<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, Error> {
    serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(encoded)).map_err(|error| {
        let cause = error.inner().to_string();
        // A field that is missing has no path, and the cause names it.
        let named = || cause.split('`').nth(1).unwrap_or_default().to_owned();
        let field = error.path().iter().next().map_or_else(named, ToString::to_string);
        Error::invalid(what_is_wrong(&field, &cause)).in_field(&field)
    })
}

/// What a form's hidden `seen` field carries. A form that edits must have one.
pub fn parse_seen<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Form {
        seen: String,
    }
    let seen = parse_fields::<Form>(encoded).ok().and_then(|form| serde_json::from_str(&form.seen).ok());
    seen.ok_or_else(|| {
        Error::invalid(phrase!(
            "This page is out of date, so nothing was saved. Copy what you typed, and reload it.",
            "此页面已过期，因此未保存。请复制你输入的内容后刷新页面。"
        ))
    })
}

/// A change to `wanted`, from what the form showed.
pub fn parse_edit<T: DeserializeOwned>(encoded: &[u8], wanted: T) -> Result<Edit<T>, Error> {
    Ok(Edit::new(parse_seen(encoded)?, wanted))
}

/// A route's `{id}`. One that is not a number names nothing.
pub struct Id<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Id<T> {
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
        parse_fields(&body).map(Fields).map_err(|error| Failure::from(error).into_response())
    }
}
