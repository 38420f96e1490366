//! What the gate must not let through, and what it needs from the database to tell.

use serde_json::{Value, json};
use stepmark_analysis::report::GateRule::{Damaged, Drop, Missing, Pending, Regression};
use stepmark_analysis::report::Ruling::{Blocked, Ship, Undecided, Warn};
use stepmark_analysis::report::{GateRule, Ruling};
use stepmark_model::{REGRESSION_SUITE, Task, TaskKey};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_file_that_lost_a_record_is_a_doubt_until_it_comes_whole,
    a_labelled_trajectory_in_an_open_round_is_pending,
    a_run_of_the_regression_suite_tries_the_tasks_that_it_refers_to,
    history_leaves_out_environment_failures,
);

async fn faults(team: &Team, run: &str) -> Vec<(GateRule, Ruling)> {
    let findings = team.service.gate(&team.lead, run, None).await.unwrap().findings.into_iter();
    findings.filter_map(|each| Some((each.rule, each.ruling.filter(|ruling| *ruling != Ship)?))).collect()
}

fn trial(suite: &str, task: &str, reward: i64) -> Value {
    step_log(task, json!({"suite": suite, "reward": reward}))
}

async fn a_file_that_lost_a_record_is_a_doubt_until_it_comes_whole(db: TestDatabase) {
    let team = Team::new(db).await;
    let whole = lines([trial("s", "a", 1), trial("s", "b", 1)]);
    team.import_as(&team.lead, "v1.jsonl", &whole[..whole.len() - 40]).await.unwrap();
    assert_eq!(faults(&team, "v1").await, [(Damaged, Undecided)]);
    team.import_as(&team.lead, "v1.jsonl", &whole).await.unwrap();
    assert_eq!(faults(&team, "v1").await, []);
    team.add_run("v2", [trial("s", "a", 1)]).await;
    assert_eq!(faults(&team, "v2").await, [(Missing, Warn)]);
}

async fn a_labelled_trajectory_in_an_open_round_is_pending(db: TestDatabase) {
    let team = Team::new(db).await;
    let [id] = team.trajectories().await;
    team.submit(&team.ann, alone(id), whole("complete")).await;
    assert_eq!(faults(&team, "base").await, []);
    team.round(&[&team.ann, &team.bo], &[id]).await;
    assert_eq!(faults(&team, "base").await, [(Pending, Undecided)]);
}

async fn a_run_of_the_regression_suite_tries_the_tasks_that_it_refers_to(db: TestDatabase) {
    let team = Team::new(db).await;
    let tasks = |ids: &[&str]| {
        let key = |id: &&str| TaskKey { suite: "s".to_owned(), task: (*id).to_owned() };
        ids.iter().map(|id| (key(id), Some(Task::default()))).collect()
    };
    team.service.save_tasks(&team.lead, "s", tasks(&["a", "b", "c"])).await.unwrap();
    team.service.save_tasks(&team.lead, REGRESSION_SUITE, tasks(&["a", "b"])).await.unwrap();
    let of = |task, reward| trial(REGRESSION_SUITE, task, reward);
    for (run, trials, expected) in [
        ("passes", vec![of("a", 1), of("b", 1)], vec![]),
        ("fails", vec![of("a", 1), of("b", 0)], vec![(Regression, Blocked)]),
        ("omits", vec![of("a", 1)], vec![(Missing, Undecided)]),
        ("no-suite", vec![step_log("b", json!({"reward": 0}))], vec![(Drop, Warn), (Missing, Undecided)]),
    ] {
        team.add_run(run, trials).await;
        assert_eq!(faults(&team, run).await, expected, "{run}");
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
