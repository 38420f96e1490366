use stepmark_model::ErrorKind::{Invalid, NotFound, SignedOut};
use stepmark_model::Outcome::{Failed, Passed};
use stepmark_model::ReviewState::{Disputed, InProgress, Reviewed, Unreviewed};
use stepmark_model::{Answer, AnswerState, ReviewKey, RubricVersionId, TrajectoryId, WorklistId};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    drafts_survive_and_stay_private,
    a_submission_waits_for_required_answers,
    an_edit_is_a_revision_that_keeps_the_first_answers,
    a_retry_changes_nothing,
    a_retried_submission_says_whether_it_was_submitted,
    saves_at_once_make_one_review,
    a_save_that_does_not_fit_is_refused_whole,
    an_answered_step_stays_when_its_mark_goes,
    a_verdict_overrides_code_unless_disputed,
);

async fn drafts_survive_and_stay_private(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, admin, ann, bo, .. } = &team;
    let [trajectory] = team.trajectories().await;
    assert_eq!(team.standing(bo, trajectory).await, (Passed, false, Unreviewed));
    let draft = Answer { note: "第一行\nsecond".to_owned(), ..answer("", "completion", "failed") };
    service.save(ann, save(ann, alone(trajectory), vec![draft.clone()], false)).await.unwrap();

    let own = service.grading(ann, trajectory, None, None).await.unwrap();
    assert_eq!((own.answers, own.history), (vec![draft], vec![]));
    assert_eq!(service.grading(bo, trajectory, None, None).await.unwrap().answers, []);
    assert!(team.seen_by(admin, trajectory).await.is_empty());
    assert_eq!(team.standing(bo, trajectory).await, (Passed, false, InProgress));
}

async fn a_submission_waits_for_required_answers(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [trajectory] = team.trajectories().await;
    team.mark(trajectory, "2", true).await;
    let answers = vec![answer("2", "sound", "no"), answer("", "completion", "partial")];
    let saved = service.save(ann, save(ann, alone(trajectory), answers, true)).await.unwrap();
    assert_eq!(saved.missing, [question("2", "fault"), question("", "process")]);
    assert_eq!(saved.answers.len(), 2);
    assert!(team.seen_by(lead, trajectory).await.is_empty());

    let abstain = |question, state| Answer { question, state, ..Answer::default() };
    let rest = vec![
        abstain(question("2", "fault"), AnswerState::CannotJudge),
        abstain(question("", "process"), AnswerState::NotApplicable),
    ];
    team.submit(ann, alone(trajectory), rest).await;
    assert_eq!(service.reviews(lead, trajectory).await.unwrap()[0].latest.len(), 4);
}

async fn an_edit_is_a_revision_that_keeps_the_first_answers(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let review = async || service.reviews(lead, trajectory).await.unwrap().remove(0);
    team.submit(ann, alone(trajectory), whole("complete")).await;
    team.submit(ann, alone(trajectory), whole("complete")).await;
    service.save(ann, save(ann, alone(trajectory), whole("failed"), false)).await.unwrap();
    let unchanged = review().await;
    assert_eq!((unchanged.revision, unchanged.latest), (1, whole("complete")));

    team.submit(ann, alone(trajectory), vec![]).await;
    let edited = review().await;
    assert_eq!((edited.revision, edited.first, edited.latest), (2, whole("complete"), whole("failed")));
}

async fn a_retry_changes_nothing(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let first = save(ann, alone(trajectory), whole("complete"), true);
    service.save(ann, first.clone()).await.unwrap();
    service.save(ann, save(ann, alone(trajectory), whole("failed"), false)).await.unwrap();

    assert_eq!(service.save(ann, first).await.unwrap().answers, whole("failed"));
    let review = service.reviews(lead, trajectory).await.unwrap().remove(0);
    assert_eq!((review.revision, review.latest), (1, whole("complete")));
}

async fn a_retried_submission_says_whether_it_was_submitted(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [trajectory] = team.trajectories().await;
    team.mark(trajectory, "2", true).await;
    let submission = save(ann, alone(trajectory), whole("failed"), true);
    assert_eq!(service.save(ann, submission.clone()).await.unwrap().missing, [question("2", "sound")]);
    team.mark(trajectory, "2", false).await;
    let retried = service.save(ann, submission).await.unwrap();
    assert_eq!((retried.missing, retried.is_submitted), (vec![], false));
    assert!(team.seen_by(lead, trajectory).await.is_empty());
}

async fn saves_at_once_make_one_review(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let repeated = save(ann, alone(trajectory), whole("complete"), true);
    tokio::try_join!(
        service.save(ann, repeated.clone()),
        service.save(ann, repeated),
        service.save(ann, save(ann, alone(trajectory), Vec::new(), false)),
    )
    .unwrap();
    team.submit(ann, alone(trajectory), whole("partial")).await;
    let reviews = service.reviews(lead, trajectory).await.unwrap();
    assert_eq!(reviews.iter().map(|review| review.revision).collect::<Vec<_>>(), [2]);
}

async fn a_save_that_does_not_fit_is_refused_whole(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, bo, .. } = &team;
    let [trajectory] = team.trajectories().await;
    for wrong in [
        answer("", "style", "good"),
        answer("", "process", "superb"),
        answer("1", "process", "good"),
        answer("", "sound", "yes"),
        answer("9", "sound", "yes"),
    ] {
        let answers = vec![answer("", "completion", "complete"), wrong];
        assert_eq!(
            refusal(service.save(ann, save(ann, alone(trajectory), answers, false)).await),
            Some(Invalid)
        );
    }
    for key in [
        alone(TrajectoryId(999)),
        within(WorklistId(999), trajectory),
        ReviewKey { rubric_version: RubricVersionId(999), ..alone(trajectory) },
    ] {
        assert_eq!(refusal(service.save(ann, save(ann, key, whole("complete"), true)).await), Some(NotFound));
    }
    // Bo's answers, left in a browser where Ann has since signed in.
    let left_behind = save(bo, alone(trajectory), whole("complete"), true);
    assert_eq!(refusal(service.save(ann, left_behind).await), Some(SignedOut));
    assert_eq!(service.grading(ann, trajectory, None, None).await.unwrap().answers, []);
    assert_eq!(team.standing(ann, trajectory).await, (Passed, false, Unreviewed));
}

async fn an_answered_step_stays_when_its_mark_goes(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, bo, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let points = async |actor| service.grading(actor, trajectory, None, None).await.unwrap().decision_points;
    assert_eq!(refusal(service.mark_decision_points(ann, trajectory, &["1", "1/call"]).await), Some(Invalid));
    assert!(points(ann).await.is_empty());
    team.mark(trajectory, "2", true).await;
    service.mark_decision_points(ann, trajectory, &["2", "1", "2"]).await.unwrap();
    service.take_back_marks(ann, trajectory, &["1", "2"]).await.unwrap();
    assert_eq!(points(bo).await, ["2"], "the lead marked it first");
    team.mark(trajectory, "1", true).await;
    service.save(ann, save(ann, alone(trajectory), vec![answer("1", "sound", "yes")], false)).await.unwrap();
    team.mark(trajectory, "1", false).await;
    assert_eq!(points(ann).await, ["1", "2"]);
    assert_eq!(points(bo).await, ["2"]);
}

async fn a_verdict_overrides_code_unless_disputed(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { lead, ann, bo, cy, .. } = &team;
    let [trajectory] = team.trajectories().await;
    tokio::join!(
        team.submit(ann, alone(trajectory), whole("failed")),
        team.submit(bo, alone(trajectory), whole("partial")),
    );
    assert_eq!(team.standing(lead, trajectory).await, (Failed, true, Reviewed));
    team.submit(cy, alone(trajectory), whole("mostly_complete")).await;
    assert_eq!(team.standing(lead, trajectory).await, (Passed, false, Disputed));
    team.submit(cy, alone(trajectory), whole("failed")).await;
    assert_eq!(team.standing(lead, trajectory).await, (Failed, true, Reviewed));
}
