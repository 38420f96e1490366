use stepmark_analysis::agreement::Undefined;
use stepmark_model::ErrorKind::Forbidden;
use stepmark_model::Outcome::{Failed, Passed};
use stepmark_model::ReviewState::{InProgress, Reviewed, Unreviewed};
use stepmark_model::{Filter, TrajectoryId};
use stepmark_service::Actor;
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    nobody_sees_an_answer_before_the_reveal,
    earlier_reviews_are_withheld_from_those_grading_blind,
    a_review_that_was_sent_back_counts_as_withheld,
    decision_points_are_fixed_on_entry,
    results_rest_on_first_answers,
    a_review_that_misses_the_reveal_stays_out,
);

async fn failed_ids(team: &Team, viewer: &Actor) -> Vec<TrajectoryId> {
    team.service.matching_ids(viewer, &Filter { outcome: Some(Failed), ..Filter::default() }).await.unwrap()
}

async fn nobody_sees_an_answer_before_the_reveal(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, admin, lead, ann, bo, cy, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let round = team.round(&[ann, bo], &[trajectory]).await;
    for reviewer in [ann, bo] {
        team.submit(reviewer, within(round, trajectory), whole("failed")).await;
    }
    for viewer in [&Actor::Operator, admin, lead, ann, cy] {
        assert!(team.seen_by(viewer, trajectory).await.is_empty());
        assert_eq!(team.standing(viewer, trajectory).await, (Passed, false, InProgress));
        assert!(failed_ids(&team, viewer).await.is_empty());
        assert_eq!(refusal(service.round_results(viewer, round).await), Some(Forbidden));
    }
    assert_eq!(service.grading(cy, trajectory, Some(round), None).await.unwrap().answers, []);

    service.reveal(lead, round).await.unwrap();
    assert_eq!(team.seen_by(cy, trajectory).await, ["Ann", "Bo"]);
    assert_eq!(team.standing(ann, trajectory).await, (Failed, true, Reviewed));
}

async fn earlier_reviews_are_withheld_from_those_grading_blind(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, cy, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let earlier = team.round(&[bo, cy], &[trajectory]).await;
    team.submit(bo, within(earlier, trajectory), whole("failed")).await;
    team.submit(cy, within(earlier, trajectory), whole("partial")).await;
    service.reveal(lead, earlier).await.unwrap();
    let round = team.round(&[ann, lead], &[trajectory]).await;

    for viewer in [ann, lead] {
        assert!(team.seen_by(viewer, trajectory).await.is_empty());
        assert_eq!(team.standing(viewer, trajectory).await, (Passed, false, InProgress));
        assert!(failed_ids(&team, viewer).await.is_empty());
        let results = service.round_results(viewer, earlier).await.unwrap();
        assert_eq!((results.withheld, results.disagreements.len()), (1, 0));
    }
    assert_eq!(failed_ids(&team, cy).await, [trajectory]);
    service.reveal(lead, round).await.unwrap();
    assert_eq!(service.round_results(ann, earlier).await.unwrap().disagreements.len(), 1);
}

async fn a_review_that_was_sent_back_counts_as_withheld(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [trajectory] = team.trajectories().await;
    let queue = team.queue(&[ann, bo], &[trajectory], 2).await;
    team.submit(ann, within(queue, trajectory), whole("failed")).await;
    service.send_back(lead, queue, trajectory, id(ann), "Look again").await.unwrap();
    assert_eq!(service.round_results(bo, queue).await.unwrap().withheld, 1);
}

async fn decision_points_are_fixed_on_entry(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [trajectory] = team.trajectories().await;
    team.mark(trajectory, "2", true).await;
    let round = team.round(&[ann, bo], &[trajectory]).await;
    team.mark(trajectory, "2", false).await;
    team.mark(trajectory, "1", true).await;
    let grading = service.grading(bo, trajectory, Some(round), None).await.unwrap();
    assert_eq!((grading.decision_points, grading.points_fixed), (vec!["2".to_owned()], true));

    let asked = [vec![answer("2", "sound", "yes")], whole("complete")].concat();
    team.submit(ann, within(round, trajectory), [vec![answer("1", "sound", "yes")], asked.clone()].concat())
        .await;
    service.reveal(lead, round).await.unwrap();
    assert_eq!(service.reviews(lead, trajectory).await.unwrap()[0].first, asked);
}

async fn results_rest_on_first_answers(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let ids = team.trajectories::<3>().await;
    for trajectory in ids {
        team.mark(trajectory, "2", true).await;
    }
    let round = team.round(&[ann, bo], &ids).await;
    let answers = |sound| {
        [vec![answer("2", "sound", sound), answer("2", "fault", "logic_break")], whole("complete")].concat()
    };
    for (reviewer, given) in [(ann, ["yes", "no", "yes"]), (bo, ["yes", "no", "no"])] {
        for (trajectory, sound) in ids.into_iter().zip(given) {
            team.submit(reviewer, within(round, trajectory), answers(sound)).await;
        }
    }
    service.reveal(lead, round).await.unwrap();
    team.submit(bo, within(round, ids[2]), answers("yes")).await;

    let results = service.round_results(ann, round).await.unwrap();
    let sound = &results.measures[0];
    assert_eq!((sound.table.paired().count(), sound.table.unanimous(), sound.reliability.units), (3, 2, 3));
    // Three of each value, and one split pair: 1 - (2/6) / (18/30).
    assert!((sound.reliability.alpha.unwrap() - 4.0 / 9.0).abs() < 1e-12);
    assert_eq!(results.measures[2].reliability.alpha, Err(Undefined::NoVariation));
    let discussed = service.discussed(ann, &results, &results.disagreements).await.unwrap();
    let [split] = &discussed[..] else { panic!("one disagreement") };
    assert_eq!((split.trajectory.id, split.item.question.span.as_str()), (ids[2], "2"));
    let sides =
        [("Ann", "yes"), ("Bo", "no")].map(|(name, value)| (name.to_owned(), answer("2", "sound", value)));
    assert_eq!(split.item.answers, sides);
}

async fn a_review_that_misses_the_reveal_stays_out(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let [one, untouched] = team.trajectories().await;
    let round = team.round(&[ann, bo], &[one, untouched]).await;
    team.submit(ann, within(round, one), whole("failed")).await;
    service.save(bo, save(bo, within(round, one), whole("complete"), false)).await.unwrap();
    service.reveal(lead, round).await.unwrap();

    assert_eq!(refusal(service.save(bo, save(bo, within(round, one), vec![], true)).await), Some(Forbidden));
    assert_eq!(service.next_trajectory(bo, round).await.unwrap(), None);
    assert_eq!(team.standing(lead, untouched).await, (Passed, false, Unreviewed));
    // A review made with the answers in view counts for the verdict, and not for agreement.
    team.submit(bo, alone(one), whole("failed")).await;
    assert_eq!(
        service.round_results(lead, round).await.unwrap().measures[2].reliability.alpha,
        Err(Undefined::NoOverlap)
    );
}
