use stepmark_model::ErrorKind::Invalid;
use stepmark_model::Outcome::{Failed, Passed};
use stepmark_model::ReviewState::{InProgress, Reviewed};
use stepmark_model::{Difference, Progress, TrajectoryId, WorklistKind};
use stepmark_service::{ExportKind, ExportOptions, NewWorklist};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_newcomer_practises_blind_and_gets_feedback,
    gold_in_a_queue_counts_for_nothing_else,
    gold_that_is_sent_back_has_been_seen
);

/// Ann and Bo differ on each trajectory in a round, and the lead decides that it failed.
async fn make_gold(team: &Team, trajectories: &[(TrajectoryId, Difference)]) {
    let Team { service, lead, ann, bo, .. } = team;
    let round = team.round(&[ann, bo], &Vec::from_iter(trajectories.iter().map(|each| each.0))).await;
    for &(trajectory, _) in trajectories {
        team.submit(ann, within(round, trajectory), whole("complete")).await;
        team.submit(bo, within(round, trajectory), whole("failed")).await;
    }
    service.reveal(lead, round).await.unwrap();
    for &(trajectory, why) in trajectories {
        team.decide(round, trajectory, answer("", "completion", "failed"), why).await.unwrap();
    }
}

async fn a_newcomer_practises_blind_and_gets_feedback(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, cy, .. } = &team;
    let [gold, broken] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip), (broken, Difference::BrokenTask)]).await;
    for insider in [ann, lead] {
        assert_eq!(refusal(service.practice(insider).await), Some(Invalid));
    }
    let practice = service.practice(cy).await.unwrap();
    assert_eq!(service.next_trajectory(cy, practice).await.unwrap(), Some(gold));
    assert_eq!(service.practice(cy).await.unwrap(), practice);
    assert!(
        team.seen_by(cy, gold).await.is_empty() && service.listed(cy, gold).await.unwrap().hidden.outcome
    );
    assert_eq!(team.standing(ann, gold).await, (Failed, true, Reviewed));

    team.submit(cy, within(practice, gold), whole("complete")).await;
    team.submit(cy, within(practice, gold), whole("failed")).await;
    assert_eq!(service.next_trajectory(cy, practice).await.unwrap(), None);
    for viewer in [cy, lead] {
        let report = service.gold_report(viewer).await.unwrap();
        let [record] = &report.reviewers[..] else { panic!("one reviewer") };
        assert_eq!(
            (report.gold, record.name.as_str(), record.accuracy.matched, record.accuracy.answers),
            (1, "Cy", 1, 2)
        );
    }
    assert!(service.gold_report(bo).await.unwrap().reviewers.is_empty());
    assert_eq!(team.seen_by(lead, gold).await, ["Ann", "Bo"]);
    assert_eq!(service.worklists(lead).await.unwrap().len(), 1);
}

async fn gold_in_a_queue_counts_for_nothing_else(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, cy, .. } = &team;
    let [gold, one, two] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::UnclearRubric)]).await;
    let new = NewWorklist { gold_share: 1.0, ..worklist(WorklistKind::Queue, &[ann, cy], &[one, two], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(gold));
    assert_eq!(service.gold_report(cy).await.unwrap().unseen, 1, "as before it was handed out");
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(one));
    assert_eq!(team.standing(cy, gold).await, (Passed, false, InProgress));
    team.submit(cy, within(queue, gold), whole("complete")).await;
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(two));

    assert_eq!(service.worklist(lead, queue).await.unwrap().progress, Progress { done: 0, total: 2 });
    assert_eq!(service.queue_report(lead, queue).await.unwrap().raw, (0, 0));
    assert_eq!(service.items(lead, queue, 1).await.unwrap().1, 2);
    assert!(!team.exported(ExportKind::Labels, ExportOptions::default()).await.contains(",Cy,"));
    assert_eq!(service.gold_report(cy).await.unwrap().reviewers[0].accuracy.matched, 1);

    assert_eq!(service.add_to_queue(lead, queue, &[gold], None).await.unwrap(), 1);
    assert_eq!(service.worklist(lead, queue).await.unwrap().progress, Progress { done: 0, total: 3 });
    assert_eq!(team.seen_by(lead, gold).await, ["Ann", "Bo"]);
}

async fn gold_that_is_sent_back_has_been_seen(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, cy, .. } = &team;
    let [gold, other] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::UnclearRubric)]).await;
    let new = NewWorklist { gold_share: 1.0, ..worklist(WorklistKind::Queue, &[cy], &[other], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(gold));
    team.submit(cy, within(queue, gold), whole("complete")).await;
    service.send_back(lead, queue, gold, id(cy), "Look again").await.unwrap();
    assert_eq!(service.gold_report(cy).await.unwrap().unseen, 0);
}
