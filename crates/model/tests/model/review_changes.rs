use serde_json::json;
use stepmark_model::ReviewChange::{ConfirmPoint, Incomplete, StaysDraft, Submit, SubmitUnchanged};
use stepmark_model::{Answer, AnswerState, Question, ReviewSoFar, Rubric, Save};

fn question(span: &str) -> Question {
    let criterion = if span.is_empty() { "whole" } else { "step" };
    Question { span: span.to_owned(), criterion: criterion.to_owned() }
}

fn answers(spans: &[&str]) -> Vec<Answer> {
    let answer = |span: &&str| Answer {
        question: question(span),
        state: AnswerState::Answered,
        value: "fine".to_owned(),
        ..Answer::default()
    };
    spans.iter().map(answer).collect()
}

#[test]
fn a_save_drafts_confirms_or_submits() {
    let criterion =
        |key, about| json!({"key": key, "question": key, "scale": "text", "about": about, "required": true});
    let criteria = [criterion("step", "decision_point"), criterion("whole", "trajectory")];
    let rubric: Rubric = serde_json::from_value(json!({"name": "Short", "criteria": criteria})).unwrap();
    let points = ["1".to_owned(), "2".to_owned()];
    let (first, all) = (answers(&["1"]), answers(&["1", "2", ""]));
    let begun = ReviewSoFar {
        rubric: &rubric,
        decision_points: &points,
        user_turns: &Default::default(),
        answers: &first,
        point_to_confirm: None,
        submitted: None,
    };
    let submit = Save { submit: true, ..Save::default() };
    let confirm = |span: &str| Save { confirm: Some(span.to_owned()), ..Save::default() };

    assert_eq!(begun.change_for(&Save::default()), StaysDraft);
    assert_eq!(begun.change_for(&submit), Incomplete(vec![question("2"), question("")]));
    assert_eq!(begun.change_for(&confirm("1")), StaysDraft, "with hindsight there is nothing to confirm");

    let at = |place| ReviewSoFar { point_to_confirm: points.get(place), ..begun };
    assert_eq!(at(0).change_for(&confirm("1")), ConfirmPoint(first.clone()));
    assert_eq!(at(1).change_for(&confirm("1")), StaysDraft);
    assert_eq!(at(1).change_for(&confirm("2")), Incomplete(vec![question("2")]));

    let whole = ReviewSoFar { answers: &all, ..begun };
    assert_eq!(whole.change_for(&submit), Submit(all.clone()));
    assert_eq!(ReviewSoFar { submitted: Some(&first), ..whole }.change_for(&submit), Submit(all.clone()));
    assert_eq!(ReviewSoFar { submitted: Some(&all), ..whole }.change_for(&submit), SubmitUnchanged);
}
