//! Prometheus metrics. Their labels are routes and statuses, never a path or anyone's text.

use std::sync::LazyLock;
use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};
use stepmark_http::{Reply, Visit};
use stepmark_model::Error;

type Labels<const N: usize> = [(&'static str, String); N];

struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    pending: Gauge,
    failed_jobs: Gauge,
    database_up: Gauge,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let durations: Family<_, Histogram> =
        Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.005, 2.5, 9)));
    let (requests, pending, database_up) = (Family::default(), Gauge::default(), Gauge::default());
    let failed_jobs = Gauge::default();
    let mut registry = Registry::with_prefix("stepmark");
    registry.register("http_requests", "Requests answered", requests.clone());
    registry.register_with_unit(
        "http_request_duration",
        "Time until the reply began",
        Unit::Seconds,
        durations.clone(),
    );
    registry.register("pending_trajectories", "Trajectories not yet screened or indexed", pending.clone());
    registry.register("failed_jobs", "Jobs that have been set aside", failed_jobs.clone());
    registry.register("database_up", "Whether the database answered", database_up.clone());
    Metrics { registry, requests, durations, pending, failed_jobs, database_up }
});

pub fn record(route: &str, status: StatusCode, took: Duration) {
    METRICS
        .requests
        .get_or_create(&[("route", route.to_owned()), ("status", status.as_u16().to_string())])
        .inc();
    METRICS.durations.get_or_create(&[("route", route.to_owned())]).observe(took.as_secs_f64());
}

pub async fn show(visit: Visit) -> Reply {
    let pending = visit.service.pending().await;
    METRICS.database_up.set(pending.map(|count| METRICS.pending.set(count)).is_ok().into());
    if let Ok(count) = visit.service.failed_job_count().await {
        METRICS.failed_jobs.set(count);
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &METRICS.registry).map_err(Error::internal)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
        .into_response())
}
