//! Queues that draw, and queues that change while they run.

use std::collections::BTreeMap;

use stepmark_model::Outcome::Failed;
use stepmark_model::{
    Difference, Draw, Drawn, Overlap, Progress, ReviewState, Role, Thing, ThingKind, TrajectoryId, Verb,
    WorklistId, WorklistKind,
};
use stepmark_service::{Actor, NewWorklist, OutcomeUse, QueueSettings, Strata};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_draw_estimates_its_run_and_leaves_out_what_was_picked,
    a_draw_gives_no_estimate_from_what_deleting_has_left,
    a_queue_keeps_filling_and_widens,
    twenty_reviewers_at_once_give_each_item_exactly_its_reviews,
    an_abandoned_item_goes_back_and_an_assigned_one_does_not,
    changing_reviewers_and_overlap_keeps_the_counts_right,
    a_dispute_waits_for_the_lead_who_can_send_a_review_back,
);

/// A run of 20 in which the last two loop, and a queue that draws from it.
async fn drawn_queue(team: &Team, draw: Draw) -> (WorklistId, Vec<TrajectoryId>) {
    let ids = team.add_run("base", (0..20).map(|task| polling(task, if task < 18 { 1 } else { 6 }))).await;
    let new = NewWorklist { draw: Some(draw), ..worklist(WorklistKind::Queue, &[&team.ann], &[], 1) };
    (team.service.create_worklist(&team.lead, new).await.unwrap(), ids)
}

fn settings(reviewers: &[&Actor], reviews_each: usize, sample_share: f64) -> QueueSettings {
    let reviewers = reviewers.iter().map(|actor| id(actor)).collect();
    QueueSettings {
        gold_share: 0.0,
        instructions: String::new(),
        reviewers,
        overlap: Overlap::each(reviews_each),
        sample_share,
        keeps_filling: true,
        redacts_for_guests: true,
    }
}

async fn a_draw_estimates_its_run_and_leaves_out_what_was_picked(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, &team.ann);
    let (queue, ids) = drawn_queue(&team, Draw { sample_share: 1.0 / 3.0, ..Draw::default() }).await;
    assert!(service.items(ann, queue, 1).await.unwrap().items.iter().all(|item| item.drawn.is_none()));
    for new in [12, 0] {
        assert_eq!(service.add_to_queue(&team.lead, queue, &ids, None).await.unwrap(), new);
    }
    let items = service.items(&team.lead, queue, 1).await.unwrap().items;
    let why: BTreeMap<TrajectoryId, _> =
        items.iter().map(|item| (item.trajectory.id, item.drawn.unwrap())).collect();
    assert_eq!([why[&ids[18]], why[&ids[19]]], [(Drawn::Flagged, Some(1.0)); 2]);
    assert_eq!(why.values().filter(|&&drawn| drawn == (Drawn::Sampled, Some(1.0 / 3.0))).count(), 6);

    // Three spot checks find the same fault, and every hand-picked one fails.
    let mut faults = 0..3;
    while let Some(next) = service.next_trajectory(ann, queue).await.unwrap() {
        let answers = match why[&next].0 {
            Drawn::Sampled if faults.next().is_none() => whole("complete"),
            _ => [whole("failed"), vec![answer("", "first_wrong", "1"), answer("", "blame", "environment")]]
                .concat(),
        };
        team.submit(ann, within(queue, next), answers).await;
    }
    let report = service.queue_report(&team.lead, queue).await.unwrap();
    let strata = Strata {
        flagged: 2,
        flagged_failures: 2,
        flagged_waiting: 0,
        unflagged: 18,
        sampled: 6,
        sampled_failures: 3,
    };
    assert_eq!((report.strata, report.raw, report.drawn), (Some(strata), (17, 20), 8));
    assert_eq!(strata.failure_rate().unwrap().estimate, Some(0.55));
    assert_eq!(
        report.recurring.map(|(kind, times)| (kind.en, times)),
        Some(("The environment".to_owned(), 3))
    );
}

async fn a_draw_gives_no_estimate_from_what_deleting_has_left(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, &team.ann);
    let (queue, _) = drawn_queue(&team, Draw { sample_share: 1.0 / 3.0, ..Draw::default() }).await;
    for _ in 0..5 {
        let next = service.next_trajectory(ann, queue).await.unwrap().unwrap();
        team.submit(ann, within(queue, next), whole("complete")).await;
    }
    service.manage(&team.lead, &Thing::new(ThingKind::Queue, queue), Verb::Close.into()).await.unwrap();
    team.delete_run("base", &[]).await;
    let report = service.queue_report(&team.lead, queue).await.unwrap();
    assert_eq!((report.deleted, report.remnants), (3, vec!["base".to_owned()]));
    assert_eq!(report.strata.unwrap().failure_rate().and_then(|rate| rate.estimate), None);
}

async fn a_queue_keeps_filling_and_widens(db: TestDatabase) {
    let team = Team::new(db).await;
    let (queue, _) = drawn_queue(&team, Draw { keeps_filling: true, ..Draw::default() }).await;
    let size = async || team.service.worklist(&team.lead, queue).await.unwrap().progress.total;
    assert_eq!(size().await, 4);
    team.service.change_queue(&team.lead, queue, settings(&[&team.ann], 1, 0.5)).await.unwrap();
    assert_eq!(size().await, 11);

    let mut live = polling(20, 30);
    live["session_id"] = "live".into();
    team.service.receive_steps(&team.lead, live.to_string().into(), Some("base".into())).await.unwrap();
    team.service.screen(&team.lead, "base", None, OutcomeUse::Ignore).await.unwrap();
    team.service.fill_queues().await.unwrap();
    assert_eq!(size().await, 11, "it may still be running");
    team.db.run_sql("UPDATE trajectories SET updated_at = updated_at - 61000").await;
    team.service.fill_queues().await.unwrap();
    assert_eq!(size().await, 11, "it shows no end, and a tool may be slow");
    team.db.run_sql("UPDATE trajectories SET updated_at = updated_at - 540000").await;
    team.service.screen(&team.lead, "base", None, OutcomeUse::Ignore).await.unwrap();
    team.service.fill_queues().await.unwrap();
    assert_eq!(size().await, 12);

    // Two leads may follow the same advice at once, and the narrower of them takes nothing back.
    let (wide, narrow) = tokio::join!(
        team.service.widen_sample(&team.lead, queue, 1.0),
        team.service.widen_sample(&team.lead, queue, 0.6)
    );
    assert_eq!((wide, narrow, size().await), (Ok(()), Ok(()), 21));
}

async fn twenty_reviewers_at_once_give_each_item_exactly_its_reviews(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids: [TrajectoryId; 30] = team.trajectories().await;
    let mut people = Vec::new();
    for number in 0..20 {
        let user = team.service.add_user(&Actor::Operator, &format!("r{number}"), Role::Reviewer, None).await;
        people.push(Actor::Person(user.unwrap()));
    }
    let queue = team.queue(&people.iter().collect::<Vec<_>>(), &ids, 3).await;
    let mut working = tokio::task::JoinSet::new();
    for actor in people {
        let service = team.service.clone();
        working.spawn(async move {
            while let Some(next) = service.next_trajectory(&actor, queue).await.unwrap() {
                service
                    .save(&actor, save(&actor, within(queue, next), whole("complete"), true))
                    .await
                    .unwrap();
            }
        });
    }
    working.join_all().await;
    for id in ids {
        let mut reviewers = team.seen_by(&team.lead, id).await;
        reviewers.dedup();
        assert_eq!(reviewers.len(), 3);
    }
    assert_eq!(
        team.service.worklist(&team.lead, queue).await.unwrap().progress,
        Progress { done: 90, total: 90 }
    );
}

async fn an_abandoned_item_goes_back_and_an_assigned_one_does_not(db: TestDatabase) {
    let team = Team::new(db).await;
    let [taken, assigned] = team.trajectories().await;
    let queue = team.queue(&[&team.ann, &team.bo], &[taken], 1).await;
    team.service.add_to_queue(&team.lead, queue, &[assigned], Some(id(&team.cy))).await.unwrap();
    let next = async |actor| team.service.next_trajectory(actor, queue).await.unwrap();
    assert_eq!((next(&team.ann).await, next(&team.bo).await), (Some(taken), None));
    team.db.run_sql("UPDATE slots SET touched_at = touched_at - 3700000").await;
    assert_eq!(
        [next(&team.bo).await, next(&team.ann).await, next(&team.cy).await],
        [Some(taken), None, Some(assigned)]
    );
}

async fn changing_reviewers_and_overlap_keeps_the_counts_right(db: TestDatabase) {
    let team = Team::new(db).await;
    let (ann, bo, cy, [first, second]) = (&team.ann, &team.bo, &team.cy, team.trajectories().await);
    let queue = team.queue(&[ann, bo], &[first, second], 2).await;
    let change = async |reviewers: &[&Actor], each| {
        team.service.change_queue(&team.lead, queue, settings(reviewers, each, 0.0)).await.unwrap();
        let Progress { done, total } = team.service.worklist(&team.lead, queue).await.unwrap().progress;
        (done, total)
    };
    team.submit(ann, within(queue, first), whole("failed")).await;
    assert_eq!(team.service.next_trajectory(bo, queue).await.unwrap(), Some(first));
    assert_eq!(change(&[ann, cy], 2).await, (1, 4));
    assert_eq!(team.service.next_trajectory(cy, queue).await.unwrap(), Some(first));
    assert_eq!(team.seen_by(&team.lead, first).await, [""; 0]);

    assert_eq!(change(&[cy], 1).await, (1, 2));
    assert_eq!(team.standing(&team.lead, first).await, (Failed, true, ReviewState::Reviewed));
    assert_eq!(change(&[ann, bo, cy], 3).await, (1, 4), "the first has been shown, and gets no more");
    assert_eq!(team.seen_by(cy, first).await, ["Ann"]);
}

async fn a_dispute_waits_for_the_lead_who_can_send_a_review_back(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, lead, ann, [id]) = (&team.service, &team.lead, &team.ann, team.trajectories().await);
    let queue = team.queue(&[ann, &team.bo], &[id], 2).await;
    let decide = async || team.decide(queue, id, answer("", "completion", "partial"), Difference::Slip).await;
    team.submit(ann, within(queue, id), whole("complete")).await;
    assert!(decide().await.is_err());
    team.submit(&team.bo, within(queue, id), whole("failed")).await;
    assert_eq!(service.queue_report(lead, queue).await.unwrap().disputed, 1);

    service.send_back(lead, queue, id, crate::team::id(ann), "See step 2").await.unwrap();
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(id));
    assert_eq!(service.grading(ann, id, None, None).await.unwrap().sent_back.as_deref(), Some("See step 2"));
    team.submit(ann, within(queue, id), vec![]).await;
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), None);

    decide().await.unwrap();
    assert_eq!(team.standing(lead, id).await, (Failed, true, ReviewState::Reviewed));
    assert_eq!(service.reviews(lead, id).await.unwrap()[0].first, whole("complete"));
}
