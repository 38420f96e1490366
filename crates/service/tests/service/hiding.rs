use serde_json::json;
use stepmark_model::ErrorKind::{Forbidden, Invalid};
use stepmark_model::{
    CaseFilter, Draw, Edit, Filter, Hidden, Outcome, Overlap, Progress, Save, SortKey, Task, TaskKey,
    TrajectoryId, WorklistId, WorklistKind,
};
use stepmark_service::{Actor, Damaged, ExportKind, NewWorklist, QueueSettings};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    each_confirmation_opens_the_record_to_the_next_decision,
    chapters_and_changes_stop_where_the_record_does,
    no_filter_order_or_export_gives_away_what_is_hidden,
    the_count_of_untested_trajectories_does_not_say_whether_they_match,
    a_blind_reviewer_sees_only_their_own_tags,
    neither_the_title_nor_the_format_names_a_hidden_model,
    without_hindsight_other_trials_and_cases_keep_the_answer,
    without_hindsight_the_suite_keeps_the_answer,
    the_cost_does_not_tell_a_hidden_model,
    a_comparison_does_not_tell_which_run_a_hidden_trial_is_from,
    suspicion_does_not_tell_spot_checks_from_the_rest,
    a_raised_overlap_asks_only_for_reviews_that_can_be_blind,
);

async fn hiding(team: &Team, hides: Hidden, reviewer: &Actor, trajectories: &[TrajectoryId]) -> WorklistId {
    let new = NewWorklist { hides, ..worklist(WorklistKind::Queue, &[reviewer], trajectories, 1) };
    team.service.create_worklist(&team.lead, new).await.unwrap()
}

async fn each_confirmation_opens_the_record_to_the_next_decision(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, ann) = (&team.service, &team.ann);
    let id = team.add_run("base", (1..=5).map(step_line)).await[0];
    team.mark(id, "2", true).await;
    team.mark(id, "4", true).await;
    let key = within(hiding(&team, Hidden { future: true, ..Hidden::default() }, ann, &[id]).await, id);
    let results_seen =
        async || format!("{:?}", service.record(ann, id).await.unwrap().story).matches("result ").count();
    let confirm = async |span: &str, answers| {
        let save = Save { confirm: Some(span.to_owned()), ..save(ann, key, answers, false) };
        service.save(ann, save).await.unwrap()
    };
    // Before she has taken it, too.
    assert_eq!(results_seen().await, 1);
    service.next_trajectory(ann, key.worklist.unwrap()).await.unwrap();
    assert_eq!(service.grading(ann, id, None, None).await.unwrap().decision_points, ["2"]);
    assert_eq!(refusal(service.source(ann, id, None).await), Some(Forbidden));
    assert_eq!(refusal(service.save(ann, save(ann, key, whole("complete"), true)).await), Some(Invalid));
    assert_eq!(
        refusal(service.save(ann, save(ann, key, vec![answer("4", "sound", "yes")], false)).await),
        Some(Invalid)
    );

    assert_eq!(confirm("2", vec![]).await.missing, [question("2", "sound")]);
    confirm("4", vec![answer("2", "sound", "yes")]).await;
    assert_eq!(results_seen().await, 1);
    for _retry in 0..2 {
        confirm("2", vec![]).await;
        assert_eq!(results_seen().await, 3);
    }
    confirm("4", vec![answer("4", "sound", "yes")]).await;
    assert_eq!(results_seen().await, 5);

    let with_hindsight = vec![answer("2", "sound", "no"), answer("2", "fault", "logic_break")];
    team.submit(ann, key, [with_hindsight, whole("failed")].concat()).await;
    let review = service.reviews(&team.lead, id).await.unwrap().remove(0);
    assert_eq!(
        review.first,
        [vec![answer("2", "sound", "yes"), answer("4", "sound", "yes")], whole("failed")].concat()
    );
    assert_eq!(review.latest[0], answer("2", "sound", "no"));
}

async fn chapters_and_changes_stop_where_the_record_does(db: TestDatabase) {
    let team = Team::new(db).await;
    let id = team.add_run("base", (1..=30).map(step_line)).await[0];
    let sizes = async |actor| {
        let record = team.service.record(actor, id).await.unwrap();
        (record.overview().deeds.len(), record.overview().chapters.len())
    };
    team.mark(id, "2", true).await;
    hiding(&team, Hidden { future: true, ..Hidden::default() }, &team.ann, &[id]).await;
    // The lead's reading comes first, and is kept with the record.
    assert_eq!(sizes(&team.lead).await, (30, 2));
    assert_eq!(sizes(&team.ann).await, (2, 0));
}

async fn no_filter_order_or_export_gives_away_what_is_hidden(db: TestDatabase) {
    let team = Team::new(db).await;
    let (service, lead) = (&team.service, &team.lead);
    let record = |task, reward| {
        step_log(
            task,
            json!({"reward": reward, "model": "zeta-9", "total_tokens": 9 - reward, "grade": reward}),
        )
    };
    let ids = team.add_run("zeta-run", [record("a", 0), record("b", 1)]).await;
    service.add_tag(&team.bo, &ids, "loop").await.unwrap();
    team.submit(&team.bo, alone(ids[0]), whole("failed")).await;
    for &id in &ids {
        team.mark(id, "1", true).await;
    }
    hiding(&team, Hidden { outcome: true, models: true, future: true }, lead, &ids).await;

    let any = Filter::default;
    for filter in [
        Filter { outcome: Some(Outcome::Passed), ..any() },
        Filter { outcome: Some(Outcome::Failed), ..any() },
        Filter { min_steps: Some(1), ..any() },
        Filter { max_tokens: Some(99), ..any() },
        Filter { damaged: Some(false), ..any() },
        Filter { model: Some("zeta-9".into()), ..any() },
        Filter { run: Some("zeta-run".into()), ..any() },
        Filter { meta_key: Some("grade".into()), ..any() },
        Filter { tag: Some("loop".into()), ..any() },
    ] {
        assert_eq!(service.matching_ids(lead, &filter).await.unwrap(), [], "{filter:?}");
        assert_eq!(service.list(lead, &filter).await.unwrap().untested, 2, "{filter:?}");
        assert_ne!(service.matching_ids(&team.ann, &filter).await.unwrap(), [], "{filter:?}");
    }
    let rows = service.list(lead, &Filter { sort: Some(SortKey::Tokens), ..any() }).await.unwrap().rows;
    assert_eq!(
        rows.iter().map(|row| (row.id, row.reward, row.summary.steps)).collect::<Vec<_>>(),
        [(ids[0], None, 0), (ids[1], None, 0)]
    );
    assert!(!format!("{rows:?}").contains("zeta"));
    assert_eq!(service.run_counts(lead, "zeta-run", Damaged::Included).await.unwrap().unknown, 2);
    assert_eq!(team.seen_by(lead, ids[0]).await, [""; 0]);
    assert_eq!(
        refusal(service.export(lead, ExportKind::Trajectories, &any(), Default::default()).await),
        Some(Forbidden)
    );
}

async fn the_count_of_untested_trajectories_does_not_say_whether_they_match(db: TestDatabase) {
    let team = Team::new(db).await;
    let [first, second, open] = team.trajectories().await;
    hiding(&team, Hidden { outcome: true, ..Hidden::default() }, &team.ann, &[first, second]).await;
    let found = async |q: &str, task: Option<&str>| {
        let filter = Filter { q: Some(q.to_owned()), task: task.map(str::to_owned), ..Filter::default() };
        let listing = team.service.list(&team.ann, &filter).await.unwrap();
        (Vec::from_iter(listing.rows.iter().map(|row| row.id)), listing.untested)
    };
    assert_eq!(found("refund", None).await, (vec![open], 2));
    assert_eq!(found("absent", None).await, (vec![], 2));
    assert_eq!(found("refund", Some("1")).await, (vec![], 1));
    assert_eq!(found("", None).await, (vec![first, second, open], 0));
}

async fn a_comparison_does_not_tell_which_run_a_hidden_trial_is_from(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, admin, .. } = &team;
    let old = team.add_run("old", rewarded([1.0; 4])).await;
    let new = team.add_run("new", rewarded([1.0; 4])).await;
    let hides = Hidden { models: true, ..Hidden::default() };
    hiding(&team, hides, lead, &old[..1]).await;
    hiding(&team, hides, admin, &new[..1]).await;
    let seen_by = async |viewer| json!(service.compare(viewer, "old", "new").await.unwrap());
    assert_eq!(seen_by(lead).await, seen_by(admin).await);
    assert_eq!(seen_by(lead).await["leaves_out_hidden_tasks"], true);
}

async fn a_blind_reviewer_sees_only_their_own_tags(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, cy, .. } = &team;
    let [id] = team.trajectories().await;
    let hides = Hidden { outcome: true, ..Hidden::default() };
    let new = NewWorklist { hides, ..worklist(WorklistKind::Round, &[ann, bo], &[id], 1) };
    let round = service.create_worklist(lead, new).await.unwrap();
    for (author, tag) in [(ann, "loop"), (ann, "lucky"), (bo, "lucky")] {
        service.add_tag(author, &[id], tag).await.unwrap();
    }
    let tags = async |viewer| service.listed(viewer, id).await.unwrap().tags;
    let tagged = async |viewer, tag: &str| {
        service
            .matching_ids(viewer, &Filter { tag: Some(tag.to_owned()), ..Filter::default() })
            .await
            .unwrap()
    };
    assert_eq!(tags(bo).await, ["lucky"]);
    assert_eq!(service.facets(bo).await.unwrap().tags, ["lucky"]);
    assert_eq!((tagged(bo, "lucky").await, tagged(bo, "loop").await), (vec![id], vec![]));

    service.remove_tag(bo, &[id], "lucky").await.unwrap();
    assert_eq!(tags(bo).await, [""; 0]);
    assert_eq!(tags(cy).await, ["loop", "lucky"]);
    service.reveal(lead, round).await.unwrap();
    service.remove_tag(bo, &[id], "lucky").await.unwrap();
    assert_eq!(tags(ann).await, ["loop"]);
}

async fn neither_the_title_nor_the_format_names_a_hidden_model(db: TestDatabase) {
    let team = Team::new(db).await;
    let id = team
        .add_run("base", [step_log("a", json!({"model": "zeta-9", "instruction": "Hello zeta-9"}))])
        .await[0];
    hiding(&team, Hidden { models: true, ..Hidden::default() }, &team.ann, &[id]).await;
    for (viewer, title, format) in [(&team.ann, "Hello [model]", ""), (&team.bo, "Hello zeta-9", "step-log")]
    {
        let row = team.service.listed(viewer, id).await.unwrap();
        assert_eq!((row.summary.task_text.as_str(), row.format.as_str()), (title, format));
        assert_eq!(team.service.record(viewer, id).await.unwrap().about.format, format);
    }
}

async fn the_cost_does_not_tell_a_hidden_model(db: TestDatabase) {
    let team = Team::new(db).await;
    let reply = json!({"role": "assistant", "content": "Done", "usage": {"cost_usd": 0.4375}});
    let id = team.add_run("base", [json!({"messages": [{"role": "user", "content": "Go"}, reply]})]).await[0];
    hiding(&team, Hidden { models: true, ..Hidden::default() }, &team.ann, &[id]).await;
    for (viewer, cost) in [(&team.ann, None), (&team.bo, Some(0.4375))] {
        assert_eq!(team.service.listed(viewer, id).await.unwrap().summary.cost_usd, cost);
        let story = &team.service.record(viewer, id).await.unwrap().story;
        assert_eq!(format!("{story:?}").contains("0.4375"), cost.is_some());
    }
}

async fn without_hindsight_other_trials_and_cases_keep_the_answer(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let trial =
        |task, trial| step_log(task, json!({"trial": trial, "reward": 0, "reference_answer": "forty-two"}));
    let ids = team.add_run("base", [trial("a", 0), trial("a", 1), trial("b", 0)]).await;
    let [hidden, other_trial, other_task] = ids[..] else { panic!("three trials") };
    let case = team.regression_case(other_trial).await;
    team.mark(hidden, "1", true).await;
    let queue = hiding(&team, Hidden { future: true, ..Hidden::default() }, lead, &[hidden]).await;
    let shows_answer =
        async |id| format!("{:?}", service.record(lead, id).await.unwrap().story).contains("forty-two");

    assert!(!shows_answer(other_trial).await && shows_answer(other_task).await);
    assert_eq!(refusal(service.source(lead, other_trial, None).await), Some(Forbidden));
    assert_eq!(refusal(service.case_draft(lead, other_trial).await), Some(Forbidden));
    assert!(service.cases(lead, &CaseFilter::default()).await.unwrap().is_empty());
    let only_other = Filter { trial: Some(1), ..Filter::default() };
    let export = service.export(lead, ExportKind::Trajectories, &only_other, Default::default()).await;
    assert_eq!(refusal(export), Some(Forbidden));

    let answers = vec![answer("1", "sound", "yes")];
    let confirm = Save { confirm: Some("1".to_owned()), ..save(lead, within(queue, hidden), answers, false) };
    service.save(lead, confirm).await.unwrap();
    assert!(shows_answer(other_trial).await && service.case(lead, case).await.is_ok());
}

async fn without_hindsight_the_suite_keeps_the_answer(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let ids = team.add_run("base", [0, 1].map(|trial| step_log("a", json!({"trial": trial})))).await;
    let key = |task: &str| TaskKey { suite: "default".to_owned(), task: task.to_owned() };
    let expecting =
        |answer: &str| Some(Task { reference_answer: Some(answer.to_owned()), ..Task::default() });
    for task in ["a", "b"] {
        service.save_task(lead, key(task), expecting("forty-two").into()).await.unwrap();
    }
    assert_eq!(service.code_checks(lead, ids[1]).await.unwrap().len(), 1);
    team.mark(ids[0], "1", true).await;
    hiding(&team, Hidden { future: true, ..Hidden::default() }, lead, &ids[..1]).await;

    assert_eq!(refusal(service.task(lead, &key("a")).await), Some(Forbidden));
    assert_eq!(refusal(service.tasks(lead, "default", None).await), Some(Forbidden));
    assert!(service.code_checks(lead, ids[1]).await.unwrap().is_empty());
    let stale = Edit::new(expecting("seven"), expecting("eight"));
    assert_eq!(refusal(service.save_task(lead, key("a"), stale).await), Some(Forbidden));
    assert_eq!(service.task(lead, &key("b")).await.unwrap(), expecting("forty-two"));
    assert_eq!(service.suite(lead, "default", None).await.unwrap().1.len(), 2);
}

async fn suspicion_does_not_tell_spot_checks_from_the_rest(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    team.add_run("base", (0..10).map(|task| polling(task, 2 * task))).await;
    let draw = Some(Draw { top_share: 0.2, sample_share: 0.25, ..Draw::default() });
    let new = NewWorklist { draw, ..worklist(WorklistKind::Queue, &[ann], &[], 1) };
    let in_queue =
        Filter { worklist: Some(service.create_worklist(lead, new).await.unwrap()), ..Filter::default() };
    let rows = async |viewer, filter: Filter| service.list(viewer, &filter).await.unwrap().rows;

    let own = rows(ann, in_queue.clone()).await;
    assert_eq!(own.len(), 4);
    assert!(own.iter().all(|row| row.suspicion.is_none() && row.suspicion_is_hidden));
    assert_eq!(
        rows(ann, Filter { sort: Some(SortKey::Suspicion), desc: true, ..in_queue.clone() }).await,
        own
    );
    assert_eq!(rows(ann, Filter { min_suspicion: Some(0.01), ..in_queue.clone() }).await, []);
    let suspicious = Filter { min_suspicion: Some(0.01), ..in_queue.clone() };
    let left_out = team.service.list(ann, &suspicious).await.unwrap().untested;
    assert_eq!(left_out, 4);
    assert!(rows(bo, in_queue).await.iter().all(|row| row.suspicion.is_some()));
}

async fn a_raised_overlap_asks_only_for_reviews_that_can_be_blind(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [shown, waiting] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[shown, waiting], 1).await;
    team.submit(ann, within(queue, shown), whole("failed")).await;
    let status = service.worklist(lead, queue).await.unwrap();
    let with = |overlap| QueueSettings { overlap, ..QueueSettings::of(&status.worklist, &status.reviewers) };

    let huge = Overlap { reviews_each: usize::MAX, second_share: 0.5 };
    assert_eq!(refusal(service.change_queue(lead, queue, with(huge)).await), Some(Invalid));
    service.change_queue(lead, queue, with(Overlap::each(2))).await.unwrap();
    assert_eq!(service.worklist(lead, queue).await.unwrap().progress, Progress { done: 1, total: 3 });
    assert_eq!(service.next_trajectory(bo, queue).await.unwrap(), Some(waiting));
}
