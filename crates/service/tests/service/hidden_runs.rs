//! A queue or round that hides names keeps its whole runs from its reviewers.

use serde_json::json;
use stepmark_model::ErrorKind::NotFound;
use stepmark_model::{
    CaseFilter, CaseState, Filter, Hidden, Thing, ThingKind, TrajectoryId, Verb, WorklistId, WorklistKind,
};
use stepmark_service::{Actor, Damaged, NewWorklist, QueueSettings};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    the_rest_of_a_run_does_not_name_a_hidden_trial,
    a_hidden_run_answers_as_a_missing_one_does,
    runs_come_back_together_at_the_end,
    runs_come_back_when_the_queue_or_round_is_over,
    another_runs_report_does_not_cite_a_hidden_one,
    a_lead_keeps_the_run,
    its_time_of_arrival_does_not_tell_a_hidden_run,
    a_run_stays_hidden_while_an_item_could_come_back,
    a_hidden_run_still_counts_for_a_case,
    a_saved_filter_does_not_name_a_hidden_run,
    a_review_that_is_sent_back_hides_nothing_from_colleagues,
    a_comparisons_queue_does_not_name_a_hidden_run,
    agreement_counts_the_same_tasks_with_a_run_hidden,
);

async fn hide_names(
    team: &Team,
    kind: WorklistKind,
    reviewers: &[&Actor],
    trajectories: &[TrajectoryId],
) -> WorklistId {
    let hides = Hidden { models: true, ..Hidden::default() };
    let new = NewWorklist { hides, ..worklist(kind, reviewers, trajectories, 1) };
    team.service.create_worklist(&team.lead, new).await.unwrap()
}

/// Two tasks, by a model that is named after the run.
async fn add_run(team: &Team, run: &str) -> Vec<TrajectoryId> {
    let trial = |task| step_log(task, json!({"reward": 0, "model": format!("{run}-9")}));
    team.add_run(run, ["a", "b"].map(trial)).await
}

async fn runs_seen_by(team: &Team, viewer: &Actor) -> Vec<String> {
    let runs = Vec::from_iter(team.service.runs(viewer).await.unwrap().into_iter().map(|counts| counts.run));
    assert_eq!(team.service.facets(viewer).await.unwrap().runs, runs);
    runs
}

async fn the_rest_of_a_run_does_not_name_a_hidden_trial(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, bo, lead, .. } = &team;
    let [to_review, beside_it] = add_run(&team, "zeta").await[..] else { panic!("two trajectories") };
    add_run(&team, "open").await;
    let case = team.regression_case(beside_it).await;
    hide_names(&team, WorklistKind::Queue, &[ann], &[to_review]).await;

    for (viewer, is_named) in [(ann, false), (bo, true)] {
        let shown = [
            format!("{:?}", service.list(viewer, &Filter::default()).await.unwrap().rows),
            format!("{:?}", service.record(viewer, beside_it).await.unwrap().story),
            format!("{:?}", service.facets(viewer).await.unwrap().models),
            format!("{:?}", service.cases(viewer, &CaseFilter::default()).await.unwrap()),
            service.record(viewer, beside_it).await.unwrap().about.run.clone(),
            runs_seen_by(&team, viewer).await.concat(),
        ];
        for text in shown {
            assert_eq!(text.contains("zeta"), is_named, "{text}");
        }
        assert_eq!(service.source(viewer, beside_it, None).await.is_ok(), is_named);
        assert_eq!(service.case(viewer, case).await.is_ok(), is_named);
        assert_eq!(service.hides_any_run(viewer).await.unwrap(), !is_named);
    }
    // Only its names are hidden.
    let row = service.listed(ann, beside_it).await.unwrap();
    assert_eq!((row.hidden, row.reward), (Hidden { models: true, ..Hidden::default() }, Some(0.0)));
    assert_eq!(team.seen_by(ann, beside_it).await, team.seen_by(lead, beside_it).await);
    assert_eq!(service.report(ann, "open", Damaged::Included).await.unwrap().counts.failed, 2);
}

async fn a_hidden_run_answers_as_a_missing_one_does(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, .. } = &team;
    let ids = add_run(&team, "zeta").await;
    add_run(&team, "open").await;
    hide_names(&team, WorklistKind::Queue, &[ann], &ids[..1]).await;

    let answers = async |run: &str| {
        let refusals = [
            service.report(ann, run, Damaged::Included).await.err(),
            service.run_counts(ann, run, Damaged::Included).await.err(),
            service.integrity(ann, run, 1).await.err(),
            service.compare(ann, "open", run).await.err(),
        ];
        let refusals =
            refusals.map(Option::unwrap).map(|error| (error.kind, error.message.en.replace(run, "")));
        let listing =
            service.list(ann, &Filter { run: Some(run.to_owned()), ..Filter::default() }).await.unwrap();
        (refusals, listing.total, listing.untested)
    };
    let (refusals, total, untested) = answers("zeta").await;
    assert_eq!((refusals[0].0, total, untested), (NotFound, 0, 2));
    assert_eq!(answers("absent").await, (refusals, total, untested));
}

/// If one came back early, what was left to review would be of the other.
async fn runs_come_back_together_at_the_end(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, .. } = &team;
    let ids = [add_run(&team, "old").await[0], add_run(&team, "new").await[0]];
    let queue = hide_names(&team, WorklistKind::Queue, &[ann], &ids).await;
    for _item in ids {
        assert_eq!(runs_seen_by(&team, ann).await, [""; 0]);
        assert_eq!(service.listed(ann, ids[0]).await.unwrap().run, "");
        let next = service.next_trajectory(ann, queue).await.unwrap().unwrap();
        team.submit(ann, within(queue, next), whole("failed")).await;
    }
    assert_eq!(runs_seen_by(&team, ann).await, ["new", "old"]);
    assert_eq!(service.listed(ann, ids[0]).await.unwrap().run, "old");
}

async fn runs_come_back_when_the_queue_or_round_is_over(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let (old, new) = (add_run(&team, "old").await, add_run(&team, "new").await);
    let queue = hide_names(&team, WorklistKind::Queue, &[ann], &old[..1]).await;
    let round = hide_names(&team, WorklistKind::Round, &[ann, bo], &new[..1]).await;
    assert_eq!(runs_seen_by(&team, ann).await, [""; 0]);
    assert_eq!(runs_seen_by(&team, bo).await, ["old"]);

    service.manage(lead, &Thing::new(ThingKind::Queue, queue), Verb::Close.into()).await.unwrap();
    assert_eq!(runs_seen_by(&team, ann).await, ["old"]);
    team.submit(bo, within(round, new[0]), whole("failed")).await;
    assert_eq!(runs_seen_by(&team, bo).await, ["new", "old"]);
    service.reveal(lead, round).await.unwrap();
    assert_eq!(runs_seen_by(&team, ann).await, ["new", "old"]);
}

async fn another_runs_report_does_not_cite_a_hidden_one(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, bo, .. } = &team;
    let hidden = team.add_run("zeta", rewarded([5.0, 0.0])).await;
    team.add_run("open", rewarded([1.0, 0.0])).await;
    for run in ["zeta", "open"] {
        team.move_run(run, "airline").await;
    }
    hide_names(&team, WorklistKind::Queue, &[ann], &hidden[..1]).await;
    for (viewer, is_named) in [(ann, false), (bo, true)] {
        let report = service.report(viewer, "open", Damaged::Included).await.unwrap();
        assert_eq!(format!("{:?}", report.report).contains("zeta"), is_named);
    }
}

async fn a_lead_keeps_the_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let ids = add_run(&team, "zeta").await;
    hide_names(&team, WorklistKind::Queue, &[lead], &ids[..1]).await;
    let rows = service.list(lead, &Filter::default()).await.unwrap().rows;
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| (row.id, row.run.as_str()))),
        [(ids[1], "zeta"), (ids[0], "")]
    );
    assert_eq!(service.report(lead, "zeta", Damaged::Included).await.unwrap().report.withheld, 1);
}

async fn a_run_stays_hidden_while_an_item_could_come_back(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let ids = add_run(&team, "zeta").await;
    let queue = hide_names(&team, WorklistKind::Queue, &[ann, bo], &ids[..1]).await;
    assert_eq!(service.next_trajectory(bo, queue).await.unwrap(), Some(ids[0]));
    service.save(bo, save(bo, within(queue, ids[0]), whole("failed"), false)).await.unwrap();
    assert_eq!(runs_seen_by(&team, ann).await, [""; 0]);

    service.manage(lead, &Thing::new(ThingKind::Queue, queue), Verb::Close.into()).await.unwrap();
    assert_eq!(runs_seen_by(&team, ann).await, ["zeta"]);
    assert_eq!(runs_seen_by(&team, bo).await, [""; 0]);
}

async fn a_hidden_run_still_counts_for_a_case(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, .. } = &team;
    let case = team.regression_case(team.add_run("first", rewarded([0.0])).await[0]).await;
    team.add_run("fixed", rewarded([1.0])).await;
    let broken = team.add_run("zeta", rewarded([0.0])).await;
    hide_names(&team, WorklistKind::Queue, &[ann], &broken).await;

    let detail = service.case(ann, case).await.unwrap();
    assert_eq!(detail.state, CaseState::BrokenAgain);
    assert_eq!(
        Vec::from_iter(detail.runs.iter().map(|(each, _)| each.run.as_deref())),
        [Some("fixed"), None]
    );
    let trend = service.trends(ann).await.unwrap().remove(0);
    assert_eq!(Vec::from_iter(trend.runs.into_iter().map(|(run, _)| run)), ["first", "fixed"]);
}

async fn a_saved_filter_does_not_name_a_hidden_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, .. } = &team;
    let ids = add_run(&team, "zeta").await;
    add_run(&team, "open").await;
    for run in ["open", "zeta", "absent"] {
        service
            .save_filter(ann, run, Filter { run: Some(run.to_owned()), ..Filter::default() })
            .await
            .unwrap();
    }
    let queue = hide_names(&team, WorklistKind::Queue, &[ann], &ids[..1]).await;
    let [open] = &service.saved_filters(ann).await.unwrap()[..] else { panic!("one filter") };
    let listing = service.list(ann, &open.filter).await.unwrap();
    assert_eq!((listing.total, listing.untested), (2, 0));

    service.skip(ann, queue, ids[0], "Too long").await.unwrap();
    assert_eq!(service.saved_filters(ann).await.unwrap().len(), 3);
}

async fn a_review_that_is_sent_back_hides_nothing_from_colleagues(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let ids = add_run(&team, "zeta").await;
    let queue = hide_names(&team, WorklistKind::Queue, &[ann, bo], &ids[..1]).await;
    team.submit(bo, within(queue, ids[0]), whole("failed")).await;
    service.send_back(lead, queue, ids[0], id(bo), "Look again").await.unwrap();
    assert_eq!(runs_seen_by(&team, ann).await, ["zeta"]);
}

async fn a_comparisons_queue_does_not_name_a_hidden_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    add_run(&team, "old").await;
    let ids = add_run(&team, "zeta").await;
    let changes = service.queue_changes(lead, "old", "zeta").await.unwrap();
    hide_names(&team, WorklistKind::Queue, &[ann], &ids[..1]).await;
    let status = service.worklist(lead, changes).await.unwrap();
    let with_both = QueueSettings {
        reviewers: vec![id(ann), id(bo)],
        ..QueueSettings::of(&status.worklist, &status.reviewers)
    };
    service.change_queue(lead, changes, with_both).await.unwrap();
    for (viewer, name) in [(ann, format!("#{changes}")), (bo, "old → zeta".to_owned())] {
        assert_eq!(service.worklists(viewer).await.unwrap()[1].worklist.name, name);
        assert_eq!(service.round_results(viewer, changes).await.unwrap().worklist.name, name);
        let (shown, _) =
            service.grading(viewer, ids[1], Some(changes), None).await.unwrap().worklist.unwrap();
        assert_eq!(shown.name, name);
    }
}

async fn agreement_counts_the_same_tasks_with_a_run_hidden(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let (open, hidden) = (add_run(&team, "open").await, add_run(&team, "zeta").await);
    let of_one_task = [open[0], hidden[0]];
    let round = team.round(&[ann, bo], &of_one_task).await;
    for trajectory in of_one_task {
        for reviewer in [ann, bo] {
            team.submit(reviewer, within(round, trajectory), whole("failed")).await;
        }
    }
    service.reveal(lead, round).await.unwrap();
    hide_names(&team, WorklistKind::Queue, &[ann], &hidden[1..]).await;
    let items = service.round_results(ann, round).await.unwrap().items;
    assert!(items.len() > 1 && items.iter().all(|item| item.unit == items[0].unit));
}

async fn its_time_of_arrival_does_not_tell_a_hidden_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids = add_run(&team, "zeta").await;
    hide_names(&team, WorklistKind::Queue, &[&team.ann], &ids).await;
    let recent = Filter { since: "2020-01-01".parse().ok(), ..Filter::default() };
    let seen_by = async |actor| {
        let at = team.service.listed(actor, ids[0]).await.unwrap().at;
        (at.is_some(), team.service.matching_ids(actor, &recent).await.unwrap().len())
    };
    assert_eq!([seen_by(&team.ann).await, seen_by(&team.bo).await], [(false, 0), (true, 2)]);
}
