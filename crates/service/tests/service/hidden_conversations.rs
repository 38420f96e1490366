use stepmark_model::ErrorKind::{Conflict, Forbidden, NotFound};
use stepmark_model::{Difference, Filter, Hidden, Outcome, Save, TrajectoryId, WorklistId, WorklistKind};
use stepmark_service::{Actor, Damaged, NewWorklist};
use stepmark_store::testing::TestDatabase;

use crate::conversations::{chats, join, turn};
use crate::team::*;

stepmark_store::on_both_databases!(
    what_is_hidden_of_a_conversation_is_hidden_of_its_traces,
    what_is_hidden_of_a_trace_is_hidden_of_its_conversation,
    traces_of_one_conversation_open_in_turn,
    a_conversation_opens_before_its_traces,
    a_colleagues_review_opens_the_next_trace,
    a_skipped_record_closes,
    the_traces_of_gold_are_as_closed_as_the_others,
    the_other_traces_of_a_trace_that_may_be_gold_are_closed,
);

const FUTURE: Hidden = Hidden { future: true, models: false, outcome: false };

async fn first_reply(team: &Team, id: TrajectoryId) -> String {
    team.service.record(&team.lead, id).await.unwrap().story.steps().nth(1).unwrap().span.id.clone()
}

/// Each stops at its first reply.
async fn stopping(team: &Team, new: NewWorklist, ids: &[TrajectoryId]) -> WorklistId {
    for id in ids {
        team.mark(*id, &first_reply(team, *id).await, true).await;
    }
    team.service.create_worklist(&team.lead, new).await.unwrap()
}

/// A queue for Ann.
async fn without_hindsight(team: &Team, ids: &[TrajectoryId], models: bool) -> WorklistId {
    let hides = Hidden { models, ..FUTURE };
    stopping(team, NewWorklist { hides, ..worklist(WorklistKind::Queue, &[&team.ann], ids, 1) }, ids).await
}

/// Confirms its one decision point, and then submits.
async fn review(team: &Team, actor: &Actor, queue: WorklistId, id: TrajectoryId) {
    let (key, point) = (within(queue, id), first_reply(team, id).await);
    let sound = vec![answer(&point, "sound", "yes")];
    team.service
        .save(actor, Save { confirm: Some(point), ..save(actor, key, sound.clone(), false) })
        .await
        .unwrap();
    assert!(team.service.record(actor, id).await.is_ok());
    team.submit(actor, key, [sound, whole("complete")].concat()).await;
}

async fn opening_for_ann(team: &Team, ids: &[TrajectoryId]) -> Vec<bool> {
    let mut all = Vec::new();
    for id in ids {
        let refused = refusal(team.service.record(&team.ann, *id).await);
        assert!(matches!(refused, None | Some(Forbidden)));
        all.push(refused.is_none());
    }
    all
}

async fn what_is_hidden_of_a_conversation_is_hidden_of_its_traces(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, &team.ann);
    let traces = chats(&team).await;
    let joined = join(&team, None).await;
    without_hindsight(&team, &joined[..1], false).await;
    assert!(!format!("{:?}", service.record(ann, joined[0]).await.unwrap().story).contains("Refund"));
    assert_eq!(refusal(service.record(ann, traces[1]).await), Some(Forbidden));
    assert_eq!(refusal(service.source(ann, traces[1], None).await), Some(Forbidden));
    let row = service.listed(ann, traces[1]).await.unwrap();
    assert_eq!((row.outcome, &*row.summary.task_text), (Outcome::Unknown, ""));
    let search = Filter { q: Some("refund".to_owned()), ..Filter::default() };
    assert_eq!(service.matching_ids(ann, &search).await.unwrap(), []);
    assert!(
        service.record(ann, traces[2]).await.is_ok() && service.record(&team.bo, traces[1]).await.is_ok()
    );

    let mut later = step_line(1);
    later["conversation_id"] = "a".into();
    let unread =
        service.receive_steps(&team.lead, later.to_string().into(), Some("chats".to_owned())).await.unwrap();
    assert_eq!(refusal(service.record(ann, unread.trajectories[0]).await), Some(Forbidden));

    // Nor does it open through another queue, or in another run.
    let plain = team.queue(&[ann], &[traces[0], traces[2]], 1).await;
    assert_eq!(service.next_trajectory(ann, plain).await.unwrap(), Some(traces[2]));
    assert_eq!(refusal(service.record(ann, traces[0]).await), Some(Forbidden));
    let elsewhere = team.add_run("new name", [turn("a", &["Hello", "Refund it", "Thanks"])]).await;
    assert_eq!(refusal(service.record(ann, elsewhere[0]).await), Some(Forbidden));
    without_hindsight(&team, &joined[1..], true).await;
    assert_eq!(refusal(service.report(ann, "chats", Damaged::Included).await), Some(NotFound));
}

async fn what_is_hidden_of_a_trace_is_hidden_of_its_conversation(db: TestDatabase) {
    let team = Team::new(db).await;
    let traces = chats(&team).await;
    without_hindsight(&team, &traces[1..2], false).await;
    let joined = join(&team, None).await;
    assert_eq!(refusal(team.service.record(&team.ann, joined[0]).await), Some(Forbidden));
    assert!(team.service.record(&team.ann, joined[1]).await.is_ok());
}

async fn traces_of_one_conversation_open_in_turn(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, &team.ann);
    chats(&team).await;
    let mut traces = team.add_run("chats", [turn("a", &["Hello", "Refund it", "Thanks"])]).await;
    traces.extend(team.add_run("other", [turn("a", &["Hi"])]).await);
    let backwards = [traces[1], traces[0]];
    let new = NewWorklist { hides: FUTURE, ..worklist(WorklistKind::Round, &[ann, &team.bo], &backwards, 2) };
    let round = stopping(&team, new, &backwards).await;
    assert_eq!(opening_for_ann(&team, &traces).await, [true, false, true, false, true]);
    let search = Filter { q: Some("refund".to_owned()), ..Filter::default() };
    assert_eq!(service.matching_ids(ann, &search).await.unwrap(), []);
    assert_eq!(service.next_trajectory(ann, round).await.unwrap(), Some(traces[0]));

    review(&team, ann, round, traces[0]).await;
    assert_eq!(opening_for_ann(&team, &traces).await, [true, true, true, false, true]);
    assert_eq!(service.next_trajectory(ann, round).await.unwrap(), Some(traces[1]));
    review(&team, ann, round, traces[1]).await;
    assert_eq!(opening_for_ann(&team, &traces).await, [true; 5]);
    assert_eq!(service.next_trajectory(ann, round).await.unwrap(), None);
}

async fn a_conversation_opens_before_its_traces(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, &team.ann);
    let (trace, joined) = (chats(&team).await[1], join(&team, None).await[0]);
    let of_trace = without_hindsight(&team, &[trace], false).await;
    let new = worklist(WorklistKind::Queue, &[ann], &[joined], 1);
    let of_whole =
        stopping(&team, NewWorklist { name: "Whole".to_owned(), hides: FUTURE, ..new }, &[joined]).await;
    assert_eq!(opening_for_ann(&team, &[joined, trace]).await, [true, false]);
    let told = service.next_trajectory(ann, of_trace).await.unwrap_err();
    assert!(told.kind == Conflict && told.message.en.contains("“Whole”"), "{told}");
    assert_eq!(refusal(service.grading(ann, trace, Some(of_trace), None).await), Some(Forbidden));
    review(&team, ann, of_whole, joined).await;
    assert_eq!(service.next_trajectory(ann, of_trace).await.unwrap(), Some(trace));
    assert!(!format!("{:?}", service.record(ann, trace).await.unwrap().story).contains("Refund"));
}

async fn a_colleagues_review_opens_the_next_trace(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann, bo) = (&team.service, &team.ann, &team.bo);
    let traces = &chats(&team).await[..2];
    let new = NewWorklist { hides: FUTURE, ..worklist(WorklistKind::Queue, &[ann, bo], traces, 1) };
    let queue = stopping(&team, new, traces).await;
    assert_eq!(service.next_trajectory(bo, queue).await.unwrap(), Some(traces[0]));
    assert_eq!(refusal(service.next_trajectory(ann, queue).await), Some(Conflict));
    review(&team, bo, queue, traces[0]).await;
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(traces[1]));
    assert_eq!(opening_for_ann(&team, traces).await, [false, true]);
    service.send_back(&team.lead, queue, traces[0], id(bo), "Look again").await.unwrap();
    review(&team, ann, queue, traces[1]).await;
}

async fn a_skipped_record_closes(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, &team.ann);
    let traces = &chats(&team).await[..2];
    let queue = without_hindsight(&team, traces, false).await;
    service.save(ann, save(ann, within(queue, traces[0]), whole("complete"), false)).await.unwrap();
    service.skip(ann, queue, traces[0], "Not my field").await.unwrap();
    assert_eq!(opening_for_ann(&team, traces).await, [false, true]);
}

async fn make_gold(team: &Team, id: TrajectoryId) {
    let round = team.round(&[&team.bo, &team.cy], &[id]).await;
    team.submit(&team.bo, within(round, id), whole("failed")).await;
    team.submit(&team.cy, within(round, id), whole("complete")).await;
    team.service.reveal(&team.lead, round).await.unwrap();
    team.decide(round, id, answer("", "completion", "failed"), Difference::Slip).await.unwrap();
}

async fn the_other_traces_of_a_trace_that_may_be_gold_are_closed(db: TestDatabase) {
    let team = Team::new(db).await;
    let traces = chats(&team).await;
    make_gold(&team, traces[0]).await;
    let new = worklist(WorklistKind::Queue, &[&team.ann], &traces[2..], 1);
    stopping(&team, NewWorklist { gold_share: 0.5, hides: FUTURE, ..new }, &traces[2..]).await;
    assert_eq!(opening_for_ann(&team, &traces).await, [false; 3]);
    assert_eq!(team.service.list(&team.ann, &Filter::default()).await.unwrap().total, 3);
}

async fn the_traces_of_gold_are_as_closed_as_the_others(db: TestDatabase) {
    let team = Team::new(db).await;
    let traces = chats(&team).await;
    let joined = join(&team, None).await;
    make_gold(&team, joined[0]).await;
    let new = NewWorklist { gold_share: 0.5, ..worklist(WorklistKind::Queue, &[&team.ann], &joined[1..], 1) };
    team.service.create_worklist(&team.lead, new).await.unwrap();
    for trace in traces {
        assert_eq!(refusal(team.service.record(&team.ann, trace).await), Some(Forbidden));
        assert_eq!(team.service.listed(&team.ann, trace).await.unwrap().summary.task_text, "");
    }
    assert_eq!(team.service.list(&team.ann, &Filter::default()).await.unwrap().total, 5);
}
