//! Downloading a result's figures.

use stepmark_http::{Id, Reply, Visit, download};

pub async fn file(visit: Visit, Id(id): Id) -> Reply {
    let csv = visit.service.agreement_csv(&visit.actor, id).await?;
    Ok(download(&format!("stepmark-agreement-{id}.csv"), "text/csv; charset=utf-8", csv))
}
