//! What holds for the whole API. Who may call what is in `permissions`.

use axum::http::{StatusCode, header};
use serde_json::{Value, json};
use stepmark_model::{Role, TokenScope};
use stepmark_store::testing::TestDatabase;

use crate::site::Sent::{Json, Nothing};
use crate::site::{Site, get, post, record};

pub fn document() -> Value {
    serde_json::to_value(stepmark::http::api::document()).unwrap()
}

/// Such as `GET /api/v1/runs`.
pub fn operations() -> Vec<String> {
    let paths = document()["paths"].as_object().unwrap().clone().into_iter();
    paths
        .flat_map(|(path, item)| {
            Vec::from_iter(
                item.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())),
            )
        })
        .collect()
}

#[test]
fn every_schema_that_the_document_refers_to_is_in_it() {
    let (document, text) = (document(), document().to_string());
    let names: Vec<&str> =
        text.split("#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(names.len() > 50);
    assert_eq!(
        Vec::from_iter(names.into_iter().filter(|name| document["components"]["schemas"][name].is_null())),
        [""; 0]
    );
}

#[tokio::test]
async fn lists_are_paged_and_every_failure_has_one_shape() {
    let site = Site::new(TestDatabase::sqlite(), "http").await;
    let token = site.bearer(Role::Lead, TokenScope::Everything).await;
    let call = async |request: axum::http::request::Builder, sent| {
        let reply = site
            .send(request.header(header::AUTHORIZATION, &token).header(header::ACCEPT, "text/html"), sent)
            .await;
        (reply.status, serde_json::from_str::<Value>(&reply.text).unwrap())
    };
    let lines: String = (0..51).map(|task| format!("{}\n", record(&format!("t{task}")))).collect();
    assert_eq!(call(post("/api/v1/imports?run=r"), Json(&lines)).await.1["new_trajectories"], 51);
    for (page, length) in [(1, 50), (2, 1), (3, 0)] {
        let found = call(get(&format!("/api/v1/trajectories?run=r&page={page}")), Nothing).await.1;
        assert_eq!(
            (found["items"].as_array().unwrap().len(), &found["pages"], &found["total"]),
            (length, &json!(2), &json!(51))
        );
    }
    for (request, sent, status, saying) in [
        (get("/api/v1/nothing"), Nothing, StatusCode::NOT_FOUND, "no such"),
        (post("/api/v1/report"), Nothing, StatusCode::METHOD_NOT_ALLOWED, "method"),
        (get("/api/v1/trajectories?rnu=r"), Nothing, StatusCode::BAD_REQUEST, "rnu"),
        (get("/api/v1/report"), Nothing, StatusCode::BAD_REQUEST, "run"),
        (
            get("/api/v1/trajectories?outcome=great"),
            Nothing,
            StatusCode::BAD_REQUEST,
            "“outcome” must be one of",
        ),
        (post("/api/v1/queues"), Json(r#"{"nmae": 1}"#), StatusCode::BAD_REQUEST, "nmae"),
        (post("/api/v1/imports"), Json("prose"), StatusCode::BAD_REQUEST, "No record could be read"),
        (
            post("/api/v1/labels?grader=j&grader_kind=code"),
            Json(r#"[{"task": "t1", "value": "pass"}, {"task": "x", "value": "pass"}]"#),
            StatusCode::BAD_REQUEST,
            "Label 2",
        ),
    ] {
        let (found, body) = call(request, sent).await;
        assert!(
            found == status
                && body["error"]["kind"].is_string()
                && body["error"]["message"].as_str().unwrap().contains(saying),
            "{found} {body}"
        );
    }
}

#[tokio::test]
async fn a_change_to_a_case_keeps_its_other_fields_and_labels_start_on_the_first_page() {
    let site = Site::new(TestDatabase::sqlite(), "http").await;
    site.fill("Refund").await;
    let token = site.bearer(Role::Lead, TokenScope::Everything).await;
    let call = async |request: axum::http::request::Builder, sent| {
        let reply = site.send(request.header(header::AUTHORIZATION, &token), sent).await;
        serde_json::from_str::<Value>(&reply.text).unwrap()
    };
    let put = || post("/api/v1/cases/1").method("PUT");
    let case = call(put(), Json(r#"{"risk_shown": "Pays twice"}"#)).await;
    assert_eq!([&case["text"]["risk_shown"], &case["text"]["task"]], ["Pays twice", "Refund"]);
    assert_eq!(call(put(), Json(r#"{"text": {}}"#)).await["error"]["kind"], "invalid");
    let labels = call(get("/api/v1/labels"), Nothing).await;
    assert_eq!([&labels["trajectories"], &labels["items"][0]["trajectory_id"]], [1, 3]);
}
