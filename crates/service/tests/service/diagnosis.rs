//! What a review holds beside its levels: the first wrong step, quotes, time, comments and skips.

use stepmark_model::ErrorKind::Invalid;
use stepmark_model::{Answer, Quote, Save};
use stepmark_service::{Actor, ExportKind};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    the_first_wrong_step_asks_for_blame_and_only_then_for_the_cause,
    comments_are_hidden_while_a_review_is_blind,
    a_skipped_trajectory_goes_to_someone_else,
);

async fn the_first_wrong_step_asks_for_blame_and_only_then_for_the_cause(db: TestDatabase) {
    let team = Team::new(db).await;
    let ([id], ann) = (team.trajectories().await, &team.ann);
    let submit = async |answers, active_ms| {
        team.service.save(ann, Save { active_ms, ..save(ann, alone(id), answers, true) }).await
    };
    let missing = async |answers| {
        submit(answers, 0).await.unwrap().missing.into_iter().map(|each| each.criterion).collect::<Vec<_>>()
    };
    assert_eq!(refusal(submit(vec![answer("", "first_wrong", "2/call")], 0).await), Some(Invalid));
    let quotes = vec![Quote { span: "2/result".into(), text: "👩‍💻 done\0\n".into() }];
    let wrong = Answer { quotes, ..answer("", "first_wrong", "2") };
    assert_eq!(missing([whole("failed"), vec![wrong.clone()]].concat()).await, ["blame"]);
    assert_eq!(missing(vec![answer("", "blame", "agent")]).await, ["cause", "shortfall"]);
    submit(vec![answer("", "blame", "environment")], 61_000).await.unwrap();
    submit(vec![answer("", "blame", "evaluation")], 5).await.unwrap();

    let grading = team.service.grading(ann, id, None, None).await.unwrap();
    assert_eq!(
        (grading.history.len(), grading.active_ms, &grading.history[0].answers[2]),
        (2, 61_000, &wrong)
    );
    let labels = team.exported(ExportKind::Labels, Default::default()).await;
    assert!(labels.contains(",2,2,Default rubric,1,first_wrong,") && labels.contains("👩‍💻 done"), "{labels}");
    assert!(team.exported(ExportKind::Verdicts, Default::default()).await.contains(",step 2,evaluation,"));
}

async fn comments_are_hidden_while_a_review_is_blind(db: TestDatabase) {
    let team = Team::new(db).await;
    let [id] = team.trajectories().await;
    let seen = async |actor: &Actor| {
        let comments = team.service.grading(actor, id, None, None).await.unwrap().comments;
        comments.into_iter().map(|comment| comment.text).collect::<Vec<_>>().join(" ")
    };
    let first = team.service.comment(&team.cy, id, "1", "before").await.unwrap().remove(0);
    let round = team.round(&[&team.ann, &team.bo], &[id]).await;
    team.service.comment(&team.ann, id, "1", "during").await.unwrap();
    assert_eq!(
        [seen(&team.ann).await, seen(&team.bo).await, seen(&team.lead).await],
        ["during", "", "before"]
    );
    team.service.reveal(&team.lead, round).await.unwrap();
    team.service.delete_comment(&team.bo, first.id).await.unwrap();
    assert_eq!(seen(&team.bo).await, "before during");
}

async fn a_skipped_trajectory_goes_to_someone_else(db: TestDatabase) {
    let team = Team::new(db).await;
    let [first, second] = team.trajectories().await;
    let queue = team.queue(&[&team.ann, &team.bo], &[first, second], 1).await;
    let next = async |actor| team.service.next_trajectory(actor, queue).await.unwrap();
    assert_eq!(next(&team.ann).await, Some(first));
    assert_eq!(refusal(team.service.skip(&team.ann, queue, first, " ").await), Some(Invalid));
    team.service.skip(&team.ann, queue, first, "I wrote this task").await.unwrap();
    assert_eq!((next(&team.ann).await, next(&team.bo).await), (Some(second), Some(first)));
    assert_eq!(team.service.skips(&team.lead, queue).await.unwrap()[0].reason, "I wrote this task");
}
