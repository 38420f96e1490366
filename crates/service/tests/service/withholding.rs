use serde_json::json;
use stepmark_model::ErrorKind::{Forbidden, Invalid};
use stepmark_model::{Filter, Hidden, Outcome, Save, SortKey, WorklistKind};
use stepmark_service::{Actor, ExportKind, NewWorklist};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    each_confirmation_opens_the_record_to_the_next_decision,
    no_filter_order_or_export_gives_away_what_is_hidden,
);

async fn hiding(team: &Team, hides: Hidden, reviewer: &Actor, trajectories: &[i64]) -> i64 {
    let new = NewWorklist { hides, ..worklist(WorklistKind::Queue, &[reviewer], trajectories, 1) };
    team.service.create_worklist(&team.lead, new).await.unwrap()
}

async fn each_confirmation_opens_the_record_to_the_next_decision(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, &team.ann);
    let id = team.add_run("base", (1..=5).map(step_line)).await[0];
    team.mark(id, "2", true).await;
    team.mark(id, "4", true).await;
    let key = within(hiding(&team, Hidden { future: true, ..Hidden::default() }, ann, &[id]).await, id);
    let results_seen =
        async || format!("{:?}", service.record(ann, id).await.unwrap().story).matches("result ").count();
    let confirm = async |span: &str, answers| {
        let save = Save { confirm: Some(span.to_owned()), ..save(ann, key, answers, false) };
        service.save(ann, save).await.unwrap()
    };
    // Before she has taken it, too.
    assert_eq!(results_seen().await, 1);
    service.next_trajectory(ann, key.worklist.unwrap()).await.unwrap();
    assert_eq!(service.grading(ann, id, None, None).await.unwrap().decision_points, ["2"]);
    assert_eq!(refusal(service.source(ann, id, None).await), Some(Forbidden));
    assert_eq!(refusal(service.save(ann, save(ann, key, whole("complete"), true)).await), Some(Invalid));
    assert_eq!(
        refusal(service.save(ann, save(ann, key, vec![answer("4", "sound", "yes")], false)).await),
        Some(Invalid)
    );

    assert_eq!(confirm("2", vec![]).await.missing, [question("2", "sound")]);
    confirm("4", vec![answer("2", "sound", "yes")]).await;
    assert_eq!(results_seen().await, 1);
    for _retry in 0..2 {
        confirm("2", vec![]).await;
        assert_eq!(results_seen().await, 3);
    }
    confirm("4", vec![answer("4", "sound", "yes")]).await;
    assert_eq!(results_seen().await, 5);

    let with_hindsight = vec![answer("2", "sound", "no"), answer("2", "fault", "logic_break")];
    team.submit(ann, key, [with_hindsight, whole("failed")].concat()).await;
    let review = service.reviews(&team.lead, id).await.unwrap().remove(0);
    assert_eq!(
        review.first,
        [vec![answer("2", "sound", "yes"), answer("4", "sound", "yes")], whole("failed")].concat()
    );
    assert_eq!(review.latest[0], answer("2", "sound", "no"));
}

async fn no_filter_order_or_export_gives_away_what_is_hidden(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, lead) = (&team.service, &team.lead);
    let record = |task, reward| {
        step_log(
            task,
            json!({"reward": reward, "model": "zeta-9", "total_tokens": 9 - reward, "grade": reward}),
        )
    };
    let ids = team.add_run("zeta-run", [record("a", 0), record("b", 1)]).await;
    service.set_tag(lead, &ids, "loop", true).await.unwrap();
    team.submit(&team.bo, alone(ids[0]), whole("failed")).await;
    for &id in &ids {
        team.mark(id, "1", true).await;
    }
    hiding(&team, Hidden { outcome: true, models: true, future: true }, lead, &ids).await;

    let any = Filter::default;
    for filter in [
        Filter { outcome: Some(Outcome::Passed), ..any() },
        Filter { outcome: Some(Outcome::Failed), ..any() },
        Filter { min_steps: Some(1), ..any() },
        Filter { max_tokens: Some(99), ..any() },
        Filter { damaged: Some(false), ..any() },
        Filter { model: Some("zeta-9".into()), ..any() },
        Filter { run: Some("zeta-run".into()), ..any() },
        Filter { meta_key: Some("grade".into()), ..any() },
        Filter { tag: Some("loop".into()), ..any() },
    ] {
        assert_eq!(service.matching_ids(lead, &filter).await.unwrap(), [0; 0], "{filter:?}");
        assert_ne!(service.matching_ids(&team.ann, &filter).await.unwrap(), [0; 0], "{filter:?}");
    }
    let rows = service.list(lead, &Filter { sort: Some(SortKey::Tokens), ..any() }).await.unwrap().rows;
    assert_eq!(
        rows.iter().map(|row| (row.id, row.reward, row.summary.steps)).collect::<Vec<_>>(),
        [(ids[0], None, 0), (ids[1], None, 0)]
    );
    assert!(!format!("{rows:?}").contains("zeta"));
    assert_eq!(service.run_counts(lead, "zeta-run", false).await.unwrap().unknown, 2);
    assert_eq!(team.seen_by(lead, ids[0]).await, [""; 0]);
    assert_eq!(
        refusal(service.export(lead, ExportKind::Trajectories, &any(), Default::default()).await),
        Some(Forbidden)
    );
}
