use serde_json::{Value, json};
use stepmark_analysis::report::Ruling;
use stepmark_model::ErrorKind::{Invalid, NotFound};
use stepmark_model::{CaseFilter, CaseKind, CaseState, CaseText, Filter, REGRESSION_SUITE, Removal, Task};
use stepmark_service::{ExportKind, ExportOptions};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_case_joins_the_regression_suite_only_when_ready_and_then_guards_later_runs,
    a_case_with_no_task_lends_its_id_and_needs_a_check,
    cases_export_by_their_filter_with_a_record_and_outlive_their_trajectory,
);

fn ready(text: &CaseText) -> CaseText {
    let said = || "said".to_owned();
    CaseText {
        replayable: true,
        expected_behavior: said(),
        expected_state: said(),
        root_cause_hypothesis: said(),
        failure_category: said(),
        risk_shown: said(),
        ..text.clone()
    }
}

async fn a_case_joins_the_regression_suite_only_when_ready_and_then_guards_later_runs(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let trial = |reward| [step_log("a", json!({"reward": reward, "instruction": "Refund li@example.com"}))];
    let id = team.add_run("v1", trial(0)).await[0];
    assert_eq!(refusal(service.case_draft(lead, id).await), Some(Invalid));
    team.submit(ann, alone(id), whole("failed")).await;
    let case = service.create_case(lead, id, None, None).await.unwrap();
    let text = service.case(ann, case).await.unwrap().versions.remove(0).text;
    assert_eq!((text.kind, text.task.as_str()), (CaseKind::Bad, "Refund <EMAIL_1>"));
    assert_eq!(service.set_regression(lead, case, true).await.unwrap_err().message.en.lines().count(), 5);

    service.edit_case(lead, case, ready(&text)).await.unwrap();
    service.set_regression(lead, case, true).await.unwrap();
    let leaky = CaseText { input_context: "li@example.com".into(), ..ready(&text) };
    assert_eq!(refusal(service.edit_case(lead, case, leaky).await), Some(Invalid));
    for (run, reward, state, ruling) in
        [("v2", 1, CaseState::Fixed, Ruling::Ship), ("v3", 0, CaseState::BrokenAgain, Ruling::Blocked)]
    {
        team.add_run(run, trial(reward)).await;
        assert_eq!(
            (
                service.case(ann, case).await.unwrap().state,
                service.gate(lead, run, None).await.unwrap().ruling
            ),
            (state, ruling)
        );
    }
    let twin = service.create_case(lead, id, None, None).await.unwrap();
    let detail = service.case(lead, case).await.unwrap();
    assert_eq!((detail.versions.len(), detail.near_duplicates[0].id), (2, twin));
    service.set_regression(lead, case, false).await.unwrap();
    assert_eq!(service.suite(lead, REGRESSION_SUITE, None).await.unwrap().1, []);

    team.round(&[ann, bo], &[id]).await;
    assert_eq!(
        (
            refusal(service.case(bo, case).await),
            service.cases(bo, &CaseFilter::default()).await.unwrap().len()
        ),
        (Some(NotFound), 0)
    );
}

async fn a_case_with_no_task_lends_its_id_and_needs_a_check(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let id = team.add_run("live", [json!({"messages": [{"role": "user", "content": "Help"}, {"role": "assistant", "content": "No"}]})]).await[0];
    team.submit(ann, alone(id), whole("failed")).await;
    let draft = service.case_draft(lead, id).await.unwrap();
    let case = service.create_case(lead, id, Some("no-refunds"), Some(ready(&draft.text))).await.unwrap();
    assert!(
        service
            .set_regression(lead, case, true)
            .await
            .unwrap_err()
            .message
            .en
            .ends_with("deterministic grader")
    );
    let key = service.case(lead, case).await.unwrap().versions.remove(0).points_to;
    let check = Task { forbidden_tools: vec!["refund".into()], ..Task::default() };
    service.save_tasks(lead, &key.suite.clone(), vec![(key, Some(check))]).await.unwrap();
    service.set_regression(lead, case, true).await.unwrap();

    team.add_run("replay", [step_log("no-refunds", json!({}))]).await;
    assert_eq!(service.gate(lead, "replay", None).await.unwrap().ruling, Ruling::Blocked);
    let tasks = team.exported(ExportKind::CaseTasks, ExportOptions::default()).await;
    service.import_tasks(lead, "again", tasks.into()).await.unwrap();
    let (key, task) = service.suite(lead, "again", None).await.unwrap().1.remove(0);
    assert_eq!(
        (key.task.as_str(), task.instruction.as_str(), task.forbidden_tools.len()),
        ("no-refunds", "Help", 1)
    );
}

async fn cases_export_by_their_filter_with_a_record_and_outlive_their_trajectory(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [bad, good] = team.trajectories().await;
    let diagnosis =
        [whole("failed"), vec![answer("", "first_wrong", "2"), answer("", "blame", "environment")]].concat();
    team.submit(ann, alone(bad), diagnosis).await;
    team.submit(bo, alone(bad), whole("partial")).await;
    team.submit(ann, alone(good), whole("complete")).await;
    for id in [bad, good] {
        service.create_case(lead, id, None, None).await.unwrap();
    }
    let only_bad = ExportOptions {
        cases: CaseFilter { case_kind: Some(CaseKind::Bad), ..Default::default() },
        ..Default::default()
    };
    let line: Value =
        serde_json::from_str(&team.exported(ExportKind::CaseTranscripts, only_bad).await).unwrap();
    let cells =
        ["reviewers", "regression", "first_wrong_step", "cause", "verdict_completion"].map(|key| &line[key]);
    assert_eq!(json!(cells), json!(["Ann; Bo", false, "2", "environment", "disputed"]));
    assert_eq!(line["agreement"].as_f64(), Some(0.5));
    assert!(line["transcript"].as_array().unwrap().iter().any(|span| span["name"] == "refund"));
    let record = service.export_records(lead, None).await.unwrap().remove(0);
    assert_eq!(
        (record.rows, json!(record.filter), record.rubric_versions),
        (1, json!({"case_kind": "bad"}), vec!["Default rubric v1".to_owned()])
    );

    service.export(lead, ExportKind::Cases, &Filter::default(), ExportOptions::default()).await.unwrap();
    assert_eq!(service.export_records(lead, None).await.unwrap()[0].sha256, None);
    service
        .remove(
            lead,
            &Removal { run: Some("base".into()), including: vec![bad], ..Removal::default() },
            false,
        )
        .await
        .unwrap();
    assert_eq!(
        csv::Reader::from_reader(team.exported(ExportKind::Cases, ExportOptions::default()).await.as_bytes())
            .records()
            .flatten()
            .count(),
        2
    );
}
