//! The record as its source wrote it.

use axum::http::header;
use axum::response::IntoResponse;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, TrajectoryId};
use stepmark_service::Record;

#[derive(Deserialize)]
pub struct SourceQuery {
    span: Option<String>,
}

/// Opens in a tab of its own, since it may be many megabytes.
#[component]
pub fn SourceLink<'a>(record: &'a Record, #[prop(optional)] span: Option<String>) -> AnyView {
    // Nothing can be taken out of a source record.
    if record.hidden.any() || record.is_redacted_for_reader {
        return ().into_any();
    }
    let address = with_query(&paths::review::SOURCE.with(record.about.id), &[("span", span)]);
    view! {
        <p>
            <a href=address target="_blank">
                {t!("View the source record", "查看原始记录")}
            </a>
        </p>
    }
    .into_any()
}

pub async fn show_source(
    visit: Visit,
    Id(id): Id<TrajectoryId>,
    Params(query): Params<SourceQuery>,
) -> Reply {
    let records = visit.service.source(&visit.actor, id, query.span.as_deref()).await?;
    let texts: Result<Vec<String>, _> = records.iter().map(serde_json::to_string_pretty).collect();
    Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], texts.map_err(Error::internal)?.join("\n"))
        .into_response())
}
