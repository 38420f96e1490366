//! Groups a story's steps into chapters: a request, a sub-agent's work, a run of reading, an edit and its test.

mod cuts;
mod summary;
#[cfg(test)]
mod tests;

use std::ops::Range;

use stepmark_model::{Phrase, SpanKind, Story};

pub use summary::FailedCheck;

use crate::deeds::Deed;

/// A chapter is loaded as one piece, so it has no more nodes than this.
pub const MAX_NODES: usize = 120;
/// A shorter story is read straight through.
const MIN_STEPS: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Chapter {
    pub nodes: Range<usize>,
    /// The node that opens its first step, or else its first node.
    pub opener: usize,
    /// The numbers of its first and last step.
    pub steps: [u32; 2],
    /// How many calls deep its agent is.
    pub depth: usize,
    /// What a user asks in it, or what a sub-agent is started for.
    pub request: Option<(SpanKind, String)>,
    /// What the agent's calls do, on one line. It is empty if there are none.
    pub summary: Phrase,
    /// What the agent says at its end.
    pub reply: Option<String>,
    pub failed_checks: Vec<FailedCheck>,
    /// How many other calls fail.
    pub errors: usize,
}

/// They cover every node, in order. A short story has none.
pub fn of(story: &Story, deeds: &[Deed]) -> Vec<Chapter> {
    if story.steps().count() < MIN_STEPS {
        return Vec::new();
    }
    let threads = cuts::threads(story);
    let ranges = cuts::ranges(story, deeds, &threads);
    ranges.into_iter().map(|nodes| summary::describe(story, deeds, &threads, nodes)).collect()
}
