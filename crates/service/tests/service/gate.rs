//! What the gate must not let through, and what it needs from the database to tell.

use serde_json::{Value, json};
use stepmark_analysis::report::GateRule::{Basis, Missing, PassRate, Pending, Regression};
use stepmark_analysis::report::Ruling::{Blocked, Ship, Undecided, Warn};
use stepmark_analysis::report::{GateRule, Ruling};
use stepmark_model::{ErrorKind, Policy, REGRESSION_SUITE, Task, TaskKey};
use stepmark_service::GateQuestion;
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    total_failure_blocks_and_any_other_run_needs_a_standard,
    a_run_that_lacks_tasks_of_the_one_before_is_warned_of,
    an_unfinished_queue_holds_up_only_a_ruling_that_it_could_turn,
    a_lead_accepts_the_doubt_that_they_saw_and_can_take_that_back,
    a_run_of_the_regression_suite_tries_the_tasks_that_it_refers_to,
    history_leaves_out_environment_failures,
);

async fn faults(team: &Team, run: &str, least: Option<f64>) -> Vec<(GateRule, Ruling)> {
    let findings = team.gate(run, None, least).await.findings.into_iter();
    findings.filter_map(|each| Some((each.rule, each.ruling.filter(|ruling| *ruling != Ship)?))).collect()
}

fn trial(suite: &str, task: &str, reward: i64) -> Value {
    step_log(task, json!({"suite": suite, "reward": reward}))
}

async fn total_failure_blocks_and_any_other_run_needs_a_standard(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("bad", rewarded([0.0; 30])).await;
    team.add_run("half", rewarded([0.0, 1.0])).await;
    assert_eq!(faults(&team, "bad", None).await, [(PassRate, Blocked)]);
    assert_eq!(faults(&team, "half", None).await, [(Basis, Undecided)]);
    assert!(team.gate("half", None, None).await.doubts[0].message.en.contains("--min-pass-rate"));

    let policy = |least| Policy { min_pass_rate: Some(least), ..Policy::default() };
    assert_eq!(refusal(team.service.save_policy(&team.lead, policy(80.0)).await), Some(ErrorKind::Invalid));
    team.service.save_policy(&team.lead, policy(0.8)).await.unwrap();
    assert_eq!(faults(&team, "half", None).await, [(PassRate, Blocked)]);
    assert_eq!(faults(&team, "half", Some(0.5)).await, []);
}

async fn a_run_that_lacks_tasks_of_the_one_before_is_warned_of(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("v1", [trial("s", "a", 1), trial("s", "b", 1)]).await;
    team.add_run("v2", [trial("s", "a", 1)]).await;
    assert_eq!(faults(&team, "v2", Some(0.5)).await, [(Missing, Warn)]);
}

async fn an_unfinished_queue_holds_up_only_a_ruling_that_it_could_turn(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids = team.add_run("v1", rewarded([1.0; 10])).await;
    team.add_run("v2", rewarded([1.0; 10])).await;
    team.queue(&[&team.ann], &ids[..3], 1).await;
    assert_eq!(team.gate("v1", Some("v2"), None).await.ruling, Ship);
    assert_eq!(faults(&team, "v1", Some(0.7)).await, []);
    assert_eq!(faults(&team, "v1", Some(0.8)).await, [(Pending, Undecided), (PassRate, Undecided)]);

    // A verdict that stands is still open while a round is to judge it again.
    let labelled = team.add_run("v3", rewarded([1.0])).await[0];
    team.submit(&team.ann, alone(labelled), whole("complete")).await;
    team.round(&[&team.ann, &team.bo], &[labelled]).await;
    assert_eq!(team.gate("v3", None, Some(0.5)).await.ruling, Undecided);
}

async fn a_lead_accepts_the_doubt_that_they_saw_and_can_take_that_back(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let ids = team.add_run("v1", rewarded([1.0; 4])).await;
    let question = GateQuestion { run: "v1".into(), base: None, min_pass_rate: Some(0.9) };
    let gate = async || service.gate(lead, &question).await.unwrap();
    team.queue(&[ann], &ids[..1], 1).await;
    let stale = gate().await.doubts[0].fingerprint();
    team.queue(&[ann], &ids[1..2], 1).await;
    let seen = gate().await.doubts[0].fingerprint();
    for (actor, doubt, reason, kind) in [
        (lead, &stale, "why", ErrorKind::Invalid),
        (lead, &seen, " ", ErrorKind::Invalid),
        (ann, &seen, "why", ErrorKind::Forbidden),
    ] {
        assert_eq!(refusal(service.accept_doubt(actor, &question, doubt, reason).await), Some(kind));
    }
    for reason in ["Only for reading", "From a second tab"] {
        service.accept_doubt(lead, &question, &seen, reason).await.unwrap();
    }
    let accepted = gate().await;
    assert_eq!(accepted.ruling, Ship);
    let audited = team.audited("accept_doubt").await;
    assert!(audited.len() == 1 && audited[0].ends_with("Only for reading"));

    for _ in 0..2 {
        service.withdraw_acceptance(lead, "v1", &accepted.doubts[0].topic).await.unwrap();
    }
    assert_eq!((gate().await.ruling, team.audited("withdraw_acceptance").await.len()), (Undecided, 1));
}

async fn a_run_of_the_regression_suite_tries_the_tasks_that_it_refers_to(db: TestDatabase) {
    let team = Team::new(db).await;
    let tasks = |ids: &[&str]| {
        let key = |id: &&str| TaskKey { suite: "s".to_owned(), task: (*id).to_owned() };
        ids.iter().map(|id| (key(id), Some(Task::default()).into())).collect()
    };
    team.service.save_tasks(&team.lead, "s", tasks(&["a", "b", "c"])).await.unwrap();
    team.service.save_tasks(&team.lead, REGRESSION_SUITE, tasks(&["a", "b"])).await.unwrap();
    let of = |task, reward| trial(REGRESSION_SUITE, task, reward);
    for (run, trials, expected) in [
        ("passes", vec![of("a", 1), of("b", 1)], vec![]),
        ("fails", vec![of("a", 1), of("b", 0)], vec![(Regression, Blocked)]),
        ("omits", vec![of("a", 1)], vec![(Missing, Undecided)]),
        (
            "no-suite",
            vec![step_log("b", json!({"reward": 0}))],
            vec![(Missing, Undecided), (PassRate, Blocked)],
        ),
    ] {
        team.add_run(run, trials).await;
        assert_eq!(faults(&team, run, None).await, expected, "{run}");
    }
    let trend = team.service.trends(&team.lead).await.unwrap().remove(0);
    assert_eq!((trend.suite.as_str(), trend.runs.len()), ("s", 3));
}

async fn history_leaves_out_environment_failures(db: TestDatabase) {
    let team = Team::new(db).await;
    let crashed = step_log("b", json!({"suite": "s", "reward": 0, "stop_reason": "Sandbox error"}));
    team.add_run("v1", [trial("s", "a", 1), crashed]).await;
    let blamed = team.add_run("v2", [trial("s", "a", 1), trial("s", "b", 0)]).await[1];
    let diagnosis = vec![answer("", "first_wrong", "2"), answer("", "blame", "environment")];
    team.submit(&team.ann, alone(blamed), [whole("failed"), diagnosis].concat()).await;
    let trend = team.service.trends(&team.lead).await.unwrap().remove(0);
    assert_eq!(
        Vec::from_iter(trend.runs.iter().map(|(_, rate)| (rate.passed, rate.trials))),
        [(1, 1), (1, 1)]
    );
}
