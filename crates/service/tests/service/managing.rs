//! Renaming, closing, archiving, restoring and deleting.

use serde_json::json;
use stepmark_analysis::report::Ruling;
use stepmark_model::ErrorKind::{Conflict, Forbidden, Invalid, NotFound};
use stepmark_model::ThingKind::{Case, Grader, Queue, Round, Rubric, Run, Suite, Theme};
use stepmark_model::{
    Act, Filter, GraderKind, Keyed, LabelDefaults, Loss, Outcome, Result, ReviewState, RubricId, ThemeChoice,
    Thing, ThingKind, Verb,
};
use stepmark_service::{Damaged, GateQuestion, QueueSettings};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    each_kind_is_renamed_archived_restored_and_deleted,
    what_labels_rest_on_is_only_archived,
    closing_a_queue_frees_the_gate_and_says_so,
    reopening_asks_only_for_reviews_that_can_be_blind,
    a_renamed_run_or_suite_is_ruled_on_as_before,
    a_live_run_is_renamed_only_once_it_is_quiet,
    a_rounds_reviewers_change_until_it_is_revealed,
    an_item_is_taken_out_unless_someone_has_begun,
    a_comparison_is_queued_once,
);

async fn act(team: &Team, thing: &Thing, verb: Verb) -> Result<Thing> {
    team.service.manage(&team.lead, thing, verb.into()).await
}

async fn rename(team: &Team, thing: &Thing, name: &str) -> Result<Thing> {
    team.service.manage(&team.lead, thing, Act { name: name.to_owned(), ..Verb::Rename.into() }).await
}

async fn notes(team: &Team, run: &str) -> usize {
    let question = GateQuestion { run: run.to_owned(), ..GateQuestion::default() };
    team.service.gate_report(&team.lead, &question).await.unwrap().notes.len()
}

async fn each_kind_is_renamed_archived_restored_and_deleted(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [reviewed, waiting] = team.trajectories().await;
    team.submit(ann, alone(reviewed), whole("failed")).await;
    team.add_run("spare", rewarded([1.0])).await;
    service.import_tasks(lead, "tasks", "task_id\na".into(), None).await.unwrap();
    let rubric = json!({"name": "Short", "criteria": [{"key": "why", "question": "Why?", "scale": "text"}]});
    service.import_rubric(lead, rubric.to_string().as_bytes(), None).await.unwrap();
    let judge = LabelDefaults {
        grader: Some("judge".into()),
        grader_kind: Some(GraderKind::Model),
        ..LabelDefaults::default()
    };
    service
        .import_label_file(lead, format!("trajectory,value\n{reviewed},failed").into(), &judge)
        .await
        .unwrap();
    let things = [
        Thing::new(Queue, team.queue(&[ann], &[waiting], 1).await),
        Thing::new(Round, team.round(&[ann, bo], &[waiting]).await),
        Thing::new(Rubric, 3),
        Thing::new(Run, "spare"),
        Thing::new(Suite, "tasks"),
        Thing::new(Case, service.create_case(lead, reviewed, None, None).await.unwrap()),
        Thing::new(Grader, 1),
        Thing::new(
            Theme,
            service.file_under(ann, &ThemeChoice::Name("Guesses".into()), Vec::new()).await.unwrap(),
        ),
    ];
    assert_eq!(things.each_ref().map(|thing| thing.kind), ThingKind::ALL);
    for thing in things {
        for _ in 0..2 {
            act(&team, &thing, Verb::Archive).await.unwrap();
        }
        let thing = rename(&team, &thing, " 新 name ").await.unwrap();
        let archive = service.archive(lead).await.unwrap();
        assert_eq!(
            Vec::from_iter(archive.iter().map(|(thing, name)| (thing, name.en.as_str()))),
            [(&thing, "新 name")]
        );
        act(&team, &thing, Verb::Restore).await.unwrap();
        let managed = service.managed(lead, &thing).await.unwrap();
        assert!(!managed.is_archived && managed.is_closed != Some(true), "{thing:?}");
        // A theme can be deleted only while nothing rests on it.
        assert_eq!(managed.deleting.losses.0.is_empty(), thing.kind == Theme, "{thing:?}");

        let delete = |seen: &str| {
            service.manage(lead, &thing, Act { seen: Some(seen.to_owned()), ..Verb::Delete.into() })
        };
        assert_eq!(refusal(delete("another").await), Some(Conflict));
        delete(&managed.deleting.fingerprint).await.unwrap();
        assert_eq!(refusal(service.managed(lead, &thing).await), Some(NotFound));
        for verb in ["archive", "rename", "restore"] {
            assert_eq!(team.audited(&format!("{verb}_{}", thing.kind.key())).await.len(), 1);
        }
    }
    assert_eq!(team.standing(ann, waiting).await.2, ReviewState::Unreviewed);
    assert_eq!(team.seen_by(lead, reviewed).await, ["Ann"]);
    let another = service.import_rubric(lead, rubric.to_string().as_bytes(), None).await.unwrap();
    assert_eq!(service.rubric_version(lead, another).await.unwrap().0.rubric_id, RubricId(4));
}

async fn what_labels_rest_on_is_only_archived(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [disputed, failed] = team.add_run("base", rewarded([1.0, 0.0])).await[..] else { panic!() };
    let (queue, case) = (team.queue(&[ann, bo], &[disputed], 2).await, team.regression_case(failed).await);
    team.submit(ann, within(queue, disputed), whole("complete")).await;
    team.submit(bo, within(queue, disputed), whole("failed")).await;
    for thing in [Thing::new(Queue, queue), Thing::new(Rubric, 1), Thing::new(Run, "base")] {
        assert_eq!(refusal(act(&team, &thing, Verb::Delete).await), Some(Invalid));
    }
    for thing in [
        Thing::new(Queue, queue),
        Thing::new(Case, case),
        Thing::new(Run, "base"),
        Thing::new(Suite, "regression"),
        Thing::new(Rubric, 2),
    ] {
        act(&team, &thing, Verb::Archive).await.unwrap();
    }
    assert_eq!(refusal(act(&team, &Thing::new(Rubric, 1), Verb::Archive).await), Some(Invalid));
    assert_eq!(team.standing(lead, disputed).await.2, ReviewState::Disputed);
    assert_eq!(
        (team.gate("base", None, None).await.ruling, notes(&team, "base").await),
        (Ruling::Blocked, 0)
    );
    assert!(service.facets(lead).await.unwrap().runs.is_empty());

    let case = Thing::new(Case, case);
    let outlook = service.managed(lead, &case).await.unwrap().deleting;
    assert_eq!((outlook.stakes[0].run.as_str(), outlook.losses.0[&Loss::Versions]), ("base", 1));
    act(&team, &case, Verb::Delete).await.unwrap();
    assert_eq!(notes(&team, "base").await, 1);
}

async fn closing_a_queue_frees_the_gate_and_says_so(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [begun, unstarted] = team.trajectories().await;
    let id = team.queue(&[ann], &[begun, unstarted], 1).await;
    let (queue, ruling) = (Thing::new(Queue, id), async || team.gate("base", None, Some(0.9)).await.ruling);
    service.save(ann, save(ann, within(id, begun), whole("complete"), false)).await.unwrap();
    assert_eq!(service.managed(lead, &queue).await.unwrap().archiving.stakes[0].trajectories, 1);

    act(&team, &queue, Verb::Close).await.unwrap();
    assert_eq!(ruling().await, Ruling::Undecided);
    team.submit(ann, within(id, begun), vec![]).await;
    assert_eq!(service.next_trajectory(ann, id).await.unwrap(), None);
    assert_eq!((ruling().await, notes(&team, "base").await), (Ruling::Ship, 1));
    assert_eq!(refusal(service.add_to_queue(lead, id, &[unstarted], None).await), Some(Invalid));

    act(&team, &queue, Verb::Reopen).await.unwrap();
    assert_eq!((ruling().await, notes(&team, "base").await), (Ruling::Undecided, 0));
    assert_eq!(service.next_trajectory(ann, id).await.unwrap(), Some(unstarted));
}

async fn reopening_asks_only_for_reviews_that_can_be_blind(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [shown, begun, unstarted] = team.trajectories().await;
    let id = team.queue(&[ann, bo], &[shown, begun, unstarted], 2).await;
    let queue = Thing::new(Queue, id);
    for trajectory in [shown, begun] {
        team.submit(ann, within(id, trajectory), whole("failed")).await;
    }
    service.save(bo, save(bo, within(id, begun), whole("complete"), false)).await.unwrap();

    for (close, reopen) in [(Verb::Close, Verb::Reopen), (Verb::Archive, Verb::Restore)] {
        act(&team, &queue, close).await.unwrap();
        assert_eq!(team.seen_by(bo, shown).await, ["Ann"]);
        assert!(team.seen_by(bo, begun).await.is_empty());
        act(&team, &queue, reopen).await.unwrap();
        let status = service.worklist(lead, id).await.unwrap();
        assert_eq!((status.progress.total, notes(&team, "base").await), (5, 1));
        // Saving the settings must not ask for it either.
        service.change_queue(lead, id, QueueSettings::of(&status.worklist, &status.reviewers)).await.unwrap();
        let late = service.save(bo, save(bo, within(id, shown), whole("failed"), true)).await;
        assert_eq!(refusal(late), Some(Forbidden));
    }
    team.submit(bo, within(id, begun), vec![]).await;
    assert_eq!(service.next_trajectory(bo, id).await.unwrap(), Some(unstarted));
}

async fn a_renamed_run_or_suite_is_ruled_on_as_before(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let failed = team.add_run("v1", rewarded([0.0, 1.0])).await[0];
    team.add_run("v2", rewarded([0.0, 1.0])).await;
    team.regression_case(failed).await;
    service.save_filter(lead, "mine", Filter { run: Some("v2".into()), ..Filter::default() }).await.unwrap();
    service.import_tasks(lead, "other", "task_id,forbidden_tools\n1,refund".into(), None).await.unwrap();

    // A suite of that name must not take the run in.
    assert_eq!(refusal(rename(&team, &Thing::new(Run, "v2"), "v1").await), Some(Invalid));
    rename(&team, &Thing::new(Run, "v2"), "other").await.unwrap();
    assert_eq!(service.run_counts(lead, "other", Damaged::Included).await.unwrap().passed, 1);
    assert_eq!(team.gate("other", Some("v1"), None).await.ruling, Ruling::Blocked);
    assert_eq!(service.saved_filters(lead).await.unwrap()[0].filter.run.as_deref(), Some("other"));

    for run in ["v1", "other"] {
        team.move_run(run, "old").await;
    }
    assert_eq!(refusal(rename(&team, &Thing::new(Suite, "old"), "regression").await), Some(Invalid));
    let suite = rename(&team, &Thing::new(Suite, "old"), "new").await.unwrap();
    assert_eq!(team.gate("other", None, None).await.ruling, Ruling::Blocked);
    assert_eq!(
        (service.listed(lead, failed).await.unwrap().suite.as_str(), team.standing(lead, failed).await.0),
        ("new", Outcome::Failed)
    );
    assert!(service.unmatched_cases(lead).await.unwrap().is_empty());
    assert_eq!(refusal(act(&team, &suite, Verb::Delete).await), Some(Invalid));
}

async fn a_live_run_is_renamed_only_once_it_is_quiet(db: TestDatabase) {
    let team = Team::new(db).await;
    let run = Thing::new(Run, "live");
    team.service.receive_steps(&team.lead, lines([step_line(1)]).into(), None).await.unwrap();
    assert_eq!(refusal(rename(&team, &run, "Monday").await), Some(Invalid));
    team.db.run_sql("UPDATE trajectories SET updated_at = updated_at - 61000").await;
    rename(&team, &run, "Monday").await.unwrap();
    assert_eq!(team.service.facets(&team.lead).await.unwrap().runs, ["Monday"]);
}

async fn a_rounds_reviewers_change_until_it_is_revealed(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, cy, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let round = team.round(&[ann, bo], &[trajectory]).await;
    team.submit(ann, within(round, trajectory), whole("failed")).await;
    let status = service.worklist(lead, round).await.unwrap();
    let settings = QueueSettings {
        reviewers: vec![id(ann), id(cy)],
        ..QueueSettings::of(&status.worklist, &status.reviewers)
    };
    service.change_queue(lead, round, &settings).await.unwrap();
    assert!(team.seen_by(cy, trajectory).await.is_empty());
    team.submit(cy, within(round, trajectory), whole("failed")).await;
    let progress = service.worklist(lead, round).await.unwrap().progress;
    assert_eq!((progress.done, progress.total), (2, 2));
    assert_eq!(refusal(act(&team, &Thing::new(Round, round), Verb::Archive).await), Some(Invalid));
    service.reveal(lead, round).await.unwrap();
    assert_eq!(refusal(service.change_queue(lead, round, settings).await), Some(Invalid));
}

async fn an_item_is_taken_out_unless_someone_has_begun(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [begun, unstarted] = team.trajectories().await;
    let queue = team.queue(&[ann], &[begun, unstarted], 1).await;
    service.save(ann, save(ann, within(queue, begun), whole("failed"), false)).await.unwrap();
    assert_eq!(refusal(service.take_out_items(lead, queue, &[unstarted, begun]).await), Some(Conflict));
    for _ in 0..2 {
        service.take_out_items(lead, queue, &[unstarted]).await.unwrap();
    }
    assert_eq!((service.items(lead, queue, 1).await.unwrap().total, notes(&team, "base").await), (1, 1));
    assert_eq!(team.standing(lead, unstarted).await.2, ReviewState::Unreviewed);
}

async fn a_comparison_is_queued_once(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, admin, .. } = &team;
    team.add_run("v1", rewarded([1.0, 0.0])).await;
    team.add_run("v2", rewarded([0.0, 1.0])).await;
    let queue = service.queue_changes(lead, "v1", "v2").await.unwrap();
    rename(&team, &Thing::new(Queue, queue), "Reading").await.unwrap();
    rename(&team, &Thing::new(Run, "v2"), "next").await.unwrap();
    assert_eq!(service.queue_changes(admin, "v1", "next").await.unwrap(), queue);
}
