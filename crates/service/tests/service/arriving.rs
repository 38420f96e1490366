//! Live trajectories: one that is still arriving is not damaged, drawn or judged.

use serde_json::{Value, json};
use stepmark_analysis::report::Ruling;
use stepmark_model::Protocol::OpenAi;
use stepmark_model::{ErrorKind, Filter, JudgingState, TrajectoryId};
use stepmark_service::{Actor, Arrival, Damaged, JobRequest};
use stepmark_store::testing::TestDatabase;

use crate::judging::*;
use crate::team::*;

stepmark_store::on_both_databases!(
    a_gap_is_damage_only_once_it_has_ended,
    a_judge_takes_each_as_it_ends_and_again_if_it_grows,
    live_judging_keeps_to_its_share_and_its_daily_cap,
);

async fn send(team: &Team, records: impl IntoIterator<Item = Value>) {
    team.service.receive_steps(&team.lead, lines(records).into(), Some("live".into())).await.unwrap();
    team.service.report(&Actor::Operator, "live", Damaged::Included).await.unwrap();
}

async fn fall_silent(team: &Team) {
    team.db.run_sql("UPDATE trajectories SET updated_at = updated_at - 601000; UPDATE judgings SET created_at = created_at - 601000").await;
    team.service.report(&Actor::Operator, "live", Damaged::Included).await.unwrap();
}

async fn a_gap_is_damage_only_once_it_has_ended(db: TestDatabase) {
    let team = Team::new(db).await;
    let standing = async || {
        let counts = team.service.run_counts(&team.lead, "live", Damaged::Included).await.unwrap();
        (
            team.service.record(&team.lead, TrajectoryId(1)).await.unwrap().arrival,
            counts.damaged,
            counts.whole,
        )
    };
    send(&team, [1, 3].map(step_line)).await;
    assert_eq!(standing().await, (Arrival::AwaitsParts, 0, false));
    assert_eq!(team.gate("live", None, Some(0.5)).await.ruling, Ruling::Undecided);
    send(&team, [step_line(2)]).await;
    assert_eq!(standing().await, (Arrival::UnderWay, 0, true));
    let (service, live) = (&team.service, &Filter::of_run("live"));
    let to_queue = async || service.matches_to_queue(&team.lead, live).await.unwrap().len();
    assert!(service.listed(&team.lead, TrajectoryId(1)).await.unwrap().is_arriving);
    assert_eq!(to_queue().await, 0);
    let doubts = team.gate("live", None, Some(0.5)).await.doubts;
    assert!(doubts.iter().any(|doubt| doubt.message.en.contains("still arriving: 1")), "{doubts:?}");
    send(&team, [step_line(5)]).await;
    fall_silent(&team).await;
    assert_eq!(to_queue().await, 1);
    assert_eq!(standing().await, (Arrival::Ended, 1, false));
}

async fn a_judge_takes_each_as_it_ends_and_again_if_it_grows(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, .. } = &bench.team;
    send(&bench.team, [step_line(1)]).await;
    let judge = bench.judge("Manners", &[]).await;
    let at_once = job(JobRequest::Judge(judge), "live");
    assert_eq!(service.plan_judging(lead, &at_once).await.unwrap().arriving, 1);
    assert_eq!(refusal(service.start_judging(lead, &at_once, None).await), Some(ErrorKind::Invalid));
    let id = service.watch_run(lead, judge, "live", 1.0, 1_000_000).await.unwrap();
    assert_eq!(refusal(service.watch_run(lead, judge, "live", 0.5, 9).await), Some(ErrorKind::Invalid));
    let said = async || {
        service.sample_live_traffic().await.unwrap();
        bench.finish(id).await;
        bench.labels(TrajectoryId(1)).await
    };
    send(&bench.team, [step_line(2)]).await;
    assert!(said().await.is_empty());
    fall_silent(&bench.team).await;
    assert_eq!(said().await, ["completion=complete"]);

    send(&bench.team, [json!({"session_id": "s", "step_id": 3, "content": "Go away"})]).await;
    assert!(said().await.is_empty(), "its answer was to a shorter trajectory");
    fall_silent(&bench.team).await;
    assert_eq!((said().await, bench.model.requests().len()), (vec!["completion=failed".to_owned()], 2));
    send(&bench.team, [json!({"session_id": "s", "reward": 0})]).await;
    assert_eq!(said().await.len(), 1);
    send(&bench.team, [json!({"session_id": "s", "final_answer": "No"})]).await;
    assert!(said().await.is_empty(), "it has as many steps, and more to read");
}

async fn live_judging_keeps_to_its_share_and_its_daily_cap(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, db, .. } = &bench.team;
    let ended = |number: usize| {
        step_log(
            &number.to_string(),
            json!({"session_id": number.to_string(), "instruction": number.to_string(), "reward": 1}),
        )
    };
    send(&bench.team, [ended(0)]).await;
    db.run_sql("UPDATE trajectories SET updated_at = updated_at - 1000").await;
    let id = service.watch_run(lead, bench.judge("Manners", &[]).await, "live", 0.5, 15_000).await.unwrap();
    send(&bench.team, (1..=40).map(ended)).await;
    assert_eq!(service.matching_ids(lead, &Filter::of_run("live")).await.unwrap().len(), 41);
    service.sample_live_traffic().await.unwrap();
    assert_eq!(bench.finish(id).await.counts.progress().total, 0, "late spans may yet come");
    fall_silent(&bench.team).await;
    service.sample_live_traffic().await.unwrap();
    let today = bench.finish(id).await;
    assert!(
        (18..=22).contains(&today.counts.progress().total) && today.counts.waiting > 0,
        "{:?}",
        today.counts
    );
    assert!(today.state == JudgingState::Watching && today.judging.tokens.total() <= 15_000);
    assert!(today.judging.reason.unwrap().en.contains("Today's cap"));
    db.run_sql("UPDATE judgings SET day = day - 1, not_before = 0").await;
    assert!(bench.finish(id).await.counts.judged > today.counts.judged);
}
