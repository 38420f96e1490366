//! Rounds, agreement, accuracy and practice.

use super::{Pattern, with_query};
use crate::{Topic, WorklistId};

pub const ROUNDS: &str = "/rounds";
pub const NEW_ROUND: &str = "/rounds/new";
pub const ROUND: Pattern = Pattern("/rounds/{id}");
pub const REVEAL: Pattern = Pattern("/rounds/{id}/reveal");
pub const NEXT_ROUND: Pattern = Pattern("/rounds/{id}/next");
pub const QUEUE_AGREEMENT: Pattern = Pattern("/queues/{id}/agreement");
pub const AGREEMENT_CSV: Pattern = Pattern("/worklists/{id}/agreement.csv");
pub const RESULTS_FILE: Pattern = Pattern("/worklists/{id}/results.html");
pub const ITEMS: Pattern = Pattern("/worklists/{id}/items");
pub const DISCUSSION: Pattern = Pattern("/worklists/{id}/discussion");
pub const POSITION: Pattern = Pattern("/worklists/{id}/position");
pub const REPAIRS: Pattern = Pattern("/worklists/{id}/repairs");
pub const ACCURACY: &str = "/accuracy";
pub const START_PRACTICE: &str = "/practice";
pub const PRACTICE: Pattern = Pattern("/practice/{id}");

/// With no topic, the page follows the lead.
pub fn discussion_path(worklist: WorklistId, topic: Option<&Topic>) -> String {
    let path = DISCUSSION.with(worklist);
    let Some(Topic { trajectory, question }) = topic else { return path };
    let trajectory = trajectory.to_string();
    let span = Some(&question.span).filter(|span| !span.is_empty());
    with_query(
        &path,
        &[("trajectory", Some(&trajectory)), ("span", span), ("criterion", Some(&question.criterion))],
    )
}
