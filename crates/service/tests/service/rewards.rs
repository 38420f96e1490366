//! A reward passes only on a scale that is known.

use stepmark_analysis::report::{Ruling, WayOut};
use stepmark_model::{ErrorKind, SuiteSettings};
use stepmark_service::{Damaged, ImportOptions};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    one_reward_above_one_makes_outcomes_unknown_until_a_threshold_is_set,
    an_import_sets_the_threshold_of_its_run_alone,
    rewards_that_never_reach_one_are_doubted,
    a_run_with_only_the_worst_of_five_stars_does_not_ship,
    a_moved_run_keeps_its_threshold,
);

/// Passed, failed and unknown.
async fn outcomes(team: &Team, run: &str) -> [i64; 3] {
    let counts = team.service.run_counts(&team.lead, run, Damaged::Included).await.unwrap();
    [counts.passed, counts.failed, counts.unknown]
}

async fn one_reward_above_one_makes_outcomes_unknown_until_a_threshold_is_set(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    team.add_run("stars", rewarded([1.0; 20])).await;
    assert_eq!(outcomes(&team, "stars").await, [20, 0, 0]);
    team.add_run("stars", rewarded([1.0; 20].into_iter().chain([4.0, 5.0]))).await;
    assert_eq!(outcomes(&team, "stars").await, [0, 0, 22]);
    let gate = team.gate("stars", None, Some(0.0)).await;
    assert_eq!((gate.ruling, &gate.doubts[0].way_out), (Ruling::Undecided, &WayOut::SetPassAt(Some(5.0))));

    assert_eq!(refusal(service.set_pass_at(lead, "stars", Some(f64::NAN)).await), Some(ErrorKind::Invalid));
    service.set_pass_at(lead, "stars", Some(4.0)).await.unwrap();
    assert_eq!(outcomes(&team, "stars").await, [2, 20, 0]);
    assert_eq!(team.audited("set_pass_at").await, ["stars: 4"]);
    service.set_pass_at(lead, "stars", None).await.unwrap();
    assert_eq!(outcomes(&team, "stars").await, [0, 0, 22]);

    let settings = SuiteSettings { pass_threshold: Some(5.0), ..SuiteSettings::default() };
    service.save_suite_settings(lead, "rated", settings).await.unwrap();
    team.move_run("stars", "rated").await;
    assert_eq!(outcomes(&team, "stars").await, [1, 21, 0]);
}

async fn an_import_sets_the_threshold_of_its_run_alone(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("other", rewarded([100.0, 0.0])).await;
    let options = ImportOptions { pass_at: Some(100.0), ..ImportOptions::default() };
    team.import_with(options, &lines(rewarded([100.0, 0.0]))).await;
    assert_eq!([outcomes(&team, "base").await, outcomes(&team, "other").await], [[1, 1, 0], [0, 0, 2]]);
}

async fn rewards_that_never_reach_one_are_doubted(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("partial", rewarded([0.9, 0.2])).await;
    let doubt = async || {
        team.service.report(&team.lead, "partial", Damaged::Included).await.unwrap().report.doubts.rewards
    };
    assert!(doubt().await.unwrap().describe().en.contains("never reach 1"));
    team.service.set_pass_at(&team.lead, "partial", Some(0.8)).await.unwrap();
    assert!(doubt().await.is_none());
    assert_eq!(outcomes(&team, "partial").await, [1, 1, 0]);
}

async fn a_run_with_only_the_worst_of_five_stars_does_not_ship(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("best", rewarded([5.0; 8])).await;
    team.service.set_pass_at(&team.lead, "best", Some(4.0)).await.unwrap();
    team.add_run("worst", rewarded([1.0; 8])).await;
    let gate = team.gate("worst", Some("best"), None).await;
    assert_eq!((gate.ruling, &gate.doubts[0].way_out), (Ruling::Undecided, &WayOut::SetPassAt(None)));

    let alone = async || team.gate("worst", None, Some(0.5)).await.ruling;
    assert_eq!(alone().await, Ruling::Ship, "runs with no suite say nothing of each other");
    for run in ["best", "worst"] {
        team.move_run(run, "rated").await;
    }
    assert_eq!(alone().await, Ruling::Undecided);
    team.service.set_pass_at(&team.lead, "worst", Some(4.0)).await.unwrap();
    assert_eq!(alone().await, Ruling::Blocked);
}

async fn a_moved_run_keeps_its_threshold(db: TestDatabase) {
    let team = Team::new(db).await;
    let settings = SuiteSettings { pass_threshold: Some(4.0), ..SuiteSettings::default() };
    team.service.save_suite_settings(&team.lead, "rated", settings).await.unwrap();
    team.add_run("worst", rewarded([1.0; 2])).await;
    for suite in ["rated", "renamed"] {
        team.move_run("worst", suite).await;
        assert_eq!(outcomes(&team, "worst").await, [0, 2, 0], "{suite}");
    }
    assert!(team.audited("move_run").await.contains(&"worst: from rated to renamed".to_owned()));
}
