use serde_json::json;
use stepmark_model::{Answer, Filter, MAX_NOTE};
use stepmark_service::{Actor, Service, Store};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(a_full_disk_loses_nothing_and_needs_no_restart);

async fn a_full_disk_loses_nothing_and_needs_no_restart(db: TestDatabase) {
    let store = Store::open(&db.location).await.unwrap();
    let team = Team { service: Service::over(store.clone(), SITE).await.unwrap(), ..Team::new(db).await };
    let Team { service, lead, ann, .. } = &team;
    let [id] = team.trajectories().await;
    // Text that does not compress, so that it needs new pages.
    let noise: String =
        (0..2000u32).map(|number| blake3::hash(&number.to_le_bytes()).to_hex().to_string()).collect();
    let file = lines([step_log("big", json!({"instruction": noise}))]);
    let answers = whole("failed")
        .into_iter()
        .map(|answer| Answer { note: noise[..MAX_NOTE].to_owned(), ..answer })
        .collect();
    let save = save(ann, alone(id), answers, true);

    store.fill_disk(true).await;
    let refused_save = service.save(ann, save.clone()).await.unwrap_err();
    store.fill_disk(false).await;
    store.fill_disk(true).await;
    let refused_import = team.import_as(lead, "big.jsonl", &file).await.unwrap_err();
    for refused in [refused_save, refused_import] {
        assert!(refused.message.en.contains("disk is full"), "{refused}");
    }
    assert_eq!(service.matching_ids(ann, &Filter::default()).await.unwrap(), [id]);
    assert_eq!(service.grading(ann, id, None, None).await.unwrap().answers, []);

    store.fill_disk(false).await;
    service.save(ann, save).await.unwrap();
    assert_eq!(team.import_as(lead, "big.jsonl", &file).await.unwrap().new_trajectories, 1);
    assert_eq!(team.seen_by(lead, id).await, ["Ann"]);
    assert_eq!(service.check(&Actor::Operator).await.unwrap().faults, [""; 0]);
}
