use proptest::prelude::*;
use stepmark_model::{Head, Lang};

use super::*;
use crate::deeds;
use crate::examples::session;

fn chapters(story: &Story) -> Vec<Chapter> {
    of(story, &deeds::of(story))
}

fn long_session() -> Story {
    let mut lines = vec!["user Fix the sum"];
    lines.extend([r#"view_file {"path":"/app/sum.py"} => def sum"#; 4]);
    lines.extend([r#"patch_file {"path":"/app/sum.py","old":"a","new":"b"} => Ok"#; 2]);
    lines.extend([r#"sh {"cmd":"cd /app && pytest -x | tail"} => 1 failed"#; 2]);
    lines.extend(["agent All done.", "user Now the docs", "agent Which ones?", "user All of them"]);
    lines.extend([r#"sh {"cmd":"echo hi > a.md"} => "#; 7]);
    session(&lines)
}

#[test]
fn requests_reading_and_an_edit_with_its_test_are_chapters() {
    let chapters = chapters(&long_session());
    let told: Vec<_> =
        chapters.iter().map(|chapter| (chapter.steps, chapter.summary.get(Lang::En))).collect();
    assert_eq!(told[..2], [([1, 5], "Read sum.py ×4"), ([6, 10], "Edited sum.py ×2")]);
    assert_eq!(told[2..], [([11, 20], "Wrote a.md ×7")]);
    assert_eq!(chapters[2].request, Some((SpanKind::User, "Now the docs".into())));
    assert_eq!(chapters[1].reply.as_deref(), Some("All done."));
    assert_eq!(
        chapters[1].failed_checks,
        [FailedCheck { command: "pytest -x".into(), times: 2, is_mended: false }]
    );
}

#[test]
fn a_copy_names_its_source_and_a_search_with_no_match_is_no_error() {
    let mut lines =
        vec!["sh cp a.py.bak a.py => ", "sh grep x a.py => Exit code 1", "sh cat b.py => Exit code 1"];
    lines.extend(["sh ls => a.py"; 17]);
    let chapters = chapters(&session(&lines));
    assert!(chapters[0].summary.get(Lang::En).starts_with("Copied a.py.bak → a.py"));
    assert_eq!(chapters.iter().map(|chapter| chapter.errors).sum::<usize>(), 1);
}

#[test]
fn a_short_story_has_no_chapters() {
    assert_eq!(chapters(&session(&["user Hi", "agent Hello"])), []);
    assert_eq!(chapters(&crate::story::tell(Head::default(), Vec::new())), []);
}

proptest! {
    #[test]
    fn chapters_cover_every_node_once_and_none_is_too_large(
        lines in prop::collection::vec(r#"user a|agent b\??|get_x 1 => a|sh make => Error|sh rm a => b"#, 20..150),
    ) {
        let story = session(&lines.iter().map(String::as_str).collect::<Vec<_>>());
        let chapters = chapters(&story);
        prop_assert!(chapters.iter().flat_map(|chapter| chapter.nodes.clone()).eq(0..story.nodes.len()));
        prop_assert!(chapters.iter().all(|chapter| (1..=MAX_NODES).contains(&chapter.nodes.len())));
    }
}
