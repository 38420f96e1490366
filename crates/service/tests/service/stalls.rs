//! A queue's trajectories opened from the list, and queues that nobody can finish.

use stepmark_model::{Hidden, MAX_NOTE, Outcome, ReviewState, WorklistKind};
use stepmark_service::{NewWorklist, Remedy};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    opening_from_the_list_joins_the_queue_or_says_why_not,
    a_stall_is_reported_and_can_be_mended_either_way,
    without_hindsight_an_unmarked_record_still_stops,
);

async fn opening_from_the_list_joins_the_queue_or_says_why_not(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, bo, cy, .. } = &team;
    let [taken, skipped] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[taken, skipped], 1).await;
    let opened = async |actor, id| service.grading(actor, id, None, None).await.unwrap();
    assert_eq!(opened(ann, taken).await.key, within(queue, taken));
    team.submit(ann, within(queue, taken), whole("failed")).await;
    assert!(opened(bo, taken).await.not_in_queue.unwrap().why.en.contains("others have taken"));
    assert_eq!(opened(cy, taken).await.not_in_queue, None);

    let too_long = service.skip(bo, queue, skipped, &"x".repeat(MAX_NOTE + 1)).await.unwrap_err();
    assert!(too_long.message.en.contains("20001 characters"), "{too_long}");
    service.skip(bo, queue, skipped, "Not my field").await.unwrap();
    assert!(opened(bo, skipped).await.not_in_queue.unwrap().why.en.contains("you skipped it"));
}

async fn a_stall_is_reported_and_can_be_mended_either_way(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [id] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[id], 2).await;
    let stalled = async || service.worklist(lead, queue).await.unwrap().stalled;
    team.submit(ann, within(queue, id), whole("failed")).await;
    for remedy in [Remedy::OfferAgain, Remedy::DoWithout] {
        assert_eq!(service.next_trajectory(bo, queue).await.unwrap(), Some(id));
        service.skip(bo, queue, id, "Unclear").await.unwrap();
        assert_eq!(stalled().await, 1);
        service.unstall(lead, queue, remedy).await.unwrap();
        assert_eq!(stalled().await, 0);
    }
    assert_eq!(team.standing(lead, id).await, (Outcome::Failed, true, ReviewState::Reviewed));
}

async fn without_hindsight_an_unmarked_record_still_stops(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [id] = team.trajectories().await;
    let hides = Hidden { future: true, ..Hidden::default() };
    service
        .create_worklist(lead, NewWorklist { hides, ..worklist(WorklistKind::Queue, &[ann], &[id], 1) })
        .await
        .unwrap();
    assert!(service.grading(ann, id, None, None).await.unwrap().horizon.is_some());
    assert!(service.listed(ann, id).await.unwrap().hidden.outcome);
}
