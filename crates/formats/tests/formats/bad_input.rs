//! Every message-list format, as real writers mangle it.

use std::ops::ControlFlow;

use stepmark_formats::Found;
use stepmark_model::ProblemKind;

use crate::stories::{story, told};
use crate::{only, read};

/// A user says TEXT at TIME. ID is the trajectory's or its task's, and NUMBER a figure.
const FILES: [&str; 9] = [
    r#"{"task_id": ID, "messages": [{"role": "user", "content": "TEXT", "timestamp": TIME}], "reward": NUMBER}"#,
    r#"{"task_id": ID, "traj": [{"role": "user", "content": "TEXT", "timestamp": TIME}], "reward": NUMBER}"#,
    r#"{"task_id": ID, "termination_reason": "user_stop", "messages": [{"role": "user", "content": "TEXT", "timestamp": TIME}], "reward_info": {"reward": NUMBER}}"#,
    r#"{"task_id": ID, "anthropic_version": "1", "messages": [{"role": "user", "content": "TEXT", "timestamp": TIME}], "cost": NUMBER}"#,
    r#"{"task_id": ID, "responses_create_params": {"input": [{"role": "user", "content": "TEXT", "timestamp": TIME}]}, "reward": NUMBER}"#,
    r#"{"instance_id": ID, "trajectory": [], "history": [{"role": "user", "content": "TEXT", "timestamp": TIME}], "info": {"model_stats": {"instance_cost": NUMBER}}}"#,
    r#"{"instance_id": ID, "trajectory_format": "mini-swe-agent-1.1", "messages": [{"role": "user", "content": "TEXT", "extra": {"timestamp": TIME, "cost": NUMBER}}]}"#,
    r#"{"type": "user", "sessionId": ID, "uuid": "u", "parentUuid": null, "timestamp": TIME, "costUSD": NUMBER, "message": {"role": "user", "content": "TEXT"}}"#,
    r#"{"type": "session_meta", "payload": {"id": ID, "x": NUMBER}}
       {"type": "response_item", "timestamp": TIME, "payload": {"type": "message", "role": "user", "content": "TEXT"}}"#,
];

/// The files with one placeholder set, and the others plain.
fn files(placeholder: &str, value: &str) -> [String; 9] {
    let plain = [(placeholder, value), ("ID", "1"), ("TEXT", "退款"), ("TIME", "null"), ("NUMBER", "1")];
    FILES.map(|file| plain.iter().fold(file.to_owned(), |file, (from, to)| file.replace(from, to)))
}

fn kinds_of_problem(file: &[u8]) -> Vec<ProblemKind> {
    let mut kinds = Vec::new();
    stepmark_formats::read(file, "in.json", &mut |found| {
        if let Found::Problem(problem) = found {
            kinds.push(problem.kind);
        }
        ControlFlow::Continue(())
    });
    kinds
}

#[test]
fn marks_line_ends_and_padding_change_nothing() {
    for file in files("ID", "1") {
        assert_eq!(only(format!("\u{FEFF}\r\n{}\r\n\r\n\0\0", file.replace('\n', "\r\n \r\n"))), only(file));
    }
}

#[test]
fn a_last_line_cut_anywhere_is_cut_short_and_costs_only_itself() {
    for file in files("ID", "1") {
        let last = file.lines().last().unwrap().trim().as_bytes();
        for (cut, ending) in (1..last.len()).flat_map(|cut| [(cut, ""), (cut, "\n")]) {
            let cut = [file.as_bytes(), b"\n", &last[..cut], ending.as_bytes()].concat();
            assert_eq!(kinds_of_problem(&cut), [ProblemKind::CutShort], "{}", String::from_utf8_lossy(&cut));
            assert_eq!(read(&cut).0, [only(&file)]);
        }
    }
}

#[test]
fn odd_text_numbers_and_ids_are_kept() {
    for file in files("TEXT", "a\0b\\u0000 \\ud83d") {
        assert_eq!(told(&story(&[file])), ["User a\0b\0 \u{FFFD}"]);
    }
    for file in files("NUMBER", "NaN") {
        let story = story(&[file]);
        assert_eq!((story.head.reward, story.summary.cost_usd, story.summary.steps), (None, None, 1));
    }
    let id = u128::MAX.to_string();
    for file in files("ID", &id) {
        let trajectory = only(file);
        assert_eq!(trajectory.head.task.unwrap_or(trajectory.source_id), id);
    }
}

#[test]
fn a_time_reads_in_any_unit_and_an_ambiguous_one_is_reported() {
    let times = [
        "1769851800.5",
        "1769851800500",
        "1769851800500000000",
        r#""2026-01-31T09:30:00.500""#,
        r#""2026-01-31T17:30:00.5+08:00""#,
    ];
    for file in times.into_iter().flat_map(|time| files("TIME", time)) {
        assert_eq!(story(&[&file]).summary.started_at, Some(1_769_851_800_500), "{file}");
    }
    for file in files("TIME", r#""01/02/2026""#) {
        assert_eq!(kinds_of_problem(file.as_bytes()), [ProblemKind::OddValue], "{file}");
    }
}

#[test]
fn endless_padding_is_refused_and_what_came_before_is_kept() {
    let mut input = br#"{"task_id": "t", "steps": [{"thought": "a"}]}"#.to_vec();
    input.resize(65 << 20, 0);
    let (trajectories, problems) = crate::read(input);
    assert_eq!((trajectories.len(), problems.len()), (1, 1));
    assert!(problems[0].contains("64 MiB of blanks"), "{problems:?}");
}
