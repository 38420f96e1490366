use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use stepmark_model::{Call, Head, Message, Part, Span, SpanKind, Story};

use super::colours::{self, Language, Run};
use super::context::{Contexts, Place};
use super::edits::{self, Replacement};
use super::expected::{self, Action};
use super::{origin, timeline};
use crate::alignment::{Likeness, align};
use crate::story::tell;

fn text(text: &str) -> Vec<Part> {
    vec![Part::Text(text.into())]
}

/// Each line is `id[<parent] kind text`. A tool's text is its name and arguments.
fn spans(lines: &[&str]) -> Vec<Span> {
    let span = |(line, position): (&&str, i64)| {
        let mut words = line.splitn(3, ' ');
        let [id, kind, rest] = [(); 3].map(|()| words.next().unwrap_or_default());
        let (id, parent) =
            id.split_once('<').map_or((id, None), |(id, parent)| (id, Some(parent.to_owned())));
        let kind = serde_json::from_value(json!(kind)).unwrap();
        let span = Span { id: id.into(), parent, kind, position: Some(position), ..Span::default() };
        match rest.split_once(' ').filter(|_| kind == SpanKind::Tool) {
            Some((name, arguments)) => Span { name: name.into(), input: text(arguments), ..span },
            None if rest.is_empty() => span,
            None => Span { body: text(rest), ..span },
        }
    };
    lines.iter().zip(0..).map(span).collect()
}

fn story(lines: &[&str]) -> Story {
    tell(Head::default(), spans(lines))
}

fn at(story: &Story, id: &str) -> usize {
    story.nodes.iter().position(|node| node.span.id == id).unwrap()
}

fn styles(runs: &[Run]) -> Vec<(&str, &str)> {
    runs.iter().map(|run| (run.style, run.text.as_str())).collect()
}

fn joined(runs: Vec<Run>) -> String {
    runs.into_iter().map(|run| run.text).collect()
}

const DELEGATION: &[&str] = &[
    "s system Be kind",
    "u user 请退款 for order A-17, 250.00 in all",
    "ut<u tool check_phone {}",
    "ur<ut result pin 4321",
    "m1 model Asking about Z9",
    "t1<m1 tool delegate {}",
    "a<t1 agent",
    "as<a system Be brief",
    "au<a user Find it",
    "am<a model secret K5",
    r#"r1<t1 result {"note":"one\ncard_88 \"gold\"","fee":12.5}"#,
    "m2 model",
    "t2<m2 tool first {}",
    "r2<t2 result late L1",
    "t3<m2 tool second {}",
];

#[test]
fn a_rebuilt_context_holds_only_what_reached_that_agent() {
    let story = story(DELEGATION);
    let known = |id| {
        let knowledge = Contexts::of(&story).knowledge(at(&story, id)).unwrap();
        assert!(!knowledge.is_recorded);
        let name = |&(place, is_new): &(Place, bool)| {
            format!("{}{}", if is_new { "+" } else { "" }, story.nodes[place.node].span.id)
        };
        knowledge.messages.iter().map(name).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(known("u"), "+s +u");
    assert_eq!(known("am"), "+as +au");
    assert_eq!(known("r1"), "+s +u");
    assert_eq!(known("t3"), "s u +m1 +t1 +r1");
    let instructions = Contexts::of(&story).instructions(at(&story, "am"));
    assert_eq!(instructions, [(Place::of(at(&story, "as")), true), (Place::of(0), false)]);
}

#[test]
fn a_recorded_prompt_is_compared_with_the_one_before() {
    let message = |said: &&str| {
        let kind = if *said == "rules" { SpanKind::System } else { SpanKind::User };
        Message { kind, body: text(said), ..Message::default() }
    };
    let mut spans = spans(&["m1 model a", "m2 model b"]);
    spans[0].prompt = ["rules", "old", "yes"].iter().map(message).collect();
    spans[1].prompt = ["rules", "yes", "yes"].iter().map(message).collect();
    let story = tell(Head::default(), spans);
    let contexts = Contexts::of(&story);
    let knowledge = contexts.knowledge(1).unwrap();
    assert_eq!((knowledge.is_recorded, knowledge.since, knowledge.dropped), (true, Some(0), 1));
    assert_eq!(knowledge.messages.iter().map(|message| message.1).collect::<Vec<_>>(), [false, false, true]);
    assert_eq!(contexts.instructions(1), [(Place { node: 0, message: Some(0) }, true)]);
}

#[test]
fn a_value_is_traced_to_who_gave_it() {
    let story = story(DELEGATION);
    let contexts = Contexts::of(&story);
    for (value, first, supplied) in [
        ("a-17", "u", "u"),
        ("退款", "u", "u"),
        ("250", "u", "u"),
        ("card_88", "r1", "r1"),
        ("\"gold\"", "r1", "r1"),
        ("Z9", "m1", ""),
        ("K5", "am", ""),
        ("4321", "ur", ""),
        ("L1", "", ""),
        ("A-1", "", ""),
        ("12", "", ""),
        ("5", "", ""),
        (" ", "", ""),
    ] {
        let origin = origin::find(&contexts, at(&story, "t3"), value);
        let found = [origin.first, origin.supplied]
            .map(|found| found.map_or("", |found| &story.nodes[found.place.node].span.id));
        assert_eq!(found, [first, supplied], "{value}");
    }
}

#[test]
fn expected_calls_take_their_closest_match() {
    let call = |name: &str, arguments| Call { id: None, name: name.into(), arguments: text(arguments) };
    let expected_calls = vec![
        call("pay", r#"{"to":["x"],"sum":1}"#),
        call("pay", r#"{"to":["y"],"sum":20}"#),
        call("mail", "{}"),
    ];
    let lines = [
        "u user Hi",
        "ut<u tool mail {}",
        "m model",
        r#"a<m tool pay {"sum":20.0,"to":["y"]}"#,
        r#"b<m tool pay {"sum":1,"to":["z"]}"#,
        "c<m tool look {}",
    ];
    let story = tell(Head { expected_calls, ..Head::default() }, spans(&lines));
    let actions = expected::compare(&story);
    let [
        Action::ArgumentsDiffer(_, b, differences),
        Action::Matched(_, a),
        Action::Missing(_),
        Action::Extra(c),
    ] = &actions[..]
    else {
        panic!("{actions:?}");
    };
    assert_eq!([*a, *b, *c], ["a", "b", "c"].map(|id| at(&story, id)));
    assert_eq!(
        differences.iter().map(|own| (own.path.as_str(), own.right.as_deref())).collect::<Vec<_>>(),
        [("to[0]", Some("\"z\""))]
    );
}

fn calling(calls: &[String]) -> Story {
    let lines: Vec<String> = calls.iter().enumerate().map(|(id, call)| format!("{id} {call}")).collect();
    story(&lines.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn trials_diverge_where_their_calls_do_and_not_where_their_words_do() {
    let left = calling(&["user Hi", "tool get 1", "tool pay 5", "model Done"].map(String::from));
    let right =
        calling(&["user Hello", "tool get 1", "tool list 0", "tool pay 6", "model Done"].map(String::from));
    let alignment = align([&left, &right]).unwrap();
    use Likeness::*;
    assert_eq!(
        alignment.rows.iter().map(|row| row.likeness).collect::<Vec<_>>(),
        [WordsDiffer, Same, Alone, ArgumentsDiffer, Same]
    );
    assert_eq!(alignment.divergence, Some(2));
}

#[test]
fn edits_are_known_by_their_shape() {
    let lines = |arguments: Value| {
        Replacement::among(arguments.as_object().unwrap()).map(|edit| joined(edit.lines()))
    };
    for (old, new) in
        [("old_string", "new_string"), ("old_str", "new_str"), ("oldText", "newText"), ("search", "replace")]
    {
        assert_eq!(lines(json!({old: "a\nb", new: "a\nc\nd"})).unwrap(), " a\n-b\n+c\n+d\n");
    }
    assert_eq!(lines(json!({"old_password": "a", "new_password": "b"})), None);

    let marks = |text| {
        edits::patch(text).map(|lines| {
            lines.iter().map(|line| line.style.chars().next().unwrap_or('.')).collect::<String>()
        })
    };
    assert_eq!(
        marks("diff --git a b\r\n--- a\r\n+++ b\r\n@@ -1 +1 @@\r\n x\r\n--- y\r\n+z\r\nDone\n- item")
            .unwrap(),
        "hhhhkra.."
    );
    assert_eq!(
        marks("apply_patch <<E\n*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** End Patch\nE").unwrap(),
        ".hhhrah."
    );
    assert_eq!(marks("a.py\n<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE").unwrap(), ".hrhah");
    assert_eq!(marks("- a list\n+ of things\n--- \n"), None);
}

#[test]
fn terminal_sequences_colour_text_and_never_hide_it() {
    let runs =
        colours::terminal("\x1b[1;31mFAIL\x1b[0m \x1b[2K\x1b[8mshy\x1b[38;5;2m好\x1b[m\x1b]0;title").unwrap();
    assert_eq!(
        styles(&runs),
        [("ink-red bold", "FAIL"), ("", " shy"), ("ink-green", "好"), ("", "␛]0;title")]
    );
    let runs = colours::code("def f():\n\treturn '好' # why\n", Language::named("Python").unwrap());
    for run in [("ink-magenta", "return"), ("ink-green", "'好'"), ("ink-grey", "# why")] {
        assert!(styles(&runs).contains(&run), "{runs:?}");
    }
}

#[test]
fn a_wrapper_does_not_widen_the_window() {
    let mut spans = spans(&["w plumbing", "a<w model x", "b<w model y"]);
    assert_eq!(timeline::bars(&tell(Head::default(), spans.clone())), []);
    for (span, (start, duration)) in spans.iter_mut().zip([(100, 900), (110, 20), (500, 400)]) {
        (span.start, span.duration) = (Some(start), Some(duration));
    }
    let bars = timeline::bars(&tell(Head::default(), spans));
    assert_eq!(bars.iter().map(|bar| bar.time.clone()).collect::<Vec<_>>(), [0..900, 10..30, 400..800]);
    assert_eq!(timeline::window(&bars[..2]), 0..30);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn colouring_keeps_every_character(
        text in "(if|f\"|\"\"\"|\\$\\{|/\\*|\\*/|@@ -1|[-+\"'`{}#\\\\(). \t\r\n\n1é好😀]){0,40}",
        language in prop::sample::select(&["py", "js", "sh", "rs", "html"][..]),
    ) {
        prop_assert_eq!(&joined(colours::code(&text, Language::named(language).unwrap())), &text);
        prop_assert_eq!(&edits::patch(&text).map_or(text.clone(), joined), &text);
    }

    #[test]
    fn every_step_is_aligned_once_and_in_order(
        calls in prop::array::uniform2(prop::collection::vec("user [ab]|model [ab]|tool [xy] [12]", 0..9)),
    ) {
        let stories = [calling(&calls[0]), calling(&calls[1])];
        let alignment = align([&stories[0], &stories[1]]).unwrap();
        for (side, story) in stories.iter().enumerate() {
            prop_assert!(alignment.rows.iter().flat_map(|row| row.sides[side].clone()).eq(0..story.nodes.len()));
        }
        prop_assert_eq!(alignment.divergence.is_none(), calls[0] == calls[1]);
        prop_assert_eq!(align([&stories[0], &stories[0]]).unwrap().divergence, None);
    }
}
