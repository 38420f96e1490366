//! A run is restricted from its first record.

use serde_json::{Value, json};
use stepmark_model::ErrorKind::{Forbidden, NotFound};
use stepmark_model::{Act, GroupId, Result, Thing, ThingKind, TokenLimits, TrajectoryId, Verb};
use stepmark_service::otlp_http::{Encoding, Signal};
use stepmark_service::{Actor, ImportOptions};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_rule_restricts_runs_that_are_there_that_arrive_and_that_are_renamed,
    a_list_is_not_taken_for_one_pattern,
    a_run_made_during_a_request_is_not_read_by_it,
    a_name_stays_restricted_after_a_rename_or_a_deletion,
    a_trace_is_closed_until_it_names_its_run,
    a_token_restricts_what_it_sends_and_never_widens,
    an_outsider_sends_live_but_imports_no_file,
    joined_conversations_follow_their_run,
    an_outsider_cannot_move_a_trace_into_the_open,
);

fn one() -> [Value; 1] {
    [step_log("a", json!({}))]
}

async fn send(team: &Team, actor: &Actor, run: &str) -> Result<TrajectoryId> {
    let step = json!({"session_id": run, "step_id": 1, "action": "look_up"}).to_string();
    let received =
        team.reached_by(actor).await.receive_steps(actor, step.into(), Some(run.to_owned())).await?;
    Ok(received.trajectories[0])
}

async fn rename(team: &Team, run: &str, name: &str) {
    let act = Act { name: name.to_owned(), ..Verb::Rename.into() };
    team.service.manage(&team.admin, &Thing::new(ThingKind::Run, run), act).await.unwrap();
}

async fn groups_of(team: &Team, run: &str) -> Option<Vec<String>> {
    team.service.restricted_to(&team.admin, run).await.unwrap()
}

async fn add_rule(team: &Team, pattern: &str, groups: &[GroupId]) -> Vec<String> {
    team.service.add_restriction_rule(&team.admin, pattern, &groups.iter().copied().collect()).await.unwrap()
}

async fn a_list_is_not_taken_for_one_pattern(db: TestDatabase) {
    let team @ Team { service, admin, .. } = &Team::new(db).await;
    let groups = [team.group("inside", &[]).await].into();
    for list in ["a-*, b-*", "甲、乙", "a;b"] {
        let limits = TokenLimits { runs: vec![list.to_owned()], ..TokenLimits::default() };
        assert!(service.create_token(admin, id(admin), "t", limits).await.is_err(), "{list}");
        assert!(service.add_restriction_rule(admin, list, &groups).await.is_err(), "{list}");
    }
    team.add_run("a, b", [step_log("t", json!({}))]).await;
    assert_eq!(service.add_restriction_rule(admin, "a? b", &groups).await.unwrap(), ["a, b"]);
}

async fn a_rule_restricts_runs_that_are_there_that_arrive_and_that_are_renamed(db: TestDatabase) {
    let team = Team::new(db).await;
    let bank = team.group("bank", &[&team.ann]).await;
    for run in ["Bank-1", "shop", "spare"] {
        team.add_run(run, one()).await;
    }
    assert_eq!(add_rule(&team, "bank-*", &[bank]).await, ["Bank-1"]);
    assert_eq!(add_rule(&team, "bank-*", &[bank]).await, [""; 0], "twice is once");
    team.add_run("bank-2", one()).await;
    rename(&team, "spare", "bank-3").await;
    assert_eq!(team.runs_of(&team.bo).await, ["shop"]);
    assert_eq!(team.runs_of(&team.ann).await, ["bank-2", "bank-3", "shop", "Bank-1"]);

    let rule = team.service.restriction_rules(&team.admin).await.unwrap()[0].id;
    team.service.remove_restriction_rule(&team.admin, rule).await.unwrap();
    team.service.delete_group(&team.admin, bank).await.unwrap();
    assert_eq!(team.runs_of(&team.ann).await, ["shop"], "neither opens a run");
    assert_eq!(team.runs_of(&team.admin).await.len(), 4);
}

async fn a_run_made_during_a_request_is_not_read_by_it(db: TestDatabase) {
    let team = Team::new(db).await;
    add_rule(&team, "bank", &[]).await;
    let under_way = team.reached_by(&team.bo).await;
    let ids = team.add_run("bank", one()).await;
    assert_eq!(refusal(under_way.record(&team.bo, ids[0]).await), Some(NotFound));
}

async fn a_name_stays_restricted_after_a_rename_or_a_deletion(db: TestDatabase) {
    let team = Team::new(db).await;
    let bank = team.group("bank", &[&team.ann]).await;
    team.add_run("traffic", one()).await;
    team.restrict("traffic", bank).await;
    rename(&team, "traffic", "old").await;
    team.add_run("traffic", [step_log("b", json!({}))]).await;
    team.delete_run("old", &[]).await;
    team.add_run("old", one()).await;
    assert_eq!(team.runs_of(&team.ann).await, ["old", "traffic"]);
    assert_eq!(team.runs_of(&team.bo).await, [""; 0]);

    team.delete_run("traffic", &[]).await;
    team.add_run("mine", [step_log("c", json!({}))]).await;
    rename(&team, "mine", "traffic").await;
    assert_eq!(team.runs_of(&team.bo).await, [""; 0], "nor does a rename free it");

    team.service.restrict_run(&team.admin, "old", None).await.unwrap();
    team.delete_run("old", &[]).await;
    team.add_run("old", one()).await;
    assert_eq!(team.runs_of(&team.bo).await, ["old"], "once it was opened, its name is free");
}

async fn a_trace_is_closed_until_it_names_its_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let bank = team.group("bank", &[&team.ann]).await;
    add_rule(&team, "bank", &[bank]).await;
    let send_span = async |trace: u8, id: u8, parent: Option<u8>, run: Option<&str>| {
        let named =
            Vec::from_iter(run.map(|run| json!({"key": "stepmark.run", "value": {"stringValue": run}})));
        let span = json!({
            "traceId": format!("{trace:032x}"), "spanId": format!("{id:016x}"), "name": "work", "attributes": named,
            "parentSpanId": parent.map(|id| format!("{id:016x}")),
        });
        let request = json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).to_string();
        team.service.receive_otlp(&team.admin, Signal::Traces, request.into(), Encoding::Json).await.unwrap();
    };
    let opens = async |actor: &Actor, id: i64| {
        team.reached_by(actor).await.record(actor, TrajectoryId(id)).await.is_ok()
    };
    for trace in [1, 2] {
        send_span(trace, 2, Some(1), None).await;
        assert!(!opens(&team.bo, trace.into()).await);
    }
    team.service.finish_all_jobs(&team.admin).await.unwrap();
    assert_eq!([opens(&team.ann, 1).await, opens(&team.bo, 1).await], [true, false]);
    send_span(1, 1, None, Some("bank")).await;
    send_span(2, 1, None, None).await;
    team.service.finish_all_jobs(&team.admin).await.unwrap();
    assert_eq!([opens(&team.bo, 1).await, opens(&team.bo, 2).await], [false, true]);
}

async fn a_token_restricts_what_it_sends_and_never_widens(db: TestDatabase) {
    let team = Team::new(db).await;
    let [bank, shop] = [team.group("bank", &[&team.ann]).await, team.group("shop", &[&team.bo]).await];
    let token =
        team.token_of(&team.lead, TokenLimits { restricts_to: vec![bank], ..TokenLimits::default() }).await;
    add_rule(&team, "ruled", &[bank, shop]).await;
    for run in ["was open", "shop's"] {
        team.add_run(run, one()).await;
    }
    team.restrict("shop's", shop).await;
    for run in ["new", "was open", "ruled", "new"] {
        send(&team, &token, run).await.unwrap();
        assert_eq!(groups_of(&team, run).await.unwrap(), ["bank"], "{run}");
    }
    assert_eq!(refusal(send(&team, &token, "shop's").await), Some(Forbidden));
    assert_eq!(
        team.service.runs(&team.admin).await.unwrap().iter().map(|run| run.trajectories).sum::<i64>(),
        5
    );

    team.service.restrict_run(&team.admin, "new", Some([bank, shop].into())).await.unwrap();
    send(&team, &token, "new").await.unwrap();
    assert_eq!(groups_of(&team, "new").await.unwrap(), ["bank", "shop"], "an admin's choice stands");
    team.service.delete_group(&team.admin, bank).await.unwrap();
    for _ in 0..2 {
        send(&team, &token, "later").await.unwrap();
    }
    assert_eq!(groups_of(&team, "later").await, Some(Vec::new()));
}

async fn an_outsider_sends_live_but_imports_no_file(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("bank", one()).await;
    team.restrict("bank", team.group("bank", &[&team.ann]).await).await;
    for text in [lines([step_log("b", json!({}))]), "not a trajectory".to_owned()] {
        let options = ImportOptions { run: Some("bank".to_owned()), ..ImportOptions::default() };
        let service = team.reached_by(&team.lead).await;
        assert_eq!(
            refusal(service.import(&team.lead, input("more.jsonl", &text), options, |_| {}).await),
            Some(Forbidden)
        );
    }
    let counts = team.service.runs(&team.admin).await.unwrap().remove(0);
    assert_eq!((counts.trajectories, counts.whole), (1, true));
    let sent = send(&team, &team.lead, "bank").await.unwrap();
    assert_eq!(refusal(team.reached_by(&team.lead).await.record(&team.lead, sent).await), Some(NotFound));
}

async fn joined_conversations_follow_their_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let bank = team.group("bank", &[&team.ann, &team.lead]).await;
    team.add_run("chat", ["a", "b"].map(|task| step_log(task, json!({"conversation_id": "c"})))).await;
    team.restrict("chat", bank).await;
    let joined =
        team.reached_by(&team.lead).await.join_conversations(&team.lead, "chat", None).await.unwrap();
    assert_eq!((joined.trajectories.len(), team.runs_of(&team.bo).await.len()), (1, 0));
    team.service.restrict_run(&team.lead, "chat", None).await.unwrap();
    assert_eq!(team.runs_of(&team.bo).await.len(), 2);
    team.restrict(&joined.run, bank).await;
    assert_eq!(team.runs_of(&team.bo).await.len(), 0);
}

async fn an_outsider_cannot_move_a_trace_into_the_open(db: TestDatabase) {
    let team = Team::new(db).await;
    let bank = team.group("bank", &[&team.ann]).await;
    add_rule(&team, "live*", &[bank]).await;
    let unnamed = json!({"session_id": "s", "step_id": 1}).to_string();
    team.service.receive_steps(&team.admin, unnamed.into(), None).await.unwrap();
    let name_run = async |actor: &Actor, run: &str| {
        let step = json!({"session_id": "s", "step_id": 2}).to_string();
        refusal(team.reached_by(actor).await.receive_steps(actor, step.into(), Some(run.to_owned())).await)
    };
    let limited = team
        .token_of(&team.admin, TokenLimits { runs: vec!["mine".to_owned()], ..TokenLimits::default() })
        .await;
    assert_eq!([name_run(&team.lead, "mine").await, name_run(&limited, "mine").await], [Some(Forbidden); 2]);
    assert_eq!(name_run(&team.lead, "live-2").await, None, "it opens to nobody new");
    assert_eq!(team.runs_of(&team.admin).await, ["live-2"]);
}
