//! Steps that the numbering skips.

use std::collections::HashMap;

use stepmark_model::{Phrase, Problem, ProblemKind, Span, phrase};

use super::{Record, summarise};

/// The transcript draws each gap, so each is a problem of its own. Those past this many share one.
const LISTED: usize = 50;
/// Numbers that are all this far apart, such as 10, 20 and 30, were never meant to be consecutive.
const SPARSE: u64 = 5;

struct Numbered<'a> {
    number: i64,
    span: &'a Span,
}

pub fn find(record: &Record) -> Vec<Problem> {
    let mut gaps = Vec::new();
    for (sequence, place) in sequences(record).iter().zip(0..) {
        let is_sparse = sequence.array_windows().all(|[a, b]| a.number.abs_diff(b.number) >= SPARSE);
        if sequence.len() > 2 && is_sparse {
            continue;
        }
        // Only the main sequence is known to start at 0 or 1.
        let mut previous = if place == 0 { Some(0) } else { None };
        for &Numbered { number, span } in sequence {
            if let Some(before) = previous
                && number.saturating_sub(before) > 1
            {
                gaps.push((span, (before + 1, number)));
            }
            previous = Some(number);
        }
    }
    let rest = gaps.split_off(gaps.len().min(LISTED));
    let groups = gaps.chunks(1).chain([rest.as_slice()]);
    groups.filter_map(|group| summarise(ProblemKind::Gap, group.iter().copied(), describe)).collect()
}

fn describe(_: &Span, (first, after): (i64, i64)) -> Phrase {
    match after - 1 {
        last if last == first => phrase!(
            "The source's step {first} is missing, before its step {after}.",
            "源记录的第 {after} 步之前缺少第 {first} 步。"
        ),
        last => phrase!(
            "The source's steps {first} to {last} are missing, before its step {after}.",
            "源记录的第 {after} 步之前缺少第 {first} 至 {last} 步。"
        ),
    }
}

/// The numbered spans of each sequence in order, the main sequence first. The steps under a parent
/// either carry on the numbering around them or have their own.
fn sequences<'a>(record: &Record<'a>) -> Vec<Vec<Numbered<'a>>> {
    let mut sequences: Vec<Vec<Numbered>> = vec![Vec::new()];
    let mut by_parent: HashMap<&str, usize> = HashMap::new();
    let mut sequence_of = vec![None; record.spans.len()];
    // The spans come in order of number, so the first that is seen under a parent has its lowest.
    for (at, &span) in record.spans.iter().enumerate() {
        let Some(number) = span.number else { continue };
        let sequence = span.parent.as_deref().map_or(0, |parent| {
            *by_parent.entry(parent).or_insert_with(|| {
                let numbered = record.parents[at].filter(|&parent| record.spans[parent].number.is_some());
                let outer = numbered.map_or(Some(0), |parent| sequence_of[parent]);
                let carried_on = |&outer: &usize| {
                    let reached = sequences[outer].last().map_or(0, |last| last.number);
                    let opens_block = number % 10 <= 1 && number.abs_diff(reached) >= SPARSE;
                    // A step that has lost its parent is shown at the top level, where it may be the first.
                    let restarts = number <= 1 && record.parents[at].is_some();
                    number > reached && !restarts && !opens_block
                };
                outer.filter(carried_on).unwrap_or_else(|| {
                    sequences.push(Vec::new());
                    sequences.len() - 1
                })
            })
        });
        sequence_of[at] = Some(sequence);
        sequences[sequence].push(Numbered { number, span });
    }
    sequences
}
