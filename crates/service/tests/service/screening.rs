use stepmark_model::ErrorKind::Invalid;
use stepmark_model::{CheckpointId, Filter, OwnRule, OwnTest, Place, Screening, Votes, WorklistKind};
use stepmark_service::{Damaged, NewWorklist, OutcomeUse};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    screening_again_moves_no_label_mark_or_vote,
    a_late_trial_changes_what_earlier_ones_are_compared_with,
    a_rule_is_previewed_before_it_flags_anything,
    checkpoints_are_asked_in_their_tasks_reviews_and_give_credit,
);

async fn screening_again_moves_no_label_mark_or_vote(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, &team.ann);
    let ids = team.add_run("base", [polling(1, 1), polling(2, 5)]).await;
    let repeating = Filter { flag: Some("repeated_call".into()), ..Filter::default() };
    assert_eq!(service.matching_ids(ann, &repeating).await.unwrap(), [ids[1]]);
    let flags = service.grading(ann, ids[1], None, None).await.unwrap().flags;
    let flag = flags.iter().find(|flag| flag.rule == "repeated_call").unwrap();
    service.vote(ann, ids[1], &flag.rule, &flag.span, Some(true)).await.unwrap();
    service.vote(&team.bo, ids[1], &flag.rule, &flag.span, Some(false)).await.unwrap();
    assert_eq!(refusal(service.vote(ann, ids[0], &flag.rule, "1", Some(true)).await), Some(Invalid));

    let new = NewWorklist { uses_proposals: true, ..worklist(WorklistKind::Queue, &[ann], &ids, 1) };
    let queue = service.create_worklist(&team.lead, new).await.unwrap();
    let points = async || service.grading(ann, ids[1], Some(queue), None).await.unwrap().decision_points;
    let proposed = points().await;
    assert!(proposed.contains(&flag.span));
    let answers =
        [proposed.iter().map(|span| answer(span, "sound", "yes")).collect(), whole("complete")].concat();
    team.submit(ann, within(queue, ids[1]), answers.clone()).await;

    service
        .change_screening(&team.lead, Screening { off: vec!["repeated_call".into()], ..Screening::default() })
        .await
        .unwrap();
    service.screen(&team.lead, "base", None, OutcomeUse::Use).await.unwrap();
    assert_eq!(service.matching_ids(ann, &repeating).await.unwrap(), []);
    assert_eq!(
        (points().await, &service.reviews(ann, ids[1]).await.unwrap()[0].latest),
        (proposed, &answers)
    );
    assert_eq!(
        service.screening(ann).await.unwrap().1["repeated_call"].votes,
        Votes { confirmed: 1, total: 2 }
    );
}

async fn a_late_trial_changes_what_earlier_ones_are_compared_with(db: TestDatabase) {
    let team = Team::new(db).await;
    let trial = |trial: usize, polls| {
        let mut record = polling(1, polls);
        record["trial"] = trial.into();
        record
    };
    let long = Filter { flag: Some("many_steps".into()), ..Filter::default() };
    let ids = team.add_run("base", [trial(0, 40)]).await;
    assert_eq!(team.service.matching_ids(&team.ann, &long).await.unwrap(), []);
    team.add_run("base", (1..=4).map(|number| trial(number, 2))).await;
    assert_eq!(team.service.matching_ids(&team.ann, &long).await.unwrap(), ids);
}

async fn a_rule_is_previewed_before_it_flags_anything(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids = team.add_run("base", [polling(1, 1), step_log("2", serde_json::json!({}))]).await;
    let rule = |pattern: &str| OwnRule {
        name: "等待".into(),
        test: OwnTest::Pattern { pattern: pattern.into(), place: Place::Reply },
    };
    assert_eq!(refusal(team.service.preview_rule(&team.lead, rule("("), None).await), Some(Invalid));
    let hits = team.service.preview_rule(&team.lead, rule("WAITING"), None).await.unwrap();
    assert_eq!((hits.read, hits.found.len(), hits.found[0].0.id, hits.found[0].1[0].0), (2, 1, ids[0], 2));

    let flagged = Filter { flag: Some(rule("").key()), ..Filter::default() };
    assert_eq!(team.service.matching_ids(&team.ann, &flagged).await.unwrap(), []);
    team.service
        .change_screening(&team.lead, Screening { own: vec![rule("WAITING")], ..Screening::default() })
        .await
        .unwrap();
    team.service.screen(&team.lead, "base", None, OutcomeUse::Ignore).await.unwrap();
    assert_eq!(team.service.matching_ids(&team.ann, &flagged).await.unwrap(), [ids[0]]);
}

async fn checkpoints_are_asked_in_their_tasks_reviews_and_give_credit(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann, [first, other]) = (&team.service, &team.ann, team.trajectories().await);
    for name in ["Looked up", "Refunded"] {
        service.add_checkpoint(&team.lead, first, name, "The call succeeds").await.unwrap();
    }
    team.submit(ann, alone(other), whole("complete")).await;
    let saved = service.save(ann, save(ann, alone(first), whole("partial"), true)).await.unwrap();
    assert_eq!(saved.missing, [question("", "checkpoint:1"), question("", "checkpoint:2")]);
    // An answer that was on its way when the checkpoint was retired is not lost.
    service.retire_checkpoint(&team.lead, CheckpointId(2)).await.unwrap();
    team.submit(ann, alone(first), vec![answer("", "checkpoint:1", "yes"), answer("", "checkpoint:2", "no")])
        .await;
    let counts = service.run_counts(ann, "base", Damaged::Included).await.unwrap();
    assert_eq!((counts.checkpoint_credit, counts.with_checkpoints), (Some(0.5), 1));
}
