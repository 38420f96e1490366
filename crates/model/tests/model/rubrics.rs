use serde_json::json;
use stepmark_model::{Answer, AnswerState, Question, Rubric, Scale};

/// `sound` and, if not, `why` for each decision point; `done` and an optional `cost` for the whole.
fn rubric() -> Rubric {
    let levels = json!([
        {"key": "yes", "name": "Yes", "anchor": "It is", "value": 1, "passes": true},
        {"key": "no", "name": {"zh": "否"}, "anchor": "It is not", "value": 0},
    ]);
    let criteria = json!([
        {"key": "sound", "question": "Sound?", "about": "decision_point", "levels": levels},
        {"key": "why", "question": "Why?", "about": "decision_point", "scale": "text",
         "only_if": {"criterion": "sound", "levels": ["no"]}},
        {"key": "done", "question": "Done?", "levels": levels},
        {"key": "cost", "question": "Cost?", "scale": "number", "range": {"min": 0, "max": 9}, "required": false},
    ]);
    serde_json::from_value(json!({"name": "Small", "outcome": "done", "criteria": criteria})).unwrap()
}

fn answer(span: &str, criterion: &str, value: &str) -> Answer {
    let question = Question { span: span.to_owned(), criterion: criterion.to_owned() };
    Answer { question, state: AnswerState::Answered, value: value.to_owned(), ..Answer::default() }
}

#[test]
fn each_fault_says_where_it_is() {
    assert_eq!(rubric().faults(), []);
    let check = |spoil: fn(&mut Rubric), expected: &str| {
        let mut rubric = rubric();
        spoil(&mut rubric);
        let faults = rubric.faults();
        assert!(faults.len() == 1 && faults[0].en.starts_with(expected), "{expected}: {faults:?}");
    };
    check(|rubric| rubric.name.en = " ".into(), "Give the rubric a name");
    check(|rubric| rubric.outcome = Some("sound".into()), "The outcome, “sound”");
    check(|rubric| rubric.criteria[2].levels[0].passes = false, "The outcome, “done”");
    check(|rubric| rubric.criteria[3].key = "done".into(), "Criterion 4: the key “done” is used twice");
    check(|rubric| rubric.criteria[3].weight = f64::NAN, "Criterion 4: the weight");
    check(|rubric| rubric.criteria[3].range = None, "Criterion 4: a number needs a range");
    check(|rubric| rubric.criteria[1].scale = Scale::Ordered, "Criterion 2: give it 2 to");
    check(|rubric| rubric.criteria.swap(0, 1), "Criterion 1: its condition");
    check(|rubric| rubric.criteria[2].levels[1].key = "a;b".into(), "Criterion 3: level 2: its key");
    check(|rubric| rubric.criteria[2].levels[1].anchor.en.clear(), "Criterion 3: level 2: write its anchor");
    check(|rubric| rubric.criteria[2].levels[1].value = Some(1.5), "Criterion 3: level 2: its value");
}

#[test]
fn a_condition_is_judged_for_each_decision_point() {
    let points = ["a", "b"].map(String::from);
    let answers = [answer("a", "sound", "yes"), answer("a", "why", "left over"), answer("b", "sound", "no")];
    let missing = [answer("b", "why", "").question, answer("", "done", "").question];
    assert_eq!(rubric().missing(&points, &Default::default(), &answers), missing);
    assert_eq!(
        rubric().submission(&points, &Default::default(), &answers),
        [answers[0].clone(), answers[2].clone()]
    );
}

#[test]
fn an_abstention_answers_a_question_and_a_note_alone_does_not() {
    let with = |state| [Answer { state, note: "unsure".to_owned(), ..answer("", "done", "") }];
    assert_eq!(rubric().missing(&[], &Default::default(), &with(AnswerState::CannotJudge)), []);
    assert_eq!(rubric().missing(&[], &Default::default(), &with(AnswerState::NotApplicable)), []);
    assert_eq!(rubric().missing(&[], &Default::default(), &with(AnswerState::NotAnswered)).len(), 1);
}

#[test]
fn renaming_and_removing_leave_no_dangling_reference() {
    let mut rubric = rubric();
    rubric.rename_criterion(0, "合理".to_owned());
    rubric.rename_level(0, 1, "否".to_owned());
    rubric.rename_criterion(2, "finished".to_owned());
    assert_eq!(rubric.faults(), []);
    rubric.remove_from(|rubric| &mut rubric.criteria, 2);
    rubric.remove_from(|rubric| &mut rubric.criteria, 0);
    assert_eq!((rubric.faults(), rubric.outcome), (vec![], None));
}

#[test]
fn a_simulated_users_turn_has_its_own_questions_where_the_rubric_has_any() {
    let criterion =
        |key, about| serde_json::json!({"key": key, "question": key, "scale": "text", "about": about});
    let asked = |criteria| {
        let rubric: Rubric =
            serde_json::from_value(serde_json::json!({"name": "R", "criteria": criteria})).unwrap();
        let questions = rubric.questions(&["1".into(), "2".into()], &["1".to_owned()].into(), &[]);
        Vec::from_iter(questions.into_iter().map(|question| question.criterion))
    };
    assert_eq!(
        asked(vec![criterion("sound", "decision_point"), criterion("kept", "user_turn")]),
        ["kept", "sound"]
    );
    assert_eq!(asked(vec![criterion("sound", "decision_point")]), ["sound", "sound"]);
}
