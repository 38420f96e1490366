//! Files that are dropped with a run and are no part of it.

use stepmark_model::ProblemKind::{self, StrayFile};

use crate::audited::Import;

const RECORD: &str = r#"{"session_id": "s", "step_id": 1, "action": "look"}"#;

fn problems(name: &str, bytes: impl Into<Vec<u8>>) -> Vec<ProblemKind> {
    Import::default().and_file(name, bytes.into()).problems.iter().map(|problem| problem.kind).collect()
}

#[test]
fn a_note_or_a_picture_damages_nothing() {
    for (name, bytes) in [
        ("notes.txt", &b"Ran on Tuesday."[..]),
        ("empty.txt", b""),
        ("README.MD", b"A step:\n\n{\"step_id\": 1}\n"),
        ("run/.DS_Store", b"\0\0\0\x01Bud1"),
        ("chart.png", b"\x89PNG\r\n"),
        ("plan.docx", b"PK\x03\x04"),
    ] {
        assert_eq!(problems(name, bytes), [StrayFile], "{name}");
    }
    Import::of(RECORD).and_file("notes.txt", b"Ran on Tuesday.".into()).is_whole();
}

#[test]
fn records_are_read_whatever_the_name() {
    Import::default().and_file("out.txt", RECORD.into()).is_whole();
    let after_a_banner = Import::default().and_file("out.txt", format!("Starting\n{RECORD}\n").into());
    assert_eq!(after_a_banner.pieces.len(), 1);
}

#[test]
fn a_file_that_may_have_held_records_is_a_loss() {
    for (name, text) in [
        ("run.json", "Bad gateway".to_owned()),
        ("run.csv", "task,reward\n1,0\n".into()),
        ("agent.log", "Starting".into()),
        ("out.txt", RECORD[..30].into()),
        ("out.txt", "Still loading\n".repeat(100_000)),
        ("rows.txt", "PAR1".into()),
    ] {
        assert!(problems(name, text).iter().any(|kind| kind.damages()), "{name}");
    }
}
