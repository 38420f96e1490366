use serde_json::{Value, json};
use stepmark_model::ProblemKind::{self, Conflict, Duplicate, Gap};
use stepmark_model::{Filter, ImportReport, Repetition, TrajectoryId, plain_text};
use stepmark_service::{Damaged, ExportKind, ExportOptions, Feedback, ImportOptions};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_run_that_resends_its_steps_stores_each_once,
    a_gap_damages_until_its_step_arrives,
    one_id_with_two_contents_keeps_both,
    two_files_that_reuse_a_task_never_merge,
    a_run_named_on_one_line_takes_the_whole_session,
    awkward_values_survive_an_export_and_import,
    tags_and_decision_points_survive_an_export_and_import,
    ids_are_stored_up_to_their_limits_and_refused_past_them,
    a_long_suite_or_a_task_that_redaction_lengthens_is_refused_alone,
    marks_reach_a_trajectory_whose_feedback_came_first,
);

fn kinds(report: &ImportReport) -> Vec<ProblemKind> {
    report.problems.iter().map(|finding| finding.problem.kind).collect()
}

async fn a_run_that_resends_its_steps_stores_each_once(db: TestDatabase) {
    let team = Team::new(db).await;
    let file = lines((1..=20).flat_map(|last| 1..=last).map(step_line));
    let repetition = Repetition { records: 20, duplicates: 190 };
    for new_trajectories in [1, 0] {
        let report = team.import_as(&team.lead, "resent.jsonl", &file).await.unwrap();
        assert_eq!((report.new_trajectories, report.tool_calls, report.damaged), (new_trajectories, 20, 0));
        assert_eq!((kinds(&report), report.repetition), (vec![Duplicate], repetition));
        assert!(report.problems[0].problem.message.en.contains("10.50×"));
    }
    let clean = team.import_as(&team.lead, "resent.jsonl", &lines((1..=20).map(step_line))).await.unwrap();
    assert_eq!((kinds(&clean), clean.new_spans), (vec![], 0));
    let counts = team.service.integrity(&team.ann, "resent", 1).await.unwrap().counts;
    assert_eq!((counts.by_kind, counts.repetition), (vec![(Duplicate, 1)], repetition));
    assert_eq!(team.service.listed(&team.ann, TrajectoryId(1)).await.unwrap().summary.steps, 20);
}

async fn a_gap_damages_until_its_step_arrives(db: TestDatabase) {
    let team = Team::new(db).await;
    let file = lines([step_line(1), step_line(3), step_log("whole", json!({"reward": 1}))]);
    let report = team.import_as(&team.lead, "base.jsonl", &file).await.unwrap();
    assert_eq!((kinds(&report), report.damaged), (vec![Gap], 1));
    assert_eq!(report.problems[0].problem.span.as_deref(), Some("3"));
    let counts = async |damaged| team.service.run_counts(&team.ann, "base", damaged).await.unwrap();
    assert_eq!(
        (counts(Damaged::Included).await.trajectories, counts(Damaged::LeftOut).await.trajectories),
        (2, 1)
    );
    assert_eq!((counts(Damaged::LeftOut).await.passed, counts(Damaged::LeftOut).await.damaged), (1, 1));
    let with_gap = Filter { problem: Some(Gap), ..Filter::default() };
    let ids = team.service.matching_ids(&team.ann, &with_gap).await.unwrap();
    assert_eq!(ids, [report.problems[0].trajectory.unwrap()]);

    team.add_run("base", [step_line(2)]).await;
    assert_eq!(counts(Damaged::Included).await.damaged, 0);
}

async fn one_id_with_two_contents_keeps_both(db: TestDatabase) {
    let team = Team::new(db).await;
    let unfinished = json!({"session_id": "s", "step_id": 1, "action": "act", "status": "running"});
    team.add_run("base", [unfinished]).await;
    let id = team.add_run("base", [step_line(1)]).await[0];
    let other = json!({"session_id": "s", "step_id": 1, "action": "act", "observation": "something else"});
    let report = team.import_as(&team.lead, "base.jsonl", &lines([other])).await.unwrap();
    assert_eq!((kinds(&report), report.damaged), (vec![Conflict], 1));
    let record = team.service.record(&team.ann, id).await.unwrap();
    let said: Vec<String> = record.story.nodes.iter().map(|node| plain_text(&node.span.body)).collect();
    assert!(said.contains(&"result 1".to_owned()) && said.contains(&"something else".to_owned()), "{said:?}");
}

async fn two_files_that_reuse_a_task_never_merge(db: TestDatabase) {
    let team = Team::new(db).await;
    let result = |said: &str| json!({"task_id": 0, "trial": 0, "reward": 1.0, "info": {}, "traj": [{"role": "user", "content": said}]});
    team.add_run("base", [result("first")]).await;
    let report = team.import_as(&team.lead, "base.json", &lines([result("second")])).await.unwrap();
    assert_eq!((report.new_trajectories, kinds(&report)), (1, vec![Conflict]));
    let rows = team.service.list(&team.ann, &Filter::default()).await.unwrap().rows;
    assert_eq!(rows.iter().map(|row| &row.summary.task_text).collect::<Vec<_>>(), ["first", "second"]);
}

async fn a_run_named_on_one_line_takes_the_whole_session(db: TestDatabase) {
    let team = Team::new(db).await;
    // Enough sessions for their lines to fall into different batches.
    let each = |record: fn(i32) -> Value| (0..70).map(record);
    let firsts = each(|session| json!({"session_id": session, "step_id": 1}));
    let names = each(|session| json!({"session_id": session, "run": "named", "reward": 1}));
    let file = lines(firsts.chain(names).chain(each(|session| json!({"session_id": session, "step_id": 2}))));
    for new in [70, 0] {
        let report = team.import_as(&team.lead, "file.jsonl", &file).await.unwrap();
        assert_eq!(
            (report.runs, report.trajectories, report.new_trajectories),
            (vec!["named".to_owned()], 70, new)
        );
    }
}

async fn awkward_values_survive_an_export_and_import(db: TestDatabase) {
    let team = Team::new(db).await;
    let file = concat!(
        r#"{"session_id": 340282366920938463463374607431768211455, "step_id": 1, "timestamp": 1735689600, "#,
        r#""action": "pay", "action_input": "{\"why\": \"\\u9000\\u6b3e\", \"id\": 18446744073709551617}", "#,
        r#""observation": "a\u0000b \ud83d", "confidence": NaN, "odd": {"kept": true}}"#,
    );
    assert_eq!(kinds(&team.import_as(&team.lead, "odd.jsonl", file).await.unwrap()), []);
    let exported = team.exported(ExportKind::Trajectories, ExportOptions::default()).await;
    for expected in
        ["退款", "18446744073709551617", "340282366920938463463374607431768211455", r"a\u0000b", "kept"]
    {
        assert!(exported.contains(expected), "{expected} is not in {exported}");
    }
    let again = team.import_as(&team.lead, "export.jsonl", &exported).await.unwrap();
    assert_eq!((again.trajectories, again.new_trajectories, again.new_spans), (1, 0, 0));

    let elsewhere = Team::new(TestDatabase::sqlite()).await;
    elsewhere.import_as(&elsewhere.lead, "export.jsonl", &exported).await.unwrap();
    let back = elsewhere.exported(ExportKind::Trajectories, ExportOptions::default()).await;
    assert_eq!(
        serde_json::from_str::<Value>(&back).unwrap(),
        serde_json::from_str::<Value>(&exported).unwrap()
    );
}

async fn tags_and_decision_points_survive_an_export_and_import(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let [id] = team.trajectories().await;
    for tag in ["循环", "li@example.com"] {
        service.add_tag(lead, &[id], tag).await.unwrap();
    }
    team.mark(id, "2", true).await;
    let exported = team.exported(ExportKind::Trajectories, ExportOptions::default()).await;
    let redacted = ExportOptions { redact: true, ..ExportOptions::default() };
    assert!(!team.exported(ExportKind::Trajectories, redacted).await.contains("example.com"));

    let into = |run: &str, redact| ImportOptions { run: Some(run.into()), redact, ..Default::default() };
    let marks = async |run: &str| {
        let filter = Filter { run: Some(run.into()), ..Filter::default() };
        let mut row = service.list(lead, &filter).await.unwrap().rows.remove(0);
        row.tags.sort();
        json!([row.tags, service.grading(lead, row.id, None, None).await.unwrap().decision_points])
    };
    team.import_with(into("copy", false), &exported).await;
    assert_eq!(marks("copy").await, json!([["li@example.com", "循环"], ["2"]]));
    team.import_with(into("clean", true), &exported).await;
    assert_eq!(marks("clean").await, json!([["<EMAIL_1>", "循环"], ["2"]]));

    service.remove_tag(lead, &[id], "循环").await.unwrap();
    team.mark(id, "2", false).await;
    team.import_with(into("base", false), &exported).await;
    assert_eq!(marks("base").await, json!([["li@example.com"], []]));

    let refused = team.import_with(into("blank", false), &exported.replace("循环", " ")).await;
    assert_eq!(refused.new_trajectories, 0);
    assert!(refused.problems[0].problem.message.en.contains("A tag"));
}

async fn ids_are_stored_up_to_their_limits_and_refused_past_them(db: TestDatabase) {
    let team = Team::new(db).await;
    // Postgres compresses what it indexes, so these must not repeat.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut text = |bytes: usize| (0..bytes).map(|_| rng.alphanumeric()).collect::<String>();
    let mut log = |task, step, model| {
        let steps = [json!({"step_id": text(step), "action": "delete_file", "observation": "ok"})];
        json!({"task_id": text(task), "model": text(model), "steps": steps}).to_string()
    };
    // The ids of a step's spans are a little longer than its own.
    let lines = [log(1501, 1, 1), log(9, 1501, 1), log(9, 1, 501), log(1500, 1480, 500)];
    let report = team.import_with(ImportOptions::default(), &lines.join("\n")).await;
    let refusals: Vec<&str> = report.problems.iter().map(|found| found.problem.message.en.as_str()).collect();
    assert_eq!(refusals.len(), 3, "{refusals:?}");
    for (refusal, what) in refusals.iter().zip(["A task's id", "A span's id", "A model's name"]) {
        assert!(refusal.contains(what) && refusal.contains("the limit is"), "{refusal}");
    }
    assert!(refusals[1].contains("line 2"), "{refusals:?}");
    assert_eq!(report.tool_calls, 1);
    let rows = team.service.list(&team.lead, &Filter::default()).await.unwrap().rows;
    assert_eq!(rows.iter().map(|row| row.task.as_ref().unwrap().len()).collect::<Vec<_>>(), [1500]);
    let grading = team.service.grading(&team.lead, rows[0].id, None, None).await.unwrap();
    let step = &grading.proposals[0];
    assert_eq!(step.len(), 1480);
    team.mark(rows[0].id, step, true).await;
}

async fn a_long_suite_or_a_task_that_redaction_lengthens_is_refused_alone(db: TestDatabase) {
    let team = Team::new(db).await;
    let log = |task: &str, suite: &str| json!({"task_id": task, "suite": suite, "steps": [{"action": "ls"}]});
    let addresses: String = (0..160).map(|n| format!("{n}@q.cn ")).collect();
    let file = lines([log("1", &"s".repeat(201)), log(&addresses, "s"), log("3", &"s".repeat(200))]);
    let report = team.import_with(ImportOptions { redact: true, ..Default::default() }, &file).await;
    let refusals: Vec<&str> = report.problems.iter().map(|found| found.problem.message.en.as_str()).collect();
    assert_eq!(refusals.len(), 2, "{refusals:?}");
    for what in ["The name of a suite", "once redacted: A task's id"] {
        assert!(refusals.iter().any(|refusal| refusal.contains(what)), "{refusals:?}");
    }
    let rows = team.service.list(&team.lead, &Filter::default()).await.unwrap().rows;
    assert_eq!(rows.iter().map(|row| row.task.as_deref()).collect::<Vec<_>>(), [Some("3")]);
}

async fn marks_reach_a_trajectory_whose_feedback_came_first(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let step = json!({"session_id": "s1", "step_id": 1, "action": "ls"});
    service.receive_steps(lead, step.to_string().into(), None).await.unwrap();
    let original = service.list(lead, &Filter::default()).await.unwrap().rows[0].id;
    team.mark(original, "1", true).await;
    let exported = team.exported(ExportKind::Trajectories, ExportOptions::default()).await;

    let run = Some("copy".to_owned());
    let feedback =
        Feedback { trace_id: "s1".into(), run: run.clone(), value: json!(1), ..Feedback::default() };
    let copy = service.receive_feedback(lead, feedback).await.unwrap();
    team.import_with(ImportOptions { run, ..Default::default() }, &exported).await;
    assert_eq!(service.grading(lead, copy, None, None).await.unwrap().decision_points, ["1"]);
}
