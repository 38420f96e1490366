//! A report as one file: it stands alone, and can be redacted.

use axum::http::header;
use serde_json::json;
use stepmark_model::{Passage, Role, ThemeChoice, TrajectoryId};
use stepmark_service::Actor;
use stepmark_store::testing::TestDatabase;

use crate::program::run;
use crate::site::Sent::{File, Nothing};
use crate::site::{Site, get, post};

stepmark_store::on_both_databases!(a_shared_file_stands_alone_and_is_redacted_on_request);

async fn a_shared_file_stands_alone_and_is_redacted_on_request(db: TestDatabase) {
    let site = Site::new(db, "http").await;
    site.fill("<script>alert(1)</script>").await;
    let cookie = site.cookie(Role::Lead).await;
    // The excerpt of this step ends inside the address.
    let said = format!("{} wilhelmina.q@example.com <img src=x>", "word ".repeat(117));
    let record =
        json!({"run": "mail", "task_id": "a", "reward": 0, "steps": [{"step_id": 1, "content": said}]});
    site.send(post("/imports").header(header::COOKIE, &cookie), File(&record.to_string())).await;
    let (lead, trajectory) = (Actor::Person(site.user(Role::Lead).await), TrajectoryId(5));
    let passage = Passage { trajectory, span: "1".to_owned(), quote: String::new() };
    site.service
        .file_under(&lead, &ThemeChoice::Name("Writes to <b>".to_owned()), vec![passage])
        .await
        .unwrap();
    site.service.add_tag(&lead, &[trajectory], "wilhelmina.q@example.com").await.unwrap();

    let fetch =
        async |address: &str| site.send(get(address).header(header::COOKIE, &cookie), Nothing).await.text;
    for address in [
        "/runs/report.html?run=gold",
        "/runs/report.html?run=mail",
        "/compare.html?base=gold&candidate=gold",
        "/worklists/3/results.html",
    ] {
        let html = fetch(address).await;
        let (head, body) = html.split_once("</style>").unwrap();
        assert!(head.contains("--accent") && !head.contains("url(http"), "{address}");
        for needs_more in ["<script", "<img", "<form", "<link", " href="] {
            assert!(!body.contains(needs_more), "{needs_more} in {address}");
        }
    }
    let redacted = fetch("/runs/report.html?run=mail&redact=true").await;
    assert!(
        redacted.contains("Writes to &lt;b&gt;")
            && redacted.contains("&lt;EMAIL_1&gt;")
            && !redacted.contains("wilhelm")
    );

    let file = tempfile::NamedTempFile::new().unwrap();
    let report =
        run(&site.db, &format!("report --run mail --json --lang zh --html {}", file.path().display())).json();
    let theme = report["themes"].as_array().unwrap().first().unwrap();
    assert_eq!((&theme["name"], &theme["trajectories"]), (&json!("Writes to <b>"), &json!(1)));
    let html = std::fs::read_to_string(file.path()).unwrap();
    assert!(html.contains("失败原因") && html.contains("wilhelmina.q@example.com"));
}
