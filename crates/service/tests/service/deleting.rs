//! Deleting trajectories does what its dry run said.

use stepmark_model::ErrorKind::Conflict;
use stepmark_model::{CaseText, Filter, GraderKind, ImportId, LabelDefaults, Loss, Removal};
use stepmark_service::{ExportKind, ExportOptions};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    only_what_was_previewed_goes_and_all_of_it_is_counted,
    a_case_is_edited_and_exported_without_its_trajectory,
    an_import_lists_only_what_it_read,
);

async fn only_what_was_previewed_goes_and_all_of_it_is_counted(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [queued, tagged, plain] = team.trajectories().await;
    team.queue(&[ann], &[queued], 1).await;
    service.add_tag(lead, &[tagged], "loop").await.unwrap();
    let judge = LabelDefaults {
        grader: Some("judge".into()),
        grader_kind: Some(GraderKind::Model),
        ..LabelDefaults::default()
    };
    service
        .import_label_file(lead, format!("trajectory,value\n{tagged},failed").into(), &judge)
        .await
        .unwrap();
    let removal = Removal { run: Some("base".into()), ..Removal::default() };
    let preview = service.preview_removal(lead, &removal).await.unwrap();
    assert_eq!((preview.deleted, &preview.kept), (2, &vec![queued]));
    assert_eq!(Vec::from_iter(preview.losses.0.clone()), [(Loss::MachineLabels, 1), (Loss::Tags, 1)]);

    let previewed = Removal { seen: Some(preview.fingerprint.clone()), ..removal };
    let older = Removal { older_than_days: Some(30), ..previewed.clone() };
    assert_eq!(refusal(service.remove(lead, &older).await), Some(Conflict));
    service.add_tag(lead, &[plain], "keep").await.unwrap();
    assert_eq!(refusal(service.remove(lead, &previewed).await), Some(Conflict));
    service.remove_tag(lead, &[plain], "keep").await.unwrap();
    assert_eq!(service.remove(lead, &previewed).await.unwrap(), preview);
}

async fn a_case_is_edited_and_exported_without_its_trajectory(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [failed, other] = team.add_run("base", rewarded([0.0, 1.0])).await[..] else { panic!() };
    let case = team.regression_case(failed).await;
    team.submit(ann, alone(other), whole("complete")).await;
    team.delete_run("base", &[failed]).await;

    let mut detail = service.case(lead, case).await.unwrap();
    assert!(detail.conditions.iter().all(|(_, holds)| *holds));
    let text = CaseText { risk_shown: "Corrected".into(), ..detail.versions.remove(0).text };
    service.edit_case(lead, case, text).await.unwrap();
    let of_run = Filter { run: Some("base".into()), ..Filter::default() };
    let mut export =
        service.export(lead, ExportKind::Cases, &of_run, ExportOptions::default()).await.unwrap();
    let mut bytes = Vec::new();
    while let Some(chunk) = export.next_chunk().await.unwrap() {
        bytes.extend(chunk);
    }
    assert!(String::from_utf8(bytes).unwrap().contains("Corrected"));
}

async fn an_import_lists_only_what_it_read(db: TestDatabase) {
    let team = Team::new(db).await;
    let first = team.add_run("base", rewarded([1.0])).await;
    let both = team.add_run("base", rewarded([1.0, 0.0])).await;
    for (import, expected) in [(ImportId(1), first), (ImportId(2), both)] {
        let filter = Filter { import: Some(import), ..Filter::default() };
        assert_eq!(team.service.matching_ids(&team.lead, &filter).await.unwrap(), expected);
    }
}
