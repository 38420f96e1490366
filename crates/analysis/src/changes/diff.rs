//! A change as the lines of a diff.

use super::FileChange;
use crate::reading::colours::Run;
use crate::reading::edits::{self, ADDED, HEADER, KEPT, REMOVED};
use crate::workspace::Change;

/// So many unchanged lines stay on each side of a change.
const CONTEXT: usize = 3;

pub struct Diff {
    pub lines: Vec<Run>,
    pub added: usize,
    pub removed: usize,
}

impl FileChange<'_> {
    /// None where the record does not hold what changed.
    pub fn diff(&self) -> Option<Diff> {
        let lines = match self.change {
            Change::Write(Some(text)) => near_changes(edits::diff(self.before.unwrap_or_default(), text)),
            Change::Insert(Some(text)) => edits::diff("", text),
            Change::Replace(pairs) => {
                let hunks: Vec<_> =
                    pairs.iter().map(|[old, new]| near_changes(edits::diff(old, new))).collect();
                hunks.join(&gap())
            }
            Change::Patch(text) => {
                edits::patch(text).filter(|_| text.contains(" SEARCH\n")).or_else(|| edits::hunks(text))?
            }
            _ => return None,
        };
        let count = |style| lines.iter().filter(|line| line.style == style).count();
        Some(Diff { added: count(ADDED), removed: count(REMOVED), lines })
    }
}

fn gap() -> Run {
    Run { style: HEADER, text: "…\n".into() }
}

fn near_changes(lines: Vec<Run>) -> Vec<Run> {
    let is_near = |at: usize| {
        let around = &lines[at.saturating_sub(CONTEXT)..lines.len().min(at + CONTEXT + 1)];
        around.iter().any(|line| line.style != KEPT)
    };
    let mut kept: Vec<Run> =
        (0..lines.len()).map(|at| if is_near(at) { lines[at].clone() } else { gap() }).collect();
    kept.dedup_by(|line, before| line.style == HEADER && before.style == HEADER);
    kept
}
