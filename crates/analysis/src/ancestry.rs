//! Which span is under which, whatever a record claims.

use std::cmp::Ordering;
use std::collections::HashMap;

use stepmark_model::Span;

/// Each span's parent. One whose parent is missing is a root, and so is the earliest of a cycle.
pub fn parents(spans: &[&Span]) -> Vec<Option<usize>> {
    let by_id: HashMap<&str, usize> =
        spans.iter().enumerate().rev().map(|(at, span)| (span.id.as_str(), at)).collect();
    let mut parents: Vec<_> = spans.iter().map(|span| by_id.get(span.parent.as_deref()?).copied()).collect();
    let mut reached_from = vec![None; spans.len()];
    for first in 0..spans.len() {
        let mut next = Some(first);
        while let Some(at) = next.filter(|&at| reached_from[at].is_none()) {
            reached_from[at] = Some(first);
            next = parents[at];
        }
        if let Some(entry) = next.filter(|&at| reached_from[at] == Some(first)) {
            let cycle = std::iter::successors(Some(entry), |&at| parents[at].filter(|&up| up != entry));
            let earliest = cycle.min_by_key(|&at| (spans[at].start.unwrap_or(i64::MAX), at));
            parents[earliest.unwrap_or(entry)] = None;
        }
    }
    parents
}

/// Orders ids so that `step-2` comes before `step-10`.
pub fn natural(a: &str, b: &str) -> Ordering {
    fn runs(id: &str) -> impl Iterator<Item = (usize, &[u8])> {
        let runs = id.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run))
    }
    runs(a).cmp(runs(b))
}
