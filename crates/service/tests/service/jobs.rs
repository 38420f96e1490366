//! No worker runs here unless a test starts one, so a job that nobody waits for stays where it is.

use std::io::{Cursor, Read};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::json;
use stepmark_model::ErrorKind::{Conflict, Forbidden, Unavailable};
use stepmark_model::{
    Act, Draw, Edit, Filter, Outcome, Progress, Screening, Task, TaskKey, Thing, ThingKind, TrajectoryId,
    Verb, WorklistKind, phrase,
};
use stepmark_service::{
    Actor, Damaged, ImportOptions, Input, JobKind, JobSelection, JobState, ListedJob, NewWorklist, Service,
    Source, Store,
};
use stepmark_store::JobScope;
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_queue_whose_run_is_gone_holds_up_no_other,
    a_request_waits_only_for_its_own_jobs,
    a_job_that_kills_the_process_is_set_aside_and_named,
    a_failure_is_tried_again_and_keeps_its_cause_to_the_log,
    cancelled_screening_leaves_the_run_unchecked_until_it_is_retried,
    an_import_goes_on_when_its_caller_hangs_up,
    an_import_can_be_cancelled,
    a_run_is_not_renamed_during_its_import,
    an_import_that_broke_off_does_not_keep_its_run_from_being_renamed,
    a_correction_holds_up_no_request_on_another_run,
    a_job_that_the_database_keeps_refusing_lets_others_pass,
    a_task_saved_during_an_import_reaches_what_is_arriving,
    an_import_that_was_killed_is_listed_until_it_is_dismissed,
    a_large_queue_is_made_in_many_transactions,
    runs_move_while_rules_change,
    a_run_that_is_renamed_meanwhile_is_screened_all_the_same,
    a_worker_that_has_stopped_is_noticed,
    screenings_by_older_rules_are_done_again,
);

async fn until(condition: impl AsyncFn() -> bool) {
    let waiting = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), waiting).await.expect("it comes about");
}

/// Has everything screened again. `number` makes the change another than the last.
async fn change_rules(team: &Team, number: usize) {
    let rules = stepmark_service::rules();
    let off = [rules[number % rules.len()].key.to_owned()].into();
    team.service
        .change_screening(&team.lead, Edit::from(Screening { off, ..Screening::default() }))
        .await
        .unwrap();
}

async fn jobs(team: &Team) -> Vec<ListedJob> {
    team.service.jobs(&team.lead).await.unwrap()
}

async fn only_job(team: &Team) -> ListedJob {
    let mut all = jobs(team).await;
    assert_eq!(all.len(), 1);
    all.remove(0)
}

async fn is_whole(team: &Team, run: &str) -> bool {
    team.service.run_counts(&team.lead, run, Damaged::Included).await.unwrap().whole
}

/// Claims what is due as a process would that then dies, and lets its lease run out. Returns the subjects.
async fn claim_and_die(team: &Team) -> Vec<i64> {
    let store = Store::open(&team.db.location).await.unwrap();
    let mut tx = store.write().await.unwrap();
    let claimed = tx.claim_jobs(&JobScope::All, "dead").await.unwrap();
    tx.commit().await.unwrap();
    store.close().await;
    team.db.run_sql("UPDATE jobs SET due_at = 0").await;
    claimed.iter().map(|job| job.subject).collect()
}

async fn a_queue_whose_run_is_gone_holds_up_no_other(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let filling = async |filter| {
        let draw = Draw { filter, top_share: 0.0, sample_share: 1.0, keeps_filling: true, ..Draw::default() };
        let new = NewWorklist { draw: Some(draw), ..worklist(WorklistKind::Queue, &[ann], &[], 1) };
        service.create_worklist(lead, new).await.unwrap()
    };
    let of_run = |run: &str| Filter { run: Some(run.to_owned()), ..Filter::default() };
    team.add_run("kept", rewarded([1.0])).await;
    let gone = team.add_run("gone", rewarded([0.0])).await;
    let older = filling(of_run("kept")).await;
    filling(Filter { slice: Some("overruled".to_owned()), ..of_run("gone") }).await;
    team.delete_run("gone", &gone).await;
    team.add_run("kept", rewarded([1.0, 0.0, 1.0])).await;

    service.fill_queues().await.unwrap();
    assert_eq!(service.worklist(lead, older).await.unwrap().progress.total, 3);
    let failed = only_job(&team).await;
    assert_eq!((failed.kind, failed.state), (JobKind::Draw, JobState::Failed));
    assert_eq!(failed.last_error.unwrap().en, "There is no run named “gone”.");

    team.add_run("gone", rewarded([0.0])).await;
    service.fill_queues().await.unwrap();
    assert!(jobs(&team).await.is_empty(), "it goes on once the run is back");
}

async fn a_request_waits_only_for_its_own_jobs(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let ids = team.add_run("base", rewarded([1.0; 20])).await;
    team.add_run("other", [step_log("x", json!({"reward": 1}))]).await;
    change_rules(&team, 0).await;
    assert_eq!(service.pending().await.unwrap(), 21);

    let key = TaskKey { suite: "default".to_owned(), task: "3".to_owned() };
    let task = Task { required_tools: vec!["never_called".to_owned()], ..Task::default() };
    service.save_task(lead, key, Some(task).into()).await.unwrap();
    assert_eq!(service.listed(lead, ids[3]).await.unwrap().outcome, Outcome::Failed);
    assert_eq!(service.pending().await.unwrap(), 20);

    team.add_run("third", rewarded([1.0])).await;
    assert!(service.report(&Actor::Operator, "other", Damaged::Included).await.unwrap().counts.whole);
    let left = only_job(&team).await;
    assert_eq!((left.subject.name().en.as_str(), left.progress), ("base", Progress { done: 1, total: 20 }));
}

async fn a_job_that_kills_the_process_is_set_aside_and_named(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let huge = team.add_run("base", rewarded([1.0])).await[0];
    team.add_run("other", rewarded([1.0, 0.0])).await;
    change_rules(&team, 0).await;
    assert_eq!(claim_and_die(&team).await.len(), 3);
    for _ in 0..2 {
        assert_eq!(claim_and_die(&team).await, [huge.0], "alone, once it has been tried");
    }
    change_rules(&team, 1).await;
    service.finish_all_jobs(lead).await.unwrap();

    let failed = only_job(&team).await;
    assert_eq!((failed.state, failed.attempts), (JobState::Failed, 3));
    assert_eq!(failed.subject.name().en, "base · task 0");
    assert!(failed.last_error.unwrap().en.contains("memory"));
    assert_eq!((service.pending().await.unwrap(), service.failed_job_count().await.unwrap()), (0, 1));
    let counts = service.report(&Actor::Operator, "base", Damaged::Included).await.unwrap().counts;
    assert_eq!((counts.whole, counts.damaged), (false, 0));
    assert!(is_whole(&team, "other").await);

    assert_eq!(refusal(service.retry_jobs(ann, failed.selection).await), Some(Forbidden));
    for _twice in 0..2 {
        service.retry_jobs(lead, failed.selection).await.unwrap();
    }
    service.finish_all_jobs(lead).await.unwrap();
    assert!(is_whole(&team, "base").await);
    assert_eq!(team.audited("retry_jobs").await.len(), 1);
}

async fn a_failure_is_tried_again_and_keeps_its_cause_to_the_log(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let [_] = team.trajectories().await;
    team.add_run("other", rewarded([1.0])).await;
    team.move_run("base", "broken").await;
    change_rules(&team, 0).await;
    team.db.run_sql("INSERT INTO suites (name, version, settings) VALUES ('broken', 0, 'not JSON')").await;
    service.finish_all_jobs(lead).await.unwrap();

    let failed = only_job(&team).await;
    assert_eq!((failed.state, failed.attempts), (JobState::Failed, 3));
    assert_eq!(failed.last_error.unwrap().en, "Something went wrong inside Stepmark.");
    assert!(is_whole(&team, "other").await);
    team.db.run_sql("DELETE FROM suites").await;
    team.delete_run("base", &[]).await;
    assert_eq!(service.failed_job_count().await.unwrap(), 0);
}

async fn cancelled_screening_leaves_the_run_unchecked_until_it_is_retried(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    let [_, _] = team.trajectories().await;
    change_rules(&team, 0).await;
    let waiting = only_job(&team).await;
    assert_eq!((waiting.kind, waiting.state), (JobKind::Screen, JobState::Waiting));
    service.cancel_jobs(lead, waiting.selection).await.unwrap();
    service.finish_all_jobs(lead).await.unwrap();
    assert_eq!(only_job(&team).await.state, JobState::Cancelled);
    assert!(!is_whole(&team, "base").await);

    service.retry_jobs(lead, waiting.selection).await.unwrap();
    service.finish_all_jobs(lead).await.unwrap();
    assert!(jobs(&team).await.is_empty() && is_whole(&team, "base").await);
}

/// Has nothing to read until the sender of its channel is dropped.
struct Pause(std::sync::Mutex<mpsc::Receiver<()>>);

impl Read for Pause {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        let _ = self.0.lock().unwrap().recv();
        Ok(0)
    }
}

type Importing = tokio::task::JoinHandle<stepmark_model::Result<()>>;

/// Starts to import two files of 60 records, and stops between them until the sender is dropped.
async fn paused_import(team: &Team) -> (Importing, mpsc::Sender<()>) {
    let (resume, paused) = mpsc::channel();
    let records = rewarded([1.0; 120]);
    let second = Pause(paused.into()).chain(Cursor::new(lines(records[60..].to_vec())));
    let mut inputs = input("first.jsonl", &lines(records[..60].to_vec()));
    inputs.push(Input { name: "second.jsonl".to_owned(), source: Source::Stream(Box::new(second)) });
    let (service, lead) = (team.service.clone(), team.lead.clone());
    let options = ImportOptions { run: Some("base".to_owned()), ..ImportOptions::default() };
    let importing =
        tokio::spawn(async move { service.import(&lead, inputs, options, |_| {}).await.map(drop) });
    until(async || stored(team).await > 0).await;
    (importing, resume)
}

async fn stored(team: &Team) -> usize {
    team.service.matching_ids(&team.lead, &Filter::default()).await.unwrap().len()
}

async fn import_job(team: &Team) -> Option<ListedJob> {
    jobs(team).await.into_iter().find(|job| job.kind == JobKind::Import)
}

async fn an_import_goes_on_when_its_caller_hangs_up(db: TestDatabase) {
    let team = Team::new(db).await;
    let (importing, resume) = paused_import(&team).await;
    importing.abort();
    assert!(importing.await.unwrap_err().is_cancelled());
    drop(resume);
    until(async || import_job(&team).await.is_none()).await;
    assert_eq!(stored(&team).await, 120);
    assert!(is_whole(&team, "base").await);
}

async fn a_run_is_not_renamed_during_its_import(db: TestDatabase) {
    let team = Team::new(db).await;
    let (importing, resume) = paused_import(&team).await;
    let run = Thing::new(ThingKind::Run, "base");
    let rename = async || {
        team.service.manage(&team.lead, &run, Act { name: "v1".to_owned(), ..Verb::Rename.into() }).await
    };
    assert!(rename().await.unwrap_err().message.en.contains("being imported"));
    drop(resume);
    importing.await.unwrap().unwrap();
    rename().await.unwrap();
    assert!(is_whole(&team, "v1").await);
}

async fn an_import_that_broke_off_does_not_keep_its_run_from_being_renamed(db: TestDatabase) {
    let team = Team::new(db).await;
    let (importing, resume) = paused_import(&team).await;
    team.add_run("other", rewarded([1.0])).await;
    team.db
        .run_sql("INSERT INTO partial_imports (run, file, import_id) VALUES ('other', 'cut.jsonl', 0)")
        .await;
    let rename = Act { name: "v1".to_owned(), ..Verb::Rename.into() };
    team.service.manage(&team.lead, &Thing::new(ThingKind::Run, "other"), rename).await.unwrap();
    assert!(!is_whole(&team, "v1").await);
    drop(resume);
    importing.await.unwrap().unwrap();
}

async fn a_correction_holds_up_no_request_on_another_run(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("base", rewarded([1.0; 20])).await;
    change_rules(&team, 0).await;
    team.db.run_sql("UPDATE jobs SET priority = 0").await;
    team.add_run("other", [step_log("x", json!({"reward": 1}))]).await;
    let key = TaskKey { suite: "default".to_owned(), task: "x".to_owned() };
    team.service.save_task(&team.lead, key, Some(Task::default()).into()).await.unwrap();
    assert_eq!(team.service.pending().await.unwrap(), 20);
}

async fn a_job_that_the_database_keeps_refusing_lets_others_pass(db: TestDatabase) {
    let team = Team::new(db).await;
    let refused = team.add_run("base", rewarded([1.0])).await[0];
    let store = Store::open(&team.db.location).await.unwrap();
    change_rules(&team, 0).await;
    for _ in 0..5 {
        team.db.run_sql("UPDATE jobs SET due_at = 0").await;
        let mut tx = store.write().await.unwrap();
        assert_eq!(tx.claim_jobs(&JobScope::All, "lease").await.unwrap()[0].subject, refused.0);
        tx.postpone_jobs("lease", &phrase!("Timed out.", "超时。")).await.unwrap();
        assert!(!tx.has_due_jobs(&JobScope::All).await.unwrap());
        tx.commit().await.unwrap();
    }
    store.close().await;
    let waiting = only_job(&team).await;
    assert_eq!((waiting.state, waiting.last_error.unwrap().en.as_str()), (JobState::Waiting, "Timed out."));
}

async fn a_task_saved_during_an_import_reaches_what_is_arriving(db: TestDatabase) {
    let team = Team::new(db).await;
    let arriving = step_log("3", json!({"reward": 1})).to_string();
    team.service.receive_steps(&team.lead, arriving.into(), Some("base".into())).await.unwrap();
    let store = Store::open(&team.db.location).await.unwrap();
    let mut tx = store.write().await.unwrap();
    let id = tx.claim_jobs(&JobScope::All, "early").await.unwrap()[0].subject;
    tx.commit().await.unwrap();

    let key = TaskKey { suite: "default".to_owned(), task: "3".to_owned() };
    let task = Task { required_tools: vec!["never_called".to_owned()], ..Task::default() };
    team.service.save_task(&team.lead, key, Some(task).into()).await.unwrap();
    // The job under way ends, with the task as it was.
    let mut tx = store.write().await.unwrap();
    tx.finish_jobs("early", &[id]).await.unwrap();
    tx.commit().await.unwrap();
    store.close().await;
    team.service.finish_all_jobs(&team.lead).await.unwrap();
    assert_eq!(team.service.listed(&team.lead, TrajectoryId(id)).await.unwrap().outcome, Outcome::Failed);
}

async fn an_import_can_be_cancelled(db: TestDatabase) {
    let team = Team::new(db).await;
    let (importing, resume) = paused_import(&team).await;
    team.service.cancel_jobs(&team.lead, import_job(&team).await.unwrap().selection).await.unwrap();
    // It hears of it as it renews its lease, which is also when it reports progress.
    team.db.run_sql("UPDATE jobs SET done = -1").await;
    until(async || import_job(&team).await.unwrap().progress.done >= 0).await;
    drop(resume);
    assert_eq!(refusal(importing.await.unwrap()), Some(Conflict));
    assert_eq!(import_job(&team).await.unwrap().state, JobState::Cancelled);
    team.service.finish_all_jobs(&team.lead).await.unwrap();
    assert!(stored(&team).await < 120 && !is_whole(&team, "base").await);
}

async fn an_import_that_was_killed_is_listed_until_it_is_dismissed(db: TestDatabase) {
    let team = Team::new(db).await;
    let store = Store::open(&team.db.location).await.unwrap();
    let mut tx = store.write().await.unwrap();
    let import = tx.start_import("big.jsonl", "Lead").await.unwrap();
    tx.start_import_job(import, "dead").await.unwrap();
    tx.commit().await.unwrap();
    team.service.finish_all_jobs(&team.lead).await.unwrap();

    team.service.retry_jobs(&team.lead, JobSelection::AllFailed).await.unwrap();
    let failed = only_job(&team).await;
    assert_eq!((failed.state, failed.subject.name().en.as_str()), (JobState::Failed, "big.jsonl"));
    assert!(failed.last_error.unwrap().en.contains("Import the same files again"));
    team.service.cancel_jobs(&team.lead, failed.selection).await.unwrap();
    assert!(jobs(&team).await.is_empty());
}

async fn a_large_queue_is_made_in_many_transactions(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids = team.add_run("base", rewarded([1.0; 200])).await;
    let (service, lead) = (team.service.clone(), team.lead.clone());
    let new = worklist(WorklistKind::Queue, &[&team.ann, &team.bo], &ids, 2);
    let making = tokio::spawn(async move { service.create_worklist(&lead, new).await.unwrap() });
    let mut sizes = Vec::new();
    while !making.is_finished() {
        sizes.extend(
            team.service.worklists(&team.lead).await.unwrap().iter().map(|queue| queue.progress.total),
        );
    }
    assert!(sizes.iter().any(|size| (1..400).contains(size)), "{sizes:?}");
    let queue = making.await.unwrap();
    assert_eq!(team.service.worklist(&team.lead, queue).await.unwrap().progress.total, 400);
    assert_eq!(team.service.next_trajectory(&team.ann, queue).await.unwrap(), Some(ids[0]));
}

async fn runs_move_while_rules_change(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids = team.add_run("base", rewarded([1.0; 40])).await;
    let worker = tokio::spawn(team.service.clone().work_in_background());
    for number in 0..10 {
        let suite = format!("suite {number}");
        tokio::join!(team.move_run("base", &suite), change_rules(&team, number));
        assert_eq!(team.service.record(&team.lead, ids[0]).await.unwrap().about.suite, suite);
    }
    until(async || jobs(&team).await.is_empty()).await;
    worker.abort();
}

async fn a_run_that_is_renamed_meanwhile_is_screened_all_the_same(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, .. } = &team;
    team.add_run("name 0", rewarded([1.0; 40])).await;
    change_rules(&team, 0).await;
    team.db.run_sql("UPDATE screenings SET rules_version = 0").await;
    let renaming = async {
        for number in 0..20 {
            let run = Thing::new(ThingKind::Run, format!("name {number}"));
            let act = Act { name: format!("name {}", number + 1), ..Verb::Rename.into() };
            service.manage(lead, &run, act).await.unwrap();
        }
    };
    tokio::join!(renaming, service.finish_all_jobs(lead)).1.unwrap();
    assert!(is_whole(&team, "name 20").await);
    let store = Store::open(&team.db.location).await.unwrap();
    assert!(!store.read().await.unwrap().has_outdated_screenings(1).await.unwrap());
}

async fn a_worker_that_has_stopped_is_noticed(db: TestDatabase) {
    let team = Team::new(db).await;
    let [_] = team.trajectories().await;
    let worker = tokio::spawn(team.service.clone().work_in_background());
    change_rules(&team, 0).await;
    until(async || is_whole(&team, "base").await).await;
    assert_eq!(refusal(team.service.require_live_worker()), None);
    worker.abort();
    let _ = worker.await;
    assert_eq!(refusal(team.service.require_live_worker()), Some(Unavailable));
}

async fn screenings_by_older_rules_are_done_again(db: TestDatabase) {
    let team = Team::new(db).await;
    let [old, _] = team.trajectories().await;
    let pending_at_start =
        async || Service::open(&team.db.location, SITE).await.unwrap().pending().await.unwrap();
    assert_eq!(pending_at_start().await, 0);
    team.db
        .run_sql(&format!(
            "UPDATE screenings SET rules_version = rules_version - 1 WHERE trajectory_id = {old}"
        ))
        .await;
    assert_eq!(pending_at_start().await, 1);
    assert!(!is_whole(&team, "base").await);
    assert!(team.service.report(&Actor::Operator, "base", Damaged::Included).await.unwrap().counts.whole);
    assert_eq!(pending_at_start().await, 0);
}
