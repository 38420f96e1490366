//! Rubrics as files.

use axum::extract::Multipart;
use stepmark_http::upload::upload_failed;
use stepmark_http::{Id, Reply, Visit, download, redirect};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, RubricVersionId};

pub async fn export(visit: Visit, Id(id): Id<RubricVersionId>) -> Reply {
    let (version, _) = visit.service.rubric_version(&visit.actor, id).await?;
    let json = serde_json::to_string_pretty(&version.rubric).map_err(Error::internal)?;
    Ok(download(
        &format!("rubric-{}-v{}.json", version.rubric_id, version.version),
        "application/json",
        json + "\n",
    ))
}

pub async fn import(visit: Visit, mut form: Multipart) -> Reply {
    // Decoding follows the file's byte-order mark, if it has one.
    let file = match form.next_field().await.map_err(upload_failed)? {
        Some(field) => field.bytes().await.map_err(upload_failed)?,
        None => Default::default(),
    };
    let id = visit.service.import_rubric(&visit.actor, &file, None).await?;
    redirect(&with_query(&paths::rubrics::VERSION.with(id), &[("saved", true)]))
}
