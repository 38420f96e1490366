use serde_json::{Value, json};
use stepmark_model::ErrorKind::{Invalid, NotFound};
use stepmark_model::{Filter, Outcome, Repetition, TrajectoryId};
use stepmark_service::otlp_http::{Encoding, Signal};
use stepmark_service::{Actor, Damaged, Feedback};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    resent_steps_are_stored_once_and_counted,
    children_follow_the_root_that_names_their_run,
    pieces_that_arrive_at_once_are_one_trajectory,
    feedback_finds_its_trace_whichever_comes_first,
    log_records_join_their_spans_whichever_comes_first,
);

const TRACE: &str = "0123456789abcdef0123456789abcdef";

async fn send_span(team: &Team, service: &str, id: u8, parent: Option<u8>, attributes: Value) {
    let pair = |(key, value): (&String, &Value)| json!({"key": key, "value": {"stringValue": value}});
    let pairs = |object: &Value| object.as_object().unwrap().iter().map(pair).collect::<Vec<_>>();
    let span = json!({
        "traceId": TRACE, "spanId": format!("{id:016x}"), "parentSpanId": parent.map(|id| format!("{id:016x}")),
        "name": "work", "attributes": pairs(&attributes),
    });
    let resource = json!({"attributes": pairs(&json!({"service.name": service}))});
    let request = json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [span]}]}]});
    let reply = team
        .service
        .receive_otlp(&team.lead, Signal::Traces, request.to_string().into(), Encoding::Json)
        .await;
    assert_eq!(reply.unwrap(), b"{}");
}

async fn resent_steps_are_stored_once_and_counted(db: TestDatabase) {
    let team = Team::new(db).await;
    for last in 1..=20 {
        let body = lines((1..=last).map(step_line)).into();
        let received = team.service.receive_steps(&team.lead, body, None).await.unwrap();
        assert_eq!((received.trajectories, received.duplicates), (vec![TrajectoryId(1)], last - 1));
    }
    let record = team.service.record(&team.ann, TrajectoryId(1)).await.unwrap();
    assert_eq!((record.story.summary.steps, &*record.about.run), (20, "live"));
    assert_eq!(record.about.repetition, Repetition { records: 20, duplicates: 190 });
    assert_eq!(
        refusal(team.service.receive_steps(&team.lead, b"{\"a\": 1}".into(), None).await),
        Some(Invalid)
    );
}

async fn damaged_in(team: &Team, run: &str) -> i64 {
    team.service.report(&Actor::Operator, run, Damaged::Included).await.unwrap().counts.damaged
}

async fn children_follow_the_root_that_names_their_run(db: TestDatabase) {
    let team = Team::new(db).await;
    send_span(&team, "agent", 2, Some(1), json!({})).await;
    send_span(&team, "tools", 3, Some(2), json!({})).await;
    let so_far = team.service.report(&Actor::Operator, "agent", Damaged::Included).await.unwrap().counts;
    assert_eq!((so_far.damaged, so_far.whole), (0, false));

    let named = json!({"stepmark.run": "v2", "stepmark.task": "t", "stepmark.reward": "1"});
    send_span(&team, "agent", 1, None, named).await;
    send_span(&team, "agent", 4, Some(1), json!({})).await;
    assert_eq!(damaged_in(&team, "v2").await, 0);
    assert_eq!(team.service.facets(&team.ann).await.unwrap().runs, ["v2"]);
    let rows = team.service.list(&team.ann, &Filter::default()).await.unwrap().rows;
    assert_eq!(
        rows.iter().map(|row| (row.task.as_deref(), row.outcome)).collect::<Vec<_>>(),
        [(Some("t"), Outcome::Passed)]
    );
    assert_eq!(team.service.record(&team.ann, rows[0].id).await.unwrap().story.nodes.len(), 4);
}

async fn feedback_finds_its_trace_whichever_comes_first(db: TestDatabase) {
    let team = Team::new(db).await;
    let give = async |run: Option<&str>, value: Value| {
        let feedback = Feedback {
            trace_id: TRACE.to_uppercase(),
            run: run.map(Into::into),
            value,
            ..Feedback::default()
        };
        team.service.receive_feedback(&team.lead, feedback).await
    };
    assert_eq!(refusal(give(None, json!(false)).await), Some(NotFound));
    let id = give(Some("v2"), json!(false)).await.unwrap();
    send_span(&team, "agent", 1, None, json!({})).await;
    for _retry in 0..2 {
        assert_eq!(give(None, json!("thumbs_down")).await.unwrap(), id);
    }
    let record = team.service.record(&team.ann, id).await.unwrap();
    let given: Vec<_> =
        record.story.head.feedback.iter().map(|score| (&*score.value, score.number)).collect();
    assert_eq!((given, &*record.about.format), (vec![("false", Some(0.0)), ("thumbs_down", None)], "otlp"));
}

async fn pieces_that_arrive_at_once_are_one_trajectory(db: TestDatabase) {
    let team = Team::new(db).await;
    let send =
        async |step: Value| team.service.receive_steps(&team.lead, step.to_string().into(), None).await;
    for session in 0..10 {
        let unnamed = send(json!({"session_id": session, "step_id": 1}));
        let (one, other) =
            tokio::join!(unnamed, send(json!({"session_id": session, "step_id": 2, "run": "v2"})));
        assert_eq!(one.unwrap().trajectories, other.unwrap().trajectories);
    }
    assert_eq!(team.service.facets(&team.ann).await.unwrap().runs, ["v2"]);
    assert_eq!(refusal(send(json!({"session_id": 1, "action": "poll"})).await), Some(Invalid));
}

async fn log_records_join_their_spans_whichever_comes_first(db: TestDatabase) {
    let team = Team::new(db).await;
    let text = |key: &str, value: &str| json!({"key": key, "value": {"stringValue": value}});
    let reply = json!({"key": "message", "value": {"kvlistValue": {"values": [text("role", "assistant"), text("content", "Lyon.")]}}});
    for (number, logs_first) in [(1, true), (2, false)] {
        let (trace, span) = (format!("{number:032x}"), "00000000000000a1");
        let record = |event: &str, field: Value| json!({"traceId": trace, "spanId": span, "eventName": event, "body": {"kvlistValue": {"values": [field]}}});
        let records = [
            record("gen_ai.user.message", text("content", "Where?")),
            record("gen_ai.choice", reply.clone()),
            record("app.started", text("a", "b")),
        ];
        let logs = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]});
        let call = json!({"traceId": trace, "spanId": span, "name": "chat", "attributes": [text("gen_ai.operation.name", "chat"), text("stepmark.run", "named")]});
        let spans = json!({"resourceSpans": [{"scopeSpans": [{"spans": [call]}]}]});
        let mut requests = [(Signal::Logs, &logs), (Signal::Traces, &spans), (Signal::Logs, &logs)];
        requests.rotate_left(usize::from(!logs_first));
        for (signal, body) in requests {
            let reply =
                team.service.receive_otlp(&team.lead, signal, body.to_string().into(), Encoding::Json).await;
            assert_eq!(reply.unwrap(), b"{}");
        }
    }
    team.service.finish_all_jobs(&team.lead).await.unwrap();
    let rows = team.service.list(&team.lead, &Filter::default()).await.unwrap().rows;
    let found = Vec::from_iter(
        rows.iter().map(|row| (&*row.run, &*row.summary.task_text, row.summary.steps, row.damaged)),
    );
    assert_eq!(found, [("named", "Where?", 2, false); 2]);
}
