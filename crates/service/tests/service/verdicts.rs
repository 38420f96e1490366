//! A criterion is known by its rubric and its key, through every version.

use serde_json::json;
use stepmark_model::Outcome::{Failed, Passed};
use stepmark_model::{
    Answer, Difference, GraderKind, LabelDefaults, ReviewKey, ReviewState, Rubric, RubricVersionId,
    TrajectoryId, WorklistId, WorklistKind,
};
use stepmark_service::{Damaged, ExportKind, ExportOptions, NewWorklist};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_decision_stays_within_its_rubric,
    a_decision_that_it_passed_does_not_overrule_another_rubric,
    a_judges_label_stays_within_its_rubric,
    agreeing_reviews_keep_their_verdict_when_a_level_is_renamed,
    renaming_keys_changes_no_report,
);

/// The versions of “Success”, which decides the outcome, and “Tone”. Both ask `criterion_1`.
async fn success_and_tone(team: &Team) -> [RubricVersionId; 2] {
    let add = async |name: &str, outcome: Option<&str>| {
        let level = |key: &str| json!({"key": key, "name": key, "anchor": key, "passes": outcome.is_some() && key == "yes"});
        let criterion = json!({"key": "criterion_1", "question": name, "scale": "yes_no", "levels": [level("yes"), level("no")]});
        let rubric = json!({"name": name, "outcome": outcome, "criteria": [criterion]});
        team.service.import_rubric(&team.lead, rubric.to_string().as_bytes(), None).await.unwrap()
    };
    [add("Success", Some("criterion_1")).await, add("Tone", None).await]
}

fn under(rubric_version: RubricVersionId, trajectory: TrajectoryId) -> ReviewKey {
    ReviewKey { rubric_version, ..alone(trajectory) }
}

fn says(value: &str) -> Answer {
    answer("", "criterion_1", value)
}

/// A queue under that version, in which Ann has said yes and Bo no.
async fn disputed(team: &Team, version: RubricVersionId, id: TrajectoryId) -> WorklistId {
    let Team { service, lead, ann, bo, .. } = team;
    let new = NewWorklist { rubric_version: version, ..worklist(WorklistKind::Queue, &[ann, bo], &[id], 2) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    for (reviewer, value) in [(ann, "yes"), (bo, "no")] {
        team.submit(reviewer, ReviewKey { worklist: Some(queue), ..under(version, id) }, vec![says(value)])
            .await;
    }
    queue
}

async fn a_decision_stays_within_its_rubric(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { lead, ann, bo, .. } = &team;
    let ([id], [success, tone]) = (team.trajectories().await, success_and_tone(&team).await);
    for reviewer in [ann, bo] {
        team.submit(reviewer, under(success, id), vec![says("no")]).await;
    }
    let queue = disputed(&team, tone, id).await;
    team.decide(queue, id, says("yes"), Difference::Slip).await.unwrap();
    assert_eq!(team.standing(lead, id).await, (Failed, true, ReviewState::Reviewed));
    let exported = team.exported(ExportKind::Verdicts, ExportOptions::default()).await;
    let rows: Vec<&str> = exported.lines().collect();
    assert!(
        rows[0].ends_with("verdict_criterion_1,verdict_criterion_1@Tone") && rows[1].ends_with(",no,yes"),
        "{exported}"
    );
}

async fn a_decision_that_it_passed_does_not_overrule_another_rubric(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { lead, ann, bo, .. } = &team;
    let ([id], [success, _]) = (team.trajectories().await, success_and_tone(&team).await);
    let queue = disputed(&team, success, id).await;
    team.decide(queue, id, says("yes"), Difference::Slip).await.unwrap();
    assert_eq!(team.standing(lead, id).await, (Passed, true, ReviewState::Reviewed));
    team.submit(ann, alone(id), whole("failed")).await;
    assert_eq!(team.standing(lead, id).await.2, ReviewState::Disputed);
    team.decide(queue, id, says("no"), Difference::Slip).await.unwrap();
    team.submit(bo, alone(id), whole("complete")).await;
    assert_eq!(team.standing(lead, id).await, (Failed, true, ReviewState::Reviewed));
}

async fn a_judges_label_stays_within_its_rubric(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let ([id], [success, tone]) = (team.trajectories().await, success_and_tone(&team).await);
    team.submit(ann, under(success, id), vec![answer("", "criterion_1", "no")]).await;
    let judge = async |version, value: &str| {
        let defaults = LabelDefaults {
            grader: Some("judge".into()),
            grader_kind: Some(GraderKind::Model),
            rubric_version_id: Some(version),
            ..LabelDefaults::default()
        };
        let file = format!("trajectory,criterion,value\n{id},criterion_1,{value}\n");
        service.import_label_file(lead, file.into(), &defaults).await.unwrap();
    };
    let report = async || service.grader_reports(lead, None).await.unwrap().remove(1);
    judge(tone, "yes").await;
    assert_eq!((report().await.labelled, report().await.criteria.len()), (0, 0));
    judge(success, "no").await;
    let labels = service.machine_labels(lead, id).await.unwrap();
    assert_eq!(
        Vec::from_iter(labels.iter().map(|(_, label)| label.rubric_version)),
        [Some(tone), Some(success)]
    );
    assert_eq!(report().await.table.true_fails, 1);

    // As labels are after an upgrade that could not tell their rubric.
    team.db.run_sql("UPDATE machine_labels SET rubric_version_id = NULL").await;
    let unplaced = service.unplaced_labels(lead).await.unwrap().remove(0);
    assert_eq!((unplaced.versions.len(), report().await.labelled), (2, 0));
    service.place_labels(lead, unplaced.grader_id, "criterion_1", success).await.unwrap();
    assert_eq!(report().await.table.true_fails, 1);
}

async fn changed_default(team: &Team, change: impl Fn(&mut Rubric)) -> RubricVersionId {
    let mut rubric = team.service.default_rubric(&team.lead).await.unwrap().rubric;
    change(&mut rubric);
    team.service.save_rubric(&team.lead, Some(DEFAULT_RUBRIC), &rubric).await.unwrap()
}

fn place(rubric: &Rubric, key: &str) -> usize {
    rubric.criteria.iter().position(|criterion| criterion.key == key).unwrap()
}

async fn agreeing_reviews_keep_their_verdict_when_a_level_is_renamed(db: TestDatabase) {
    let team = Team::new(db).await;
    let id = team.add_run("v1", rewarded([0.0])).await[0];
    team.submit(&team.ann, alone(id), whole("complete")).await;
    let renamed =
        changed_default(&team, |rubric| rubric.rename_level(place(rubric, "completion"), 0, "done".into()))
            .await;
    team.submit(&team.bo, under(renamed, id), whole("done")).await;
    assert_eq!(team.standing(&team.lead, id).await, (Passed, true, ReviewState::Reviewed));
    let completion =
        team.service.report(&team.lead, "v1", Damaged::Included).await.unwrap().report.completion;
    assert_eq!(
        Vec::from_iter(completion.iter().map(|group| (group.name.as_str(), group.count.trajectories))),
        [("done", 1)]
    );
    assert!(team.exported(ExportKind::Verdicts, ExportOptions::default()).await.contains(",done,good,"));
}

async fn renaming_keys_changes_no_report(db: TestDatabase) {
    let team = Team::new(db).await;
    let [before, after, unlucky] = team.trajectories().await;
    let failed = |pairs: &[(&str, &str)]| {
        let diagnosis = [("first_wrong", "2")].iter().chain(pairs).map(|(key, value)| answer("", key, value));
        [whole("failed"), diagnosis.collect()].concat()
    };
    team.submit(
        &team.ann,
        alone(before),
        failed(&[("blame", "agent"), ("cause", "planning"), ("shortfall", "ability")]),
    )
    .await;
    let renamed = changed_default(&team, |rubric| {
        rubric.rename_level(place(rubric, "blame"), 1, "sandbox".into());
        rubric.rename_criterion(place(rubric, "blame"), "whose".into());
        rubric.rename_criterion(place(rubric, "cause"), "why".into());
    })
    .await;
    team.submit(
        &team.ann,
        under(renamed, after),
        failed(&[("whose", "agent"), ("why", "planning"), ("shortfall", "ability")]),
    )
    .await;
    team.submit(&team.ann, under(renamed, unlucky), failed(&[("whose", "sandbox")])).await;
    let report = team.service.report(&team.lead, "base", Damaged::Included).await.unwrap().report;
    assert_eq!((report.causes[0].count.trajectories, report.environment_failures.trajectories), (2, 1));
}
