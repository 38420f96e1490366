//! A judge against people, a better version of it, and what its approval lets it decide.

use stepmark_analysis::judging::{Split, Standing};
use stepmark_analysis::report::Ruling;
use stepmark_model::Protocol::OpenAi;
use stepmark_model::{
    Draw, EndpointSettings, ErrorKind, Filter, Lang, Outcome, Phrase, Thing, ThingKind, TrajectoryId, Verb,
    WorklistKind,
};
use stepmark_service::{Damaged, ExportKind, ExportOptions, JobRequest, NewJudging, NewWorklist, Repair};
use stepmark_store::testing::TestDatabase;

use crate::judging::*;
use crate::team::*;

stepmark_store::on_both_databases!(
    a_better_version_is_tried_on_the_held_out_verdicts,
    what_the_judge_steered_gives_no_rate,
    a_sample_does_not_speak_for_what_came_later,
    a_judge_cannot_sway_the_sample_that_corrects_it,
    a_judges_count_is_compared_only_beside_peoples_sample,
    it_decides_only_once_approved_and_only_what_is_unknown,
);

async fn a_better_version_is_tried_on_the_held_out_verdicts(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, .. } = &bench.team;
    bench.team.add_run("shop", shop(144)).await;
    let first = bench.judge("Manners", &[]).await;
    bench.run(JobRequest::Judge(first), "shop").await;
    let report = service.judge_report(lead, first).await.unwrap();
    assert!(matches!(report.checks[0].1.standing, Standing::NeedsVerdicts(_)));
    assert!(report.rates[0].corrected.is_none() && report.rates[0].needs_sample);

    let queue = service.queue_sample(lead, first, "shop", Lang::En).await.unwrap();
    assert_eq!(service.queue_sample(lead, first, "shop", Lang::En).await.unwrap(), queue);
    bench.review_all(queue).await;
    let report = service.judge_report(lead, first).await.unwrap();
    let check = &report.checks[0].1;
    assert!(matches!(check.standing, Standing::Worse(_)), "{check:?}");
    assert!(check.precision.unwrap().0.share == 1.0 && check.recall.unwrap().0.share < 0.8);
    assert_eq!(check.pairing.unwrap().people_with_each_other.share, 1.0);
    // The judge alone passes two thirds, and the truth is four ninths.
    let (rate, found) = (&report.rates[0], report.rates[0].corrected.clone().unwrap());
    assert_eq!((rate.passed, rate.needs_sample, found.uses_judge, found.verdicts), (96, false, true, 110));
    assert!(found.ci.0 < 4.0 / 9.0 && 4.0 / 9.0 < found.ci.1 && found.ci.1 < 0.6, "{found:?}");

    // The plain count would pass this gate, and its check is a doubt in any case.
    service.approve_judge(lead, first, &report.fingerprint).await.unwrap();
    let counts = service.run_counts(lead, "shop", Damaged::Included).await.unwrap();
    let between = (found.rate + counts.passed as f64 / 144.0) / 2.0;
    assert!(found.rate < between);
    assert_eq!(bench.team.gate("shop", None, Some(between)).await.ruling, Ruling::Blocked);
    assert_eq!(bench.team.gate("shop", None, Some(0.1)).await.ruling, Ruling::Undecided);
    service.withdraw_judge(lead, first).await.unwrap();

    let differing = service.differing(lead, first).await.unwrap();
    let is_for_development =
        |task: &Option<String>| Split::of(task.as_deref(), Default::default()) == Split::Development;
    assert!(!differing.is_empty() && differing.iter().all(|each| is_for_development(&each.trajectory.task)));
    let anchor = Repair::Anchor(Phrase::written_in(Lang::En, "A bare no fails too.").into());
    let second = service.repair_for_judge(lead, first, "completion", "failed", anchor).await.unwrap();
    bench.model.script(|request| {
        let is_curt = request.text().contains("A bare no fails too.") && request.text().contains("\nNo\n");
        if is_curt { request.reply(says("failed", &[])) } else { honest(request) }
    });
    assert!(matches!(
        service.judge_report(lead, second).await.unwrap().checks[0].1.standing,
        Standing::NeedsJudging(_)
    ));
    bench.run(JobRequest::Judge(second), "shop").await;
    let report = service.judge_report(lead, second).await.unwrap();
    let (before, [old, new]) = report.beside.unwrap();
    assert_eq!(
        (before.id, old.drawn, old.recall, new.recall.unwrap().0.share),
        (first, new.drawn, check.recall, 1.0)
    );
    assert!(matches!(report.checks[0].1.standing, Standing::AsGood(_)), "{:?}", report.checks[0].1);

    // Pinning what the curt ones say makes them examples, and so no test of the version that has it.
    let example = Repair::Example(Phrase::written_in(Lang::En, "No").into(), TrajectoryId(1));
    let third = service.repair_for_judge(lead, second, "completion", "failed", example).await.unwrap();
    bench.run(JobRequest::Judge(third), "shop").await;
    assert!(service.judge_report(lead, third).await.unwrap().checks[0].1.drawn < new.drawn);
}

async fn a_judge_cannot_sway_the_sample_that_corrects_it(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, ann, db, .. } = &bench.team;
    let ids = bench.team.add_run("shop", shop(18)).await;
    let judge = bench.judge("Manners", &[]).await;
    let new = NewJudging { limit: Some(9), ..job(JobRequest::Judge(judge), "shop") };
    bench.finish(service.start_judging(lead, &new, None).await.unwrap()).await;
    let draw =
        Some(Draw { filter: Filter::of_run("shop"), top_share: 0.0, sample_share: 1.0, ..Draw::default() });
    let queue = service
        .create_worklist(lead, NewWorklist { draw, ..worklist(WorklistKind::Queue, &[ann], &[], 1) })
        .await
        .unwrap();
    for (place, &id) in ids.iter().enumerate() {
        bench
            .team
            .submit(ann, within(queue, id), whole(if place % 2 == 0 { "failed" } else { "complete" }))
            .await;
    }
    let rate = async || service.judge_report(lead, judge).await.unwrap().rates.remove(0).corrected.unwrap();
    assert_eq!((rate().await.rate, rate().await.judge_read_all), (0.5, false));
    bench.run(JobRequest::Judge(judge), "shop").await;
    bench.team.submit(ann, within(queue, ids[2]), whole("complete")).await;
    let unswayed = rate().await;
    assert_eq!((unswayed.rate, unswayed.judge_read_all), (0.5, true));

    db.run_sql("UPDATE reviews SET could_know_judge = TRUE WHERE trajectory_id IN (1, 5, 7, 9)").await;
    let swayed = rate().await;
    assert!(
        swayed.rate == 0.5 && swayed.could_know_judge == 4 && swayed.ci.1 > unswayed.ci.1 + 0.05,
        "{swayed:?}"
    );
    assert!(service.judge_report(lead, judge).await.unwrap().checks[0].1.agreement.is_none());
}

async fn a_sample_does_not_speak_for_what_came_later(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, .. } = &bench.team;
    let (kind, others): (Vec<_>, Vec<_>) =
        shop(9).into_iter().partition(|record| record.to_string().contains("Gladly"));
    bench.team.add_run("shop", kind).await;
    let judge = bench.judge("Manners", &[]).await;
    bench.review_all(service.queue_sample(lead, judge, "shop", Lang::En).await.unwrap()).await;
    bench.team.add_run("shop", others).await;
    bench.run(JobRequest::Judge(judge), "shop").await;
    let report = service.judge_report(lead, judge).await.unwrap();
    assert!(report.rates[0].needs_sample && report.rates[0].corrected.as_ref().unwrap().rate == 1.0);
    service.approve_judge(lead, judge, &report.fingerprint).await.unwrap();
    assert_eq!(bench.team.gate("shop", None, Some(0.8)).await.ruling, Ruling::Undecided);
}

async fn a_judges_count_is_compared_only_beside_peoples_sample(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, db, .. } = &bench.team;
    let mut passing = shop(180);
    passing.iter_mut().for_each(|record| record["reward"] = 1.into());
    bench.team.add_run("before", passing).await;
    bench.team.add_run("shop", shop(180)).await;
    let judge = bench.judge("Manners", &[]).await;
    // It fails a third, and people fail those and more.
    bench.run(JobRequest::Judge(judge), "shop").await;
    let figures = service.judge_report(lead, judge).await.unwrap().fingerprint;
    service.approve_judge(lead, judge, &figures).await.unwrap();
    let unconfirmed = async || service.compare(lead, "before", "shop").await.unwrap().comparison.unconfirmed;
    let ruling = async || bench.team.gate("shop", Some("before"), None).await.ruling;
    assert_eq!((unconfirmed().await, ruling().await), (vec!["shop".to_owned()], Ruling::Undecided));

    let sample = async || service.queue_sample(lead, judge, "shop", Lang::En).await.unwrap();
    let first = sample().await;
    bench.review_all(first).await;
    let gate = bench.team.gate("shop", Some("before"), None).await;
    assert!(gate.findings.iter().any(|each| each.message.en.contains("even at the edge of the interval")));
    assert_eq!((gate.ruling, sample().await), (Ruling::Blocked, first));
    let rate = async || service.judge_report(lead, judge).await.unwrap().rates.remove(0);
    assert!(rate().await.corrected.unwrap().complete);

    db.run_sql("UPDATE reviews SET could_know_judge = TRUE WHERE trajectory_id % 4 = 0").await;
    let spoilt = rate().await;
    assert!(spoilt.needs_sample && !spoilt.corrected.unwrap().complete);
    let second = sample().await;
    assert!(second != first && sample().await == second && rate().await.queue_id == Some(second));
}

async fn what_the_judge_steered_gives_no_rate(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, ann, bo, cy, .. } = &bench.team;
    bench.team.add_run("shop", shop(30)).await;
    let judge = bench.judge("Manners", &[]).await;
    bench.run(JobRequest::Judge(judge), "shop").await;
    let drawn = async |draw: Draw| {
        let new = NewWorklist { draw: Some(draw), ..worklist(WorklistKind::Queue, &[ann, bo, cy], &[], 1) };
        bench.review_all(service.create_worklist(lead, new).await.unwrap()).await;
        service.judge_report(lead, judge).await.unwrap()
    };
    let failures = Filter { slice: Some(format!("judge:{judge}:failed")), ..Filter::of_run("shop") };
    assert_eq!(service.matching_ids(lead, &failures).await.unwrap().len(), 10);
    let steered =
        drawn(Draw { filter: failures, top_share: 0.0, sample_share: 1.0, ..Draw::default() }).await;
    assert!(
        steered.checks[0].1.picked > 0
            && steered.checks[0].1.recall.is_none()
            && steered.rates[0].corrected.is_none()
    );

    // Its ten failures are the most suspicious. Each of the ten sampled stands for two.
    let weighted = drawn(Draw {
        filter: Filter::of_run("shop"),
        min_suspicion: Some(0.5),
        sample_share: 0.5,
        ..Draw::default()
    })
    .await;
    let check = &weighted.checks[0].1;
    let (found, failures) = (check.precision.unwrap().1 as f64, check.recall.unwrap().1 as f64);
    assert!(
        failures > found
            && (check.recall.unwrap().0.share - found / (found + 2.0 * (failures - found))).abs() < 1e-9
    );
}

async fn it_decides_only_once_approved_and_only_what_is_unknown(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, ann, .. } = &bench.team;
    let mut records = shop(6);
    records[3]["reward"] = 1.into();
    let ids = bench.team.add_run("shop", records).await;
    let judge = bench.judge("Manners", &[]).await;
    bench.run(JobRequest::Judge(judge), "shop").await;
    let counts = async || {
        let counts = service.report(lead, "shop", Damaged::Included).await.unwrap().counts;
        (counts.passed, counts.failed, counts.unknown, counts.by_judge)
    };
    assert_eq!(counts().await, (1, 0, 5, 0));
    assert_eq!(bench.team.gate("shop", None, Some(0.5)).await.ruling, Ruling::Undecided);
    let doubtful = Filter { slice: Some(format!("judge:{judge}:doubtful")), ..Filter::default() };
    assert_eq!(service.matching_ids(lead, &doubtful).await.unwrap(), [ids[3]]);

    assert_eq!(refusal(service.approve_judge(lead, judge, "other figures").await), Some(ErrorKind::Conflict));
    service
        .approve_judge(lead, judge, &service.judge_report(lead, judge).await.unwrap().fingerprint)
        .await
        .unwrap();
    assert_eq!(counts().await, (5, 1, 0, 5));
    let elsewhere =
        EndpointSettings { url: "http://127.0.0.1:9/v1".to_owned(), ..bench.model.settings(OpenAi) };
    let moved = service.change_endpoint(&bench.team.admin, bench.endpoint, elsewhere.into()).await;
    assert_eq!(refusal(moved), Some(ErrorKind::Invalid));
    let gate = bench.team.gate("shop", None, Some(0.9)).await;
    assert!(
        gate.ruling == Ruling::Undecided
            && gate.findings.iter().any(|each| each.message.en.contains("model judge decided: 5"))
    );
    assert_eq!(
        refusal(service.remove_endpoint(&bench.team.admin, bench.endpoint).await),
        Some(ErrorKind::Invalid)
    );
    assert_eq!(bench.team.standing(ann, ids[2]).await.0, Outcome::Unknown, "she has not reviewed it");
    assert!(service.compare(lead, "shop", "shop").await.unwrap().summary.contains("not corrected"));
    let verdicts = bench.team.exported(ExportKind::Verdicts, ExportOptions::default()).await;
    assert_eq!(verdicts.lines().filter(|row| row.contains(",model,,unreviewed,")).count(), 5, "{verdicts}");
    let labels = bench.team.exported(ExportKind::Labels, ExportOptions::default()).await;
    assert_eq!(labels.lines().filter(|row| row.contains("Manners") && row.contains(",model,")).count(), 6);
    bench.team.submit(ann, alone(ids[1]), whole("failed")).await;
    assert_eq!(counts().await, (4, 2, 0, 4));
    bench.team.queue(&[ann], &[ids[0]], 1).await;
    assert_eq!(
        [bench.team.standing(ann, ids[0]).await.0, bench.team.standing(lead, ids[0]).await.0],
        [Outcome::Unknown, Outcome::Failed]
    );

    assert_eq!(
        refusal(service.manage(lead, &Thing::new(ThingKind::Grader, judge), Verb::Archive.into()).await),
        Some(ErrorKind::Invalid)
    );
    service.withdraw_judge(lead, judge).await.unwrap();
    assert_eq!(counts().await, (1, 1, 4, 0));
}
