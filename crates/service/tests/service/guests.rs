//! A guest's work, and its end.

use serde_json::json;
use stepmark_model::ErrorKind::{Forbidden, Invalid, NotFound};
use stepmark_model::{Edit, Role, Thing, ThingKind, TokenLimits, TrajectoryId, Verb, WorklistId};
use stepmark_service::{Actor, QueueSettings};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_guest_opens_what_is_handed_to_them_until_the_queue_closes_or_they_leave,
    a_guests_review_counts_and_they_read_no_other,
    a_guest_reads_the_redacted_text_unless_the_queue_says_otherwise,
    a_guest_is_checked_against_gold_and_told_only_how_they_did,
    a_review_goes_back_redacted_and_only_to_someone_who_can_open_it,
    becoming_a_guest_ends_ones_tokens,
);

async fn guest(team: &Team) -> Actor {
    Actor::Person(team.service.add_user(&team.admin, "gus", Role::Guest, None).await.unwrap())
}

async fn next(team: &Team, guest: &Actor, queue: WorklistId) -> TrajectoryId {
    team.reached_by(guest).await.next_trajectory(guest, queue).await.unwrap().unwrap()
}

async fn submit(team: &Team, guest: &Actor, queue: WorklistId, id: TrajectoryId, completion: &str) {
    let saved = team
        .reached_by(guest)
        .await
        .save(guest, save(guest, within(queue, id), whole(completion), true))
        .await;
    assert!(saved.unwrap().is_submitted);
}

async fn change(team: &Team, queue: WorklistId, edit: impl FnOnce(&mut QueueSettings)) {
    let status = team.service.worklist(&team.lead, queue).await.unwrap();
    let mut settings = QueueSettings::of(&status.worklist, &status.reviewers);
    edit(&mut settings);
    team.service.change_queue(&team.lead, queue, settings).await.unwrap();
}

async fn a_guest_opens_what_is_handed_to_them_until_the_queue_closes_or_they_leave(db: TestDatabase) {
    let team = Team::new(db).await;
    let (gus, ids) = (guest(&team).await, team.trajectories::<3>().await);
    let queue = team.queue(&[&gus, &team.ann], &ids, 1).await;
    let open = async || {
        let (service, mut open) = (team.reached_by(&gus).await, Vec::new());
        for id in ids {
            open.push(refusal(service.record(&gus, id).await));
        }
        open
    };
    assert_eq!(open().await, [Some(NotFound); 3]);
    submit(&team, &gus, queue, next(&team, &gus, queue).await, "complete").await;
    let begun = within(queue, next(&team, &gus, queue).await);
    team.reached_by(&gus).await.save(&gus, save(&gus, begun, whole("failed"), false)).await.unwrap();
    assert_eq!(open().await, [None, None, Some(NotFound)]);
    let outside =
        team.reached_by(&gus).await.save(&gus, save(&gus, alone(ids[0]), whole("failed"), true)).await;
    assert_eq!(refusal(outside), Some(Forbidden));

    let thing = Thing::new(ThingKind::Queue, queue);
    team.service.manage(&team.lead, &thing, Verb::Close.into()).await.unwrap();
    assert_eq!(open().await, [Some(NotFound); 3]);
    let progress = team.service.worklist(&team.lead, queue).await.unwrap().progress;
    assert_eq!((progress.done, progress.total), (1, 1), "nothing waits for what they can no longer finish");

    team.service.manage(&team.lead, &thing, Verb::Reopen.into()).await.unwrap();
    assert_eq!(open().await, [None, Some(NotFound), Some(NotFound)]);
    change(&team, queue, |settings| settings.reviewers = vec![id(&team.ann)]).await;
    assert_eq!(open().await, [Some(NotFound); 3]);
    assert!(team.reached_by(&gus).await.handed_work(&gus).await.unwrap().is_empty());
}

async fn a_guests_review_counts_and_they_read_no_other(db: TestDatabase) {
    let team = Team::new(db).await;
    let (gus, [only]) = (guest(&team).await, team.trajectories().await);
    let queue = team.queue(&[&gus, &team.ann], &[only], 2).await;
    team.submit(&team.ann, within(queue, only), whole("complete")).await;
    team.service.comment(&team.ann, only, "1", "Ann's thought").await.unwrap();
    submit(&team, &gus, queue, next(&team, &gus, queue).await, "failed").await;
    assert_eq!(team.standing(&team.lead, only).await.2, stepmark_model::ReviewState::Disputed);
    let comments = team.reached_by(&gus).await.comment(&gus, only, "1", "Mine").await.unwrap();
    assert_eq!(Vec::from_iter(comments.into_iter().map(|comment| comment.text)), ["Mine"]);
}

async fn a_guest_reads_the_redacted_text_unless_the_queue_says_otherwise(db: TestDatabase) {
    let team = Team::new(db).await;
    let gus = guest(&team).await;
    let call = |step| json!({"step_id": step, "action": "delete_account", "action_input": {"of": "mia@example.com"}, "observation": "Error: no"});
    let steps = [1, 2, 3].map(call);
    let record = json!({"instruction": "Write to mia@example.com", "steps": steps});
    let ids = team.add_run("mail", [step_log("for mia@example.com", record)]).await;
    let queue = team.queue(&[&gus], &ids, 1).await;
    team.service.add_checkpoint(&team.lead, ids[0], "Asks first", "It asks mia@example.com").await.unwrap();
    let only = next(&team, &gus, queue).await;
    let read = async |actor: &Actor| {
        let service = team.reached_by(actor).await;
        let (record, listed) =
            (service.record(actor, only).await.unwrap(), service.listed(actor, only).await.unwrap());
        let grading = service.grading(actor, only, None, None).await.unwrap();
        assert!(!grading.flags.is_empty());
        let found = service.find(actor, only, "mia@".to_owned()).await.unwrap();
        let source = service.source(actor, only, None).await.unwrap_or_default();
        [
            format!("{:?}", record.story),
            format!("{listed:?}"),
            json!(grading).to_string(),
            json!(source).to_string(),
        ]
        .map(|text| text.contains("mia@"))
        .into_iter()
        .chain([!found.is_empty()])
        .collect::<Vec<_>>()
    };
    assert_eq!(read(&team.lead).await, [true; 5]);
    assert_eq!(read(&gus).await, [false; 5]);
    assert_eq!(read(&team.lead).await, [true; 5], "the cache keeps the two apart");
    change(&team, queue, |settings| settings.redacts_for_guests = false).await;
    assert_eq!(read(&gus).await, [true; 5]);
}

async fn a_guest_is_checked_against_gold_and_told_only_how_they_did(db: TestDatabase) {
    let team = Team::new(db).await;
    let (gus, [gold, ordinary]) = (guest(&team).await, team.trajectories().await);
    let round = team.round(&[&team.ann, &team.bo], &[gold]).await;
    team.submit(&team.ann, within(round, gold), whole("complete")).await;
    team.submit(&team.bo, within(round, gold), whole("failed")).await;
    team.service.reveal(&team.lead, round).await.unwrap();
    let verdict = stepmark_model::Adjudication {
        answer: answer("", "completion", "failed"),
        why: stepmark_model::Difference::Slip,
    };
    team.service.decide(&team.lead, within(round, gold), Some(verdict).into()).await.unwrap();
    let queue = team.queue(&[&gus], &[ordinary], 1).await;
    change(&team, queue, |settings| settings.gold_share = 1.0).await;
    assert_eq!(next(&team, &gus, queue).await, gold);
    submit(&team, &gus, queue, gold, "failed").await;
    let report = team.reached_by(&gus).await.gold_report(&gus).await.unwrap();
    let [own] = &report.reviewers[..] else { panic!("{} reviewers", report.reviewers.len()) };
    assert_eq!((own.review_count, own.reviews.len(), report.gold), (1, 0, 0));
    assert_eq!(own.accuracy.matched, own.accuracy.answers);
    assert_eq!(next(&team, &gus, queue).await, ordinary);
}

async fn a_review_goes_back_redacted_and_only_to_someone_who_can_open_it(db: TestDatabase) {
    let team = Team::new(db).await;
    let gus = guest(&team).await;
    let steps =
        json!({"steps": [{"step_id": 1, "action": "log_in", "action_input": {"password": "tiger-lily-7"}}]});
    let only = team.add_run("mail", [step_log("a", steps)]).await[0];
    let queue = team.queue(&[&gus], &[only], 1).await;
    submit(&team, &gus, queue, next(&team, &gus, queue).await, "complete").await;
    let note = "Look at mia@example.com and tiger-lily-7";
    let send_back = async || team.service.send_back(&team.admin, queue, only, id(&gus), note).await;
    let waiting = async || team.reached_by(&gus).await.handed_work(&gus).await.unwrap()[0].sent_back;
    send_back().await.unwrap();
    assert_eq!(waiting().await, 1);
    let read = team.reached_by(&gus).await.grading(&gus, only, None, None).await.unwrap().sent_back.unwrap();
    assert!(read.starts_with("Look at <") && !read.contains("mia@") && !read.contains("tiger"), "{read}");
    submit(&team, &gus, queue, only, "complete").await;
    assert_eq!(waiting().await, 0);

    team.restrict("mail", team.group("inside", &[&team.ann]).await).await;
    assert_eq!(refusal(send_back().await), Some(Invalid));
    team.service.restrict_run(&team.admin, "mail", None).await.unwrap();
    let thing = Thing::new(ThingKind::Queue, queue);
    team.service.manage(&team.lead, &thing, Verb::Close.into()).await.unwrap();
    assert_eq!(refusal(send_back().await), Some(Invalid));
}

async fn becoming_a_guest_ends_ones_tokens(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, id(&team.ann));
    service.create_token(&team.ann, ann, "script", TokenLimits::default()).await.unwrap();
    for (seen, wanted) in [(Role::Reviewer, Role::Guest), (Role::Guest, Role::Reviewer)] {
        service.update_user(&team.admin, ann, Some(Edit::new(seen, wanted)), None).await.unwrap();
    }
    assert!(service.tokens(&team.ann, ann).await.unwrap().is_empty());
}
