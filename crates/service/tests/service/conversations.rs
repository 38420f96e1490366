use serde_json::{Value, json};
use stepmark_model::ErrorKind::{Forbidden, Invalid};
use stepmark_model::{Answer, Filter, Outcome, Removal, SpanKind, TrajectoryId, plain_text};
use stepmark_service::{Damaged, ExportKind, ExportOptions, Feedback, ImportOptions, Joining};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_conversation_is_queued_and_graded_as_one,
    joining_again_adds_later_traces_until_people_work_on_it,
    feedback_reaches_a_conversation_by_its_trace_or_by_its_id,
    a_conversation_that_is_still_arriving_is_left_out,
    it_is_redacted_with_its_traces_and_outlives_them,
    it_is_no_more_whole_than_its_traces_were,
);

const JOINED: &str = "chats (conversations)";

/// The record of the last of `turns`, which repeats those before it.
pub fn turn(conversation: &str, turns: &[&str]) -> Value {
    let exchange = |said| {
        [
            json!({"role": "user", "content": said}),
            json!({"role": "assistant", "content": format!("Re: {said}")}),
        ]
    };
    json!({"conversation_id": conversation, "reward": 1, "messages": Vec::from_iter(turns.iter().flat_map(exchange))})
}

/// Two traces of the conversation `a`, and one of `b`.
pub async fn chats(team: &Team) -> Vec<TrajectoryId> {
    let records = [turn("a", &["Hello"]), turn("a", &["Hello", "Refund it"]), turn("b", &["Bye"])];
    team.add_run("chats", records).await
}

pub async fn join(team: &Team, only: Option<&str>) -> Vec<TrajectoryId> {
    team.service.join_conversations(&team.lead, "chats", only).await.unwrap().trajectories
}

async fn requests(team: &Team, id: TrajectoryId) -> Vec<String> {
    let record = team.service.record(&team.lead, id).await.unwrap();
    let spans = record.story.nodes.iter().map(|node| &node.span);
    spans.filter(|span| span.kind == SpanKind::User).map(|span| plain_text(&span.body)).collect()
}

async fn a_conversation_is_queued_and_graded_as_one(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, lead) = (&team.service, &team.lead);
    chats(&team).await;
    team.add_run("chats", [step_log("alone", json!({}))]).await;
    assert_eq!(refusal(service.join_conversations(&team.ann, "chats", None).await), Some(Forbidden));
    assert!(service.may_join_conversations(lead, "chats").await.unwrap());
    assert_eq!(
        service.preview_joining(lead, "chats", None).await.unwrap(),
        Joining { run: JOINED.to_owned(), conversations: 2, traces: 3, outside: 1, ..Joining::default() }
    );
    let joined = join(&team, None).await;
    assert_eq!(requests(&team, joined[0]).await, ["Hello", "Refund it"]);
    assert_eq!(service.record(lead, joined[0]).await.unwrap().problems, []);
    assert_eq!(team.standing(lead, joined[0]).await.0, Outcome::Unknown);
    assert_eq!(
        service.source(lead, joined[0], Some("t2")).await.unwrap()[0],
        turn("a", &["Hello", "Refund it"])
    );
    assert!(!service.may_join_conversations(lead, JOINED).await.unwrap());
    assert_eq!(refusal(service.join_conversations(lead, JOINED, None).await), Some(Invalid));

    let queue = team.queue(&[&team.ann], &joined, 1).await;
    let next = service.next_trajectory(&team.ann, queue).await.unwrap().unwrap();
    team.submit(&team.ann, within(queue, next), whole("failed")).await;
    let failed = async |run| {
        let filter = Filter { outcome: Some(Outcome::Failed), ..Filter::of_run(run) };
        service.matching_ids(lead, &filter).await.unwrap()
    };
    assert_eq!((failed(JOINED).await, failed("chats").await), (vec![next], vec![]));

    let exported = team.exported(ExportKind::Trajectories, ExportOptions::default()).await;
    let line =
        exported.lines().find(|line| line.contains(r#""source_id":"a""#)).unwrap().replace(JOINED, "copy");
    assert_eq!(team.import_as(lead, "copy.jsonl", &line).await.unwrap().problems, []);
    let copy = service.matching_ids(lead, &Filter::of_run("copy")).await.unwrap()[0];
    assert_eq!(
        service.record(lead, copy).await.unwrap().story,
        service.record(lead, joined[0]).await.unwrap().story
    );
}

async fn joining_again_adds_later_traces_until_people_work_on_it(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run(JOINED, [step_log("unrelated", json!({}))]).await;
    chats(&team).await;
    let (joined, at_once) = tokio::join!(join(&team, Some("a")), join(&team, Some("a")));
    assert_eq!(joined, at_once);
    let [first] = joined.try_into().unwrap();
    assert_eq!(team.service.listed(&team.lead, first).await.unwrap().run, "chats (conversations, 2)");
    team.add_run("chats", [turn("a", &["Hello", "Refund it", "Thanks"])]).await;
    assert_eq!(join(&team, None).await[0], first);
    assert_eq!(requests(&team, first).await, ["Hello", "Refund it", "Thanks"]);

    team.submit(&team.ann, alone(first), whole("complete")).await;
    team.add_run("chats", [turn("a", &["Hello", "Refund it", "Thanks", "It never came"])]).await;
    let preview = team.service.preview_joining(&team.lead, "chats", None).await.unwrap();
    assert_eq!((preview.conversations, preview.up_to_date, preview.worked_on), (0, 1, 1));
    assert_eq!(join(&team, None).await.len(), 2);
    assert_eq!(requests(&team, first).await.len(), 3);
    let record = team.service.record(&team.ann, first).await.unwrap();
    assert_eq!(team.service.origin_of_conversation(&record).await.unwrap().unwrap().later_traces, 1);
    let report = team.service.report(&team.lead, &record.about.run, Damaged::Included).await.unwrap();
    assert_eq!(report.not_whole_because.len(), 1);
}

async fn feedback_reaches_a_conversation_by_its_trace_or_by_its_id(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, lead) = (&team.service, &team.lead);
    let trace = |id: &str, conversation: &str| {
        step_log(id, json!({"session_id": id, "conversation_id": conversation}))
    };
    let traces = team.add_run("chats", [trace("a", "a"), trace("b1", "b")]).await;
    let joined = join(&team, None).await;
    let send = async |id: &str| {
        let feedback =
            Feedback { trace_id: id.to_owned(), value: "thumbs_down".into(), ..Feedback::default() };
        service.receive_feedback(lead, feedback).await.unwrap()
    };
    assert_eq!((send("a").await, send("b").await), (traces[0], joined[1]));
    for _twice in 0..2 {
        join(&team, None).await;
        let disliked = Filter { flag: Some("negative_feedback".to_owned()), ..Filter::of_run(JOINED) };
        assert_eq!(service.matching_ids(lead, &disliked).await.unwrap(), joined);
        assert_eq!(service.record(lead, joined[0]).await.unwrap().story.head.feedback.len(), 1);
    }
}

async fn a_conversation_that_is_still_arriving_is_left_out(db: TestDatabase) {
    let team = Team::new(db).await;
    let mut step = step_line(1);
    step["conversation_id"] = "a".into();
    team.service.receive_steps(&team.lead, step.to_string().into(), Some("chats".to_owned())).await.unwrap();
    let preview = team.service.preview_joining(&team.lead, "chats", None).await.unwrap();
    assert_eq!((preview.conversations, preview.arriving), (0, 1));
    assert_eq!(join(&team, None).await, []);
    assert_eq!(team.service.facets(&team.lead).await.unwrap().runs, ["chats"]);
}

async fn it_is_redacted_with_its_traces_and_outlives_them(db: TestDatabase) {
    let team = Team::new(db).await;
    let (id, said) = ("kim@example.com", "I am kim@example.com");
    team.add_run("chats", [turn(id, &[said]), turn(id, &[said, "Refund it"])]).await;
    let joined = join(&team, None).await;
    team.service.redact_run(&team.lead, "chats", &[]).await.unwrap();
    assert!(!team.exported(ExportKind::Trajectories, ExportOptions::default()).await.contains(id));
    let options = ImportOptions { run: Some("chats".to_owned()), redact: true, ..ImportOptions::default() };
    team.import_with(options, &lines([turn(id, &[said, "Refund it", "Thanks"])])).await;
    assert_eq!(join(&team, None).await, joined);
    let typed = Answer { note: format!("It is {id}"), ..answer("", "completion", "failed") };
    team.submit(&team.ann, alone(joined[0]), vec![typed, answer("", "process", "good")]).await;
    assert!(
        !format!("{:?}", team.service.reviews(&team.lead, joined[0]).await.unwrap()[0].first).contains(id)
    );
    let removal = Removal { run: Some("chats".to_owned()), ..Removal::default() };
    assert_eq!(team.service.preview_removal(&team.lead, &removal).await.unwrap().joined_run.unwrap(), JOINED);
    team.delete_run("chats", &[]).await;
    assert_eq!(requests(&team, joined[0]).await, ["I am <EMAIL_1>", "Refund it", "Thanks"]);
}

async fn it_is_no_more_whole_than_its_traces_were(db: TestDatabase) {
    let team = Team::new(db).await;
    let traces = chats(&team).await;
    let is_whole = async || {
        let report = team.service.report(&team.lead, JOINED, Damaged::Included).await.unwrap();
        report.not_whole_because.is_empty()
    };
    let first = join(&team, Some("a")).await[0];
    team.submit(&team.ann, alone(traces[2]), whole("complete")).await;
    team.delete_run("chats", &[]).await;
    assert!(is_whole().await);
    join(&team, None).await;
    assert!(!is_whole().await);

    chats(&team).await;
    join(&team, None).await;
    assert!(is_whole().await);
    assert_eq!(requests(&team, first).await, ["Hello", "Refund it"]);
}
