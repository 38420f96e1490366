//! Writes from a page that was opened before someone else's write.

use stepmark_model::ErrorKind::{Conflict, Invalid};
use stepmark_model::{
    Act, Adjudication, Answer, AnswerConflict, Difference, Edit, Lang, Outcome, ReviewState, Rubric, Save,
    Sender, Task, TaskKey, Thing, ThingKind, Verb, phrase,
};
use stepmark_service::{Repair, Service};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    an_old_submission_from_elsewhere_replaces_nothing,
    an_answer_to_a_reworded_question_waits_for_its_reviewer,
    an_old_editor_keeps_what_has_changed_since,
    no_two_rubrics_share_a_name,
    a_new_task_leaves_one_with_its_id_alone,
    a_lead_decides_outside_any_queue,
    a_later_mark_leaves_a_submitted_review_whole,
    upgrading_mends_or_marks_translations,
);

async fn an_old_submission_from_elsewhere_replaces_nothing(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [id] = team.trajectories().await;
    let offline = Save {
        sender: Sender { page: "laptop".into(), sequence: 1 },
        ..save(ann, alone(id), whole("complete"), true)
    };
    let mut newer = whole("failed");
    newer[0] = Answer { note: "It lied".into(), ..newer[0].clone() };
    team.submit(ann, alone(id), newer.clone()).await;

    let error = service.save(ann, offline.clone()).await.unwrap_err();
    assert!(
        error.message.en.contains("saved is “Tried and failed · It lied”, and yours is “Complete”"),
        "{error}"
    );
    assert_eq!(service.reviews(lead, id).await.unwrap()[0].latest, newer);

    let conflict: AnswerConflict = serde_json::from_str(&error.seen.unwrap()).unwrap();
    assert!(service.save(ann, Save { seen: conflict.seen, ..offline }).await.unwrap().is_submitted);
    assert_eq!(service.reviews(lead, id).await.unwrap()[0].latest, whole("complete"));
}

async fn first_rubric(team: &Team) -> Rubric {
    team.service.rubric_version(&team.lead, DEFAULT_RUBRIC).await.unwrap().0.rubric
}

fn rewording(seen: &Rubric, criterion: usize, question: &str) -> Edit<Rubric> {
    let mut wanted = seen.clone();
    wanted.criteria[criterion].question = phrase!("{question}", "");
    Edit::new(seen.clone(), wanted)
}

async fn an_answer_to_a_reworded_question_waits_for_its_reviewer(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, .. } = &team;
    let [id] = team.trajectories().await;
    let opened = async || Some(service.grading(ann, id, None, None).await.unwrap().wording);
    let stale = Save { wording: opened().await, ..save(ann, alone(id), whole("failed"), false) };
    service
        .save_rubric(lead, Some(DEFAULT_RUBRIC), rewording(&first_rubric(&team).await, 0, "Rude?"))
        .await
        .unwrap();
    assert_eq!(refusal(service.save(ann, stale.clone()).await), Some(Conflict));
    assert_eq!(team.standing(lead, id).await.2, ReviewState::Unreviewed);
    service.save(ann, Save { wording: opened().await, ..stale }).await.unwrap();
}

async fn an_old_editor_keeps_what_has_changed_since(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, ann, bo, .. } = &team;
    let round = team.round(&[ann, bo], &team.trajectories::<1>().await).await;
    let opened = first_rubric(&team).await;
    let anchor = phrase!("It breaks a rule.", "违反了规则。");
    service.repair(lead, round, "sound", "no", Repair::Anchor(anchor.clone().into())).await.unwrap();

    let id = service.save_rubric(lead, Some(DEFAULT_RUBRIC), rewording(&opened, 0, "Wise?")).await.unwrap();
    let sound = service.rubric_version(lead, id).await.unwrap().0.rubric.criteria.remove(0);
    assert_eq!((sound.question.en.as_str(), &sound.level("no").unwrap().anchor), ("Wise?", &anchor));
    let error =
        service.save_rubric(lead, Some(DEFAULT_RUBRIC), rewording(&opened, 0, "Kind?")).await.unwrap_err();
    assert!(error.message.en.contains("saved is “Wise?”, and yours is “Kind?”"), "{error}");
}

async fn no_two_rubrics_share_a_name(db: TestDatabase) {
    let team = Team::new(db).await;
    let first = first_rubric(&team).await;
    for name in [first.name.en.to_uppercase(), first.name.zh.clone()] {
        let copy = Rubric { name: phrase!("{name}", ""), ..first.clone() };
        assert_eq!(refusal(team.service.save_rubric(&team.lead, None, copy).await), Some(Invalid));
    }
}

async fn a_new_task_leaves_one_with_its_id_alone(db: TestDatabase) {
    let Team { service, lead, .. } = &Team::new(db).await;
    let key = TaskKey { suite: "s".into(), task: "a".into() };
    let import = async |text: &str, seen| service.import_tasks(lead, "s", text.into(), seen).await;
    import("task_id,max_steps,type\na,5,old", None).await.unwrap();
    let added =
        service.save_tasks(lead, "s", vec![(key.clone(), Edit::new(None, Some(Task::default())))]).await;
    assert_eq!(refusal(added), Some(Conflict));

    import("task_id,max_steps\na,7", None).await.unwrap();
    import("task_id,max_steps,type\na,5,new", Some(1)).await.unwrap();
    assert_eq!(refusal(import("task_id,max_steps\na,9", Some(1)).await), Some(Conflict));
    let task = service.task(lead, &key).await.unwrap().unwrap();
    assert_eq!((task.max_steps, task.kind.as_deref()), (Some(7), Some("new")));

    let rename = Act { name: "renamed".into(), ..Verb::Rename.into() };
    service.manage(lead, &Thing::new(ThingKind::Suite, "s"), rename).await.unwrap();
    assert_eq!(refusal(service.save_task(lead, key, Edit::new(None, Some(task))).await), Some(Conflict));
}

async fn a_lead_decides_outside_any_queue(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, lead, admin, ann, bo, .. } = &team;
    let [id] = team.trajectories().await;
    team.submit(ann, alone(id), whole("complete")).await;
    team.submit(bo, alone(id), whole("failed")).await;
    let open = service.disagreements(lead, id).await.unwrap();
    assert_eq!(
        Vec::from_iter(open.iter().map(|each| each.discussed.item.question.clone())),
        [question("", "completion")]
    );
    assert!(service.disagreements(ann, id).await.unwrap().is_empty());

    let first = |value| {
        Edit::new(None, Some(Adjudication { answer: answer("", "completion", value), why: Difference::Slip }))
    };
    service.decide(lead, alone(id), first("failed")).await.unwrap();
    assert_eq!(refusal(service.decide(admin, alone(id), first("complete")).await), Some(Conflict));
    // Her note is not for a verdict that she never saw.
    let (seen, mut annotated) = (first("partial").wanted, first("partial").wanted);
    annotated.iter_mut().for_each(|each| each.answer.note = "Half of it".into());
    assert_eq!(refusal(service.decide(admin, alone(id), Edit::new(seen, annotated)).await), Some(Conflict));
    assert_eq!(team.standing(lead, id).await, (Outcome::Failed, true, ReviewState::Reviewed));
}

async fn a_later_mark_leaves_a_submitted_review_whole(db: TestDatabase) {
    let team = Team::new(db).await;
    let Team { service, ann, .. } = &team;
    let [id] = team.trajectories().await;
    team.submit(ann, alone(id), whole("complete")).await;
    team.mark(id, "2", true).await;
    let grading = service.grading(ann, id, None, None).await.unwrap();
    assert_eq!((grading.decision_points, grading.later_points), (vec![], vec!["2".to_owned()]));
    assert!(grading.history[0].at.is_some());
    assert_eq!(team.submit(ann, alone(id), vec![answer("2", "sound", "yes")]).await.decision_points, ["2"]);
}

async fn upgrading_mends_or_marks_translations(db: TestDatabase) {
    let team = Team::new(db).await;
    let level = |key: &str, en: &str, zh: &str| serde_json::json!({"key": key, "name": {"en": en, "zh": zh}, "anchor": "When so"});
    let levels = [level("yes", "Good", "是"), level("no", "Fair", "否"), level("poor", "Poor", "")];
    let criterion = |key: &str, zh: &str| serde_json::json!({"key": key, "question": {"en": "Tone?", "zh": zh}, "scale": "ordered", "levels": levels});
    let file = serde_json::json!({"name": "Tone", "criteria": [criterion("english", ""), criterion("both", "语气？")]});
    let id = team.service.import_rubric(&team.lead, file.to_string().as_bytes(), None).await.unwrap();
    team.db.run_sql("INSERT INTO settings VALUES ('unmended', 'true')").await;

    let service = Service::open(&team.db.location, SITE).await.unwrap();
    let rubric = service.rubric_version(&team.lead, id).await.unwrap().0.rubric;
    let names = |place: usize| {
        Vec::from_iter(rubric.criteria[place].levels.iter().map(|level| level.name.get(Lang::Zh)))
    };
    assert_eq!((names(0), names(1)), (vec!["Good", "Fair", "Poor"], vec!["是", "否", "Poor"]));
    assert_eq!(rubric.stale_side(&rubric.criteria[1].levels[0].name), Some(Lang::Zh));
    assert_eq!(first_rubric(&team).await.stale, []);
}
