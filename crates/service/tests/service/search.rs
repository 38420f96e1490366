use serde_json::{Value, json};
use stepmark_model::ErrorKind::Invalid;
use stepmark_model::{Filter, Removal, TrajectoryId};
use stepmark_service::{ExportKind, ExportOptions, PAGE_SIZE};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    words_and_phrases_match_in_english_and_chinese,
    a_search_that_cannot_be_answered_says_why,
    pages_selections_and_exports_follow_a_phrase,
    a_snippet_names_its_step,
    more_words_than_a_tsvector_holds_are_all_indexed,
    the_index_follows_late_steps_and_deletion,
    find_counts_every_occurrence_in_reading_order,
    saved_filters_belong_to_one_person,
);

/// A record whose second step's result is `observation`.
fn saying(task: &str, observation: impl Into<Value>) -> Value {
    let steps = json!([{"step_id": 1, "action": "start", "observation": "ok"}, {"step_id": 2, "action": "act", "observation": observation.into()}]);
    step_log(task, json!({"instruction": "Help", "steps": steps}))
}

fn searching(q: &str) -> Filter {
    Filter { q: Some(q.to_owned()), ..Filter::default() }
}

async fn tasks(team: &Team, q: &str) -> String {
    let listing = team.service.list(&team.ann, &searching(q)).await.unwrap();
    assert_eq!(listing.total, listing.rows.len() as i64);
    listing.rows.into_iter().filter_map(|row| row.task).collect::<Vec<_>>().join(" ")
}

async fn words_and_phrases_match_in_english_and_chinese(db: TestDatabase) {
    let team = Team::new(db).await;
    let long = "f".repeat(100);
    let records = [
        saying("a", "The Refund was\ndenied, by mcp__shop__cancel_order. Cafe\u{301}"),
        saying("b", "It was denied; no refund. Cancel order? \u{1b}[31mFatal\u{1b}[0m"),
        saying("c", "您的订单已经退款了，共100元。"),
        saying("d", "先退，款项稍后到账。经退回，已经退货，要退款"),
        saying(
            "e",
            json!({"log": "one\ntimeout\tnul\u{0}byte", "hash": format!("{long}1"), "blob": "z".repeat(5000)}),
        ),
        step_log(
            "f",
            json!({"instruction": "Unseen wording", "final_answer": "Fortytwo", "steps": [{"step_id": 1, "action": "x", "observation": "ok"}]}),
        ),
    ];
    team.add_run("base", records).await;
    for (q, expected) in [
        ("REFUND", "a b"),
        ("refun", ""),
        ("denied refund", "a b"),
        ("refund fatal", "b"),
        ("\"refund was denied\"", "a"),
        ("“refund was denied”", "a"),
        ("\"denied was", ""),
        ("cancel_order", "a"),
        ("\"cancel order\"", "a b"),
        ("ｒｅｆｕｎｄ\u{3000}café", "a"),
        ("退款", "c d"),
        ("账", "d"),
        ("已经退款", "c"),
        ("款项 订单", ""),
        ("100元", "c"),
        ("timeout byte", "e"),
        (&format!("{long}1"), "e"),
        (&format!("{long}2"), ""),
        ("unseen fortytwo", "f"),
        ("refund OR 退款", ""),
        ("refund:* & !'\\ (denied)", "a b"),
        ("  ", "a b c d e f"),
    ] {
        assert_eq!(tasks(&team, q).await, expected, "{q}");
    }
}

async fn a_search_that_cannot_be_answered_says_why(db: TestDatabase) {
    let team = Team::new(db).await;
    for q in ["?!", &"a ".repeat(200)] {
        assert_eq!(refusal(team.service.list(&team.ann, &searching(q)).await), Some(Invalid));
    }
    let longest: String = ('一'..).take(200).collect();
    team.add_run("base", [saying("a", longest.as_str())]).await;
    assert_eq!(tasks(&team, &longest).await, "a");
}

async fn pages_selections_and_exports_follow_a_phrase(db: TestDatabase) {
    let team = Team::new(db).await;
    let record = |n: i64| saying(&n.to_string(), if n % 10 == 0 { "card gift" } else { "gift card" });
    let all = team.add_run("base", (0..60).map(record)).await;
    let expected: Vec<TrajectoryId> = all.chunks(10).flat_map(|ten| &ten[1..]).copied().collect();
    let filter = searching("\"gift card\"");
    assert_eq!(team.service.matching_ids(&team.ann, &filter).await.unwrap(), expected);

    let second = team.service.list(&team.ann, &Filter { page: Some(2), ..filter.clone() }).await.unwrap();
    assert_eq!((second.total, second.pages), (54, 2));
    assert_eq!(second.rows.iter().map(|row| row.id).collect::<Vec<_>>(), expected[PAGE_SIZE as usize..]);

    let mut export = team
        .service
        .export(&team.lead, ExportKind::Trajectories, &filter, ExportOptions::default())
        .await
        .unwrap();
    let mut lines = 0;
    while export.next_chunk().await.unwrap().is_some() {
        lines += 1;
    }
    assert_eq!(lines, 54);
}

async fn a_snippet_names_its_step(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids = team.add_run("base", [saying("a", format!("{}已经退款了", "很长".repeat(500)))]).await;
    let snippet = &team.service.snippets(&team.ann, ids.clone(), "退款").await.unwrap()[&ids[0]];
    assert_eq!((snippet.span.as_deref(), snippet.step), (Some("2/result"), Some(2)));
    assert_eq!((&*snippet.matched, &*snippet.after), ("退款", "了"));
    assert!(snippet.before.starts_with('…') && snippet.before.ends_with("很长已经"));
}

async fn more_words_than_a_tsvector_holds_are_all_indexed(db: TestDatabase) {
    let team = Team::new(db).await;
    let text: String = (0..40_000).map(|n| format!("w{n:040} ")).collect();
    team.add_run("base", [saying("big", format!("aardvark {text} zebra"))]).await;
    assert_eq!(tasks(&team, &format!("aardvark w{:040} zebra", 39_999)).await, "big");
}

async fn the_index_follows_late_steps_and_deletion(db: TestDatabase) {
    let team = Team::new(db).await;
    let total = async |q| team.service.list(&team.ann, &searching(q)).await.unwrap().total;
    let step = |number: i64, text: &str| json!({"session_id": "s", "step_id": number, "action": "act", "observation": text});
    team.add_run("kept", [saying("a", "early")]).await;
    team.add_run("live", [step(1, "early, quokka late")]).await;
    assert_eq!((total("early").await, total("\"late quokka\"").await), (2, 0));
    team.add_run("live", [step(1, "early, quokka late"), step(2, "a late quokka arrives")]).await;
    assert_eq!((total("early").await, total("\"late quokka\"").await, total("arrives").await), (2, 1, 1));

    let removal = Removal { run: Some("live".to_owned()), ..Removal::default() };
    team.service.remove(&team.lead, &removal).await.unwrap();
    assert_eq!((total("early").await, total("quokka").await), (1, 0));
}

async fn find_counts_every_occurrence_in_reading_order(db: TestDatabase) {
    let team = Team::new(db).await;
    let steps = json!([
        {"step_id": 1, "thought": "A **full** refund?", "action": "look_up", "observation": "Refunds (a.*): no REFUND"},
        {"step_id": 2, "action": "refund", "observation": "已**退款**"},
    ]);
    let id = team.add_run("base", [step_log("a", json!({"instruction": "Help", "steps": steps}))]).await[0];
    let times = async |text: &str| {
        let found = team.service.find(&team.ann, id, text.to_owned()).await.unwrap();
        found.iter().map(|found| found.times).collect::<Vec<_>>()
    };
    assert_eq!(times("efund").await, [1, 2, 1]);
    for text in ["a full refund", "已退款", "(a.*)"] {
        assert_eq!(times(text).await, [1], "{text}");
    }
    assert!(times(" ").await.is_empty() && times(&"k ".repeat(100)).await.is_empty());
}

async fn saved_filters_belong_to_one_person(db: TestDatabase) {
    let Team { service, ann, bo, db: _db, .. } = Team::new(db).await;
    service.save_filter(&ann, " 退款 ", Filter { page: Some(3), ..searching("退款") }).await.unwrap();
    assert_eq!(refusal(service.save_filter(&ann, "退款", searching("other")).await), Some(Invalid));
    assert_eq!(service.saved_filters(&bo).await.unwrap(), []);
    service.forget_filter(&bo, "退款").await.unwrap();
    let saved = service.saved_filters(&ann).await.unwrap();
    assert_eq!((saved.len(), &*saved[0].name, &saved[0].filter), (1, "退款", &searching("退款")));
    service.forget_filter(&ann, "退款").await.unwrap();
    assert_eq!(service.saved_filters(&ann).await.unwrap(), []);
}
