//! The wasm, scripts, styles and icon, which the build script packed into the binary.

use std::io::Read;
use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use stepmark_http::Reply;
use stepmark_model::Error;

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// A hash of the assets. In a debug build, a test may give another in order to try an upgrade.
pub fn build() -> &'static str {
    static OTHER: LazyLock<Option<String>> =
        LazyLock::new(|| std::env::var("STEPMARK_TEST_BUILD").ok().filter(|_| cfg!(debug_assertions)));
    OTHER.as_deref().unwrap_or(BUILD)
}

pub async fn serve(Path((build, name)): Path<(String, String)>, headers: HeaderMap) -> Reply {
    // Only this build's address may be cached for good.
    let (_, gzipped) = GZIPPED
        .iter()
        .find(|(own, _)| *own == name && build == self::build())
        .ok_or_else(Error::not_found)?;
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    };
    let described = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (header::VARY, "accept-encoding"),
    ];
    if headers
        .get(header::ACCEPT_ENCODING)
        .and_then(|value| value.to_str().ok())
        .is_some_and(|value| value.contains("gzip"))
    {
        return Ok((described, [(header::CONTENT_ENCODING, "gzip")], *gzipped).into_response());
    }
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(*gzipped).read_to_end(&mut bytes).map_err(Error::internal)?;
    Ok((described, bytes).into_response())
}
