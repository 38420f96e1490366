use serde_json::{Value, json};
use stepmark_analysis::report::{GateRule, Ruling};
use stepmark_model::ErrorKind::{Invalid, NotFound};
use stepmark_model::{
    CaseFilter, CaseKind, CaseState, CaseText, Filter, REGRESSION_SUITE, Removal, Task, TaskKey,
};
use stepmark_service::{ExportKind, ExportOptions};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_case_joins_the_regression_suite_only_when_ready_and_then_guards_later_runs,
    a_case_with_no_task_lends_its_id_and_needs_a_check,
    a_case_follows_its_task_to_another_suite_in_either_order,
    a_case_that_no_run_matches_is_said_so_and_can_be_pointed_elsewhere,
    cases_export_by_their_filter_with_a_record_and_outlive_their_trajectory,
);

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
    assert_eq!(service.add_to_regression(lead, case).await.unwrap_err().message.en.lines().count(), 5);

    service.edit_case(lead, case, ready(&text)).await.unwrap();
    service.add_to_regression(lead, case).await.unwrap();
    let leaky = CaseText { input_context: "li@example.com".into(), ..ready(&text) };
    assert_eq!(refusal(service.edit_case(lead, case, leaky).await), Some(Invalid));
    for (run, reward, state, ruling) in
        [("v2", 1, CaseState::Fixed, Ruling::Ship), ("v3", 0, CaseState::BrokenAgain, Ruling::Blocked)]
    {
        team.add_run(run, trial(reward)).await;
        assert_eq!(
            (service.case(ann, case).await.unwrap().state, team.gate(run, None, None).await.ruling),
            (state, ruling)
        );
    }
    let twin = service.create_case(lead, id, None, None).await.unwrap();
    let detail = service.case(lead, case).await.unwrap();
    assert_eq!((detail.versions.len(), detail.near_duplicates[0].id), (2, twin));
    service.remove_from_regression(lead, case).await.unwrap();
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
        service.add_to_regression(lead, case).await.unwrap_err().message.en.ends_with("deterministic grader")
    );
    let key = service.case(lead, case).await.unwrap().versions.remove(0).points_to;
    let check = Task { forbidden_tools: vec!["refund".into()], ..Task::default() };
    service.save_tasks(lead, &key.suite.clone(), vec![(key, Some(check).into())]).await.unwrap();
    service.add_to_regression(lead, case).await.unwrap();

    team.add_run("replay", [step_log("no-refunds", json!({}))]).await;
    assert_eq!(team.gate("replay", None, None).await.ruling, Ruling::Blocked);
    let tasks = team.exported(ExportKind::CaseTasks, ExportOptions::default()).await;
    service.import_tasks(lead, "again", tasks.into(), None).await.unwrap();
    let (key, task) = service.tasks(lead, "again", None).await.unwrap().remove(0);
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
        .remove(lead, &Removal { run: Some("base".into()), including: vec![bad], ..Removal::default() })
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

async fn a_case_follows_its_task_to_another_suite_in_either_order(db: TestDatabase) {
    let team = Team::new(db).await;
    let failed = team.add_run("v1", rewarded([0.0, 1.0])).await[0];
    team.add_run("v2", rewarded([0.0, 1.0])).await;
    let case = team.regression_case(failed).await;
    let ruling = async || team.gate("v2", None, Some(0.5)).await.ruling;
    assert_eq!(ruling().await, Ruling::Blocked);
    for (suite, [first, second]) in [("support", ["v1", "v2"]), ("help", ["v2", "v1"])] {
        team.move_run(first, suite).await;
        assert_eq!(ruling().await, Ruling::Undecided, "{suite}");
        team.move_run(second, suite).await;
        assert_eq!(ruling().await, Ruling::Blocked, "{suite}");
        let key = team.service.case(&team.lead, case).await.unwrap().versions.remove(0).points_to;
        let listed = team.service.tasks(&team.lead, REGRESSION_SUITE, None).await.unwrap();
        assert_eq!((key.suite.as_str(), listed), (suite, vec![(key.clone(), Task::default())]));
    }
    team.add_run("nightly", [step_log("0", json!({"suite": REGRESSION_SUITE, "reward": 1}))]).await;
    assert_eq!(team.gate("nightly", None, None).await.ruling, Ruling::Ship);
    assert_eq!(team.service.case(&team.lead, case).await.unwrap().state, CaseState::Fixed);
}

async fn a_case_that_no_run_matches_is_said_so_and_can_be_pointed_elsewhere(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let failed = team.add_run("v1", rewarded([0.0])).await[0];
    let case = team.regression_case(failed).await;
    team.delete_run("v1", &[failed]).await;
    let trial = |task, reward| step_log(task, json!({"suite": "s", "reward": reward}));
    team.add_run("v2", [trial("refund", 0), trial("other", 1)]).await;
    let findings = team.gate("v2", None, Some(0.5)).await.findings;
    let unmatched = findings.iter().find(|finding| finding.rule == GateRule::Unmatched).unwrap();
    assert_eq!(unmatched.link, Some(format!("/cases/{case}")));

    let key = |task: &str| TaskKey { suite: "s".into(), task: task.into() };
    assert_eq!(refusal(service.point_case(lead, case, &key("misspelt")).await), Some(Invalid));
    for _ in 0..2 {
        service.point_case(lead, case, &key("refund")).await.unwrap();
    }
    assert_eq!(service.unmatched_cases(lead).await.unwrap(), []);
    assert_eq!(team.gate("v2", None, Some(0.5)).await.ruling, Ruling::Blocked);
    assert_eq!(team.audited("point_case").await.len(), 1);
}
