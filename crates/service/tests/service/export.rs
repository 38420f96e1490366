use std::collections::HashMap;

use serde_json::json;
use stepmark_model::ErrorKind::NotFound;
use stepmark_model::{Answer, AnswerState, Filter, MAX_NOTE, WorklistId};
use stepmark_service::Actor;
use stepmark_service::ExportKind::{self, Labels, Verdicts};
use stepmark_service::ExportOptions;
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    labels_have_a_row_per_answer,
    verdicts_have_a_row_per_reviewed_trajectory,
    every_cell_is_safe_in_a_spreadsheet,
    an_export_omits_what_is_still_blind,
    an_export_of_many_chunks_misses_no_row,
);

/// The named columns of each row, joined by `|`.
async fn export(
    team: &Team,
    actor: &Actor,
    kind: ExportKind,
    worklist: Option<WorklistId>,
    columns: &str,
) -> Vec<String> {
    let mut export = team
        .service
        .export(actor, kind, &Filter { worklist, ..Filter::default() }, ExportOptions::default())
        .await
        .unwrap();
    let mut bytes = Vec::new();
    while let Some(chunk) = export.next_chunk().await.unwrap() {
        bytes.extend(chunk);
    }
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).expect("a byte-order mark");
    let pick = |row: HashMap<String, String>| {
        columns.split_whitespace().map(|column| row[column].as_str()).collect::<Vec<_>>().join("|")
    };
    csv::Reader::from_reader(text).deserialize().map(|row| pick(row.unwrap())).collect()
}

async fn labels_have_a_row_per_answer(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { lead, ann, bo, .. } = &team;
    let trajectory = team.add_run("夜间", [step_log("7", json!({"trial": 3}))]).await[0];
    team.mark(trajectory, "2", true).await;
    let round = team.round(&[ann, bo], &[trajectory]).await;
    let first = vec![
        answer("2", "sound", "no"),
        answer("2", "fault", "risky_operation"),
        Answer { note: "未确认,\n\"really\"".to_owned(), ..answer("", "completion", "partial") },
        Answer { state: AnswerState::CannotJudge, ..answer("", "process", "") },
    ];
    team.submit(ann, within(round, trajectory), first).await;
    team.service.reveal(lead, round).await.unwrap();
    team.submit(ann, within(round, trajectory), vec![answer("2", "sound", "yes")]).await;

    assert_eq!(
        export(&team, lead, Labels, None, "step span_id criterion state value first_state first_value note")
            .await,
        [
            "2|2|sound|answered|yes|answered|no|",
            "||completion|answered|partial|answered|partial|未确认,\n\"really\"",
            "||process|cannot_judge||cannot_judge||",
            "2|2|fault|not_answered||answered|risky_operation|",
        ]
    );
    let about = "run task trial trajectory rubric rubric_version grader grader_kind round queue link";
    assert_eq!(
        export(&team, lead, Labels, None, about).await[0],
        format!(
            "夜间|7|3|{trajectory}|Default rubric|1|Ann|person|Week 1||{SITE}/trajectories/{trajectory}?span=2"
        )
    );
    chrono::DateTime::parse_from_rfc3339(&export(&team, lead, Labels, None, "time").await[0]).unwrap();
    let misspelt = Filter { run: Some("nightly".to_owned()), ..Filter::default() };
    assert_eq!(
        refusal(team.service.export(lead, Labels, &misspelt, ExportOptions::default()).await),
        Some(NotFound)
    );
}

async fn verdicts_have_a_row_per_reviewed_trajectory(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { lead, ann, bo, .. } = &team;
    let [agreed, disputed, _] = team.trajectories().await;
    team.submit(ann, alone(agreed), [vec![answer("1", "sound", "yes")], whole("failed")].concat()).await;
    team.submit(ann, alone(disputed), whole("complete")).await;
    team.submit(bo, alone(disputed), whole("partial")).await;
    let columns = "task task_text outcome outcome_by review_state reviewers score
                   verdict_sound verdict_completion verdict_process";
    // Completion weighs 2: (1 + 2 × 0.25 + 1) / 4, and the mean of 3/3 and 2/3.
    assert_eq!(
        export(&team, lead, Verdicts, None, columns).await,
        [
            "1|Refund the order|failed|people|reviewed|Ann|0.6250|step 1: yes|failed|good",
            "2|Refund the order|passed|code|disputed|Ann; Bo|0.8333||disputed|good",
        ]
    );
}

async fn every_cell_is_safe_in_a_spreadsheet(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { lead, ann, .. } = &team;
    let record = step_log("=1+1", json!({"instruction": "@SUM(A1)\0", "reward": -0.5}));
    let trajectory = team.add_run("+run", [record]).await[0];
    let mut answers = whole("failed");
    answers[0].note = "-2+3".to_owned();
    answers[1].note = "😀".repeat(MAX_NOTE);
    team.submit(ann, alone(trajectory), answers).await;

    let verdicts = export(&team, lead, Verdicts, None, "run task task_text reward").await;
    assert_eq!(verdicts, ["'+run|'=1+1|'@SUM(A1)␀|-0.5"]);
    let notes = export(&team, lead, Labels, None, "note").await;
    assert_eq!(notes[0], "'-2+3");
    assert!(notes[1].encode_utf16().count() <= 32_767 && notes[1].ends_with("more characters at the link]"));
}

async fn an_export_omits_what_is_still_blind(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { admin, lead, ann, cy, .. } = &team;
    let [trajectory] = team.trajectories().await;
    team.submit(cy, alone(trajectory), whole("complete")).await;
    let round = team.round(&[ann, lead], &[trajectory]).await;
    team.submit(ann, within(round, trajectory), whole("failed")).await;
    for viewer in [admin, &Actor::Operator] {
        assert_eq!(export(&team, viewer, Labels, None, "grader").await, ["Cy", "Cy"]);
        assert_eq!(export(&team, viewer, Verdicts, None, "reviewers outcome").await, ["Cy|passed"]);
        assert!(export(&team, viewer, Labels, Some(round), "grader").await.is_empty());
    }
    assert!(export(&team, lead, Labels, None, "grader").await.is_empty());

    team.service.reveal(lead, round).await.unwrap();
    assert_eq!(export(&team, lead, Verdicts, None, "reviewers review_state").await, ["Ann; Cy|disputed"]);
    assert_eq!(export(&team, lead, Verdicts, Some(round), "reviewers outcome").await, ["Ann|failed"]);
}

async fn an_export_of_many_chunks_misses_no_row(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids = team.trajectories::<160>().await;
    // The second chunk of 50 has no review at all.
    for place in [0, 49, 100, 159] {
        team.submit(&team.ann, alone(ids[place]), whole("complete")).await;
    }
    assert_eq!(export(&team, &team.lead, Verdicts, None, "task").await, ["1", "50", "101", "160"]);
}
