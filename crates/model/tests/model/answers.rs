use stepmark_model::{Answer, AnswerState, Criterion, Level, MAX_NOTE, Range, Scale};

/// The value as it would be stored, if the answer is taken.
fn stored(scale: Scale, answer: Answer) -> Option<String> {
    let criterion = Criterion {
        scale,
        levels: ["a", "b", "c"].map(|key| Level { key: key.to_owned(), ..Level::default() }).into(),
        range: Some(Range { min: -5.0, max: 5.0, ..Range::default() }),
        ..Criterion::default()
    };
    answer.checked(&criterion).ok().map(|answer| answer.value)
}

fn answered(value: &str) -> Answer {
    Answer { state: AnswerState::Answered, value: value.to_owned(), ..Answer::default() }
}

#[test]
fn equal_answers_are_spelt_alike_and_others_are_refused() {
    for (scale, typed, expected) in [
        (Scale::Ordered, "b", Some("b")),
        (Scale::Category, "a;b", None),
        (Scale::Categories, "c;a;c", Some("a;c")),
        (Scale::Categories, "a;d", None),
        (Scale::Categories, "", None),
        (Scale::Number, " +2.50 ", Some("2.5")),
        (Scale::Number, "-0", Some("0")),
        (Scale::Number, "-5", Some("-5")),
        (Scale::Number, "5.01", None),
        (Scale::Number, "NaN", None),
        (Scale::Text, " 好\n", Some(" 好\n")),
        (Scale::Text, " \n", None),
    ] {
        assert_eq!(stored(scale, answered(typed)).as_deref(), expected, "{typed:?}");
    }
}

#[test]
fn an_abstention_keeps_no_value() {
    let abstention = Answer { state: AnswerState::CannotJudge, ..answered("3") };
    assert_eq!(stored(Scale::Number, abstention).as_deref(), Some(""));
}

#[test]
fn a_note_is_limited_in_characters() {
    let noted = |length| stored(Scale::Ordered, Answer { note: "好".repeat(length), ..answered("a") });
    assert!(noted(MAX_NOTE).is_some());
    assert!(noted(MAX_NOTE + 1).is_none());
}
