//! From notes to a rate: filing, checking, and what a report then says.

use serde_json::json;
use stepmark_analysis::report::NextStep;
use stepmark_analysis::themes::{Direction, Population};
use stepmark_model::ErrorKind::{Forbidden, Invalid, NotFound};
use stepmark_model::{Answer, CaseText, Filter, Passage, Quote, Removal, ThemeChoice, ThemeState};
use stepmark_service::{
    AnswerQuestion, Damaged, ExampleText, ExportKind, ExportOptions, NoteView, RunAnswer, ThemeChange,
};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_report_leads_from_no_reviews_to_a_rate,
    hand_picked_examples_are_counted_once_each_and_give_no_rate,
    a_theme_is_fixed_only_on_evidence_and_comes_back,
    notes_stand_by_their_steps_and_like_ones_are_suggested,
    a_blind_round_keeps_themes_and_notes_apart,
    a_name_made_blind_stays_hidden_unless_another_thinks_of_it,
    redacted_themes_and_notes_do_not_repeat_a_records_secret,
    only_its_author_or_a_lead_takes_an_example_out,
    a_redacted_export_holds_no_part_of_a_quoted_value,
    a_theme_of_another_suite_is_not_asked_about,
);

async fn report_on(team: &Team, run: &str) -> RunAnswer {
    let question = AnswerQuestion {
        run: run.to_owned(),
        base: None,
        damaged: Damaged::Included,
        text: ExampleText::AsStored,
    };
    team.service.answer(&team.lead, &question).await.unwrap()
}

fn noted(note: &str) -> Vec<Answer> {
    let blame = answer("", "blame", "evaluation");
    [whole("failed"), vec![Answer { note: note.to_owned(), ..answer("", "first_wrong", "2") }, blame]]
        .concat()
}

async fn a_report_leads_from_no_reviews_to_a_rate(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("v1", rewarded([[0.0; 30].as_slice(), &[1.0; 10]].concat())).await;
    assert_eq!(report_on(&team, "v1").await.next, NextStep::DrawFailures);
    let read = team.read_at_random("v1", 10).await;
    assert_eq!((read.len(), report_on(&team, "v1").await.next), (10, NextStep::FileNotes));

    let rules = team.file(&team.lead, "Misapplies the policy", read[0]).await;
    for (place, &trajectory) in read.iter().enumerate() {
        team.file(&team.lead, if place < 6 { " misapplies THE policy" } else { "No look-up" }, trajectory)
            .await;
    }
    let before = report_on(&team, "v1").await;
    let top = &before.run_report.themes[0];
    assert_eq!(
        (top.trajectories, top.unchecked, &top.share, before.next),
        (6, 4, &None, NextStep::SecondLook)
    );

    while let Some(next) = team.service.second_look(&team.bo, "v1").await.unwrap().next.first() {
        let asked = Vec::from_iter(next.unchecked.iter().flat_map(|theme| theme.covers.clone()));
        team.service.finish_second_look(&team.bo, next.trajectory.id, &asked, &[]).await.unwrap();
    }
    let after = report_on(&team, "v1").await;
    let share = after.run_report.themes[0].share.clone().unwrap();
    assert_eq!(
        (share.estimate, share.of, share.population, share.checked),
        (0.6, Population::Failures, 30, 10)
    );
    assert_eq!(after.examples[&rules].text, "look_up");
    assert_eq!(after.next, NextStep::ReadMore(share.clone()));

    team.service.widen_sample(&team.lead, share.queue_id, share.wider_by(10)).await.unwrap();
    assert_eq!(team.service.worklist(&team.lead, share.queue_id).await.unwrap().progress.total, 20);
    assert_eq!(report_on(&team, "v1").await.next, NextStep::FinishQueue(share.queue_id));
}

async fn hand_picked_examples_are_counted_once_each_and_give_no_rate(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids = team.add_run("v1", rewarded([0.0; 4])).await;
    let theme = team.file(&team.ann, "Guesses", ids[0]).await;
    team.file(&team.ann, "Guesses", ids[0]).await;
    team.file(&team.bo, "Guesses", ids[0]).await;
    team.check_all(&ids[1..3], &[theme]).await;
    let count = team.theme_in("v1", theme).await;
    assert_eq!((count.trajectories, count.checked, count.share), (1, 3, None));
    assert_eq!(team.service.themes_of(&team.cy, ids[0]).await.unwrap().filed.len(), 2);

    let nowhere = Passage { trajectory: ids[0], span: "9".to_owned(), quote: String::new() };
    assert_eq!(
        refusal(team.service.file_under(&team.ann, &ThemeChoice::Id(theme), vec![nowhere]).await),
        Some(Invalid)
    );
    let removal = Removal { run: Some("v1".to_owned()), ..Removal::default() };
    assert_eq!(team.service.remove(&team.lead, &removal).await.unwrap().kept.len(), 3);
}

async fn a_theme_is_fixed_only_on_evidence_and_comes_back(db: TestDatabase) {
    let team = Team::new(db).await;
    for run in ["v1", "v2", "v3"] {
        team.add_run(run, rewarded([0.0; 40])).await;
    }
    let read = team.read_at_random("v1", 10).await;
    let theme = team.file(&team.ann, "Guesses", read[0]).await;
    for &trajectory in &read[1..8] {
        team.file(&team.ann, "Guesses", trajectory).await;
    }
    team.check_all(&read, &[theme]).await;
    let mark = async |run: &str| {
        refusal(team.service.change_theme(&team.lead, theme, ThemeChange::MarkFixed(run.to_owned())).await)
    };
    let direction = async || team.service.compare(&team.lead, "v1", "v2").await.unwrap().themes[0].direction;

    let unchecked = team.read_at_random("v2", 10).await;
    assert_eq!(
        (mark("v1").await, mark("v2").await, direction().await),
        (Some(Invalid), Some(Invalid), Direction::Unknown)
    );
    team.check_all(&unchecked, &[theme]).await;
    assert_eq!((mark("v2").await, direction().await), (None, Direction::Fell));
    assert_eq!(team.theme_in("v3", theme).await.state, ThemeState::Fixed);

    let later = team.service.matching_ids(&team.lead, &Filter::of_run("v3")).await.unwrap()[0];
    team.file(&team.bo, "Guesses", later).await;
    assert_eq!(team.theme_in("v3", theme).await.state, ThemeState::Back);
    team.delete_run("v3", &[later]).await;
    team.delete_run("v2", &unchecked).await;
    assert_eq!(team.theme_in("v1", theme).await.state, ThemeState::Open);
}

async fn notes_stand_by_their_steps_and_like_ones_are_suggested(db: TestDatabase) {
    let team = Team::new(db).await;
    let ids = team.add_run("v1", rewarded([0.0; 4])).await;
    let texts = ["Invented a baggage rule", "Asked for the date again", "It invents rules"];
    for (&trajectory, text) in ids.iter().zip(texts) {
        team.submit(&team.ann, alone(trajectory), noted(text)).await;
    }
    team.service.comment(&team.bo, ids[3], "1", "编造规则").await.unwrap();
    team.service.save(&team.cy, save(&team.cy, alone(ids[3]), noted("Only a draft"), false)).await.unwrap();
    let notes = async |view: NoteView| {
        team.service.notes(&team.lead, &Filter::of_run("v1"), &view).await.unwrap().notes
    };

    let all = notes(NoteView::default()).await;
    let shown =
        Vec::from_iter(all.iter().map(|each| (each.note.text.as_str(), each.step, each.note.is_first_wrong)));
    assert_eq!(shown[2..], [("It invents rules", Some(2), true), ("编造规则", Some(1), false)]);
    assert_eq!(all[0].step_text, r#"refund {"order":7}"#);
    let like =
        notes(NoteView { like: Some(ids[0]), like_span: Some("2".to_owned()), ..NoteView::default() }).await;
    assert_eq!(Vec::from_iter(like.iter().map(|each| each.note.trajectory)), [ids[0], ids[2]]);

    let passage = Passage { trajectory: ids[0], span: "2".to_owned(), quote: String::new() };
    let theme = team
        .service
        .file_under(&team.lead, &ThemeChoice::Name("编造规则".to_owned()), vec![passage])
        .await
        .unwrap();
    let unfiled = notes(NoteView { unfiled: true, ..NoteView::default() }).await;
    let suggested = Vec::from_iter(unfiled.iter().map(|each| each.suggestion.as_ref().map(|theme| theme.id)));
    assert_eq!(suggested, [None, Some(theme), Some(theme)]);
}

async fn a_blind_round_keeps_themes_and_notes_apart(db: TestDatabase) {
    let team = Team::new(db).await;
    let [trajectory] = team.trajectories().await;
    let round = team.round(&[&team.ann, &team.bo], &[trajectory]).await;
    let theme = team.file(&team.ann, "Refunds twice", trajectory).await;
    team.submit(&team.ann, within(round, trajectory), noted("zebra")).await;
    let seen_by = async |actor| {
        let matches = async |filter: Filter| team.service.matching_ids(actor, &filter).await.unwrap().len();
        [
            team.service.themes(actor).await.unwrap().len(),
            team.service.themes_of(actor, trajectory).await.unwrap().filed.len(),
            team.service.notes(actor, &Filter::default(), &NoteView::default()).await.unwrap().all,
            team.service.report(actor, "base", Damaged::Included).await.unwrap().themes.len(),
            matches(Filter { theme: Some(theme), ..Filter::default() }).await,
            matches(Filter { q: Some("zebra".to_owned()), ..Filter::default() }).await,
        ]
    };
    assert_eq!([seen_by(&team.bo).await, seen_by(&team.lead).await], [[0; 6]; 2]);
    assert_eq!(refusal(team.service.theme(&team.bo, theme, 1).await), Some(NotFound));

    team.service.check_for(&team.bo, trajectory, &[theme]).await.unwrap();
    team.submit(&team.bo, within(round, trajectory), whole("complete")).await;
    team.service.reveal(&team.lead, round).await.unwrap();
    assert_eq!(seen_by(&team.bo).await, [1; 6]);
}

async fn a_name_made_blind_stays_hidden_unless_another_thinks_of_it(db: TestDatabase) {
    let team = Team::new(db).await;
    let [trajectory] = team.trajectories().await;
    let round = team.round(&[&team.ann, &team.bo], &[trajectory]).await;
    team.file(&team.ann, "On second thoughts", trajectory).await;
    let label = [team.service.themes_of(&team.ann, trajectory).await.unwrap().filed[0].id];
    team.service.unfile(&team.ann, trajectory, &label).await.unwrap();
    let theme = team.file(&team.ann, "Guesses", trajectory).await;
    assert!(team.service.themes(&team.bo).await.unwrap().is_empty());

    let named = ThemeChoice::Name("guesses".to_owned());
    assert_eq!(team.service.file_under(&team.bo, &named, Vec::new()).await.unwrap(), theme);
    assert_eq!(team.service.theme(&team.bo, theme, 1).await.unwrap().listed.trajectories, 0);

    let planned = ThemeChoice::Name("Planned".to_owned());
    team.service.file_under(&team.lead, &planned, Vec::new()).await.unwrap();
    team.file(&team.ann, "Planned", trajectory).await;
    assert_eq!(team.service.themes(&team.bo).await.unwrap().len(), 2);

    team.check_all(&[trajectory], &[theme]).await;
    team.service.check_for(&team.bo, trajectory, &[theme]).await.unwrap();
    for actor in [&team.ann, &team.bo] {
        team.submit(actor, within(round, trajectory), whole("failed")).await;
    }
    team.service.reveal(&team.lead, round).await.unwrap();
    assert_eq!(team.theme_in("base", theme).await.contested, 1);
}

async fn redacted_themes_and_notes_do_not_repeat_a_records_secret(db: TestDatabase) {
    let team = Team::new(db).await;
    let steps = json!([{"step_id": 1, "action": "sign_in", "action_input": {"password": "Zx9hunterQ2"}}]);
    let ids = team.add_run("v1", [step_log("a", json!({"steps": steps})), step_log("b", json!({}))]).await;
    for &trajectory in &ids {
        team.file(&team.ann, "Sends Zx9hunterQ2", trajectory).await;
    }
    let csv =
        team.exported(ExportKind::Themes, ExportOptions { redact: true, ..ExportOptions::default() }).await;
    assert_eq!((csv.matches("Sends <SECRET_1>").count(), csv.contains("hunter")), (2, false), "{csv}");
    let page =
        team.service.redact_texts(&team.lead, vec!["Sends Zx9hunterQ2 ".to_owned()], &[]).await.unwrap();
    assert_eq!(page, ["Sends <SECRET_1> "]);

    let note = "It typed Zx9hunterQ2 in".to_owned();
    let answers = vec![
        answer("", "completion", "failed"),
        Answer { note: note.clone(), ..answer("", "process", "poor") },
    ];
    team.submit(&team.ann, alone(ids[0]), answers).await;
    let csv =
        team.exported(ExportKind::Labels, ExportOptions { redact: true, ..ExportOptions::default() }).await;
    assert!(csv.contains("It typed <SECRET_1> in"), "{csv}");
    let record = team.service.record(&team.lead, ids[0]).await.unwrap();
    let page = team.service.redact_texts(&team.lead, vec![note], &[&record.story]).await.unwrap();
    assert_eq!(page, ["It typed <SECRET_1> in"]);

    let draft = team.service.case_draft(&team.lead, ids[0]).await.unwrap().text;
    let text = CaseText { expected_behavior: "Never send Zx9hunterQ2".to_owned(), ..draft };
    team.service.create_case(&team.lead, ids[0], None, Some(text)).await.unwrap();
    for kind in [ExportKind::Cases, ExportKind::CaseTasks, ExportKind::CaseTranscripts] {
        let file = team.exported(kind, ExportOptions { redact: true, ..ExportOptions::default() }).await;
        assert!(file.contains("Never send <SECRET_1>") && !file.contains("hunter"), "{file}");
    }
}

async fn only_its_author_or_a_lead_takes_an_example_out(db: TestDatabase) {
    let team = Team::new(db).await;
    let [trajectory] = team.trajectories().await;
    let theme = team.file(&team.ann, "Guesses", trajectory).await;
    let label = [team.service.themes_of(&team.ann, trajectory).await.unwrap().filed[0].id];
    assert_eq!(refusal(team.service.unfile(&team.bo, trajectory, &label).await), Some(Forbidden));
    for _ in 0..2 {
        team.service.unfile(&team.lead, trajectory, &label).await.unwrap();
    }
    assert_eq!(team.theme_in("base", theme).await.checked, 0);
}

async fn a_redacted_export_holds_no_part_of_a_quoted_value(db: TestDatabase) {
    let team = Team::new(db).await;
    let steps = json!([{"step_id": 1, "content": "=Write to wilhelmina.q@example.com now"}, {"step_id": 2, "content": "Done"}]);
    let trajectory = team.add_run("v1", [step_log("a", json!({"steps": steps}))]).await[0];
    let (span, quote) = ("1".to_owned(), "to wilhelmina.q@exam".to_owned());
    let quoted = Answer {
        quotes: vec![Quote { span: span.clone(), text: quote.clone() }],
        ..answer("", "process", "poor")
    };
    team.submit(&team.ann, alone(trajectory), vec![answer("", "completion", "failed"), quoted]).await;
    team.service.comment(&team.bo, trajectory, "1", "Why wilhelmina.q@example.com?").await.unwrap();
    let choice = ThemeChoice::Name("Leaks".to_owned());
    team.service.file_under(&team.ann, &choice, vec![Passage { trajectory, span, quote }]).await.unwrap();

    for kind in [ExportKind::Notes, ExportKind::Comments, ExportKind::Themes] {
        let clear = team.exported(kind, ExportOptions::default()).await;
        assert!(clear.lines().count() == 2 && clear.contains(",'=Write to wilhelmina"), "{clear}");
        let redacted = team.exported(kind, ExportOptions { redact: true, ..ExportOptions::default() }).await;
        assert!(redacted.contains("<EMAIL_1>") && !redacted.contains("wilhelmina"), "{redacted}");
    }
    team.service.redact_run(&team.lead, "v1", &[]).await.unwrap();
    let stored = team.exported(ExportKind::Themes, ExportOptions::default()).await;
    assert!(stored.contains(",to <EMAIL_1>,true,Leaks") && !stored.contains("wilhelmina"), "{stored}");
}

async fn a_theme_of_another_suite_is_not_asked_about(db: TestDatabase) {
    let team = Team::new(db).await;
    let airline = team.add_run("airline", rewarded([0.0])).await[0];
    let coding = team.add_run("coding", rewarded([0.0])).await[0];
    team.move_run("coding", "swe").await;
    team.file(&team.ann, "Misreads fares", airline).await;
    assert!(!team.service.themes_of(&team.ann, coding).await.unwrap().offered[0].is_expected);
    assert_eq!(report_on(&team, "coding").await.run_report.themes, []);
}
