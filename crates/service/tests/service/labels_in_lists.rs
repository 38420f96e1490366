//! Every label reaches the report, and each of its figures is a filter of the list.

use serde_json::json;
use stepmark_model::ErrorKind::Forbidden;
use stepmark_model::{
    Filter, GraderKey, GraderKind, ImportedLabel, LabelDefaults, Outcome, ReviewKey, Rubric,
};
use stepmark_service::Damaged;
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_teams_own_criteria_and_outside_graders_are_counted_and_filtered_by,
    verdicts_and_dates_filter,
    the_grid_calls_no_task_always_or_never_failing_with_an_unknown_trial,
    a_shared_filter_is_offered_to_everyone_and_stays_its_owners,
);

async fn a_teams_own_criteria_and_outside_graders_are_counted_and_filtered_by(db: TestDatabase) {
    let team = Team::new(db).await;
    let [first, second, third] = team.trajectories().await;
    let levels = ["rude", "curt"].map(|key| json!({"key": key, "name": key, "anchor": key}));
    let rubric = json!({"name": "Tone", "criteria": [
        {"key": "tone", "question": "Tone?", "scale": "categories", "levels": levels},
        {"key": "why", "question": "Why?", "scale": "text", "required": false},
    ]});
    let rubric: Rubric = serde_json::from_value(rubric).unwrap();
    let rubric_version = team.service.save_rubric(&team.lead, None, rubric).await.unwrap();
    for (actor, trajectory, value) in
        [(&team.ann, first, "rude;curt"), (&team.ann, second, "rude"), (&team.bo, second, "curt")]
    {
        team.submit(
            actor,
            ReviewKey { rubric_version, ..alone(trajectory) },
            vec![answer("", "tone", value)],
        )
        .await;
    }
    let label =
        ImportedLabel { trajectory: Some(third), value: "failed".to_owned(), ..ImportedLabel::default() };
    let judge = LabelDefaults {
        grader: Some("judge".to_owned()),
        grader_kind: Some(GraderKind::Model),
        ..LabelDefaults::default()
    };
    team.service.import_labels(&team.lead, vec![(Default::default(), label)], &judge).await.unwrap();
    team.service.add_tag(&team.ann, &[first, third], "loop").await.unwrap();

    let labels = team.service.report(&team.lead, "base", Damaged::Included).await.unwrap().labels;
    let mut found = Vec::new();
    for criterion in &labels.criteria {
        for counted in &criterion.answers {
            let filter = Filter {
                label: Some(counted.label.clone()),
                grader: criterion.by.grader,
                ..Filter::of_run("base")
            };
            let ids = team.service.matching_ids(&team.lead, &filter).await.unwrap();
            assert_eq!(ids.len(), counted.trajectories);
            found.push((criterion.by.source, counted.value.as_str(), ids[0]));
        }
    }
    let person = GraderKind::Person;
    assert_eq!(
        found,
        [
            (person, "rude", first),
            (person, "curt", first),
            (person, "disputed", second),
            (GraderKind::Model, "failed", third)
        ]
    );
    assert_eq!((labels.criteria[1].criterion.as_str(), labels.criteria[1].trajectories), ("why", 0));
    assert_eq!((labels.tags[0].name.as_str(), labels.tags[0].trajectories), ("loop", 2));

    let by_bo = Filter { grader: Some(GraderKey::Person(id(&team.bo))), ..Filter::default() };
    assert_eq!(team.service.matching_ids(&team.lead, &by_bo).await.unwrap(), [second]);
}

async fn verdicts_and_dates_filter(db: TestDatabase) {
    let team = Team::new(db).await;
    let at = |task, time: &str| {
        step_log(task, json!({"reward": 0, "steps": [{"step_id": 1, "content": "Hi", "timestamp": time}]}))
    };
    let ids = team.add_run("v1", [at("a", "2025-03-01T23:59:59Z"), at("b", "2025-03-02T00:00:00Z")]).await;
    team.submit(&team.ann, alone(ids[1]), whole("failed")).await;
    let matching = async |filter: Filter| team.service.matching_ids(&team.lead, &filter).await.unwrap();
    assert_eq!(matching(Filter { until: "2025-03-01".parse().ok(), ..Filter::default() }).await, ids[..1]);
    assert_eq!(matching(Filter { since: "2025-03-02".parse().ok(), ..Filter::default() }).await, ids[1..]);
    assert_eq!(matching(Filter { verdict: Some(Outcome::Failed), ..Filter::default() }).await, ids[1..]);
}

async fn the_grid_calls_no_task_always_or_never_failing_with_an_unknown_trial(db: TestDatabase) {
    let team = Team::new(db).await;
    let rewards = [
        ("a", json!([0, 0])),
        ("b", json!([0, 1])),
        ("c", json!([1, 1])),
        ("d", json!([1, null])),
        ("e", json!([0, null])),
    ];
    let trials = rewards.iter().flat_map(|(task, own)| {
        [0, 1].map(|trial| step_log(task, json!({"trial": trial, "reward": own[trial]})))
    });
    team.add_run("v1", trials).await;
    let grid = team.service.report(&team.lead, "v1", Damaged::Included).await.unwrap().report.tasks_by_trials;
    let bands = [&grid.always_fail, &grid.sometimes_fail, &grid.never_fail, &grid.undecided];
    assert_eq!(
        bands.map(|band| band.rows.iter().map(|row| row.task.task.as_str()).collect::<String>()),
        ["a", "b", "c", "ed"]
    );
    let filter = Filter { slice: Some(grid.undecided.count.slice.clone()), ..Filter::of_run("v1") };
    assert_eq!(team.service.list(&team.lead, &filter).await.unwrap().total, 4);
}

async fn a_shared_filter_is_offered_to_everyone_and_stays_its_owners(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, id(&team.ann));
    service.save_filter(&team.ann, "Mine", Filter::of_run("v1")).await.unwrap();
    let offered_to_bo = async || service.saved_filters(&team.bo).await.unwrap().len();
    assert_eq!(refusal(service.share_filter(&team.lead, ann, "Mine", true).await), Some(Forbidden));
    service.share_filter(&team.ann, ann, "Mine", true).await.unwrap();
    service.forget_filter(&team.bo, "Mine").await.unwrap();
    assert_eq!(refusal(service.share_filter(&team.bo, ann, "Mine", false).await), Some(Forbidden));
    assert_eq!(offered_to_bo().await, 1);
    service.share_filter(&team.lead, ann, "Mine", false).await.unwrap();
    assert_eq!((offered_to_bo().await, service.saved_filters(&team.ann).await.unwrap().len()), (0, 1));
}
