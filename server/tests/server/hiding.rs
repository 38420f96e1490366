//! What a queue hides is in no reply, whichever route is asked.

use axum::http::header;
use regex::Regex;
use serde_json::{Value, json};
use stepmark_model::{Hidden, Role, RubricVersionId, TrajectoryId, WorklistId, WorklistKind};
use stepmark_service::{Actor, NewWorklist};
use stepmark_store::testing::TestDatabase;

use crate::permissions::{EXPECTED, route_and_address};
use crate::site::Sent::{File, Json, Nothing};
use crate::site::{Site, get, post};

stepmark_store::on_both_databases!(what_is_hidden_is_in_no_reply, gold_has_the_shape_of_any_other_item);

/// Each row of the route table that only reads, as an address and a body.
fn reads() -> Vec<(String, Option<&'static str>)> {
    const CALLS: [&str; 3] = ["load_grading", "load_outline", "find_text"];
    let mut all = Vec::new();
    for (_, row, sent) in EXPECTED {
        match sent {
            Nothing if row.starts_with("GET") && !row.contains('$') => {
                all.push((route_and_address(row).1, None))
            }
            Json(body) if CALLS.iter().any(|call| row.ends_with(call)) => {
                all.push((route_and_address(row).1, Some(*body)))
            }
            _ => {}
        }
    }
    all
}

/// What a request is about, in place of the table's trajectory, queue and runs.
struct Aim {
    trajectory: TrajectoryId,
    queue: WorklistId,
    run: &'static str,
}

impl Aim {
    fn address(&self, address: &str) -> String {
        let Aim { trajectory, queue, run } = self;
        address
            .replace("trajectories/1", &format!("trajectories/{trajectory}"))
            .replace("id=1&id=1", &format!("id={trajectory}&id={trajectory}"))
            .replace("trajectory=3", &format!("trajectory={trajectory}"))
            .replace("queues/1", &format!("queues/{queue}"))
            .replace("worklist=1", &format!("worklist={queue}"))
            .replace("=gold", &format!("={run}"))
            .replace("=other", &format!("={run}"))
    }

    fn body(&self, body: &str) -> String {
        let key = json!({"trajectory": self.trajectory, "rubric_version": 1, "worklist": self.queue});
        body.replace("\"trajectory\": 1", &format!("\"trajectory\": {}", self.trajectory))
            .replace("$REVIEW", &key.to_string())
    }

    /// Each reply, under the table's own address, and whether it was aimed at this trajectory or queue.
    async fn replies(&self, site: &Site, role: Role) -> Vec<Fetched> {
        let cookie = site.cookie(role).await;
        let mut all = reads();
        all.extend(
            ["/trajectories?worklist=1", "/api/v1/trajectories?worklist=1", "/cases/2", "/api/v1/cases/2"]
                .map(|address| (address.to_owned(), None)),
        );
        let mut replies = Vec::new();
        for (route, body) in all {
            let address = self.address(&route);
            let reply = match body {
                Some(body) => {
                    site.send(post(&address).header(header::COOKIE, &cookie), Json(&self.body(body))).await
                }
                None => site.send(get(&address).header(header::COOKIE, &cookie), Nothing).await,
            };
            assert!(!reply.status.is_server_error(), "{address}: {}", reply.text);
            let names_it = body.is_some()
                || ["trajectories/1", "id=1&id=1", "queues/1", "worklist=1"]
                    .iter()
                    .any(|part| route.contains(part));
            replies.push(Fetched { route, names_it, text: reply.text });
        }
        replies
    }
}

struct Fetched {
    route: String,
    names_it: bool,
    text: String,
}

fn trial(run: &str, fields: Value) -> String {
    let mut record = json!({"task_id": "asked", "run": run, "reference_answer": "SECRET-REFERENCE", "steps": [
        {"step_id": 1, "thought": "refund it", "action": "refund", "observation": "done"},
    ]});
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    format!("{record}\n")
}

async fn what_is_hidden_is_in_no_reply(db: TestDatabase) {
    const HIDDEN: TrajectoryId = TrajectoryId(5);
    const OTHER_TRIAL: TrajectoryId = TrajectoryId(6);
    let site = Site::new(db, "http").await;
    let service = &site.service;
    site.fill("plain").await;
    let steps = json!([
        {"step_id": 1, "thought": "I am zeta-9", "action": "refund", "observation": "SECRET-RESULT"},
        {"step_id": 2, "content": "SECRET-LATER"},
    ]);
    let fields = json!({"model": "zeta-9", "instruction": "Go, zeta-9", "reward": 0.3125, "grade": "SECRET-GRADE", "steps": steps});
    for file in [trial("hidden-run", fields), trial("open-run", json!({"reward": 0}))] {
        site.send(post("/imports").header(header::COOKIE, site.cookie(Role::Lead).await), File(&file)).await;
    }
    let lead = site.user(Role::Lead).await;
    let own_queue = site.add_worklist(WorklistKind::Queue, "earlier", OTHER_TRIAL).await;
    site.grade(&lead, own_queue, OTHER_TRIAL, "failed").await;
    let lead = Actor::Person(lead);
    service.create_case(&lead, OTHER_TRIAL, None, None).await.unwrap();
    service.add_tag(&lead, &[HIDDEN], "SECRET-TAG").await.unwrap();
    service.comment(&lead, HIDDEN, "1", "SECRET-COMMENT").await.unwrap();
    service.mark_decision_point(&lead, HIDDEN, "1").await.unwrap();
    let new = NewWorklist {
        hides: Hidden { outcome: true, models: true, future: true },
        ..NewWorklist::plain(
            WorklistKind::Queue,
            "hiding",
            RubricVersionId(1),
            vec![site.user(Role::Admin).await.id],
            vec![HIDDEN],
        )
    };
    let queue = service.create_worklist(&lead, new).await.unwrap();

    let anywhere = [
        "zeta-9",
        "0.3125",
        "SECRET-GRADE",
        "SECRET-RESULT",
        "SECRET-LATER",
        "SECRET-REFERENCE",
        "SECRET-TAG",
        "SECRET-COMMENT",
    ];
    let beside_it = ["hidden-run", "step-log"];
    let aims = [
        Aim { trajectory: HIDDEN, queue, run: "hidden-run" },
        Aim { trajectory: OTHER_TRIAL, queue: own_queue, run: "open-run" },
    ];
    let mut leaks = Vec::new();
    for aim in &aims {
        for Fetched { route, names_it, text } in aim.replies(&site, Role::Admin).await {
            // A list's filter offers every run that has something in view, and other trials are named by their own runs.
            let own = if names_it && aim.trajectory == HIDDEN { &beside_it[..] } else { &[] };
            let shown = anywhere.iter().chain(own).filter(|secret| text.contains(**secret));
            leaks.extend(shown.map(|secret| format!("{secret} in {route} for {}", aim.trajectory)));
        }
    }
    assert_eq!(leaks, [""; 0]);

    let for_others = aims[0].replies(&site, Role::Lead).await;
    for secret in anywhere.iter().chain(&beside_it) {
        assert!(
            for_others.iter().any(|reply| reply.text.contains(secret)),
            "nothing would have shown {secret}"
        );
    }
}

/// See [`Site::fill`].
const GOLD: TrajectoryId = TrajectoryId(3);

/// Every reply about the gold trajectory, once a queue of `item` alone has handed it to a reviewer.
async fn replies_about_gold_trajectory(site: &Site, item: TrajectoryId) -> Vec<(String, String)> {
    let reviewer = site.user(Role::Reviewer).await;
    let new = NewWorklist {
        gold_share: 1.0,
        ..NewWorklist::plain(WorklistKind::Queue, "mixed", RubricVersionId(1), vec![reviewer.id], vec![item])
    };
    let queue = site.service.create_worklist(&Actor::Operator, new).await.unwrap();
    assert_eq!(site.service.next_trajectory(&Actor::Person(reviewer), queue).await.unwrap(), Some(GOLD));
    let mut replies = Aim { trajectory: GOLD, queue, run: "gold" }.replies(site, Role::Reviewer).await;
    replies.retain(|reply| reply.names_it);
    let times = Regex::new(r#"\d{13}|datetime="[^"]*">[^<]*"#).unwrap();
    replies.into_iter().map(|reply| (reply.route, times.replace_all(&reply.text, "").into_owned())).collect()
}

/// One queue hands it out as gold. In the other it is an ordinary item.
async fn gold_has_the_shape_of_any_other_item(db: TestDatabase) {
    let sites = [Site::new(db, "http").await, Site::new(TestDatabase::sqlite(), "http").await];
    for site in &sites {
        site.fill("plain").await;
    }
    let for_gold = replies_about_gold_trajectory(&sites[0], TrajectoryId(4)).await;
    let for_other = replies_about_gold_trajectory(&sites[1], GOLD).await;
    assert!(for_gold.len() > 15);
    for ((route, gold), (_, other)) in for_gold.iter().zip(&for_other) {
        let same = gold.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
        let around = |text: &str| {
            text[text.floor_char_boundary(same.saturating_sub(80))..].chars().take(240).collect::<String>()
        };
        assert!(gold == other, "{route}:\n{}\n{}", around(gold), around(other));
    }
}
