use stepmark_analysis::accuracy::Contingency;
use stepmark_analysis::agreement::Metric;
use stepmark_model::Outcome::{Failed, Passed};
use stepmark_model::ReviewState::{Reviewed, Unreviewed};
use stepmark_model::{Draw, Filter, GraderKind, LabelDefaults, LabelsImported, Result, WorklistKind};
use stepmark_service::{ExportKind, ExportOptions, NewWorklist, RatingSelection, read_ratings};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    precision_opens_only_what_people_judged,
    a_fault_on_every_line_is_said_once,
    a_judge_is_checked_against_people_and_is_never_one_of_them,
    a_faulty_file_imports_nothing_and_names_its_lines,
    peoples_labels_become_reviews_and_an_export_reads_back,
    a_dispute_with_an_imported_label_can_be_decided,
);

async fn import(team: &Team, kind: GraderKind, text: &str) -> Result<LabelsImported> {
    let defaults = LabelDefaults {
        grader: Some("judge".into()),
        grader_version: Some("v2".into()),
        grader_kind: Some(kind),
        ..Default::default()
    };
    team.service.import_label_file(&team.lead, text.into(), &defaults).await
}

async fn a_judge_is_checked_against_people_and_is_never_one_of_them(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let ids = team.trajectories::<4>().await;
    let saved = "Judge's results\n\nTask ID;Result;Reason\n1.0;PASS;fine\n2;TRUE;\n3;未通过;\n4;0;\n4;;\n";
    assert_eq!(
        import(&team, GraderKind::Model, saved).await.unwrap(),
        LabelsImported { labels: 4, new_labels: 4, blank: 1, reviewed_here: 0 }
    );
    assert_eq!(import(&team, GraderKind::Model, saved).await.unwrap().new_labels, 0);
    assert_eq!(team.standing(lead, ids[2]).await, (Passed, false, Unreviewed));

    let draw = Draw { top_share: 0.0, sample_share: 1.0, ..Draw::default() };
    let new = NewWorklist { draw: Some(draw), ..worklist(WorklistKind::Queue, &[ann], &[], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    for (&trajectory, completion) in ids.iter().zip(["complete", "failed", "failed"]) {
        team.submit(ann, within(queue, trajectory), whole(completion)).await;
    }
    import(&team, GraderKind::Model, "task,criterion,value\n1,Completion,Complete\n2,completion,failed\n")
        .await
        .unwrap();
    let reports = service.grader_reports(lead, None).await.unwrap();
    let [by_code, judge] = &reports[..] else { panic!("two graders") };
    assert_eq!(by_code.table, Contingency { true_passes: 1, false_passes: 2, ..Default::default() });
    assert_eq!(judge.table, Contingency { true_passes: 1, false_passes: 1, false_fails: 0, true_fails: 1 });
    assert_eq!((judge.criteria[0].1, judge.criteria[0].2), (2, Ok(1.0)));
    let (_, judged, all, rate) = &judge.corrected[0];
    assert_eq!((*judged, *all, rate.by_grader, rate.is_corrected), (3, 4, 0.5, false));
    let false_passes = Filter {
        slice: Some(format!("grader:{}:passed:failed", judge.id.imported().unwrap())),
        ..Filter::default()
    };
    assert_eq!(service.matching_ids(lead, &false_passes).await.unwrap(), [ids[1]]);
    assert!(
        team.exported(ExportKind::Labels, ExportOptions::default())
            .await
            .contains(",outcome,judge,model,answered,passed,")
    );

    team.round(&[ann, bo], &[ids[3]]).await;
    assert_eq!(
        (
            service.machine_labels(bo, ids[3]).await.unwrap().len(),
            service.machine_labels(lead, ids[3]).await.unwrap().len()
        ),
        (0, 1)
    );
}

async fn a_faulty_file_imports_nothing_and_names_its_lines(db: TestDatabase) {
    let team = Team::new(db).await;
    team.trajectories::<2>().await;
    team.add_run("other", [step_log("2", serde_json::json!({}))]).await;
    let text = "task,criterion,value\n1,,pass\n9,,pass\n2,,pass\n1,,0.7\n1,,fail\n1,sound,yes\n1,speed,1\n";
    let message = import(&team, GraderKind::Code, text).await.unwrap_err().message.en;
    let expected = [
        "Nothing was imported. Labels with a fault: 6.",
        "Line 3: No trajectory",
        "Line 4: 2 trajectories fit",
        "Line 5: “0.7” is not one of the levels passed, failed",
        "Line 6: This grader has answered this before",
        "Line 7: “sound” is about a decision point",
        "Line 8: The rubric has no criterion “speed”",
    ];
    assert!(
        message.lines().count() == 7
            && message.lines().zip(expected).all(|(line, start)| line.starts_with(start)),
        "{message}"
    );
    assert_eq!(team.service.grader_reports(&team.lead, None).await.unwrap().len(), 1);
}

async fn peoples_labels_become_reviews_and_an_export_reads_back(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [one, two, three] = team.trajectories().await;
    team.submit(ann, alone(two), whole("complete")).await;
    let text = "task,reviewer,criterion,step,value,note\n1,Dee,,,fail,=late\n2,Dee,sound,2,No,\n2,Dee,completion,,partial,\n\
                3,bo,first_wrong,,2,\n3,bo,process,,cannot judge,\n";
    assert_eq!(import(&team, GraderKind::Person, text).await.unwrap().new_labels, 5);
    assert_eq!(team.standing(lead, one).await, (Failed, true, Reviewed));
    let review = service.reviews(lead, three).await.unwrap().remove(0);
    assert_eq!(
        (review.reviewer.as_str(), review.imported, &review.latest[0]),
        ("Bo", true, &answer("", "first_wrong", "2"))
    );
    assert!(!service.user_named(lead, "dee").await.unwrap().active);
    let overwrite =
        import(&team, GraderKind::Person, "task,reviewer,criterion,value\n2,Ann,completion,failed\n").await;
    assert_eq!(overwrite.map(|report| (report.new_labels, report.reviewed_here)), Ok((0, 1)));

    let exported = team.exported(ExportKind::Labels, ExportOptions::default()).await;
    assert_eq!(
        import(&team, GraderKind::Model, &exported).await.unwrap(),
        LabelsImported { labels: 7, new_labels: 0, blank: 0, reviewed_here: 2 }
    );
    let selection = RatingSelection { criterion: Some("completion".into()), ..Default::default() };
    let read = read_ratings(
        exported.as_bytes(),
        Metric::Nominal,
        &["complete".into(), "partial".into()],
        &selection,
    )
    .unwrap();
    assert_eq!(
        (read.raters, read.table.percent_agreement()),
        (vec!["Ann".to_owned(), "Dee".to_owned()], Ok(0.0))
    );
}

async fn a_dispute_with_an_imported_label_can_be_decided(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [id] = team.trajectories().await;
    import(&team, GraderKind::Person, "task,value\n1,pass\n").await.unwrap();
    let queue = team.queue(&[ann], &[id], 1).await;
    team.submit(ann, within(queue, id), whole("failed")).await;
    let results = service.round_results(lead, queue).await.unwrap();
    assert_eq!((results.undecided().count(), results.measures[2].table.paired().count()), (1, 0));
    team.decide(queue, id, answer("", "completion", "failed"), stepmark_model::Difference::Slip)
        .await
        .unwrap();
    assert_eq!(team.standing(lead, id).await, (Failed, true, Reviewed));
}

async fn precision_opens_only_what_people_judged(db: TestDatabase) {
    let team = Team::new(db).await;
    let judged = team.add_run("base", rewarded([0.0, 0.0])).await[0];
    team.submit(&team.ann, alone(judged), whole("failed")).await;
    let behind = Filter { slice: Some("grader:0:failed:judged".to_owned()), ..Filter::default() };
    assert_eq!(team.service.matching_ids(&team.lead, &behind).await.unwrap(), [judged]);
}

async fn a_fault_on_every_line_is_said_once(db: TestDatabase) {
    let team = Team::new(db).await;
    let file = format!("trajectory,value\n{}", "1,failed\n".repeat(30));
    let error =
        team.service.import_label_file(&team.lead, file.into(), &Default::default()).await.unwrap_err();
    assert_eq!(
        error.message.en,
        "Nothing was imported. Labels with a fault: 30.\nLine 2 (and 29 more): Name the grader."
    );
}
