//! Downloading a result's figures.

use stepmark_http::{Id, Reply, Visit, download};
use stepmark_model::WorklistId;

pub async fn file(visit: Visit, Id(id): Id<WorklistId>) -> Reply {
    let csv = visit.service.agreement_csv(&visit.actor, id).await?;
    Ok(download(&format!("stepmark-agreement-{id}.csv"), "text/csv; charset=utf-8", csv))
}
