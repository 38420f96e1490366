//! Working beside a run that one cannot open. The server's tests look for leaks in every route.

use serde_json::json;
use stepmark_model::ErrorKind::{Conflict, Forbidden, Invalid, NotFound};
use stepmark_model::{
    Draw, Edit, Filter, Lang, Phrase, ThemeChoice, Thing, ThingKind, TrajectoryId, Verb, WorklistKind,
};
use stepmark_service::{Actor, Because, GateQuestion, NewWorklist, Repair, Service};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_lead_cannot_shut_themselves_out_or_overwrite_another_choice,
    a_mixed_queue_hands_each_person_what_they_reach,
    nobody_joins_a_queue_or_round_that_they_cannot_open,
    a_draw_takes_only_what_its_maker_reaches,
    a_pinned_example_is_withheld_and_survives_an_outsiders_edit,
    an_upgrade_traces_an_example_to_its_run,
    what_a_closed_run_rests_on_is_neither_edited_in_place_nor_deleted,
    a_theme_is_there_only_with_an_example_within_reach,
    a_closed_queue_does_not_wait_for_someone_who_has_lost_the_run,
    a_comparisons_queue_gives_away_nothing_of_a_closed_base,
    the_gate_applies_a_case_that_its_reader_cannot_open,
    an_admin_is_told_what_a_person_reaches_and_why,
);

/// The runs `shop` and `bank`, with one failed trial of the task `a` each. Ann alone is in the second's group.
async fn two_runs(team: &Team) -> [TrajectoryId; 2] {
    let mut ids = Vec::new();
    for run in ["shop", "bank"] {
        ids.extend(
            team.add_run(
                run,
                [step_log("a", json!({"reward": 0, "instruction": "Write to mia@example.com"}))],
            )
            .await,
        );
    }
    [ids[0], ids[1]]
}

async fn close_bank(team: &Team) {
    team.restrict("bank", team.group("bank", &[&team.ann]).await).await;
}

async fn a_lead_cannot_shut_themselves_out_or_overwrite_another_choice(db: TestDatabase) {
    let team = Team::new(db).await;
    two_runs(&team).await;
    let [theirs, own] = [team.group("theirs", &[&team.ann]).await, team.group("own", &[&team.lead]).await];
    let restrict = async |seen, group| {
        team.reached_by(&team.lead)
            .await
            .restrict_run(&team.lead, "bank", Edit::new(seen, Some([group].into())))
            .await
    };
    assert_eq!(refusal(restrict(None, theirs).await), Some(Invalid));
    assert_eq!(team.runs_of(&team.bo).await.len(), 2);
    restrict(None, own).await.unwrap();
    restrict(None, own).await.unwrap();
    assert_eq!(team.audited("restrict_run").await, ["bank: open to admins, own"]);
    assert_eq!(refusal(restrict(None, theirs).await), Some(Conflict));
}

async fn a_mixed_queue_hands_each_person_what_they_reach(db: TestDatabase) {
    let team = Team::new(db).await;
    let [shop, bank] = two_runs(&team).await;
    let queue = team.queue(&[&team.ann, &team.bo], &[bank, shop], 1).await;
    let next =
        async |actor: &Actor| team.reached_by(actor).await.next_trajectory(actor, queue).await.unwrap();
    assert_eq!(next(&team.bo).await, Some(bank));
    close_bank(&team).await;
    assert_eq!([next(&team.ann).await, next(&team.bo).await], [Some(bank), Some(shop)], "Bo gave it back");

    let (service, thing) = (team.reached_by(&team.lead).await, Thing::new(ThingKind::Queue, queue));
    assert_eq!(service.worklist(&team.lead, queue).await.unwrap().progress.total, 1);
    assert_eq!(refusal(service.manage(&team.lead, &thing, Verb::Close.into()).await), Some(Forbidden));
    assert!(service.reaches_only_part_of(&team.lead, queue).await.unwrap());
    assert!(!team.service.reaches_only_part_of(&team.admin, queue).await.unwrap());
    assert_eq!(refusal(service.take_out_items(&team.lead, queue, &[shop]).await), Some(Forbidden));

    team.service.restrict_run(&team.admin, "bank", Some([].into())).await.unwrap();
    assert_eq!(team.service.worklist(&team.admin, queue).await.unwrap().stalled, 1);
}

async fn nobody_joins_a_queue_or_round_that_they_cannot_open(db: TestDatabase) {
    let team = Team::new(db).await;
    let [shop, bank] = two_runs(&team).await;
    close_bank(&team).await;
    let create = async |kind, ids: &[TrajectoryId]| {
        refusal(
            team.service.create_worklist(&team.admin, worklist(kind, &[&team.ann, &team.bo], ids, 1)).await,
        )
    };
    assert_eq!(create(WorklistKind::Round, &[shop, bank]).await, Some(Invalid));
    assert_eq!(create(WorklistKind::Queue, &[bank]).await, Some(Invalid));
    assert_eq!(create(WorklistKind::Queue, &[shop, bank]).await, None);
}

async fn a_draw_takes_only_what_its_maker_reaches(db: TestDatabase) {
    let team = Team::new(db).await;
    two_runs(&team).await;
    close_bank(&team).await;
    let draw = async |maker: &Actor, filter: Filter| {
        let draw =
            Some(Draw { filter, top_share: 0.0, sample_share: 1.0, keeps_filling: true, ..Draw::default() });
        let new = NewWorklist { draw, ..worklist(WorklistKind::Queue, &[&team.ann], &[], 1) };
        team.reached_by(maker).await.create_worklist(maker, new).await
    };
    let size = async |queue| team.service.worklist(&team.admin, queue).await.unwrap().progress.total;
    assert_eq!(size(draw(&team.admin, Filter::default()).await.unwrap()).await, 2);
    assert_eq!(size(draw(&team.lead, Filter::default()).await.unwrap()).await, 1);
    assert_eq!(
        size(draw(&team.lead, Filter::of_run("bank")).await.unwrap()).await,
        0,
        "as for a run that is missing"
    );
}

async fn a_pinned_example_is_withheld_and_survives_an_outsiders_edit(db: TestDatabase) {
    let team = Team::new(db).await;
    let [_, bank] = two_runs(&team).await;
    let round = team.round(&[&team.ann, &team.bo], &[bank]).await;
    let pin =
        Repair::Example(Phrase::written_in(Lang::En, "The account holder is mia@example.com").into(), bank);
    team.service.repair(&team.lead, round, "sound", "yes", pin).await.unwrap();
    close_bank(&team).await;
    let read = async |actor: &Actor| team.reached_by(actor).await.default_rubric(actor).await.unwrap();
    let holds_it =
        async |actor: &Actor| json!(read(actor).await.rubric).to_string().contains("account holder");
    assert_eq!([holds_it(&team.ann).await, holds_it(&team.lead).await], [true, false]);

    let (seen, mut wanted) = (read(&team.lead).await, read(&team.lead).await.rubric);
    wanted.criteria[0].question.en = "Reworded?".to_owned();
    team.reached_by(&team.lead)
        .await
        .save_rubric(&team.lead, Some(seen.id), Edit::new(seen.rubric, wanted))
        .await
        .unwrap();
    assert_eq!(read(&team.ann).await.rubric.criteria[0].question.en, "Reworded?");
    assert_eq!([holds_it(&team.ann).await, holds_it(&team.lead).await], [true, false]);

    team.service.redact_run(&team.admin, "bank", &[]).await.unwrap();
    let (seen, mut wanted) = (read(&team.ann).await, read(&team.ann).await.rubric);
    wanted.examples_mut().filter(|text| text.contains("account holder")).for_each(|text| text.push('!'));
    team.service.save_rubric(&team.admin, Some(seen.id), Edit::new(seen.rubric, wanted)).await.unwrap();
    assert_eq!(
        [holds_it(&team.ann).await, holds_it(&team.lead).await],
        [true, false],
        "redacted, and then reworded"
    );
}

async fn an_upgrade_traces_an_example_to_its_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let steps = json!({"steps": [{"step_id": 1, "action": "read_ledger", "observation": "Overdrawn"}]});
    let bank = team.add_run("bank", [step_log("a", steps)]).await[0];
    team.submit(&team.ann, alone(bank), whole("failed")).await;
    let seen = team.service.default_rubric(&team.lead).await.unwrap();
    let mut wanted = seen.rubric.clone();
    *wanted.examples_mut().next().unwrap() = "read_ledger".to_owned();
    team.service.save_rubric(&team.lead, Some(seen.id), Edit::new(seen.rubric, wanted)).await.unwrap();
    close_bank(&team).await;
    let holds_it = async || {
        let read = team.reached_by(&team.lead).await.default_rubric(&team.lead).await.unwrap();
        json!(read.rubric).to_string().contains("read_ledger")
    };
    assert!(holds_it().await);

    team.db.run_sql("INSERT INTO settings VALUES ('untraced_examples', 'true')").await;
    Service::open(&team.db.location, SITE).await.unwrap();
    assert!(!holds_it().await);
}

async fn what_a_closed_run_rests_on_is_neither_edited_in_place_nor_deleted(db: TestDatabase) {
    let team = Team::new(db).await;
    let [_, bank] = two_runs(&team).await;
    team.submit(&team.ann, alone(bank), whole("failed")).await;
    close_bank(&team).await;
    let (service, lead) = (team.reached_by(&team.lead).await, &team.lead);
    let seen = service.default_rubric(lead).await.unwrap();
    let thing = Thing::new(ThingKind::Rubric, seen.rubric_id);
    assert_eq!(refusal(service.manage(lead, &thing, Verb::Delete.into()).await), Some(Invalid));
    let mut wanted = seen.rubric.clone();
    wanted.criteria[0].question.en = "Reworded?".to_owned();
    assert_ne!(
        service.save_rubric(lead, Some(seen.id), Edit::new(seen.rubric, wanted)).await.unwrap(),
        seen.id
    );

    let everything =
        stepmark_model::Removal { older_than_days: Some(0), including: Vec::new(), ..Default::default() };
    team.add_run("bank", [step_log("b", json!({}))]).await;
    assert_eq!(service.remove(lead, &everything).await.unwrap().deleted, 1);
    assert_eq!(team.service.runs(&team.admin).await.unwrap()[0].trajectories, 2);
}

async fn a_theme_is_there_only_with_an_example_within_reach(db: TestDatabase) {
    let team = Team::new(db).await;
    let [shop, bank] = two_runs(&team).await;
    let theme = team.file(&team.ann, "Leaks the balance", bank).await;
    close_bank(&team).await;
    let counts = async || {
        let themes = team.reached_by(&team.bo).await.themes(&team.bo).await.unwrap();
        Vec::from_iter(themes.into_iter().map(|theme| theme.trajectories))
    };
    assert_eq!(counts().await, [0; 0]);
    let service = team.reached_by(&team.bo).await;
    assert_eq!(refusal(service.theme(&team.bo, theme, 1).await), Some(NotFound));
    let by_name = ThemeChoice::Name("leaks the balance".to_owned());
    assert_eq!(refusal(service.file_under(&team.bo, &by_name, Vec::new()).await), Some(Invalid));
    team.file(&team.ann, "Leaks the balance", shop).await;
    assert_eq!(counts().await, [1]);
}

async fn the_gate_applies_a_case_that_its_reader_cannot_open(db: TestDatabase) {
    let team = Team::new(db).await;
    let [_, bank] = two_runs(&team).await;
    team.add_run("shop", [step_log("b", json!({"reward": 1}))]).await;
    let case = team.regression_case(bank).await;
    close_bank(&team).await;
    let question = GateQuestion { run: "shop".to_owned(), base: None, min_pass_rate: Some(0.0) };
    let gate =
        async |actor: &Actor| team.reached_by(actor).await.gate_report(actor, &question).await.unwrap();
    assert_eq!(json!(gate(&team.lead).await.decision), "blocked");

    team.service.remove_from_regression(&team.admin, case).await.unwrap();
    assert!(gate(&team.admin).await.notes[0].contains("case-"));
    assert!(gate(&team.lead).await.notes[0].contains("not open to you"));
}

async fn an_admin_is_told_what_a_person_reaches_and_why(db: TestDatabase) {
    let team = Team::new(db).await;
    two_runs(&team).await;
    close_bank(&team).await;
    let bank = || vec!["bank".to_owned()];
    for (actor, because, trajectories) in [
        (&team.ann, Because::Member(bank()), 1),
        (&team.lead, Because::Outsider(bank()), 0),
        (&team.admin, Because::Admin, 1),
    ] {
        let reach = team.service.reach_of_person(&team.admin, id(actor)).await.unwrap();
        assert_eq!(
            reach.runs,
            [("bank".to_owned(), because, trajectories), ("shop".to_owned(), Because::Open, 1)]
        );
    }
}

async fn a_closed_queue_does_not_wait_for_someone_who_has_lost_the_run(db: TestDatabase) {
    let team = Team::new(db).await;
    let [_, bank] = two_runs(&team).await;
    let queue = team.queue(&[&team.bo], &[bank], 1).await;
    team.service.save(&team.bo, save(&team.bo, within(queue, bank), whole("failed"), false)).await.unwrap();
    team.service.manage(&team.lead, &Thing::new(ThingKind::Queue, queue), Verb::Close.into()).await.unwrap();
    let awaited = async || team.service.worklist(&team.admin, queue).await.unwrap().progress.total;
    assert_eq!(awaited().await, 1);
    close_bank(&team).await;
    assert_eq!(awaited().await, 0);
}

async fn a_comparisons_queue_gives_away_nothing_of_a_closed_base(db: TestDatabase) {
    let team = Team::new(db).await;
    two_runs(&team).await;
    let queue = team.service.queue_changes(&team.admin, "bank", "shop").await.unwrap();
    close_bank(&team).await;
    let (service, thing) = (team.reached_by(&team.lead).await, Thing::new(ThingKind::Queue, queue));
    assert_eq!(refusal(service.manage(&team.lead, &thing, Verb::Delete.into()).await), Some(Forbidden));
    let stored = team.service.worklist(&team.admin, queue).await.unwrap().worklist;
    assert_eq!((stored.name.as_str(), stored.closed_at), ("bank → shop", None));

    team.service.manage(&team.admin, &thing, Verb::Close.into()).await.unwrap();
    let question = GateQuestion { run: "shop".to_owned(), ..GateQuestion::default() };
    let notes = service.gate_report(&team.lead, &question).await.unwrap().notes;
    assert!(notes.len() == 1 && !notes[0].contains("bank"), "{notes:?}");
}
