//! Files as the stories that reviewers read.

use std::collections::BTreeMap;

use serde_json::Value;
use stepmark_analysis::merge::{Merged, merge};
use stepmark_analysis::story::tell;
use stepmark_model::{Node, Story, Trajectory, plain_text};

pub fn json_lines(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// The trajectories that `pieces` make up.
pub fn merged(pieces: Vec<Trajectory>) -> Vec<Merged> {
    let mut whole: BTreeMap<_, (Vec<_>, Vec<_>)> = BTreeMap::new();
    for piece in pieces {
        let (heads, spans) = whole.entry((piece.source_id, piece.digest)).or_default();
        heads.push(piece.head);
        spans.extend(piece.spans);
    }
    whole.into_values().map(|(heads, spans)| merge(&heads, spans)).collect()
}

/// The story of the one trajectory, free of problems and conflicts, that `files` hold.
#[track_caller]
pub fn story(files: &[impl ToString]) -> Story {
    let mut pieces = Vec::new();
    for file in files {
        let (found, problems) = crate::read(file.to_string());
        assert_eq!(problems, [""; 0]);
        pieces.extend(found);
    }
    let mut whole = merged(pieces);
    assert_eq!(whole.len(), 1);
    let Merged { head, spans, conflicts } = whole.remove(0);
    assert_eq!(conflicts, []);
    tell(head, spans)
}

/// Each node as `Kind name input body`, with a dot for each level and `!` after a failure.
pub fn told(story: &Story) -> Vec<String> {
    let line = |Node { span, depth, .. }: &Node| {
        let kind =
            format!("{}{:?}{}", ".".repeat(*depth as usize), span.kind, if span.failed { "!" } else { "" });
        let mut words = vec![kind, span.name.clone(), plain_text(&span.input), plain_text(&span.body)];
        words.retain(|word| !word.is_empty());
        words.join(" ")
    };
    story.nodes.iter().map(line).collect()
}
