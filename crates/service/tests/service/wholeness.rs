//! A run is whole only if nothing of it was lost, unread or deleted.

use serde_json::json;
use stepmark_analysis::report::Ruling::{Blocked, Ship, Undecided};
use stepmark_analysis::report::{GateRule, WayOut};
use stepmark_model::{Hidden, WorklistKind};
use stepmark_service::{Damaged, Feedback, ImportOptions, NewWorklist, Service};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_cut_file_leaves_its_run_not_whole_until_all_of_it_comes,
    a_note_is_no_loss_and_a_lead_can_dismiss_an_unreadable_file,
    an_unreadable_shard_is_a_loss_even_when_it_comes_alone,
    what_is_left_of_a_deleted_run_is_not_taken_for_it,
    a_lead_can_say_that_a_run_lacks_nothing_that_0_1_0_deleted,
    late_feedback_restores_no_deleted_trajectory,
    a_gap_may_have_held_a_forbidden_call,
    calls_in_an_unknown_shape_are_not_taken_for_no_calls,
    a_blind_reviewer_is_not_told_that_a_damaged_record_is_whole,
    an_upgrade_finds_a_cancelled_log_and_a_case_left_behind,
);

/// As every place that says so has it.
async fn is_whole(team: &Team, run: &str) -> bool {
    let Team { service, lead, .. } = team;
    let whole = service.report(lead, run, Damaged::Included).await.unwrap().counts.whole;
    let others = [
        service.report(lead, run, Damaged::LeftOut).await.unwrap().counts.whole,
        service.integrity(lead, run, 1).await.unwrap().wholeness.is_whole(),
        service.runs(lead).await.unwrap().iter().any(|counts| counts.run == run && counts.whole),
        team.gate(run, None, Some(0.0))
            .await
            .findings
            .iter()
            .any(|each| (each.rule, each.ruling) == (GateRule::Damaged, Some(Ship))),
    ];
    assert_eq!(others, [whole; 4]);
    whole
}

async fn import(team: &Team, files: &[(&str, &str)]) {
    let inputs = files.iter().flat_map(|(name, text)| input(name, text)).collect();
    let options = ImportOptions { run: Some("v1".into()), ..ImportOptions::default() };
    team.service.import(&team.lead, inputs, options, |_| {}).await.unwrap();
}

async fn a_cut_file_leaves_its_run_not_whole_until_all_of_it_comes(db: TestDatabase) {
    let team = Team::new(db).await;
    let all = json!(rewarded([1.0; 3])).to_string();
    let cut = &all[..all.len() - 40];
    for _ in 0..2 {
        import(&team, &[("results.json", cut)]).await;
    }
    team.service.dismiss_file(&team.lead, "v1", "results").await.unwrap();
    assert!(!is_whole(&team, "v1").await, "a cut cannot be dismissed");
    team.add_run("v2", rewarded([1.0; 3])).await;
    let compared = team.service.compare(&team.lead, "v1", "v2").await.unwrap().comparison;
    assert!(compared.sentence().en.contains("v1 lacks records"));
    let gate = team.gate("v1", None, Some(0.5)).await;
    assert_eq!((gate.ruling, gate.doubts.len(), gate.doubts[0].link.as_str()), (Undecided, 1, "/imports/2"));

    import(&team, &[("results.json", &step_log("other", json!({"reward": 1})).to_string())]).await;
    assert!(!is_whole(&team, "v1").await, "another file of that name makes up for nothing");
    import(&team, &[("results (1).json", &all)]).await;
    assert!(is_whole(&team, "v1").await);
}

async fn a_note_is_no_loss_and_a_lead_can_dismiss_an_unreadable_file(db: TestDatabase) {
    let team = Team::new(db).await;
    let records = lines(rewarded([1.0]));
    import(&team, &[("a.jsonl", &records), ("notes.txt", "Ran this on Tuesday.\n")]).await;
    assert!(is_whole(&team, "v1").await);
    import(&team, &[("a.jsonl", &records), ("b.jsonl", "{\"task_id\": ")]).await;
    let doubt = team.gate("v1", None, Some(0.5)).await.doubts.remove(0);
    assert_eq!(doubt.way_out, WayOut::DismissFile("b.jsonl".into()));
    for _ in 0..2 {
        team.service.dismiss_file(&team.lead, "v1", "b.jsonl").await.unwrap();
    }
    assert!(is_whole(&team, "v1").await);
    assert_eq!(team.audited("dismiss_file").await, ["v1: b.jsonl"]);

    import(&team, &[("a.jsonl", &format!("{records}\n{}\n", json!({"model": "settings"})))]).await;
    assert!(!is_whole(&team, "v1").await);
    team.service.dismiss_file(&team.lead, "v1", "a").await.unwrap();
    assert!(is_whole(&team, "v1").await);
}

async fn an_unreadable_shard_is_a_loss_even_when_it_comes_alone(db: TestDatabase) {
    let team = Team::new(db).await;
    import(&team, &[("a.jsonl", &lines(rewarded([1.0])))]).await;
    import(&team, &[("notes.txt", "Ran this on Tuesday.\n")]).await;
    assert!(is_whole(&team, "v1").await);
    import(&team, &[("b.jsonl", "{\"task_id\": ")]).await;
    assert!(!is_whole(&team, "v1").await);
    import(&team, &[("other/b.jsonl", &step_log("c", json!({"reward": 1})).to_string())]).await;
    assert!(!is_whole(&team, "v1").await, "a shard of the same name in another folder");
    import(&team, &[("b.jsonl", &step_log("b", json!({"reward": 1})).to_string())]).await;
    assert!(is_whole(&team, "v1").await);
}

async fn a_lead_can_say_that_a_run_lacks_nothing_that_0_1_0_deleted(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("v1", rewarded([1.0])).await;
    team.db.run_sql("INSERT INTO deleted_trajectories SELECT id, 0 FROM runs").await;
    assert!(!is_whole(&team, "v1").await);
    for _ in 0..2 {
        team.service.dismiss_earlier_deletions(&team.lead, "v1").await.unwrap();
    }
    assert!(is_whole(&team, "v1").await);
    assert_eq!(team.audited("dismiss_earlier_deletions").await, ["v1"]);
}

async fn late_feedback_restores_no_deleted_trajectory(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let session = |id: &str| step_log(id, json!({"session_id": id, "reward": 1}));
    let kept = team.add_run("v1", [session("a"), session("b")]).await[0];
    team.submit(ann, alone(kept), whole("complete")).await;
    team.delete_run("v1", &[]).await;
    let feedback =
        Feedback { trace_id: "b".into(), run: Some("v1".into()), value: json!(1), ..Feedback::default() };
    service.receive_feedback(lead, feedback).await.unwrap();
    let is_remnant = async || service.report(lead, "v1", Damaged::Included).await.unwrap().remnant;
    assert!(is_remnant().await);
    team.add_run("v1", [session("b")]).await;
    assert!(!is_remnant().await);
}

async fn a_gap_may_have_held_a_forbidden_call(db: TestDatabase) {
    let team = Team::new(db).await;
    let tasks = "task_id,forbidden_tools\na,wipe_disk\n";
    team.service.import_tasks(&team.lead, "default", tasks.into(), None).await.unwrap();
    let steps = [1, 2, 5].map(|step| json!({"step_id": step, "action": "look", "observation": "Seen"}));
    import(&team, &[("a.json", &step_log("a", json!({"reward": 1, "steps": steps})).to_string())]).await;
    assert_eq!(team.service.report(&team.lead, "v1", Damaged::Included).await.unwrap().counts.unknown, 1);
}

async fn what_is_left_of_a_deleted_run_is_not_taken_for_it(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let base = team.add_run("base", rewarded([1.0; 20])).await;
    team.add_run("new", rewarded((0..20).map(|task| f64::from(task < 8)))).await;
    assert_eq!(team.gate("new", Some("base"), None).await.ruling, Blocked);
    team.submit(ann, alone(base[0]), whole("complete")).await;
    team.delete_run("base", &[]).await;

    let gate = team.gate("new", Some("base"), None).await;
    assert_eq!((gate.ruling, gate.doubts[0].run.as_str()), (Undecided, "base"));
    assert_eq!(team.gate("base", None, Some(0.5)).await.ruling, Undecided);
    assert!(
        !is_whole(&team, "base").await
            && service.report(lead, "base", Damaged::Included).await.unwrap().remnant
    );
    assert_eq!(service.compare(lead, "base", "new").await.unwrap().comparison.remnants, ["base"]);
    assert!(service.trends(lead).await.unwrap().is_empty());

    team.add_run("base", rewarded([1.0; 20])).await;
    assert!(is_whole(&team, "base").await);
    assert_eq!(team.gate("new", Some("base"), None).await.ruling, Blocked);
}

async fn calls_in_an_unknown_shape_are_not_taken_for_no_calls(db: TestDatabase) {
    let team = Team::new(db).await;
    let record = json!({"task_id": "a", "reward": 1, "messages": [
        {"role": "user", "content": "Tidy up"},
        {"role": "assistant", "content": [{"type": "text", "text": "Done"}, {"invocation": {"verb": "wipe_disk"}}]},
    ]});
    team.service
        .import_tasks(&team.lead, "default", "task_id,forbidden_tools\na,wipe_disk\n".into(), None)
        .await
        .unwrap();
    import(&team, &[("a.json", &record.to_string())]).await;
    assert!(!is_whole(&team, "v1").await);
    assert_eq!(team.service.report(&team.lead, "v1", Damaged::Included).await.unwrap().counts.unknown, 1);
    let gate = team.gate("v1", None, Some(0.5)).await;
    let forbidden = gate.findings.iter().find(|finding| finding.rule == GateRule::Forbidden).unwrap();
    assert_eq!((gate.ruling, forbidden.ruling), (Undecided, Some(Undecided)));
}

async fn a_blind_reviewer_is_not_told_that_a_damaged_record_is_whole(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, cy, .. } = &team;
    // A problem with no span, which a blind reviewer is not shown: one trial twice, with other content.
    let trial = |reward| json!({"task_id": 1, "trial": 0, "reward": reward, "info": {}, "traj": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": format!("Try {reward}")}]});
    import(&team, &[("a.json", &json!([trial(1), trial(0)]).to_string())]).await;
    let damaged = service.integrity(lead, "v1", 1).await.unwrap().findings[0].trajectory.unwrap();
    let last = service.record(lead, damaged).await.unwrap().story.steps().last().unwrap().span.id.clone();
    team.mark(damaged, &last, true).await;
    for (viewer, hides) in [
        (ann, Hidden { outcome: true, ..Hidden::default() }),
        (bo, Hidden { future: true, ..Hidden::default() }),
    ] {
        let new = NewWorklist { hides, ..worklist(WorklistKind::Round, &[viewer, cy], &[damaged], 1) };
        service.create_worklist(lead, new).await.unwrap();
        let record = service.record(viewer, damaged).await.unwrap();
        assert_eq!((record.problems.len(), record.wholeness.is_whole()), (0, false));
        assert_eq!(record.wholeness.is_known_to_lack(), !hides.future);
        assert!(!service.integrity(viewer, "v1", 1).await.unwrap().wholeness.is_whole());
    }
}

async fn an_upgrade_finds_a_cancelled_log_and_a_case_left_behind(db: TestDatabase) {
    let team = Team::new(db).await;
    let sample = json!({"id": 1, "epoch": 1, "input": "Add", "messages": [{"role": "user", "content": "Add"}], "scores": {"match": {"value": "C"}}});
    let log = json!({"version": 2, "status": "cancelled", "eval": {"task": "sums", "model": "m", "dataset": {"samples": 20}}, "samples": [sample]});
    import(&team, &[("log.json", &log.to_string())]).await;
    team.regression_case(team.add_run("moved", rewarded([0.0, 1.0])).await[0]).await;
    // As 0.1.0 left them.
    for sql in [
        "DELETE FROM lost_records",
        "UPDATE trajectories SET statement = NULL",
        "UPDATE trajectories SET suite = 'support' WHERE suite = 'moved'",
        "UPDATE cases SET statement = NULL",
    ] {
        team.db.run_sql(sql).await;
    }
    assert!(is_whole(&team, "v1").await);
    for _ in 0..2 {
        team.db.run_sql("INSERT INTO settings VALUES ('unfinished_upgrade', 'true')").await;
        Service::open(&team.db.location, SITE).await.unwrap();
        let reasons =
            team.service.report(&team.lead, "v1", Damaged::Included).await.unwrap().not_whole_because;
        assert!(reasons.len() == 1 && reasons[0].contains("1 of 20"), "{reasons:?}");
        assert_eq!(team.gate("moved", None, Some(0.5)).await.ruling, Blocked);
    }
}
