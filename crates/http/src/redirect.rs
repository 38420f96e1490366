//! Sending a browser on to another page.

use axum::response::{IntoResponse, Redirect};
use stepmark_model::paths;

use crate::failure::Reply;

/// Redirects within this site only, since `path` may come from a form.
pub fn redirect(path: &str) -> Reply {
    let is_local = path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    Ok(Redirect::to(if is_local { path } else { paths::home::HOME }).into_response())
}
