//! What tests start from: a rubric, reviews, a session, and reference files.

use serde_json::json;
use stepmark_model::{
    Answer, AnswerState, Head, Keyed, Part, Question, Review, ReviewId, ReviewKey, Rubric, RubricVersionId,
    Span, SpanKind, Story, TrajectoryId, UserId,
};

pub fn rubric() -> Rubric {
    let criteria = json!([
        {"key": "sound", "about": "decision_point", "levels": [{"key": "yes", "value": 1}, {"key": "no", "value": 0}]},
        {"key": "done", "scale": "ordered", "weight": 3, "levels": [
            {"key": "all", "value": 1, "passes": true},
            {"key": "most", "value": 0.5, "passes": true},
            {"key": "none", "value": 0},
        ]},
        {"key": "faults", "scale": "categories", "levels": [{"key": "slow"}, {"key": "rude"}]},
        {"key": "tone", "scale": "number", "range": {"min": -2, "max": 2}},
        {"key": "why", "scale": "text"},
    ]);
    serde_json::from_value(json!({"name": "Small", "outcome": "done", "criteria": criteria})).unwrap()
}

/// Reads `done=all sound@step=cannot_judge`.
pub fn answers(text: &str) -> Vec<Answer> {
    let answer = |word: &str| {
        let (asked, said) = word.split_once('=').unwrap();
        let (criterion, span) = asked.split_once('@').unwrap_or((asked, ""));
        let (state, value) =
            AnswerState::from_key(said).map_or((AnswerState::Answered, said), |state| (state, ""));
        let question = Question { span: span.to_owned(), criterion: criterion.to_owned() };
        Answer { question, state, value: value.to_owned(), ..Answer::default() }
    };
    text.split_whitespace().map(answer).collect()
}

/// One review of the trajectory per text, each by another person.
pub fn reviews(trajectory: i64, texts: &[&str]) -> Vec<Review> {
    let review = |(text, id): (&&str, i64)| Review {
        id: ReviewId(id),
        key: ReviewKey {
            trajectory: TrajectoryId(trajectory),
            rubric_version: RubricVersionId(1),
            worklist: None,
        },
        reviewer_id: UserId(id),
        reviewer: id.to_string(),
        first: answers(text),
        latest: answers(text),
        revision: 1,
        ..Review::default()
    };
    texts.iter().zip(1..).map(review).collect()
}

/// A step for each line: `user TEXT`, `agent TEXT`, or calls as `TOOL ARGUMENTS => RESULT` with ` ++ ` between them.
pub fn session(lines: &[&str]) -> Story {
    let mut spans: Vec<Span> = Vec::new();
    let mut add = |span: Span| {
        let id = spans.len().to_string();
        spans.push(Span { id: id.clone(), position: Some(spans.len() as i64), ..span });
        Some(id)
    };
    let text = |text: &str| vec![Part::Text(text.into())];
    for line in lines {
        if let Some((speaker @ ("user" | "agent"), said)) = line.split_once(' ') {
            let kind = if speaker == "user" { SpanKind::User } else { SpanKind::Model };
            add(Span { kind, body: text(said), ..Span::default() });
            continue;
        }
        let reply = add(Span { kind: SpanKind::Model, ..Span::default() });
        for call in line.split(" ++ ") {
            let (call, result) =
                call.split_once(" => ").map_or((call, None), |(call, result)| (call, Some(result)));
            let (name, input) = call.split_once(' ').unwrap();
            let (name, input, parent) = (name.to_owned(), text(input), reply.clone());
            let parent = add(Span { kind: SpanKind::Tool, name, input, parent, ..Span::default() });
            if let Some(result) = result {
                add(Span { kind: SpanKind::Result, body: text(result), parent, ..Span::default() });
            }
        }
    }
    crate::story::tell(Head::default(), spans)
}

/// A file of `../shared`, which is kept beside the repository.
pub fn shared_file(name: &str) -> Vec<u8> {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(name);
    std::fs::read(path).unwrap_or_else(|error| panic!("../shared/{name}: {error}"))
}
