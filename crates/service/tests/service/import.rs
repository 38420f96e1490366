use serde_json::json;
use stepmark_model::{Filter, TrajectoryId, plain_text};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    importing_again_adds_nothing,
    a_bad_record_is_named_and_the_good_ones_load,
    two_imports_at_once_store_each_trajectory_once,
    late_steps_join_their_trajectory_and_move_no_label,
    nul_in_a_record_is_kept,
);

async fn importing_again_adds_nothing(db: TestDatabase) {
    let team = Team::new(db).await;
    let file = lines(["a", "b"].map(|task| step_log(task, json!({}))));
    let first = team.import_as(&team.lead, "nightly.jsonl", &file).await.unwrap();
    assert_eq!((first.trajectories, first.new_trajectories, first.tool_calls), (2, 2, 4));
    assert_eq!(first.runs, ["nightly"]);
    assert_eq!(first.tool_calls_by_name["refund"], 2);
    assert_eq!(team.service.pending().await.unwrap(), 0);

    let resaved = format!("\u{feff}{}", file.replace('\n', "\r\n"));
    let again = team.import_as(&team.lead, "nightly.jsonl", &resaved).await.unwrap();
    assert_eq!((again.trajectories, again.new_trajectories, again.new_spans), (2, 0, 0));
    let other_run = team.import_as(&team.lead, "weekly.jsonl", &file).await.unwrap();
    assert_eq!(other_run.new_trajectories, 2);

    let history = team.service.latest_imports(&team.lead, 10).await.unwrap();
    let reports: Vec<_> = history.into_iter().filter_map(|import| import.report).collect();
    assert_eq!(reports, [other_run, again, first]);
}

async fn a_bad_record_is_named_and_the_good_ones_load(db: TestDatabase) {
    let team = Team::new(db).await;
    let file = format!("{}\n{{\"task_id\": oops}}\n{}\n", step_log("a", json!({})), step_log("b", json!({})));
    let report = team.import_as(&team.lead, "mixed.jsonl", &file).await.unwrap();
    assert_eq!((report.new_trajectories, report.problems.len()), (2, 1));
    let message = &report.problems[0].problem.message.en;
    assert!(message.contains("mixed.jsonl") && message.contains("line 2"), "{message}");
}

async fn two_imports_at_once_store_each_trajectory_once(db: TestDatabase) {
    let team = Team::new(db).await;
    let file = lines((0..20).map(|task| step_log(&task.to_string(), json!({}))));
    let import = || team.import_as(&team.lead, "twice.jsonl", &file);
    let (one, other) = tokio::join!(import(), import());
    assert_eq!(one.unwrap().new_trajectories + other.unwrap().new_trajectories, 20);
    let rows = team.service.list(&team.ann, &Filter::default()).await.unwrap().rows;
    assert_eq!(rows.iter().map(|row| row.summary.steps).collect::<Vec<_>>(), [2; 20]);
}

async fn late_steps_join_their_trajectory_and_move_no_label(db: TestDatabase) {
    let team = Team::new(db).await;
    let step =
        |number: i64| json!({"session_id": "s", "step_id": number, "action": "act", "observation": "ok"});
    team.import_as(&team.lead, "live.jsonl", &lines([step(2)])).await.unwrap();
    let trajectory = TrajectoryId(1);
    let answers = [vec![answer("2", "sound", "yes")], whole("complete")].concat();
    team.submit(&team.ann, alone(trajectory), answers.clone()).await;
    assert_eq!(team.service.record(&team.ann, trajectory).await.unwrap().story.step_of("2"), Some(1));

    assert_eq!(team.add_run("live", [step(1), step(2)]).await, [trajectory]);
    assert_eq!(team.service.record(&team.ann, trajectory).await.unwrap().story.step_of("2"), Some(2));
    assert_eq!(team.service.listed(&team.ann, trajectory).await.unwrap().summary.steps, 2);
    assert_eq!(team.service.reviews(&team.lead, trajectory).await.unwrap()[0].latest, answers);
}

async fn nul_in_a_record_is_kept(db: TestDatabase) {
    let team = Team::new(db).await;
    let steps = json!([{"step_id": 1, "action": "cat", "observation": "a\0b"}]);
    let record = step_log("t\0t", json!({"instruction": "x\0y", "key\0": "value\0", "steps": steps}));
    let ids = team.add_run("binary", [record]).await;
    let record = team.service.record(&team.ann, ids[0]).await.unwrap();
    assert!(record.story.nodes.iter().any(|node| plain_text(&node.span.body) == "a\0b"));
    let filter = Filter { meta_value: Some("value\0".to_owned()), ..Filter::default() };
    assert_eq!(team.service.matching_ids(&team.ann, &filter).await.unwrap(), ids);
}
