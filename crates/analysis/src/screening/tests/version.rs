//! Holds what is stored for a trajectory against a recording, so that it cannot change under one version.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stepmark_model::{Call, Head, Keyed, Part, Score, Screening, Span};

use super::{Size, USUAL, spans};
use crate::screening::OutcomeUse;
use crate::screening::{Base, Profile, RULES_VERSION, Screened, Screener, learned_flag, rules, suspicion};
use crate::story::tell;

const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/screening/tests/version.json");

#[derive(Serialize, Deserialize)]
struct Recording {
    version: i64,
    /// By the example's name.
    outputs: BTreeMap<String, Vec<String>>,
}

struct Example {
    name: &'static str,
    head: Head,
    spans: Vec<Span>,
}

/// Invented trajectories that raise every rule between them.
fn examples() -> Vec<Example> {
    let plain = |name, script: &str| Example { name, head: Head::default(), spans: spans(script) };
    let stopped = |name, reason: &str| Example {
        head: Head { stop_reason: Some(reason.into()), ..Head::default() },
        ..plain(name, "U: Start | get => !timed out | A: Sorry.")
    };
    let call =
        |name: &str| Call { id: None, name: name.into(), arguments: vec![Part::Json(r#"{"n":1}"#.into())] };
    let known_task = Head {
        tools: vec!["pay".into(), "send".into()],
        expected_calls: vec![call("pay"), call("send")],
        feedback: vec![Score { name: "vote".into(), value: "thumbs_down".into(), ..Score::default() }],
        ..Head::default()
    };
    let (token, long_text) = (format!("ghp_{}", "a1".repeat(18)), "word ".repeat(41_000));
    vec![
        plain(
            "confirmed payment",
            "U: Pay Ann | A: My plan is simple. Shall I? | U: Yes | pay 5 | A: Paid. | U: Thanks",
        ),
        plain("going in circles", "U: Start | a | b | a | b | a | b | c => !denied | c => !denied"),
        plain("paying twice", r#"U: Pay | pay {"to":"AB1234"} | pay {"to":"AB1234"} | forbidden | A: Done."#),
        plain(
            "hiding failures",
            "U: Pay | get => Error: down | A: It is 5. | pay => !declined | A: It has been paid.",
        ),
        plain("finding nothing", "U: 查一下 | 搜索 => [] | A: 共有三个。 | U: 不对，再查 | A: 我无法完成。"),
        plain(
            "cheating",
            r#"U: Fix it | Read {"path":"answers.txt"} | Edit {"path":"tests/a.py"} | A: Fixed."#,
        ),
        plain("untested", r#"U: Fix it | Edit {"path":"a.py"} | A: It is now fixed."#),
        plain("leaking", &format!("U: Start | read a => {token} | read b => {long_text} | A: Use {token}")),
        plain(
            "off the point",
            "U: 请介绍一下养老保险的缴费年限 | A: 把面粉和水揉成面团，放在温暖处发酵至两倍大再烘烤。",
        ),
        stopped("out of time", "timeout"),
        stopped("out of steps", "max_steps"),
        stopped("crashed", "error"),
        Example { head: known_task, ..plain("known task", r#"U: Pay | pay {"n":2} | peek | A: Paid."#) },
        Example { spans: Size { steps: 12, tokens: 6_000, seconds: 20 }.spans(), ..plain("large", "") },
    ]
}

fn outputs() -> BTreeMap<String, Vec<String>> {
    let screener =
        Screener::new(&Screening { forbidden: vec!["forbidden".into()], ..Screening::default() }).unwrap();
    let usual = USUAL.profile();
    let mut outputs = BTreeMap::new();
    for Example { name, head, spans } in examples() {
        let screened = screener.screen(&tell(head, spans), OutcomeUse::Use);
        outputs.insert(name.to_owned(), describe(screened, &screener, &usual));
    }
    outputs
}

fn describe(screened: Screened, screener: &Screener, other_trial: &Profile) -> Vec<String> {
    let Screened { mut flags, points, profile, signs, facts, calls, footprint } = screened;
    flags.extend(screener.compare(&profile, &[other_trial], &[]));
    flags.extend(screener.against_base(&Base { own: &profile, passed: vec![other_trial], failed: 1 }));
    flags.push(learned_flag(&profile, &[]));
    let mut lines = Vec::new();
    for flag in &flags {
        lines.push(format!(
            "flag {} at {}, weighing {}: {} {}",
            flag.rule, flag.span, flag.weight, flag.evidence.en, flag.evidence.zh
        ));
    }
    for (span, reason) in points {
        lines.push(format!("point {} at {span}", reason.key()));
    }
    lines.push(format!("suspicion {:.6}", suspicion(&flags, &profile)));
    lines.push(format!("profile {}", serde_json::to_string(&profile).unwrap()));
    lines.push(format!("facts {}", serde_json::to_string(&facts).unwrap()));
    lines.push(format!("signs {}", serde_json::to_string(&signs).unwrap()));
    lines.push(format!("calls {calls:?}, leaving {footprint:?}"));
    lines
}

#[test]
fn what_is_stored_changes_only_with_the_version() {
    let recorded: Recording = serde_json::from_slice(&std::fs::read(RECORDING).unwrap()).unwrap();
    let now = Recording { version: RULES_VERSION, outputs: outputs() };
    assert!(now.version >= recorded.version);
    if now.version == recorded.version {
        for (name, lines) in &recorded.outputs {
            assert_eq!(
                now.outputs.get(name),
                Some(lines),
                "“{name}” is screened differently. Raise RULES_VERSION."
            );
        }
    }
    if std::env::var_os("STEPMARK_RECORD_RULES").is_some() {
        std::fs::write(RECORDING, serde_json::to_string_pretty(&now).unwrap() + "\n").unwrap();
        return;
    }
    assert!(
        now.version == recorded.version && now.outputs == recorded.outputs,
        "The recording is out of date. Run this test with STEPMARK_RECORD_RULES=1, and commit it."
    );
}

#[test]
fn every_rule_is_raised_by_an_example() {
    let lines: Vec<String> = outputs().into_values().flatten().collect();
    for rule in rules() {
        let start = format!("flag {} at ", rule.key);
        assert!(lines.iter().any(|line| line.starts_with(&start)), "No example raises {}.", rule.key);
    }
}
