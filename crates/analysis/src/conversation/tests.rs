use stepmark_model::SpanKind::{Model, Result, System, Tool, User};
use stepmark_model::{
    Call, Head, Message, Part, Problem, ProblemKind, Span, SpanKind, Story, TrajectoryId, Usage, phrase,
    plain_text,
};

use super::{Held, Trace, join, new_nodes};
use crate::story::tell;

type Said = (SpanKind, &'static str);
/// A head, and its spans.
type Turn = (Head, Vec<Span>);

const RULES: Said = (System, "Be brief");
const YES: Said = (User, "yes");

fn text(text: &str) -> Vec<Part> {
    vec![Part::Text(text.into())]
}

fn message(&(kind, said): &Said) -> Message {
    Message { kind, body: text(said), ..Message::default() }
}

fn reply(prompt: Vec<Message>, said: &str) -> Span {
    Span { id: "a".into(), kind: Model, traced: true, prompt, body: text(said), ..Span::default() }
}

fn traced(history: &[Said], said: &str) -> Turn {
    (Head::default(), vec![reply(history.iter().map(message).collect(), said)])
}

/// A call goes under the reply before it, and a result under the call.
fn logged(messages: &[Said]) -> Turn {
    let span = |(&(kind, said), place): (&Said, i64)| Span {
        id: format!("m{place}"),
        parent: matches!(kind, Tool | Result).then(|| format!("m{}", place - 1)),
        kind,
        position: Some(place),
        body: if kind == Tool { Vec::new() } else { text(said) },
        input: if kind == Tool { text(said) } else { Vec::new() },
        ..Span::default()
    };
    (Head::default(), messages.iter().zip(1..).map(span).collect())
}

fn traces(turns: &[Turn]) -> Vec<Trace> {
    let trace = |((head, spans), id): (&Turn, i64)| Trace {
        id: TrajectoryId(id),
        fingerprint: -id,
        story: tell(head.clone(), spans.clone()),
        problems: head.problems.clone(),
        spans: spans.clone(),
        sources: Vec::new(),
    };
    // From 9, since "t10" sorts before "t9" as text.
    turns.iter().zip(9..).map(trace).collect()
}

fn joined(turns: &[Turn]) -> Story {
    let (head, spans) = join(traces(turns), &Held::default());
    tell(head, spans)
}

fn words(story: &Story, nodes: impl IntoIterator<Item = usize>) -> Vec<String> {
    let shown = nodes.into_iter().map(|at| &story.nodes[at]).filter(|node| !node.folded);
    shown.map(|node| plain_text(&node.span.input) + &plain_text(&node.span.body)).collect()
}

/// The conversation's page and the joined trajectory both say this, and joining a trace at a time gives the same ids.
#[track_caller]
fn assert_reads(turns: &[Turn], expected: &[&str]) {
    let stories = Vec::from_iter(traces(turns).into_iter().map(|trace| trace.story));
    let on_page = stories.iter().zip(new_nodes(&stories)).flat_map(|(story, new)| words(story, new));
    assert_eq!(Vec::from_iter(on_page), expected, "on the page");
    let whole = joined(turns);
    assert_eq!(words(&whole, 0..whole.nodes.len()), expected, "joined");

    let mut spans = Vec::new();
    for count in 1..=turns.len() {
        spans.extend(join(traces(&turns[..count]), &Held::of(&spans)).1);
        let so_far = tell(Head::default(), spans.clone());
        let steps = |story: &Story| Vec::from_iter(story.steps().map(|node| node.span.id.clone()));
        assert!(steps(&whole).starts_with(&steps(&so_far)));
    }
    assert_eq!(tell(Head::default(), spans).nodes, whole.nodes);
}

#[test]
fn history_is_told_once_and_a_repeated_request_each_time() {
    let expected = ["Be brief", "yes", "Sure?", "yes", "Really?", "yes", "Done"];
    let (sure, really) = ((Model, "Sure?"), (Model, "Really?"));
    let first = traced(&[RULES, YES], "Sure?");
    let second = traced(&[RULES, YES, sure, YES], "Really?");
    let with_all = traced(&[RULES, YES, sure, YES, really, YES], "Done");
    assert_reads(&[first.clone(), second.clone(), with_all], &expected);
    let with_window = traced(&[RULES, really, YES], "Done");
    assert_reads(&[first.clone(), second, with_window], &expected);
    assert_reads(&[first, traced(&[RULES, YES], "Really?"), traced(&[RULES, YES], "Done")], &expected);

    let all = [RULES, YES, sure, YES, really, YES, (Model, "Done")];
    assert_reads(&[logged(&all[..3]), logged(&all[..5]), logged(&all)], &expected);
    assert_reads(&[logged(&all[..3]), logged(&[RULES, YES, really]), logged(&all[5..])], &expected);
}

#[test]
fn a_turn_that_goes_just_as_the_one_before_is_told_again() {
    let turn = logged(&[RULES, YES, (Model, "Sure?")]);
    assert_reads(&[turn.clone(), turn], &["Be brief", "yes", "Sure?", "yes", "Sure?"]);
}

#[test]
fn a_second_try_and_new_instructions_repeat_no_history() {
    let first = logged(&[(System, "It is 9:00"), YES, (Model, "Sure?"), YES, (Model, "Hm")]);
    let second = logged(&[(System, "It is 9:01"), YES, (Model, "Sure?"), YES, (Model, "Done")]);
    assert_reads(&[first, second], &["It is 9:00", "yes", "Sure?", "yes", "Hm", "It is 9:01", "Done"]);
}

#[test]
fn a_result_that_comes_in_the_next_trace_answers_its_call() {
    let call = Call { id: Some("c".into()), name: "look_up".into(), arguments: text("order 7") };
    let asking = Span { calls: vec![call.clone()], ..reply(vec![message(&YES)], "Looking") };
    let history = vec![
        message(&YES),
        Message { calls: vec![call], ..message(&(Model, "Looking")) },
        Message { call_id: Some("c".into()), ..message(&(Result, "sent")) },
    ];
    let as_traces = [(Head::default(), vec![asking]), (Head::default(), vec![reply(history, "Done")])];
    let all = [YES, (Model, "Looking"), (Tool, "order 7"), (Result, "sent"), (Model, "Done")];
    for turns in [as_traces, [logged(&all[..3]), logged(&all)]] {
        assert_reads(&turns, &["yes", "Looking", "order 7", "sent", "Done"]);
        let nodes = joined(&turns).nodes;
        let result = nodes.iter().find(|node| node.span.kind == Result).unwrap();
        assert_eq!((nodes[result.parent.unwrap()].span.kind, result.step), (Tool, Some(2)));
    }
}

#[test]
fn traces_go_by_their_times_and_one_without_goes_last() {
    let at = |start: i64, (head, mut spans): Turn| {
        spans[0].start = Some(start * 1_000_000_000);
        (head, spans)
    };
    let story = joined(&[
        traced(&[(User, "last")], "c"),
        at(2, traced(&[(User, "late")], "b")),
        at(1, traced(&[(User, "early")], "a")),
    ]);
    assert_eq!(words(&story, 0..story.nodes.len()), ["early", "a", "late", "b", "last", "c"]);
}

#[test]
fn it_has_the_traces_totals_words_and_problems_and_not_their_outcomes() {
    let tokens = |count| Usage { input_tokens: Some(count), ..Usage::default() };
    let (mut first, mut second) = (logged(&[(Model, "Looking")]), traced(&[YES], "Done"));
    first.0 = Head {
        instruction: Some("Refund it".into()),
        final_answer: Some("Sure?".into()),
        reward: Some(1.0),
        usage: tokens(100),
        ..Head::default()
    };
    (first.1[0].usage, second.1[0].usage) = (tokens(60), tokens(7));
    let gap =
        Problem { span: Some("a".into()), ..Problem::new(ProblemKind::Gap, phrase!("A gap.", "缺失。")) };
    second.0.problems.push(gap);
    (first.0.model, second.0.model) = (Some("one".into()), Some("two".into()));
    let story = joined(&[first, second]);
    assert_eq!(words(&story, 0..story.nodes.len()), ["Refund it", "Looking", "Sure?", "yes", "Done"]);
    assert_eq!((story.summary.tokens, story.head.reward), (Some(107), None));
    assert_eq!(story.spending, [(Some("two".into()), tokens(7)), (Some("one".into()), tokens(100))]);
    assert_eq!(story.head.problems[0].span.as_deref(), Some("t10:a"));
}
