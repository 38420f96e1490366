//! Where nobody declared a suite, an id alone does not make two tasks the same.

use serde_json::{Value, json};
use stepmark_analysis::report::Ruling;
use stepmark_model::{DEFAULT_SUITE, Outcome, Task, TaskKey};
use stepmark_service::{Damaged, ImportOptions};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    runs_of_different_statements_neither_compare_nor_trend,
    a_case_and_its_check_leave_unrelated_runs_alone,
    a_moved_run_does_not_escape_the_checks_of_its_tasks,
    moving_a_cases_run_does_not_free_the_runs_that_stay,
    the_list_agrees_with_the_report_on_suites_and_errors,
    a_chosen_suite_may_have_the_name_of_a_run,
);

fn about(subject: &str, rewards: [i64; 2]) -> [Value; 2] {
    [0, 1].map(|task| {
        step_log(
            &task.to_string(),
            json!({"instruction": format!("{subject} {task}"), "reward": rewards[task]}),
        )
    })
}

async fn runs_of_different_statements_neither_compare_nor_trend(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    team.add_run("airline", about("Change flight", [1, 1])).await;
    team.add_run("retail", about("Return item", [0, 1])).await;
    assert!(
        service.compare(lead, "airline", "retail").await.err().unwrap().message.en.contains("statements")
    );
    assert_eq!(team.gate("retail", Some("airline"), None).await.ruling, Ruling::Undecided);
    assert!(service.trends(lead).await.unwrap().is_empty());

    team.add_run("airline-2", about("change  flight", [1, 0])).await;
    assert_eq!(service.compare(lead, "airline", "airline-2").await.unwrap().comparison.tasks, 2);
    let trends = service.trends(lead).await.unwrap();
    assert_eq!(
        Vec::from_iter(trends.iter().flat_map(|trend| &trend.runs).map(|(run, _)| run)),
        ["airline", "airline-2"]
    );

    for run in ["airline", "retail"] {
        team.move_run(run, "declared").await;
    }
    assert_eq!(service.compare(lead, "airline", "retail").await.unwrap().comparison.tasks, 2);
}

async fn a_case_and_its_check_leave_unrelated_runs_alone(db: TestDatabase) {
    let team = Team::new(db).await;
    let failed = team.add_run("airline", about("Change flight", [0, 1])).await[0];
    let namesake = team.add_run("retail", about("Return item", [1, 1])).await[0];
    team.add_run("retail-2", about("Return item", [0, 1])).await;
    team.add_run("other-ids", [step_log("x", json!({"reward": 1}))]).await;
    team.regression_case(failed).await;
    let key = TaskKey { suite: DEFAULT_SUITE.into(), task: "0".into() };
    let check = Task { forbidden_tools: vec!["refund".into()], ..Task::default() };
    team.service.save_tasks(&team.lead, DEFAULT_SUITE, vec![(key, Some(check).into())]).await.unwrap();

    assert_eq!(team.standing(&team.lead, namesake).await.0, Outcome::Passed);
    for (run, ruling) in
        [("airline", Ruling::Blocked), ("retail-2", Ruling::Ship), ("other-ids", Ruling::Ship)]
    {
        assert_eq!(team.gate(run, None, Some(0.5)).await.ruling, ruling, "{run}");
    }
}

async fn a_moved_run_does_not_escape_the_checks_of_its_tasks(db: TestDatabase) {
    let team = Team::new(db).await;
    let tasks = "task_id,forbidden_tools\n0,refund\n";
    team.service.import_tasks(&team.lead, DEFAULT_SUITE, tasks.into(), None).await.unwrap();
    team.add_run("v1", rewarded([1.0, 1.0])).await;
    let ruling = async || team.gate("v1", None, Some(0.5)).await.ruling;
    assert_eq!(ruling().await, Ruling::Blocked);
    for suite in ["support", "help"] {
        team.move_run("v1", suite).await;
        assert_eq!(ruling().await, Ruling::Undecided);
    }
    team.service.import_tasks(&team.lead, "help", "task_id\n0\n".into(), None).await.unwrap();
    assert_eq!(ruling().await, Ruling::Ship);
}

async fn moving_a_cases_run_does_not_free_the_runs_that_stay(db: TestDatabase) {
    let team = Team::new(db).await;
    let unstated =
        |task, reward| step_log(task, json!({"suite": "support", "instruction": null, "reward": reward}));
    let failed = team.add_run("v1", [step_log("a", json!({"suite": "support", "reward": 0}))]).await[0];
    team.add_run("v2", [unstated("a", 0), unstated("b", 1)]).await;
    team.regression_case(failed).await;
    team.move_run("v1", "archive").await;
    assert_eq!(team.gate("v2", None, Some(0.5)).await.ruling, Ruling::Undecided);
}

async fn the_list_agrees_with_the_report_on_suites_and_errors(db: TestDatabase) {
    let team = Team::new(db).await;
    let steps = json!([{"step_id": 1, "action": "refund", "observation": "Error: order not found"}]);
    let id = team.add_run("v1", [step_log("a", json!({"steps": steps}))]).await[0];
    let listed = team.service.listed(&team.lead, id).await.unwrap();
    let found = team.service.report(&team.lead, "v1", Damaged::Included).await.unwrap();
    assert_eq!(Vec::from_iter(found.suites.keys()), [&listed.suite]);
    assert_eq!((listed.summary.errors, found.report.tools[0].errors), (1, 1));
}

async fn a_chosen_suite_may_have_the_name_of_a_run(db: TestDatabase) {
    let team = Team::new(db).await;
    for run in ["earlier", "airline"] {
        let options = ImportOptions {
            run: Some(run.into()),
            suite: Some("airline".into()),
            ..ImportOptions::default()
        };
        team.import_with(options, &lines(about(run, [0, 1]))).await;
    }
    assert_eq!(team.service.compare(&team.lead, "earlier", "airline").await.unwrap().comparison.tasks, 2);
}
