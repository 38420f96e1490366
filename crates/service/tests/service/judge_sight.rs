//! Who sees a judge's answer and when, and what becomes of a review that was made with one in view.

use serde_json::json;
use stepmark_model::Protocol::OpenAi;
use stepmark_model::{
    Difference, Draw, ErrorKind, Filter, GraderKey, Lang, Overlap, ReviewKey, RubricVersionId, TrajectoryId,
    WorklistKind,
};
use stepmark_service::{Damaged, ExportKind, ExportOptions, JobRequest, NewWorklist};
use stepmark_store::testing::TestDatabase;

use crate::gold::make_gold;
use crate::judging::*;
use crate::team::*;

stepmark_store::on_both_databases!(
    a_reviewer_sees_it_only_after_submitting_under_its_rubric,
    suggested_reviews_are_marked_and_count_in_no_figure,
    a_lead_sees_nothing_of_what_they_are_to_review,
    a_round_shows_no_trace_of_it,
    an_answer_seen_in_passing_keeps_a_later_review_from_checking_it,
    a_leads_review_checks_it_only_in_a_draw,
    gold_is_not_told_apart_by_having_been_judged,
);

async fn a_reviewer_sees_it_only_after_submitting_under_its_rubric(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, ann, .. } = &bench.team;
    let id = bench.team.add_run("shop", shop(2)).await[0];
    let judge = bench.judge("Manners", &[]).await;
    bench.run(JobRequest::Judge(judge), "shop").await;
    let by_judge = Filter { grader: Some(GraderKey::Machine(judge)), ..Filter::default() };
    let seen = async |actor| {
        let (in_panel, in_list) = (
            service.judges_say(actor, id).await.unwrap(),
            service.matching_ids(actor, &by_judge).await.unwrap(),
        );
        [in_panel.said.len(), service.machine_labels(actor, id).await.unwrap().len(), in_list.len()]
    };
    assert_eq!([seen(ann).await, seen(lead).await], [[0, 0, 0], [0, 1, 2]]);
    let open_reading = ReviewKey { rubric_version: RubricVersionId(2), ..alone(id) };
    bench.team.submit(ann, open_reading, vec![answer("", "result", "failed")]).await;
    assert_eq!(seen(ann).await, [0, 0, 0]);
    bench.team.submit(ann, alone(id), whole("failed")).await;
    assert_eq!(seen(ann).await, [1, 1, 1]);
    assert!(service.report(ann, "shop", Damaged::Included).await.unwrap().judges.is_empty());

    service.ask_to_see_judges(lead, id).await.unwrap();
    assert_eq!(seen(lead).await[0], 1);
    bench.team.submit(lead, alone(id), whole("failed")).await;
    let marked = Vec::from_iter(
        service
            .reviews(lead, id)
            .await
            .unwrap()
            .into_iter()
            .filter(|review| review.suggested)
            .map(|review| review.reviewer),
    );
    assert_eq!(marked, ["Lead"]);
}

async fn suggested_reviews_are_marked_and_count_in_no_figure(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, ann, bo, .. } = &bench.team;
    let ids = bench.team.add_run("shop", shop(9)).await;
    let judge = bench.judge("Manners", &[]).await;
    bench.run(JobRequest::Judge(judge), "shop").await;
    let draw =
        Some(Draw { filter: Filter::of_run("shop"), top_share: 0.0, sample_share: 1.0, ..Draw::default() });
    let new =
        NewWorklist { draw, overlap: Overlap::each(2), ..worklist(WorklistKind::Queue, &[ann, bo], &[], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    assert!(service.suggestion(ann, within(queue, ids[0])).await.unwrap().is_none());

    service.suggest_in(lead, queue, Some(judge)).await.unwrap();
    for &id in &ids {
        for reviewer in [ann, bo] {
            assert_eq!(
                service.suggestion(reviewer, within(queue, id)).await.unwrap().unwrap().answers.len(),
                1
            );
        }
    }
    // Switching it off unsees nothing.
    service.suggest_in(lead, queue, None).await.unwrap();
    for &id in &ids {
        for reviewer in [ann, bo] {
            bench.team.submit(reviewer, within(queue, id), whole("complete")).await;
        }
    }
    let (agreement, report) =
        (service.round_results(lead, queue).await.unwrap(), service.judge_report(lead, judge).await.unwrap());
    assert_eq!((agreement.suggested, agreement.items.len()), (18, 0));
    assert!(report.checks[0].1.agreement.is_none() && report.rates[0].corrected.is_none());
    assert!(service.differing(lead, judge).await.unwrap().is_empty());
    let exported = bench.team.exported(ExportKind::Labels, ExportOptions::default()).await;
    assert_eq!(exported.lines().filter(|row| row.ends_with(",true,true")).count(), 36);
}

async fn a_lead_sees_nothing_of_what_they_are_to_review(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, .. } = &bench.team;
    let ids = bench.team.add_run("shop", shop(3)).await;
    bench.team.queue(&[lead], &ids[..1], 1).await;
    let judge = bench.judge("Manners", &[]).await;
    let id = bench.run(JobRequest::Judge(judge), "shop").await.judging.id;
    let (detail, report) = (
        service.job_detail(lead, id, None, 1).await.unwrap(),
        service.judge_report(lead, judge).await.unwrap(),
    );
    assert_eq!((detail.items.len(), detail.withheld), (2, 1));
    assert_eq!((report.rates[0].failed, report.rates[0].withheld), (0, true));
    assert!(
        bench.labels(ids[0]).await.is_empty() && !service.judges_say(lead, ids[0]).await.unwrap().has_more
    );
}

async fn a_round_shows_no_trace_of_it(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, ann, bo, .. } = &bench.team;
    let steps = Vec::from_iter(
        (1..=20).map(|number| json!({"step_id": number, "content": format!("Step {number}")})),
    );
    let id = bench.team.add_run("shop", [step_log("1", json!({"steps": steps}))]).await[0];
    let round =
        service.create_worklist(lead, worklist(WorklistKind::Round, &[ann, bo], &[id], 2)).await.unwrap();
    let traces = async |actor, within| {
        let proposals = service.grading(actor, id, within, None).await.unwrap().proposals;
        (service.listed(actor, id).await.unwrap().suspicion, proposals)
    };
    let before = traces(ann, Some(round)).await;
    bench.model.script(|request| {
        let asks_a_step = request.body["response_format"].to_string().contains("\"7\"");
        request.reply(says(if asks_a_step { "7" } else { "failed" }, &[]))
    });
    let judge = bench.judge("Steps", &["completion", "first_wrong"]).await;
    bench.run(JobRequest::Judge(judge), "shop").await;
    let raised = traces(lead, None).await;
    assert!(raised.0 > before.0 && raised.1.len() > before.1.len(), "{raised:?} {before:?}");
    assert_eq!(traces(ann, Some(round)).await, before);

    let queue = bench.team.queue(&[ann], &[id], 1).await;
    service.suggest_in(lead, queue, Some(judge)).await.unwrap();
    assert!(service.suggestion(ann, within(queue, id)).await.unwrap().is_none());
}

/// Whether the lead's review of each could know a judge's answer.
async fn could_know(team: &Team, ids: &[TrajectoryId]) -> Vec<bool> {
    let mut all = Vec::new();
    for &id in ids {
        let reviews = team.service.reviews(&team.lead, id).await.unwrap();
        assert!(!reviews[0].suggested, "it still counts in agreement");
        all.push(reviews[0].could_know_judge);
    }
    all
}

async fn an_answer_seen_in_passing_keeps_a_later_review_from_checking_it(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, .. } = &bench.team;
    let judge = bench.judge("Manners", &[]).await;
    let mut runs = Vec::new();
    for run in ["unseen", "filtered", "asked", "exported", "approved"] {
        runs.push((run, bench.team.add_run(run, shop(2)).await));
        bench.run(JobRequest::Judge(judge), run).await;
    }
    service.list(lead, &Filter::default()).await.unwrap();
    let failures = |run| Filter { slice: Some(format!("judge:{judge}:failed")), ..Filter::of_run(run) };
    assert_eq!(service.look_up(lead, &failures("unseen")).await.unwrap().total, 1);
    for _ in 0..2 {
        service.list(lead, &failures("filtered")).await.unwrap();
    }
    service.machine_labels(lead, runs[2].1[1]).await.unwrap();
    let mut export = service
        .export(lead, ExportKind::Labels, &Filter::of_run("exported"), ExportOptions::default())
        .await
        .unwrap();
    while export.next_chunk().await.unwrap().is_some() {}
    let figures = service.judge_report(lead, judge).await.unwrap().fingerprint;
    service.approve_judge(lead, judge, &figures).await.unwrap();
    service.list(lead, &Filter::of_run("approved")).await.unwrap();

    let mut found = Vec::new();
    for (run, ids) in &runs {
        let draw =
            Some(Draw { filter: Filter::of_run(run), top_share: 0.0, sample_share: 1.0, ..Draw::default() });
        let new = NewWorklist { draw, ..worklist(WorklistKind::Queue, &[lead], &[], 1) };
        let queue = service.create_worklist(lead, new).await.unwrap();
        for &id in ids {
            bench.team.submit(lead, within(queue, id), whole("failed")).await;
        }
        found.push(could_know(&bench.team, ids).await);
    }
    assert_eq!(found, [[false, false], [true, false], [false, true], [true, true], [true, true]]);
    let rates = service.judge_report(lead, judge).await.unwrap().rates;
    let with_rate =
        Vec::from_iter(rates.iter().filter(|rate| rate.corrected.is_some()).map(|rate| &rate.run));
    assert_eq!(with_rate, ["unseen"]);
}

async fn a_leads_review_checks_it_only_in_a_draw(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, .. } = &bench.team;
    let ids = bench.team.add_run("shop", shop(12)).await;
    bench.team.submit(lead, alone(ids[0]), whole("failed")).await;
    let judge = bench.judge("Manners", &[]).await;
    bench.run(JobRequest::Judge(judge), "shop").await;
    bench.team.submit(lead, alone(ids[0]), whole("complete")).await;
    let picked = bench.team.queue(&[lead], &ids[1..2], 1).await;
    bench.team.submit(lead, within(picked, ids[1]), whole("failed")).await;
    for &id in &ids[2..] {
        bench.team.submit(lead, alone(id), whole("failed")).await;
    }
    assert_eq!(could_know(&bench.team, &ids[..3]).await, [false, true, true]);
    assert!(service.judge_report(lead, judge).await.unwrap().could_know_judge > 0);
    assert!(!service.differing(lead, judge).await.unwrap().is_empty(), "they still help to improve it");

    bench.review_all(service.queue_sample(lead, judge, "shop", Lang::En).await.unwrap()).await;
    assert_eq!(service.judge_report(lead, judge).await.unwrap().could_know_judge, 0);
}

async fn gold_is_not_told_apart_by_having_been_judged(db: TestDatabase) {
    let bench = Bench::new(db, OpenAi).await;
    let Team { service, lead, cy, .. } = &bench.team;
    let ids = bench.team.add_run("shop", shop(2)).await;
    make_gold(&bench.team, &[(ids[0], Difference::Slip)]).await;
    let judge = bench.judge("Manners", &[]).await;
    bench.run(JobRequest::Judge(judge), "shop").await;
    let figures = service.judge_report(lead, judge).await.unwrap().fingerprint;
    service.approve_judge(lead, judge, &figures).await.unwrap();
    let new = NewWorklist { gold_share: 1.0, ..worklist(WorklistKind::Queue, &[cy], &ids[1..], 1) };
    let queue = service.create_worklist(lead, new).await.unwrap();
    assert_eq!(refusal(service.suggest_in(lead, queue, Some(judge)).await), Some(ErrorKind::Invalid));

    for id in ids {
        assert_eq!(service.next_trajectory(cy, queue).await.unwrap(), Some(id));
        assert!(!service.has_been_judged(cy, id).await.unwrap());
        assert!(service.machine_labels(cy, id).await.unwrap().is_empty());
        assert!(!service.listed(cy, id).await.unwrap().is_decided_by_judge());
        bench.team.submit(cy, within(queue, id), whole("failed")).await;
        assert_eq!(service.judges_say(cy, id).await.unwrap().said.len(), 1);
    }
}
