use stepmark_model::ErrorKind::{Forbidden, Invalid, NotFound};
use stepmark_model::Outcome::{Failed, Passed};
use stepmark_model::ReviewState::{InProgress, Reviewed};
use stepmark_model::WorklistKind::{Queue, Round};
use stepmark_model::{Progress, RubricVersionId, TrajectoryId};
use stepmark_service::NewWorklist;
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_queue_hands_out_its_trajectories_in_order,
    people_who_ask_at_once_get_no_more_than_the_reviews_needed,
    overlapping_reviews_are_blind_until_all_are_in,
    deactivation_gives_back_what_was_not_submitted,
    a_queue_or_round_that_cannot_work_is_refused,
);

async fn a_queue_hands_out_its_trajectories_in_order(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, bo, cy, .. } = &team;
    let [one, two, three] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[three, one, two, one], 1).await;
    let next = async |actor| service.next_trajectory(actor, queue).await.unwrap();
    assert_eq!([next(ann).await, next(ann).await, next(bo).await], [Some(three), Some(three), Some(one)]);
    assert_eq!(refusal(service.next_trajectory(cy, queue).await), Some(Forbidden));
    let not_hers = save(ann, within(queue, one), whole("complete"), true);
    assert_eq!(refusal(service.save(ann, not_hers).await), Some(Forbidden));
    // Opened from the list, it is still the review that she owes.
    assert_eq!(service.grading(ann, three, None, None).await.unwrap().key, within(queue, three));

    team.submit(ann, within(queue, three), whole("failed")).await;
    assert_eq!(team.standing(bo, three).await, (Failed, true, Reviewed));
    assert_eq!(next(ann).await, Some(two));
    team.submit(ann, within(queue, two), whole("complete")).await;
    assert_eq!(next(ann).await, None);

    let (status, items) =
        (service.worklist(ann, queue).await.unwrap(), service.items(ann, queue, 1).await.unwrap().items);
    assert_eq!(status.progress, Progress { done: 2, total: 3 });
    assert!(!status.awaits_actor());
    assert_eq!(items.iter().map(|item| item.done).collect::<Vec<_>>(), [true, false, true]);
    assert!(service.worklists(bo).await.unwrap()[0].awaits_actor());
}

async fn people_who_ask_at_once_get_no_more_than_the_reviews_needed(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, bo, cy, .. } = &team;
    let [one, two] = team.trajectories().await;
    let queue = team.queue(&[ann, bo, cy], &[one, two], 2).await;
    let next = |actor| service.next_trajectory(actor, queue);
    let (first, other_tab, second, third) =
        tokio::try_join!(next(ann), next(ann), next(bo), next(cy)).unwrap();
    assert_eq!(first, other_tab);
    let taken = [first, second, third];
    let count = |id| taken.iter().filter(|taken| **taken == Some(id)).count();
    assert_eq!((count(one), count(two)), (2, 1));
}

async fn overlapping_reviews_are_blind_until_all_are_in(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, admin, ann, bo, .. } = &team;
    let [one, two] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[one, two], 2).await;
    let review = async |actor| {
        let trajectory = service.next_trajectory(actor, queue).await.unwrap().unwrap();
        team.submit(actor, within(queue, trajectory), whole("failed")).await;
    };
    review(ann).await;
    for viewer in [admin, bo] {
        assert!(team.seen_by(viewer, one).await.is_empty());
        assert_eq!(team.standing(viewer, one).await, (Passed, false, InProgress));
    }
    review(bo).await;
    // The last two arrive together, and one of them must lift the blind.
    tokio::join!(review(ann), review(bo));
    for trajectory in [one, two] {
        assert_eq!(team.seen_by(bo, trajectory).await, ["Ann", "Bo"]);
        assert_eq!(team.standing(admin, trajectory).await, (Failed, true, Reviewed));
    }
}

async fn deactivation_gives_back_what_was_not_submitted(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, admin, ann, bo, .. } = &team;
    let [one, two] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[one, two], 1).await;
    let next = async |actor| service.next_trajectory(actor, queue).await.unwrap();
    next(ann).await;
    team.submit(ann, within(queue, one), whole("complete")).await;
    assert_eq!([next(ann).await, next(bo).await], [Some(two), None]);
    service.update_user(admin, id(ann), None, Some(false)).await.unwrap();
    assert_eq!(next(bo).await, Some(two));
}

async fn a_queue_or_round_that_cannot_work_is_refused(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, admin, lead, ann, bo, cy, .. } = &team;
    let ids = team.trajectories::<1>().await;
    service.update_user(admin, id(cy), None, Some(false)).await.unwrap();
    for (new, why) in [
        (worklist(Round, &[ann, ann], &ids, 1), Invalid),
        (worklist(Round, &[ann, cy], &ids, 1), Invalid),
        (worklist(Queue, &[ann, bo], &ids, 3), Invalid),
        (worklist(Queue, &[ann], &ids, 0), Invalid),
        (worklist(Queue, &[ann], &[], 1), Invalid),
        (worklist(Queue, &[ann], &[TrajectoryId(999)], 1), NotFound),
        (NewWorklist { rubric_version: RubricVersionId(999), ..worklist(Queue, &[ann], &ids, 1) }, NotFound),
    ] {
        assert_eq!(refusal(service.create_worklist(lead, new).await), Some(why));
    }
    assert!(service.worklists(lead).await.unwrap().is_empty());
}
