use serde_json::json;
use stepmark_model::ErrorKind::{Forbidden, Invalid, NotFound};
use stepmark_model::{Difference, Filter, Topic, TrajectoryId, phrase};
use stepmark_service::{Repair, Service};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_discussion_is_the_same_on_every_server,
    repairs_gather_in_one_draft_that_the_next_round_uses,
    the_first_wrong_step_is_measured_as_whether_and_where,
);

async fn a_discussion_is_the_same_on_every_server(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, cy, .. } = &team;
    let other = Service::open(&team.db.location, SITE).await.unwrap();
    let [near, far] = team.trajectories().await;
    let round = team.round(&[ann, bo], &[near, far]).await;
    for (trajectory, second) in [(near, "mostly_complete"), (far, "failed")] {
        team.submit(ann, within(round, trajectory), whole("complete")).await;
        team.submit(bo, within(round, trajectory), whole(second)).await;
    }
    let topic = |trajectory, criterion| Some(Topic { trajectory, question: question("", criterion) });
    assert_eq!(
        refusal(service.lead_discussion(lead, round, topic(far, "completion")).await),
        Some(Forbidden)
    );
    service.reveal(lead, round).await.unwrap();
    let results = service.round_results(ann, round).await.unwrap();
    assert_eq!(
        Vec::from_iter(results.disagreements.iter().map(|&item| results.topic(item).trajectory)),
        [far, near]
    );
    assert_eq!(refusal(service.lead_discussion(lead, round, topic(far, "process")).await), Some(NotFound));

    service.lead_discussion(lead, round, topic(far, "completion")).await.unwrap();
    let before = other.discussion(cy, round).await.unwrap().unwrap();
    assert_eq!((before.topic.trajectory, before.led_by.as_str()), (far, "Lead"));
    team.decide(round, far, answer("", "completion", "failed"), Difference::Slip).await.unwrap();
    assert!(other.discussion(cy, round).await.unwrap().unwrap().changed_at > before.changed_at);
    let after = other.round_results(cy, round).await.unwrap();
    assert_eq!((after.undecided().count(), after.gap), (1, results.gap));

    // That people differed on it would be a hint to someone who is grading it blind.
    team.round(&[cy, lead], &[far]).await;
    assert_eq!(other.discussion(cy, round).await.unwrap(), None);
    other.lead_discussion(lead, round, None).await.unwrap();
    assert_eq!(service.discussion(ann, round).await.unwrap(), None);
}

async fn repairs_gather_in_one_draft_that_the_next_round_uses(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let trials = (0..8).map(|at| step_log(&(at / 2).to_string(), json!({"trial": at % 2, "reward": at % 2})));
    team.add_run("base", trials).await;
    let first = service.suggest_round(lead, &Filter::default(), 2).await.unwrap();
    let round = team.round(&[ann, bo], &first).await;
    assert_eq!(refusal(service.next_round(lead, round).await), Some(NotFound));
    service.reveal(lead, round).await.unwrap();

    let repair = async |level, repair| service.repair(lead, round, "sound", level, repair).await;
    repair("no", Repair::Anchor(phrase!("It breaks a rule.", "违反了规则。").into())).await.unwrap();
    repair("yes", Repair::Example(phrase!("look_up first", "").into(), TrajectoryId(1))).await.unwrap();
    repair("no", Repair::Anchor(phrase!("It breaks a stated rule.", "违反了规则。").into())).await.unwrap();
    assert_eq!(refusal(repair("no", Repair::Anchor(phrase!(" ", "").into())).await), Some(Invalid));
    assert_eq!(
        refusal(repair("maybe", Repair::Example(phrase!("x", "").into(), TrajectoryId(1))).await),
        Some(Invalid)
    );
    let (draft, changes) = service.next_rubric(ann, round).await.unwrap();
    assert_eq!((draft.version, changes.len()), (2, 3));
    assert_eq!(draft.rubric.criteria[0].levels[1].anchor, phrase!("It breaks a stated rule.", ""));

    let next = service.next_round(lead, round).await.unwrap();
    assert_eq!(service.next_round(lead, round).await.unwrap(), next);
    let status = service.worklist(lead, next).await.unwrap();
    assert_eq!((status.worklist.name.as_str(), status.rubric, status.reviewers.len()), ("Week 2", draft, 2));
    let second =
        service.matching_ids(lead, &Filter { worklist: Some(next), ..Filter::default() }).await.unwrap();
    assert_eq!(service.count_tasks(lead, &[first, second].concat()).await.unwrap(), 4);
    assert_eq!(service.series(ann, round).await.unwrap().len(), 1);
    service.reveal(lead, next).await.unwrap();
    assert_eq!(service.series(ann, round).await.unwrap()[1].changes, changes);
}

async fn the_first_wrong_step_is_measured_as_whether_and_where(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let ids = team.trajectories::<3>().await;
    let queue = team.queue(&[ann, bo], &ids, 2).await;
    for (reviewer, steps) in [(ann, ["1", "1", "none"]), (bo, ["1", "2", "2"])] {
        for (trajectory, step) in ids.into_iter().zip(steps) {
            let found = vec![answer("", "first_wrong", step), answer("", "blame", "environment")];
            // A pass with no step chosen says that there is none.
            let answers = if step == "none" { whole("complete") } else { [whole("failed"), found].concat() };
            team.submit(reviewer, within(queue, trajectory), answers).await;
        }
    }
    let results = service.round_results(lead, queue).await.unwrap();
    let whether = results.measures.iter().find(|measure| measure.key() == "first_wrong").unwrap();
    assert_eq!(whether.confusion(), [[2, 1], [0, 0]]);
    let (_, found) = &results.steps[0];
    assert_eq!((found.trajectories, found.same, found.within_one, found.chance), (2, 0.5, 1.0, 0.5));
}
