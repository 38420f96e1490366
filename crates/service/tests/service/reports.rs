use serde_json::json;
use stepmark_model::Outcome::{Failed, Passed};
use stepmark_model::{
    DEFAULT_SUITE, Filter, Hidden, REGRESSION_SUITE, RunAbout, SuiteSettings, TaskKey, WorklistKind,
};
use stepmark_service::{Damaged, NewWorklist};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    changing_a_suite_makes_a_version_and_grades_again,
    a_report_counts_peoples_diagnoses_and_each_figure_leads_to_its_trajectories,
    runs_that_name_no_suite_pair_up_and_mastered_tasks_join_the_regression_suite,
);

async fn changing_a_suite_makes_a_version_and_grades_again(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let ids = team
        .add_run("base", [step_log("a", json!({"reward": 0.8})), step_log("b", json!({"reward": 1}))])
        .await;
    let outcomes = async || [team.standing(lead, ids[0]).await.0, team.standing(lead, ids[1]).await.0];
    assert_eq!(outcomes().await, [Failed, Passed]);
    service
        .save_suite_settings(
            lead,
            DEFAULT_SUITE,
            SuiteSettings { pass_threshold: Some(0.75), ..Default::default() },
        )
        .await
        .unwrap();
    let import = async |text: &str| {
        service
            .import_tasks(lead, DEFAULT_SUITE, text.into(), None)
            .await
            .map(|done| (done.version, done.changed))
            .unwrap()
    };
    assert_eq!(import("task_id,forbidden_tools\na,\nb,refund\n").await, (1, 2));
    assert_eq!(import("task_id,forbidden_tools\nb,refund\n").await, (1, 0));
    assert_eq!(outcomes().await, [Passed, Failed]);
    assert_eq!(service.code_checks(lead, ids[1]).await.unwrap()[0].why.en, "It called refund.");

    let key = TaskKey { suite: DEFAULT_SUITE.into(), task: "b".into() };
    service.save_tasks(lead, DEFAULT_SUITE, vec![(key, None.into())]).await.unwrap();
    assert_eq!(outcomes().await, [Passed, Passed]);
    for (version, tasks) in [(None, 1), (Some(1), 2)] {
        assert_eq!(service.suite(lead, DEFAULT_SUITE, version).await.unwrap().1.len(), tasks);
    }
}

async fn a_report_counts_peoples_diagnoses_and_each_figure_leads_to_its_trajectories(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [wrong, unlucky, hidden, _] = team.trajectories().await;
    let diagnosis = |pairs: &[(&str, &str)]| {
        [whole("failed"), pairs.iter().map(|(key, value)| answer("", key, value)).collect()].concat()
    };
    team.submit(
        ann,
        alone(wrong),
        diagnosis(&[
            ("first_wrong", "2"),
            ("blame", "agent"),
            ("cause", "planning"),
            ("shortfall", "strategy"),
        ]),
    )
    .await;
    team.submit(ann, alone(unlucky), diagnosis(&[("first_wrong", "1"), ("blame", "environment")])).await;
    let report = service.report(lead, "base", Damaged::Included).await.unwrap().report;
    let rate = report.pass_rate.unwrap();
    assert_eq!(
        (rate.passed, rate.trials, report.overruled.trajectories, report.causes[0].name.as_str()),
        (2, 3, 2, "planning")
    );
    for (count, id) in [
        (&report.causes[0].count, wrong),
        (&report.environment_failures, unlucky),
        (&report.first_wrong_step[1].count, wrong),
    ] {
        let filter =
            Filter { run: Some("base".into()), slice: Some(count.slice.clone()), ..Filter::default() };
        assert_eq!(service.matching_ids(lead, &filter).await.unwrap(), [id]);
    }

    let new = NewWorklist {
        hides: Hidden { outcome: true, ..Hidden::default() },
        ..worklist(WorklistKind::Round, &[ann, bo], &[hidden], 1)
    };
    service.create_worklist(lead, new).await.unwrap();
    team.round(&[ann, bo], &[wrong]).await;
    let blind = service.report(bo, "base", Damaged::Included).await.unwrap().report;
    assert_eq!((blind.withheld, blind.causes.len(), blind.tools[0].calls), (1, 0, 3));
}

async fn runs_that_name_no_suite_pair_up_and_mastered_tasks_join_the_regression_suite(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    for (run, rewards) in [("v1", [1, 1]), ("idle", [0, 1]), ("v2", [1, 1]), ("v3", [1, 0])] {
        team.add_run(
            run,
            ["a", "b"]
                .into_iter()
                .zip(rewards)
                .map(|(task, reward)| step_log(task, json!({"reward": reward}))),
        )
        .await;
    }
    service
        .describe_run(lead, "idle", &RunAbout { control: true, ..Default::default() }, None)
        .await
        .unwrap();
    let doubts = service.report(lead, "v3", Damaged::Included).await.unwrap().report.doubts;
    assert_eq!(
        (doubts.mastered.tasks[0].task.as_str(), doubts.passed_by_control.tasks[0].task.as_str()),
        ("a", "b")
    );
    service.promote_mastered(lead, "v3").await.unwrap();
    assert_eq!(service.suite(lead, REGRESSION_SUITE, None).await.unwrap().1[0].0, doubts.mastered.tasks[0]);
    assert_eq!(
        Vec::from_iter(service.trends(lead).await.unwrap()[0].runs.iter().map(|(_, rate)| rate.rate)),
        [1.0, 1.0, 0.5]
    );
    assert_eq!(service.compare(lead, "v2", "v3").await.unwrap().comparison.difference, -0.5);
    let queue = service.queue_changes(lead, "v2", "v3").await.unwrap();
    assert_eq!(service.items(lead, queue, 1).await.unwrap().total, 2);

    service.describe_run(lead, "v3", &RunAbout::default(), Some("elsewhere")).await.unwrap();
    assert!(service.compare(lead, "v2", "v3").await.is_err());
}
