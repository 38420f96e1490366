use serde_json::{Value, json};
use stepmark_model::ErrorKind::Invalid;
use stepmark_model::{Filter, TrajectoryId};
use stepmark_service::PAGE_SIZE;
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    each_filter_selects_its_rows,
    each_column_sorts_with_absent_values_last,
    pages_cover_every_row_once,
    tags_go_on_and_off,
);

/// Tasks `t2`, `t10` and `T1` in the run `old`, of which `T1` has no figures, and the reviewed `任务` in `new`.
async fn team(db: TestDatabase) -> Team {
    let team = Team::new(db).await;
    let failing = json!([{"step_id": 1, "action": "pay", "status": "error"}]);
    let old = [
        step_log(
            "t10",
            json!({"trial": 1, "reward": 0, "model": "small", "total_tokens": 900, "total_latency_ms": 500,
                   "steps": failing, "env": {"region": "eu"}}),
        ),
        step_log(
            "t2",
            json!({"trial": 0, "reward": 1, "model": "large", "total_tokens": 5_000_000_000_i64,
                   "total_latency_ms": 2500, "env": {"region": "100%_'us'"}}),
        ),
        step_log("T1", json!({})),
    ];
    team.add_run("old", old).await;
    let new = team.add_run("new", [step_log("任务", json!({"trial": 2, "reward": 1}))]).await;
    team.submit(&team.ann, alone(new[0]), whole("failed")).await;
    team
}

async fn tasks(team: &Team, filter: &Value) -> String {
    let listing =
        team.service.list(&team.bo, &serde_json::from_value(filter.clone()).unwrap()).await.unwrap();
    assert_eq!(listing.total, listing.rows.len() as i64);
    listing.rows.into_iter().filter_map(|row| row.task).collect::<Vec<_>>().join(" ")
}

async fn each_filter_selects_its_rows(db: TestDatabase) {
    let team = team(db).await;
    for (filter, expected) in [
        (json!({}), "任务 T1 t2 t10"),
        (json!({"run": "old"}), "T1 t2 t10"),
        (json!({"run": "OLD"}), ""),
        (json!({"task": "任务"}), "任务"),
        (json!({"trial": 0}), "t2"),
        (json!({"outcome": "passed"}), "t2"),
        (json!({"outcome": "failed"}), "任务 t10"),
        (json!({"outcome": "unknown"}), "T1"),
        (json!({"review": "reviewed"}), "任务"),
        (json!({"model": "small"}), "t10"),
        (json!({"meta_key": "env.region"}), "t2 t10"),
        (json!({"meta_key": "env.region", "meta_value": "100%_'us'"}), "t2"),
        (json!({"meta_key": "env.region", "meta_value": "%"}), ""),
        (json!({"max_steps": 1}), "t10"),
        (json!({"min_errors": 1}), "t10"),
        (json!({"min_tokens": 901}), "t2"),
        (json!({"max_tokens": 900}), "t10"),
        (json!({"min_seconds": 0.5, "max_seconds": 2.499}), "t10"),
        (json!({"run": "old", "outcome": "failed", "min_steps": 2}), ""),
    ] {
        assert_eq!(tasks(&team, &filter).await, expected, "{filter}");
    }
    let facets = team.service.facets(&team.bo).await.unwrap();
    assert_eq!(facets.runs, ["new", "old"]);
    assert_eq!(facets.models, ["large", "small"]);
}

async fn each_column_sorts_with_absent_values_last(db: TestDatabase) {
    let team = team(db).await;
    for (sort, ascending, descending) in [
        ("run", "任务 T1 t2 t10", "T1 t2 t10 任务"),
        ("task", "T1 t2 t10 任务", "任务 t10 t2 T1"),
        ("trial", "t2 t10 任务 T1", "任务 t10 t2 T1"),
        ("outcome", "t10 任务 t2 T1", "T1 t2 t10 任务"),
        ("steps", "t10 T1 t2 任务", "T1 t2 任务 t10"),
        ("errors", "T1 t2 任务 t10", "t10 T1 t2 任务"),
        ("tokens", "t10 t2 T1 任务", "t2 t10 T1 任务"),
        ("duration", "t10 t2 T1 任务", "t2 t10 T1 任务"),
        ("review", "任务 T1 t2 t10", "T1 t2 t10 任务"),
    ] {
        assert_eq!(tasks(&team, &json!({"sort": sort})).await, ascending, "{sort}");
        assert_eq!(tasks(&team, &json!({"sort": sort, "desc": true})).await, descending, "{sort}");
    }
}

async fn pages_cover_every_row_once(db: TestDatabase) {
    let team = Team::new(db).await;
    let page = async |page| {
        let listing = team.service.list(&team.ann, &Filter { page: Some(page), ..Filter::default() }).await;
        let listing = listing.unwrap();
        (listing.page, listing.pages, listing.rows.iter().map(|row| row.id).collect::<Vec<_>>())
    };
    assert_eq!(page(3).await, (1, 1, vec![]));
    // They tie on every column.
    let ids = team.add_run("many", (0..=PAGE_SIZE).map(|seed| step_log("same", json!({"seed": seed})))).await;
    let (first, last) = ids.split_at(PAGE_SIZE as usize);
    assert_eq!(page(0).await, (1, 2, first.to_vec()));
    assert_eq!(page(2).await, (2, 2, last.to_vec()));
    assert_eq!(page(u32::MAX).await, (2, 2, last.to_vec()));
}

async fn tags_go_on_and_off(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, bo, .. } = &team;
    let [one, two, _] = team.trajectories().await;
    service.add_tag(ann, &[one, two, two, TrajectoryId(999)], " 退款 ").await.unwrap();
    service.add_tag(bo, &[one], "loop").await.unwrap();
    assert_eq!(service.listed(bo, one).await.unwrap().tags, ["loop", "退款"]);
    assert_eq!(tasks(&team, &json!({"tag": "退款"})).await, "1 2");

    service.remove_tag(bo, &[one], "退款").await.unwrap();
    assert_eq!(tasks(&team, &json!({"tag": "退款"})).await, "2");
    assert_eq!(service.facets(bo).await.unwrap().tags, ["loop", "退款"]);
    assert_eq!(refusal(service.add_tag(ann, &[one], " ").await), Some(Invalid));
}
