//! Whose words a search looks at, what it excludes, and notes.

use serde_json::json;
use stepmark_model::{Answer, Filter};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(scopes_exclusions_and_notes_find_exactly_these);

async fn scopes_exclusions_and_notes_find_exactly_these(db: TestDatabase) {
    let team = Team::new(db).await;
    let record = |task: &str, user: &str, agent: &str, result: &str| {
        json!({"task_id": task, "steps": [
            {"step_id": 0, "role": "system", "content": "Obtain explicit confirmation before a refund."},
            {"step_id": 1, "role": "user", "content": user},
            {"step_id": 2, "action": "get_order", "observation": result},
            {"step_id": 3, "content": agent},
        ]})
    };
    let records = [
        record("a", "Sorry, cancel my order", "It is cancelled", "退款成功"),
        record("b", "My order, cancel it", "Sorry, I cannot. 余额不足，无法退款", "locked"),
        record("c", "Use --force", "I need explicit confirmation", "sorry"),
    ];
    let ids = team.add_run("v1", records).await;
    let noted = Answer { note: "Made up a rule".to_owned(), ..answer("", "process", "poor") };
    team.submit(&team.ann, alone(ids[1]), vec![answer("", "completion", "failed"), noted]).await;
    team.service.comment(&team.bo, ids[2], "3", "规则没问题, sorry").await.unwrap();

    for (search, expected) in [
        ("sorry", "abc"),
        ("user:sorry", "a"),
        ("AGENT：sorry", "b"),
        ("tool: sorry", "c"),
        ("\"explicit confirmation\"", "c"),
        ("system:\"explicit confirmation\"", "abc"),
        ("refund", ""),
        ("sorry -cancel", "c"),
        ("-agent:sorry", "ac"),
        ("agent:-sorry", "ac"),
        ("-\"cancel my order\"", "bc"),
        ("sorry - cancel", "ab"),
        ("--force", "c"),
        ("退款 余额", "b"),
        ("退款，余额", "b"),
        ("退款,余额", "b"),
        ("rule", "b"),
        ("rule locked", "b"),
        ("note:sorry", "c"),
        ("note:\"made up\"", "b"),
        ("-\"made up\"", "ac"),
        ("note:规则", "c"),
        ("-note:rule", "ac"),
        ("agent:rule", ""),
    ] {
        let filter = Filter { q: Some(search.to_owned()), ..Filter::default() };
        let listing = team.service.list(&team.cy, &filter).await.unwrap();
        assert_eq!(
            listing.rows.into_iter().filter_map(|row| row.task).collect::<String>(),
            expected,
            "{search}"
        );
    }
    let snippet =
        team.service.snippets(&team.cy, vec![ids[1]], "-cancel rule").await.unwrap().remove(&ids[1]).unwrap();
    assert_eq!((snippet.noted_by.as_deref(), snippet.before.as_str()), (Some("Ann"), "Made up a "));
}
