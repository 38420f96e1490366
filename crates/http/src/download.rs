//! Replies that a browser saves as files.

use axum::body::Body;
use axum::extract::Path;
use axum::http::{Uri, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use stepmark_model::{Error, Keyed};
use stepmark_service::{Export, ExportKind, ExportOptions};

use crate::failure::Reply;
use crate::fields::parse_fields;
use crate::visit::Visit;

/// `name` is ours, never a user's text.
pub fn download(name: &str, media_type: &str, body: impl IntoResponse) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], body).into_response()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RedactionChoice {
    redact: bool,
}

/// Streams an export, a chunk at a time.
pub async fn download_export(visit: Visit, Path(kind): Path<String>, uri: Uri) -> Reply {
    let (kind, query) = (
        ExportKind::from_key(&kind).ok_or_else(Error::not_found)?,
        uri.query().unwrap_or_default().as_bytes(),
    );
    let options = ExportOptions {
        redact: parse_fields::<RedactionChoice>(query)?.redact,
        cases: parse_fields(query)?,
        ..ExportOptions::default()
    };
    let export = visit.service.export(&visit.actor, kind, &parse_fields(query)?, options).await?;
    let id = export.record().id;
    let chunks = futures_util::stream::try_unfold(export, |mut export: Export| async move {
        Ok::<_, Error>(export.next_chunk().await?.map(|chunk| (chunk, export)))
    });
    let (ending, media_type) = kind.file_type();
    let body = ([("stepmark-export", id.to_string())], Body::from_stream(chunks));
    Ok(download(&format!("stepmark-{}-{id}.{ending}", kind.key()), media_type, body))
}
