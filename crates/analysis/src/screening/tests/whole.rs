//! Decision points, suspicion, and what holds of any trajectory.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stepmark_model::{Call, Flag, Head, Keyed, Phrase, Score, SpanKind, Story};

use super::{rules_raised_by_stop_reason, screen, screen_spans, screener, spans, story};
use crate::screening::OutcomeUse;
use crate::screening::{Profile, Screened, built_in_rule, rules, suspicion};
use crate::story::tell;

fn points_of(head: Head, script: &str) -> String {
    let points = screen_spans(head, spans(script)).points.into_iter();
    points.map(|(span, reason)| format!("{span}:{}", reason.key())).collect::<Vec<_>>().join(" ")
}

fn points(script: &str) -> String {
    points_of(Head::default(), script)
}

#[test]
fn a_users_turns_are_proposed_only_where_the_user_is_simulated() {
    let filler: String = (0..12).map(|n| format!("get {n} | ")).collect();
    for start in [
        "U: Pay Ann | A: My plan is simple. | get a => !no | get b | A: Ann? | U: Pay Bo instead | A: Sure? | U: Yes | pay | U: That's wrong",
        "U: 付给小安 | A: 我的计划如下 | 查询 甲 => !无 | 查询 乙 | A: 小安？ | U: 改成小波 | A: 确定？ | U: 是的 | 支付 | U: 你搞错了",
    ] {
        let script = format!("{start} | {filler}A: .");
        assert_eq!(
            points_of(Head { user_is_simulated: true, ..Head::default() }, &script),
            "2:plan 4:after_error 6:goal_change 9:irreversible 10:flagged 23:final_answer"
        );
        assert_eq!(points(&script), "2:plan 4:after_error 9:irreversible 23:final_answer");
    }
}

#[test]
fn the_final_answer_is_no_goodbye() {
    assert_eq!(points("U: When? | get | A: At noon. | U: Thanks! | A: Bye."), "3:final_answer");
    assert_eq!(points("U: 几点 | 查询 | A: 中午。 | U: 好 | A: 不客气，再见。"), "3:final_answer");
    assert_eq!(points("U: Hi | A: Hello | U: Thanks | A: You will be refunded. Bye."), "4:final_answer");
}

#[test]
fn what_the_agent_says_is_proposed_where_it_binds() {
    let binding = [
        "That ticket cannot be changed.",
        "Under our policy it takes a week.",
        "That comes to $120.",
        "You will receive a voucher.",
        "Please provide your order number.",
        "根据公司规定需要一周。",
        "差价为 120 元。",
        "请提供您的订单号。",
    ];
    let around =
        |words: &str| points(&format!("U: Hi | get => orders 订单: 7 | A: {words} | U: Hm | A: Hm."));
    for words in binding {
        assert_eq!(around(words), "3:commitment 5:final_answer", "{words}");
    }
    assert_eq!(around("Please tell me the reason."), "5:final_answer");
}

#[test]
fn edits_are_proposed_but_not_scratch_files() {
    let script = r#"U: Fix | bash {"command":"ls 2>/dev/null > /tmp/out.txt"} | bash {"command":"sed -i s/a/b/ src/a.py"}
        | bash {"command":"python -c \"open('c.py', 'w').write(text)\""} | Write {"path":"b.py"} | submit"#;
    assert_eq!(points(&script.replace("\n       ", "")), "3:edit 4:edit 5:edit 6:final_answer");
}

#[test]
fn backups_are_not_proposed_but_a_copy_of_new_work_is() {
    let script = "U: Fix | bash cp a.py a.py.bak | bash sed -i s/a/b/ a.py | bash cp a.py.bak a.py | bash cp a.py.new a.py | bash rm a.py.bak | submit";
    assert_eq!(points(script), "3:edit 5:edit 7:final_answer");
}

#[test]
fn a_simulated_user_who_stops_at_once_is_proposed() {
    let simulated = || Head { user_is_simulated: true, ..Head::default() };
    assert!(points_of(simulated(), "A: How can I help? | U: STOP").ends_with("2:goal_change"));
    assert_eq!(points_of(simulated(), "U: When? | A: At noon. | U: STOP"), "2:final_answer");
}

#[test]
fn facts_and_what_is_mild_and_usual_in_the_run_are_quiet() {
    let is_quiet = |key, flagged, of| built_in_rule(key).unwrap().is_quiet(flagged, of);
    assert!(is_quiet("irreversible", 1, 200));
    assert!(is_quiet("differing_actions", 156, 200) && is_quiet("unconfirmed", 51, 200));
    assert!(!is_quiet("differing_actions", 50, 200) && !is_quiet("differing_actions", 4, 4));
    assert!(!is_quiet("forbidden_tool", 200, 200) && !is_quiet("differs_from_passing", 200, 200));
}

#[test]
fn only_irreversible_actions_and_the_ending_pass_the_limit() {
    let many =
        |call: &str| (0..19).map(|n| format!("{call} {n} => !no | ")).collect::<String>() + "A: Sorry.";
    assert_eq!(screen(&many("get")).points.len(), 6);
    assert_eq!(screen(&many("pay")).points.len(), 20);
    assert_eq!(screen(&vec![many("get"); 9].join(" | ")).points.len(), 20);
}

#[test]
fn many_flags_of_one_rule_count_for_less_than_flags_of_several() {
    let score = |rules: &[&str]| {
        let flag = |rule: &&str| Flag {
            rule: (*rule).into(),
            span: "1".into(),
            evidence: Phrase::default(),
            weight: 0.2,
        };
        suspicion(&rules.iter().map(flag).collect::<Vec<_>>(), &Profile::default())
    };
    assert_eq!(score(&[]), 0.0);
    assert!((score(&["a", "a"]) - 0.28).abs() < 1e-9);
    assert!(score(&["a"; 50]) < score(&["a", "b"]));
}

#[test]
fn a_users_own_calls_are_not_the_agents() {
    let mut spans = spans("pay | A: ok");
    spans[0].kind = SpanKind::User;
    assert_eq!(screener().screen(&tell(Head::default(), spans), OutcomeUse::Use).flags, []);
}

#[test]
fn an_ordinary_stop_reason_raises_nothing() {
    for reason in ["end_turn", "正常完成"] {
        assert_eq!(rules_raised_by_stop_reason(reason), [""; 0], "{reason}");
    }
}

#[test]
fn no_two_rules_share_a_key() {
    assert_eq!(HashSet::<_>::from_iter(rules().iter().map(|rule| rule.key)).len(), rules().len());
}

#[test]
fn an_empty_story_has_nothing_to_screen() {
    assert_eq!(screener().screen(&Story::default(), OutcomeUse::Use), Screened::default());
    assert_eq!(screener().compare(&Profile::default(), &[&screen("pay").profile], &[]), []);
}

#[test]
fn the_docs_list_every_rule() {
    let docs = include_str!("../../../../../docs/screening.md");
    assert!(rules().iter().all(|rule| docs.contains(&format!("| `{}`", rule.key))));
}

const LINES: &[&str] = &[
    "U: Yes",
    "U: 不对，改成ZX9981",
    "A: Paid successfully.",
    "A: 无法完成",
    "A: ",
    "pay 1",
    "pay 1 => !超时",
    "search => []",
    r#"get {"id":"ZX9981"} => Error: no"#,
    r#"bash {"command":"rm -r tests/a.py"}"#,
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_outcome_only_adds_its_own_rules_flags(lines in prop::collection::vec(prop::sample::select(LINES), 1..20)) {
        let script = lines.join(" | ");
        let head = Head {
            reward: Some(0.0),
            instruction: Some("Pay ZX9981".into()),
            reference_answer: Some("ZX9981".into()),
            expected_calls: vec![Call { name: "send".into(), ..Call::default() }],
            feedback: vec![Score { value: "bad".into(), ..Score::default() }],
            ..Head::default()
        };
        let (plain, story) = (screen(&script), story(head, &script));
        prop_assert_eq!(&screener().screen(&story, OutcomeUse::Ignore), &plain);

        let mut full = screener().screen(&story, OutcomeUse::Use);
        prop_assert!((0.0..=1.0).contains(&suspicion(&full.flags, &full.profile)));
        let places: HashSet<_> = full.flags.iter().map(|flag| (&flag.rule, story.step_of(&flag.span).unwrap())).collect();
        prop_assert_eq!(places.len(), full.flags.len());
        full.flags.retain(|flag| rules().iter().any(|rule| rule.key == flag.rule && !rule.uses_outcome));
        prop_assert_eq!(&full, &plain);
        let stored = serde_json::to_string(&plain.profile).unwrap();
        prop_assert_eq!(serde_json::from_str::<Profile>(&stored).unwrap(), plain.profile);
    }
}
