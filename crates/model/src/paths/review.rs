//! The review screen, and what it loads.

use super::{Pattern, with_query};
use crate::{TrajectoryId, WorklistId};

pub const SCREEN: Pattern = Pattern("/trajectories/{id}");
pub const TRANSCRIPT: Pattern = Pattern("/trajectories/{id}/transcript");
pub const CONTENT: Pattern = Pattern("/trajectories/{id}/content");
pub const SPAN: Pattern = Pattern("/trajectories/{id}/span");
pub const SOURCE: Pattern = Pattern("/trajectories/{id}/source");
pub const INSTRUCTIONS: Pattern = Pattern("/trajectories/{id}/instructions");
pub const KNOWLEDGE: Pattern = Pattern("/trajectories/{id}/knowledge");
pub const ORIGIN: Pattern = Pattern("/trajectories/{id}/origin");
pub const OUTCOME: Pattern = Pattern("/trajectories/{id}/outcome");
pub const CHANGES: Pattern = Pattern("/trajectories/{id}/changes");
pub const TIMELINE: Pattern = Pattern("/trajectories/{id}/timeline");
pub const TRIALS: Pattern = Pattern("/trajectories/{id}/trials");
pub const NEAREST_PASS: Pattern = Pattern("/trajectories/{id}/nearest-pass");
pub const JUDGES: Pattern = Pattern("/trajectories/{id}/judges");
pub const DECISIONS: Pattern = Pattern("/trajectories/{id}/decisions");
pub const SIDE_BY_SIDE: &str = "/side-by-side";

/// The path of a step's page, or with an empty `span` of its trajectory's.
pub fn step_path(trajectory: TrajectoryId, span: &str) -> String {
    review_path(trajectory, None, span)
}

/// Like [`step_path`], and it opens the reader's review in that queue or round, if they have one.
pub fn review_path(trajectory: TrajectoryId, worklist: Option<WorklistId>, span: &str) -> String {
    let worklist = worklist.map(|id| ("in", id.to_string()));
    let span = (!span.is_empty()).then(|| ("span", span.to_owned()));
    let query: Vec<(&str, String)> = worklist.into_iter().chain(span).collect();
    with_query(&SCREEN.with(trajectory), &query)
}

pub fn chunk_path(trajectory: TrajectoryId, number: usize) -> String {
    with_query(&TRANSCRIPT.with(trajectory), &[("chunk", number)])
}

pub fn span_path(trajectory: TrajectoryId, span: &str) -> String {
    with_query(&SPAN.with(trajectory), &[("span", span)])
}

pub fn origin_path(trajectory: TrajectoryId, span: &str, value: &str) -> String {
    with_query(&ORIGIN.with(trajectory), &[("span", span), ("value", value)])
}

/// Without a page, it opens at the first divergence.
pub fn side_by_side_path([left, right]: [TrajectoryId; 2], page: Option<u32>) -> String {
    with_query(SIDE_BY_SIDE, &[("id", Some(left.0)), ("id", Some(right.0)), ("page", page.map(i64::from))])
}
