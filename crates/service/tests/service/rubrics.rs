use stepmark_model::ErrorKind::Invalid;
use stepmark_model::{Edit, Rubric};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_rubric_saved_as_gbk_reads_as_it_was_written,
    a_version_changes_in_place_until_it_is_used,
    two_changes_at_once_make_two_versions,
    a_file_changes_the_rubric_of_its_name_or_adds_one,
    a_faulty_rubric_is_refused_with_every_fault,
);

/// The default rubric as it is stored now, with its first question reworded.
async fn reworded(team: &Team, question: &str) -> Rubric {
    let mut rubric = team.service.rubric_version(&team.lead, DEFAULT_RUBRIC).await.unwrap().0.rubric;
    rubric.criteria[0].question.en = question.to_owned();
    rubric
}

/// Less the open reading rubric, which is the second.
async fn versions(team: &Team) -> Vec<(i64, i64)> {
    let all = team.service.rubric_versions(&team.ann).await.unwrap();
    all.iter()
        .map(|version| (version.rubric_id.0, version.version))
        .filter(|(rubric, _)| *rubric != 2)
        .collect()
}

async fn a_version_changes_in_place_until_it_is_used(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let change = async |rubric: &Rubric| {
        let seen = service.rubric_version(lead, DEFAULT_RUBRIC).await.unwrap().0.rubric;
        service.save_rubric(lead, Some(DEFAULT_RUBRIC), Edit::new(seen, rubric.clone())).await.unwrap()
    };
    let used = reworded(&team, "Sound?").await;
    assert_eq!(change(&used).await, DEFAULT_RUBRIC);

    let [trajectory] = team.trajectories().await;
    team.submit(ann, alone(trajectory), whole("complete")).await;
    assert_eq!(change(&used).await, DEFAULT_RUBRIC);
    let second = change(&reworded(&team, "Wise?").await).await;
    assert_eq!(versions(&team).await, [(1, 2), (1, 1)]);
    let (first, in_use) = service.rubric_version(lead, DEFAULT_RUBRIC).await.unwrap();
    assert_eq!((first.rubric, in_use), (used, true));

    // A review stays on its version, and a new one starts on the newest.
    assert_eq!(service.grading(ann, trajectory, None, None).await.unwrap().rubric.id, DEFAULT_RUBRIC);
    assert_eq!(service.grading(bo, trajectory, None, None).await.unwrap().rubric.id, second);
}

async fn two_changes_at_once_make_two_versions(db: TestDatabase) {
    let team = Team::new(db).await;
    team.queue(&[&team.ann], &team.trajectories::<1>().await, 1).await;
    let (one, other) = (reworded(&team, "One?").await, reworded(&team, "Other?").await);
    let change = |rubric| team.service.save_rubric(&team.lead, Some(DEFAULT_RUBRIC), rubric);
    tokio::try_join!(change(&one), change(&other)).unwrap();
    assert_eq!(versions(&team).await, [(1, 3), (1, 2), (1, 1)]);
}

async fn a_file_changes_the_rubric_of_its_name_or_adds_one(db: TestDatabase) {
    let team = Team::new(db).await;
    let import = async |rubric: &Rubric| {
        let file = format!("\u{feff}{}", serde_json::to_string_pretty(rubric).unwrap().replace('\n', "\r\n"));
        let id = team.service.import_rubric(&team.lead, file.as_bytes(), None).await.unwrap();
        team.service.rubric_version(&team.lead, id).await.unwrap().0.rubric
    };
    let mut rubric = reworded(&team, "With \0 and 中文?").await;
    for _ in 0..2 {
        assert_eq!(import(&rubric).await, rubric);
    }
    assert_eq!(versions(&team).await, [(1, 2), (1, 1)]);
    rubric.name.en = "Another".to_owned();
    assert_eq!(import(&rubric).await.name, stepmark_model::phrase!("Another", ""));
    assert_eq!(versions(&team).await, [(1, 2), (1, 1), (3, 1)]);
}

async fn a_faulty_rubric_is_refused_with_every_fault(db: TestDatabase) {
    let team = Team::new(db).await;
    let mut rubric = reworded(&team, "Sound?").await;
    rubric.criteria[0].weight = -1.0;
    rubric.criteria[3].levels.truncate(1);
    let error = team.service.save_rubric(&team.lead, None, &rubric).await.unwrap_err();
    assert_eq!(
        error.message.en,
        "Criterion 1: the weight must be 0 or more.\nCriterion 4: give it 2 to 50 levels."
    );
    assert_eq!(refusal(team.service.import_rubric(&team.lead, b"name,criteria", None).await), Some(Invalid));
    assert_eq!(versions(&team).await, [(1, 1)]);
}

async fn a_rubric_saved_as_gbk_reads_as_it_was_written(db: TestDatabase) {
    let team = Team::new(db).await;
    let in_gbk = [
        &br#"{"name": ""#[..],
        b"\xcd\xcb\xbf\xee\xc6\xc0\xb7\xd6\xb1\xea\xd7\xbc",
        br#"", "criteria": [{"key": "why", "question": "Why?", "scale": "text"}]}"#,
    ];
    let id = team.service.import_rubric(&team.lead, &in_gbk.concat(), None).await.unwrap();
    assert_eq!(
        team.service.rubric_version(&team.lead, id).await.unwrap().0.rubric.name.to_string(),
        "退款评分标准"
    );
}
