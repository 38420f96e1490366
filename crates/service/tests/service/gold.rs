use serde_json::json;
use stepmark_model::ErrorKind::{Forbidden, Invalid};
use stepmark_model::Outcome::{Failed, Passed};
use stepmark_model::ReviewState::{InProgress, Reviewed};
use stepmark_model::{
    Difference, Draw, Filter, Hidden, Progress, Role, Save, Thing, ThingKind, TrajectoryId, Verb, WorklistId,
    WorklistKind,
};
use stepmark_service::{Actor, Damaged, ExportKind, ExportOptions, NewWorklist, QueueSettings};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_newcomer_practises_blind_and_gets_feedback,
    gold_in_a_queue_counts_for_nothing_else,
    gold_that_is_sent_back_has_been_seen,
    gold_and_the_rest_look_alike_before_they_are_handed_out,
    gold_is_shown_again_once_the_queue_has_nothing_left,
    practice_does_not_tell_what_is_in_hand,
    what_waits_for_a_review_is_not_used_up_in_practice,
    a_lead_is_handed_no_gold_in_a_queue,
    gold_of_another_suite_is_not_used,
    answers_on_a_page_that_was_open_already_are_kept,
    a_queue_closes_its_items_until_it_is_done,
    what_others_finish_does_not_tell_what_is_in_hand,
    the_runs_of_gold_are_hidden_with_the_queues_own,
    a_trajectory_that_a_round_holds_can_be_confirmed_out_of_turn,
    gold_of_another_run_comes_only_with_names_hidden,
    gold_in_hand_does_not_stand_out_as_the_queue_ends,
    gold_has_fixed_decision_points_as_the_rest_do,
    without_hindsight_gold_needs_a_decision_point,
    gold_stays_closed_while_an_item_could_come_back,
    gold_stays_closed_while_the_queue_keeps_filling,
    a_discussion_is_offered_once_it_can_be_opened,
    an_item_that_was_practised_on_keeps_nothing_closed,
    a_lead_is_told_who_has_seen_all_the_gold,
    seen_gold_does_not_keep_that_of_another_run_out,
);

/// Ann and Bo differ on each trajectory in a round, and the lead decides that it failed.
pub async fn make_gold(team: &Team, trajectories: &[(TrajectoryId, Difference)]) -> WorklistId {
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
    round
}

/// A share of gold so small that the queue hands out its own items.
const HARDLY_ANY: f64 = 1e-12;

async fn queue_with_gold(
    team: &Team,
    gold_share: f64,
    reviewer: &Actor,
    items: &[TrajectoryId],
) -> WorklistId {
    let new = NewWorklist { gold_share, ..worklist(WorklistKind::Queue, &[reviewer], items, 1) };
    team.service.create_worklist(&team.lead, new).await.unwrap()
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
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(one));
    assert_eq!(team.standing(cy, gold).await, (Passed, false, InProgress));
    team.submit(cy, within(queue, gold), whole("complete")).await;
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(two));

    assert_eq!(service.worklist(lead, queue).await.unwrap().progress, Progress { done: 0, total: 2 });
    assert_eq!(service.queue_report(lead, queue).await.unwrap().raw, (0, 0));
    assert_eq!(service.items(lead, queue, 1).await.unwrap().total, 2);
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

async fn gold_and_the_rest_look_alike_before_they_are_handed_out(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, cy, .. } = &team;
    let [gold, item] = team.trajectories().await;
    let round = make_gold(&team, &[(gold, Difference::Slip)]).await;
    let queue = queue_with_gold(&team, 1.0, cy, &[item]).await;

    let mut refusals = Vec::new();
    for id in [gold, item] {
        let row = service.listed(cy, id).await.unwrap();
        assert_eq!(
            (row.hidden, row.review),
            (Hidden { outcome: true, models: true, future: true }, InProgress)
        );
        refusals.push(service.grading(cy, id, Some(queue), None).await.unwrap_err());
        let draft = save(cy, within(queue, id), whole("failed"), false);
        refusals.push(service.save(cy, draft).await.unwrap_err());
        refusals.push(service.skip(cy, queue, id, "Too long").await.unwrap_err());
    }
    assert!(refusals.iter().all(|each| each.kind == Forbidden && each.message == refusals[0].message));

    let in_round = Filter { worklist: Some(round), ..Filter::default() };
    for _before_and_after_handing_out in 0..2 {
        let page = service.items(cy, round, 1).await.unwrap();
        assert_eq!((page.total, page.is_partial), (0, true));
        let listing = service.list(cy, &in_round).await.unwrap();
        assert_eq!((listing.total, listing.untested), (0, 2));
        let passes_of_task =
            Filter { task: Some("1".to_owned()), outcome: Some(Passed), ..Filter::default() };
        let listing = service.list(cy, &passes_of_task).await.unwrap();
        assert_eq!((listing.total, listing.untested), (0, 1));
        let report = service.report(cy, "base", Damaged::Included).await.unwrap();
        assert_eq!((report.report.withheld, report.counts.unknown), (2, 2));
        assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(gold));
    }
    let page = service.items(ann, round, 1).await.unwrap();
    assert_eq!((page.total, page.is_partial), (1, false));
}

async fn gold_is_shown_again_once_the_queue_has_nothing_left(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, cy, .. } = &team;
    let [gold, item] = team.trajectories().await;
    let round = make_gold(&team, &[(gold, Difference::Slip)]).await;
    let queue = queue_with_gold(&team, HARDLY_ANY, cy, &[item]).await;
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(item));
    assert_eq!(team.seen_by(cy, gold).await, [""; 0]);

    team.submit(cy, within(queue, item), whole("complete")).await;
    assert_eq!(team.seen_by(cy, gold).await, ["Ann", "Bo"]);
    assert_eq!(service.items(cy, round, 1).await.unwrap().total, 1);
}

async fn practice_does_not_tell_what_is_in_hand(db: TestDatabase) {
    let team = Team::new(db).await;
    let service = &team.service;
    let [first, second, item] = team.trajectories().await;
    make_gold(&team, &[(first, Difference::Slip), (second, Difference::Slip)]).await;
    let di = Actor::Person(service.add_user(&Actor::Operator, "Di", Role::Reviewer, None).await.unwrap());
    for (reviewer, share, holds_gold) in [(&team.cy, 1.0, true), (&di, HARDLY_ANY, false)] {
        let queue = queue_with_gold(&team, share, reviewer, &[item]).await;
        let left = async || service.gold_report(reviewer).await.unwrap().unseen;
        assert_eq!(left().await, 2);
        assert_eq!(service.next_trajectory(reviewer, queue).await.unwrap() != Some(item), holds_gold);
        assert_eq!(left().await, 1);

        let practice = service.practice(reviewer).await.unwrap();
        let practised = service.next_trajectory(reviewer, practice).await.unwrap().unwrap();
        team.submit(reviewer, within(practice, practised), whole("failed")).await;
        assert_eq!(left().await, 0);
        assert_eq!(service.next_trajectory(reviewer, practice).await.unwrap(), None);
        assert_eq!(refusal(service.practice(reviewer).await), Some(Invalid));
    }
}

async fn what_waits_for_a_review_is_not_used_up_in_practice(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, cy, .. } = &team;
    let [gold] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    let queue = team.queue(&[cy], &[gold], 1).await;
    assert_eq!(refusal(service.practice(cy).await), Some(Invalid));
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(gold));
}

async fn a_trajectory_that_a_round_holds_can_be_confirmed_out_of_turn(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, cy, .. } = &team;
    let [first, shared] = team.trajectories().await;
    team.mark(shared, "1", true).await;
    let hides = Hidden { future: true, ..Hidden::default() };
    let new =
        NewWorklist { gold_share: 1.0, hides, ..worklist(WorklistKind::Queue, &[cy], &[first, shared], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    let round = team.round(&[ann, cy], &[shared]).await;

    let listed = service.items(cy, queue, 1).await.unwrap().items;
    assert_eq!(Vec::from_iter(listed.iter().map(|item| item.trajectory.id)), [shared]);
    let sound = vec![answer("1", "sound", "yes")];
    let confirm =
        Save { confirm: Some("1".to_owned()), ..save(cy, within(queue, shared), sound.clone(), false) };
    service.save(cy, confirm).await.unwrap();
    team.submit(cy, within(round, shared), [sound, whole("failed")].concat()).await;
}

async fn gold_of_another_run_comes_only_with_names_hidden(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, cy, .. } = &team;
    let [gold, later_gold] = team.trajectories().await;
    let [one, two] = team.add_run("next", rewarded([1.0; 2])).await[..] else { panic!("two trajectories") };
    let made_before_any_gold = queue_with_gold(&team, 1.0, cy, &[one]).await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    assert_eq!(service.next_trajectory(cy, made_before_any_gold).await.unwrap(), Some(one));

    let queue = queue_with_gold(&team, 1.0, cy, &[two]).await;
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(gold));
    assert_eq!(service.record(cy, gold).await.unwrap().about.run, "");

    make_gold(&team, &[(later_gold, Difference::Slip)]).await;
    let status = service.worklist(lead, made_before_any_gold).await.unwrap();
    assert!(!status.worklist.hides.models);
    service
        .change_queue(lead, made_before_any_gold, QueueSettings::of(&status.worklist, &status.reviewers))
        .await
        .unwrap();
    assert!(service.worklist(lead, made_before_any_gold).await.unwrap().worklist.hides.models);
}

async fn gold_in_hand_does_not_stand_out_as_the_queue_ends(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, cy, .. } = &team;
    let [first, second, item] = team.trajectories().await;
    let round = make_gold(&team, &[(first, Difference::Slip), (second, Difference::Slip)]).await;
    let new = NewWorklist { gold_share: 1.0, ..worklist(WorklistKind::Queue, &[ann, cy], &[item], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    let gold = service.next_trajectory(cy, queue).await.unwrap().unwrap();
    service.save(cy, save(cy, within(queue, gold), whole("failed"), false)).await.unwrap();
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(item));
    team.submit(ann, within(queue, item), whole("failed")).await;

    assert_eq!(service.worklist(cy, queue).await.unwrap().progress, Progress { done: 0, total: 1 });
    service.manage(lead, &Thing::new(ThingKind::Queue, queue), Verb::Close.into()).await.unwrap();
    assert_eq!(service.round_results(cy, round).await.unwrap().withheld, 2);
}

async fn a_lead_is_handed_no_gold_in_a_queue(db: TestDatabase) {
    let team = Team::new(db).await;
    let service = &team.service;
    let [gold, item] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    let second_lead = team.admin.clone();
    let queue = queue_with_gold(&team, 1.0, &second_lead, &[item]).await;
    assert_eq!(team.seen_by(&second_lead, gold).await, ["Ann", "Bo"]);
    assert_eq!(service.next_trajectory(&second_lead, queue).await.unwrap(), Some(item));
    let practice = service.practice(&second_lead).await.unwrap();
    assert_eq!(service.next_trajectory(&second_lead, practice).await.unwrap(), Some(gold));
}

async fn gold_has_fixed_decision_points_as_the_rest_do(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, cy, .. } = &team;
    let ids = team.add_run("base", [0, 1].map(|task| polling(task, 8))).await;
    let [gold, item] = ids[..] else { panic!("two trajectories") };
    // A queue with one review each fixes no decision points.
    let earlier = team.queue(&[ann], &[gold], 1).await;
    team.submit(ann, within(earlier, gold), whole("complete")).await;
    team.submit(bo, alone(gold), whole("failed")).await;
    team.decide(earlier, gold, answer("", "completion", "failed"), Difference::Slip).await.unwrap();
    let new = NewWorklist {
        gold_share: 1.0,
        uses_proposals: true,
        ..worklist(WorklistKind::Queue, &[cy], &[item], 1)
    };
    let queue = service.create_worklist(lead, new).await.unwrap();

    let mut asked = Vec::new();
    for id in [gold, item] {
        assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(id));
        let grading = service.grading(cy, id, Some(queue), None).await.unwrap();
        assert!(grading.points_fixed && !grading.decision_points.is_empty());
        asked.push(grading.decision_points);
        service.skip(cy, queue, id, "Too long").await.unwrap();
    }
    assert_eq!(asked[0], asked[1]);
}

async fn without_hindsight_gold_needs_a_decision_point(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, cy, .. } = &team;
    let [gold, item] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    let hides = Hidden { future: true, ..Hidden::default() };
    let new = NewWorklist { gold_share: 1.0, hides, ..worklist(WorklistKind::Queue, &[cy], &[item], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(item));
}

async fn gold_of_another_suite_is_not_used(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, cy, .. } = &team;
    let [gold, of_same_suite] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    let item = team.add_run("next", rewarded([1.0])).await[0];
    team.move_run("next", "telecom").await;
    let queue = queue_with_gold(&team, 1.0, cy, &[item]).await;
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(item));
    assert_eq!(service.queue_report(lead, queue).await.unwrap().without_gold, ["Cy"]);
    assert!(!service.worklist(lead, queue).await.unwrap().worklist.hides.models);

    service.add_to_queue(lead, queue, &[of_same_suite], None).await.unwrap();
    assert!(service.queue_report(lead, queue).await.unwrap().without_gold.is_empty());
}

async fn answers_on_a_page_that_was_open_already_are_kept(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, cy, .. } = &team;
    let [gold, item] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    let queue = queue_with_gold(&team, 1.0, cy, &[item]).await;
    for id in [gold, item] {
        assert!(team.submit(cy, alone(id), whole("failed")).await.is_submitted);
    }
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(item));
}

async fn a_queue_closes_its_items_until_it_is_done(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, cy, .. } = &team;
    let [gold, first, shared] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    let new =
        NewWorklist { gold_share: 1.0, ..worklist(WorklistKind::Queue, &[ann, bo, cy], &[first, shared], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    let opens = async |id| service.record(cy, id).await.is_ok();

    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(first));
    assert_eq!([opens(gold).await, opens(first).await, opens(shared).await], [false, false, false]);
    team.queue(&[cy], &[shared], 1).await;
    assert_eq!([opens(gold).await, opens(shared).await], [false, true]);
    assert_eq!(service.next_trajectory(bo, queue).await.unwrap(), Some(shared));
    for (reviewer, item) in [(ann, first), (bo, shared)] {
        assert!(!opens(gold).await);
        team.submit(reviewer, within(queue, item), whole("failed")).await;
    }
    assert!(opens(gold).await && opens(first).await);
    let page = service.items(cy, queue, 1).await.unwrap();
    assert_eq!((page.total, page.is_partial), (2, false));
}

async fn what_others_finish_does_not_tell_what_is_in_hand(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, cy, .. } = &team;
    let [gold, item] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    let new = NewWorklist { gold_share: 1.0, ..worklist(WorklistKind::Queue, &[ann, cy], &[item], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(gold));
    service.save(cy, save(cy, within(queue, gold), whole("failed"), false)).await.unwrap();
    let seen = async || {
        let refused = service.grading(cy, item, None, None).await.unwrap_err();
        let runs = json!(service.runs(cy).await.unwrap());
        let rows = service.list(cy, &Filter::default()).await.unwrap().rows;
        let status = service.worklist(cy, queue).await.unwrap();
        assert_eq!(refusal(service.round_results(cy, queue).await), Some(Forbidden));
        assert_eq!(service.labelled_ids(cy, &Filter::default()).await.unwrap(), []);
        (refused.message, rows, runs, status.progress, status.reviewers)
    };

    let before = seen().await;
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(item));
    assert_eq!(seen().await, before);
    team.submit(ann, within(queue, item), whole("failed")).await;
    assert_eq!(seen().await, before);
    service.manage(lead, &Thing::new(ThingKind::Queue, queue), Verb::Close.into()).await.unwrap();
    assert_eq!(seen().await, before);

    team.submit(cy, within(queue, gold), whole("failed")).await;
    assert_eq!(team.seen_by(cy, item).await, ["Ann"]);
    assert_eq!(service.labelled_ids(cy, &Filter::default()).await.unwrap(), [gold, item]);
    assert_eq!(service.worklist(cy, queue).await.unwrap().progress, Progress { done: 1, total: 1 });
    assert!(service.round_results(cy, queue).await.is_ok());
}

async fn the_runs_of_gold_are_hidden_with_the_queues_own(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, cy, .. } = &team;
    let [gold, beside_gold] = team.trajectories().await;
    let item = team.add_run("next", rewarded([1.0])).await[0];
    team.add_run("ungraded", rewarded([1.0])).await;
    let of_another_suite = team.add_run("calls", rewarded([1.0])).await[0];
    team.move_run("calls", "telecom").await;
    make_gold(&team, &[(gold, Difference::Slip), (of_another_suite, Difference::Slip)]).await;
    let queue = queue_with_gold(&team, 1.0, cy, &[item]).await;
    let runs = async || Vec::from_iter(service.runs(cy).await.unwrap().into_iter().map(|counts| counts.run));

    for next in [gold, item] {
        assert_eq!(runs().await, ["calls", "ungraded"]);
        assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(next));
        assert_eq!(service.listed(cy, beside_gold).await.unwrap().run, "");
        team.submit(cy, within(queue, next), whole("failed")).await;
    }
    assert_eq!(runs().await, ["calls", "ungraded", "next", "base"]);
}

async fn gold_stays_closed_while_an_item_could_come_back(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, cy, .. } = &team;
    let [gold, item] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    let new = NewWorklist { gold_share: 1.0, ..worklist(WorklistKind::Queue, &[ann, cy], &[item], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    let opens = async |id| service.record(cy, id).await.is_ok();
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(item));
    assert_eq!([opens(gold).await, opens(item).await], [false, false]);
    assert_eq!(service.worklist(cy, queue).await.unwrap().progress, Progress { done: 0, total: 1 });

    team.db.run_sql("UPDATE slots SET touched_at = touched_at - 3700000").await;
    assert_eq!([opens(gold).await, opens(item).await], [false, false]);
    assert_eq!(service.items(cy, queue, 1).await.unwrap().total, 0);
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(gold));
}

async fn gold_stays_closed_while_the_queue_keeps_filling(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, cy, .. } = &team;
    let [gold] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    team.add_run("live", rewarded([1.0])).await;
    let filter = Filter { run: Some("live".to_owned()), ..Filter::default() };
    let draw = Some(Draw { filter, sample_share: 1.0, keeps_filling: true, ..Draw::default() });
    let new = NewWorklist { draw, gold_share: HARDLY_ANY, ..worklist(WorklistKind::Queue, &[cy], &[], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    let item = service.next_trajectory(cy, queue).await.unwrap().unwrap();
    team.submit(cy, within(queue, item), whole("failed")).await;
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), None);
    assert_eq!(refusal(service.record(cy, gold).await), Some(Forbidden));

    service.manage(lead, &Thing::new(ThingKind::Queue, queue), Verb::Close.into()).await.unwrap();
    assert_eq!(team.seen_by(cy, gold).await, ["Ann", "Bo"]);
}

async fn a_discussion_is_offered_once_it_can_be_opened(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let ids = team.trajectories::<2>().await;
    let new = NewWorklist { gold_share: 1.0, ..worklist(WorklistKind::Queue, &[ann, bo], &ids, 2) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    let review_next = async |reviewer, completion| {
        let next = service.next_trajectory(reviewer, queue).await.unwrap().unwrap();
        team.submit(reviewer, within(queue, next), whole(completion)).await;
    };
    review_next(ann, "complete").await;
    review_next(bo, "failed").await;
    let results = service.round_results(lead, queue).await.unwrap();
    service.lead_discussion(lead, queue, Some(results.topic(results.disagreements[0]))).await.unwrap();
    assert!(service.discussions(ann).await.unwrap().is_empty());

    review_next(ann, "complete").await;
    assert_eq!(service.discussions(ann).await.unwrap().len(), 1);
    assert_eq!(
        service.round_results(ann, queue).await.unwrap().disagreements.len(),
        results.disagreements.len()
    );
}

async fn an_item_that_was_practised_on_keeps_nothing_closed(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, cy, .. } = &team;
    let [practised, gold] = team.trajectories().await;
    make_gold(&team, &[(practised, Difference::Slip)]).await;
    let practice = service.practice(cy).await.unwrap();
    assert_eq!(service.next_trajectory(cy, practice).await.unwrap(), Some(practised));
    team.submit(cy, within(practice, practised), whole("failed")).await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;

    let queue = queue_with_gold(&team, 1.0, cy, &[practised]).await;
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), None);
    assert_eq!(team.seen_by(cy, gold).await, ["Ann", "Bo"]);
}

async fn a_lead_is_told_who_has_seen_all_the_gold(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, cy, .. } = &team;
    let [gold, item] = team.trajectories().await;
    make_gold(&team, &[(gold, Difference::Slip)]).await;
    let new =
        NewWorklist { gold_share: 1.0, ..worklist(WorklistKind::Queue, &[lead, ann, bo, cy], &[item], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    let without_gold = async || service.queue_report(lead, queue).await.unwrap().without_gold;
    assert_eq!(without_gold().await, ["Ann", "Bo"]);

    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(gold));
    team.submit(cy, within(queue, gold), whole("failed")).await;
    assert_eq!(without_gold().await, ["Ann", "Bo", "Cy"]);
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(item));
    team.submit(ann, within(queue, item), whole("failed")).await;
    assert_eq!(without_gold().await, [""; 0]);
}

async fn seen_gold_does_not_keep_that_of_another_run_out(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, cy, .. } = &team;
    let [of_another_run] = team.trajectories().await;
    let [seen, item] = team.add_run("next", rewarded([1.0; 2])).await[..] else { panic!("two trajectories") };
    team.submit(cy, alone(seen), whole("failed")).await;
    make_gold(&team, &[(of_another_run, Difference::Slip), (seen, Difference::Slip)]).await;
    let queue = queue_with_gold(&team, 1.0, cy, &[item]).await;
    assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(of_another_run));
}
