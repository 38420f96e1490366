//! What whoever runs the server is told.

use axum::http::{StatusCode, header};
use serde_json::Value;
use stepmark_model::Role;
use stepmark_store::testing::TestDatabase;

use crate::site::Sent::Nothing;
use crate::site::{Site, get};

stepmark_store::on_both_databases!(an_internal_error_has_a_request_id_and_no_cause);

async fn an_internal_error_has_a_request_id_and_no_cause(db: TestDatabase) {
    let site = Site::new(db, "http").await;
    let cookie = site.cookie(Role::Lead).await;
    site.db.run_sql("ALTER TABLE rubric_versions RENAME TO mislaid").await;
    for (address, accept) in [("/api/v1/rubrics", "*/*"), ("/rubrics", "text/html")] {
        let reply = site
            .send(get(address).header(header::COOKIE, &cookie).header(header::ACCEPT, accept), Nothing)
            .await;
        let id = reply.header("x-request-id");
        assert_eq!((reply.status, id.len()), (StatusCode::INTERNAL_SERVER_ERROR, 16));
        assert!(reply.text.contains(id) && !reply.text.contains("rubric_versions"), "{}", reply.text);
        if let Ok(body) = serde_json::from_str::<Value>(&reply.text) {
            assert_eq!([&body["error"]["kind"], &body["error"]["request_id"]], ["internal", id]);
        }
    }
}

#[tokio::test]
async fn a_dead_worker_makes_the_server_unready() {
    let site = Site::new(TestDatabase::sqlite(), "http").await;
    let worker = tokio::spawn(site.service.clone().work_in_background());
    assert_eq!(site.send(get("/readyz"), Nothing).await.status, StatusCode::OK);
    worker.abort();
    let _ = worker.await;
    assert_eq!(site.send(get("/readyz"), Nothing).await.status, StatusCode::SERVICE_UNAVAILABLE);
}
