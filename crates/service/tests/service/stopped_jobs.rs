//! Queues and rounds whose job was cancelled before it began.

use stepmark_analysis::report::Ruling;
use stepmark_model::ErrorKind::Forbidden;
use stepmark_model::{
    Draw, Edit, Filter, Overlap, Screening, Thing, ThingKind, TrajectoryId, Verb, WorklistId, WorklistKind,
};
use stepmark_service::{NewWorklist, QueueSettings, Remedy};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    the_gate_waits_for_a_queue_that_is_not_filled,
    the_gate_waits_for_a_queue_that_is_not_drawn,
    a_round_is_not_revealed_before_it_is_filled,
    a_closed_queue_takes_no_new_review_before_its_job_has_run,
    a_raised_overlap_holds_before_its_job_has_run,
    a_lowered_overlap_refuses_nothing_that_was_handed_out,
    a_review_that_is_done_without_stays_so_while_items_are_added,
    nothing_is_drawn_from_a_run_whose_screening_was_cancelled,
);

/// Has every job of this kind be cancelled as soon as it is asked for.
async fn cancel_every(team: &Team, kind: &str) {
    let sql = if team.db.location.starts_with("postgres") {
        format!(
            "CREATE FUNCTION cancel() RETURNS trigger AS 'BEGIN NEW.cancelled := NEW.kind = ''{kind}''; RETURN NEW; END' LANGUAGE plpgsql;
             CREATE TRIGGER cancel BEFORE INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION cancel()"
        )
    } else {
        format!(
            "CREATE TRIGGER cancel AFTER INSERT ON jobs WHEN NEW.kind = '{kind}'
             BEGIN UPDATE jobs SET cancelled = TRUE WHERE id = NEW.id; END"
        )
    };
    team.db.run_sql(&sql).await;
}

async fn retry_all(team: &Team) {
    for job in team.service.jobs(&team.lead).await.unwrap() {
        team.service.retry_jobs(&team.lead, job.selection).await.unwrap();
    }
    team.service.finish_all_jobs(&team.lead).await.unwrap();
}

/// Makes one that stays empty, and gives its id.
async fn unfilled(team: &Team, new: NewWorklist) -> WorklistId {
    cancel_every(team, "add_items").await;
    let error = team.service.create_worklist(&team.lead, new).await.unwrap_err();
    assert!(error.message.en.contains("Retry it under Jobs"));
    team.service.worklists(&team.lead).await.unwrap()[0].worklist.id
}

async fn the_gate_waits_for_a_queue_that_is_not_filled(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    team.add_run("base", rewarded([1.0; 4])).await;
    let draw = Draw { top_share: 0.0, sample_share: 1.0, ..Draw::default() };
    let queue =
        unfilled(&team, NewWorklist { draw: Some(draw), ..worklist(WorklistKind::Queue, &[ann], &[], 1) })
            .await;
    team.add_run("other", rewarded([1.0; 4])).await;
    let ruling = async |run| team.gate(run, None, Some(0.9)).await.ruling;
    assert_eq!((ruling("base").await, ruling("other").await), (Ruling::Undecided, Ruling::Ship));
    assert!(service.worklist(ann, queue).await.unwrap().has_unfinished_job);
    assert_eq!(service.queue_report(lead, queue).await.unwrap().deleted, 0);

    retry_all(&team).await;
    let status = service.worklist(ann, queue).await.unwrap();
    assert_eq!((status.has_unfinished_job, status.progress.total), (false, 4));
}

async fn the_gate_waits_for_a_queue_that_is_not_drawn(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    team.add_run("base", rewarded([1.0; 4])).await;
    team.add_run("other", rewarded([1.0; 4])).await;
    cancel_every(&team, "draw").await;
    let filter = Filter { run: Some("base".to_owned()), ..Filter::default() };
    let draw = Draw { filter, top_share: 0.0, sample_share: 1.0, ..Draw::default() };
    let new = NewWorklist { draw: Some(draw), ..worklist(WorklistKind::Queue, &[ann], &[], 1) };
    service.create_worklist(lead, new).await.unwrap_err();
    let ruling = async |run| team.gate(run, None, Some(0.9)).await.ruling;
    assert_eq!((ruling("base").await, ruling("other").await), (Ruling::Undecided, Ruling::Ship));
    assert!(service.worklists(lead).await.unwrap()[0].has_unfinished_job);

    retry_all(&team).await;
    // The draw has asked for the job that adds the items.
    service.finish_all_jobs(lead).await.unwrap();
    let status = service.worklists(lead).await.unwrap().remove(0);
    assert_eq!((status.has_unfinished_job, status.progress.total), (false, 4));
}

async fn a_round_is_not_revealed_before_it_is_filled(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let ids: [TrajectoryId; 2] = team.trajectories().await;
    let round = unfilled(&team, worklist(WorklistKind::Round, &[ann, bo], &ids, 2)).await;
    assert!(service.reveal(lead, round).await.unwrap_err().message.en.contains("Not all of its"));
    retry_all(&team).await;
    service.reveal(lead, round).await.unwrap();
}

async fn a_closed_queue_takes_no_new_review_before_its_job_has_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [id] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[id], 2).await;
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(id));
    cancel_every(&team, "balance").await;
    service.manage(lead, &Thing::new(ThingKind::Queue, queue), Verb::Close.into()).await.unwrap_err();

    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), None);
    let late = save(ann, within(queue, id), whole("complete"), true);
    assert_eq!(refusal(service.save(ann, late).await), Some(Forbidden));
}

async fn a_raised_overlap_holds_before_its_job_has_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[trajectory], 1).await;
    cancel_every(&team, "balance").await;
    let status = service.worklist(lead, queue).await.unwrap();
    let twice =
        QueueSettings { overlap: Overlap::each(2), ..QueueSettings::of(&status.worklist, &status.reviewers) };
    service.change_queue(lead, queue, twice).await.unwrap_err();

    team.submit(ann, within(queue, trajectory), whole("complete")).await;
    assert_eq!(service.next_trajectory(bo, queue).await.unwrap(), Some(trajectory));
    assert_eq!(team.seen_by(bo, trajectory).await, [""; 0]);
}

async fn a_lowered_overlap_refuses_nothing_that_was_handed_out(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[trajectory], 2).await;
    team.submit(ann, within(queue, trajectory), whole("complete")).await;
    cancel_every(&team, "balance").await;
    let status = service.worklist(lead, queue).await.unwrap();
    let once =
        QueueSettings { overlap: Overlap::each(1), ..QueueSettings::of(&status.worklist, &status.reviewers) };
    service.change_queue(lead, queue, once).await.unwrap_err();

    assert_eq!(service.next_trajectory(bo, queue).await.unwrap(), Some(trajectory));
    team.submit(bo, within(queue, trajectory), whole("complete")).await;
    assert_eq!(service.next_trajectory(bo, queue).await.unwrap(), None);
}

async fn a_review_that_is_done_without_stays_so_while_items_are_added(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [skipped, later] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[skipped], 2).await;
    assert_eq!(service.next_trajectory(ann, queue).await.unwrap(), Some(skipped));
    assert_eq!(service.next_trajectory(bo, queue).await.unwrap(), Some(skipped));
    service.skip(bo, queue, skipped, "Unclear").await.unwrap();
    service.unstall(lead, queue, Remedy::DoWithout).await.unwrap();
    cancel_every(&team, "add_items").await;
    service.add_to_queue(lead, queue, &[later], None).await.unwrap_err();

    team.submit(ann, within(queue, skipped), whole("complete")).await;
    let status = service.worklist(lead, queue).await.unwrap();
    assert_eq!((status.stalled, status.progress.done), (0, 1));
}

async fn nothing_is_drawn_from_a_run_whose_screening_was_cancelled(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    team.add_run("base", rewarded([1.0; 4])).await;
    cancel_every(&team, "screen").await;
    let forbidding = Screening { forbidden: vec!["pay".to_owned()], ..Screening::default() };
    service.change_screening(lead, Edit::from(forbidding)).await.unwrap();
    let drawn =
        || NewWorklist { draw: Some(Draw::default()), ..worklist(WorklistKind::Queue, &[ann], &[], 1) };
    assert!(service.create_worklist(lead, drawn()).await.unwrap_err().message.en.contains("cancelled for 4"));
    let filter = Filter { flag: Some("forbidden_tool".to_owned()), ..Filter::default() };
    let of_flagged = NewWorklist { draw: Some(Draw { filter, ..Draw::default() }), ..drawn() };
    let error = service.create_worklist(lead, of_flagged).await.unwrap_err();
    assert!(error.message.en.contains("cancelled for 4"), "those that do not match yet might");
    assert!(service.worklists(lead).await.unwrap().is_empty());
    assert_eq!((service.pending().await.unwrap(), service.unchecked_count().await.unwrap()), (0, 4));
    retry_all(&team).await;
    service.create_worklist(lead, drawn()).await.unwrap();
}
