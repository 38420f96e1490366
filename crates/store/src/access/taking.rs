//! What a person could take from a queue. Handing out and hiding must agree on it.

use crate::now;

const MINUTE_MS: i64 = 60 * 1000;
/// A slot that was taken and has not been touched for this long goes back.
const ABANDONED_MS: i64 = 60 * MINUTE_MS;

/// Whether the slot `s` of the item `i` could come to the person `$1`, as a reviewer in the queue `w`.
/// Someone else may hold it now, and skip or abandon it.
pub(super) const MAY_COME: &str = "w.closed_at IS NULL AND i.gold_of IS NULL AND NOT s.done AND s.sent_back IS NULL
    AND NOT EXISTS (SELECT 1 FROM slots mine WHERE mine.item_id = i.id AND mine.reviewer_id = $1)
    AND NOT EXISTS (SELECT 1 FROM reviews own WHERE own.trajectory_id = i.trajectory_id AND own.reviewer_id = $1 AND own.gold)
    AND NOT EXISTS (SELECT 1 FROM skips k WHERE k.item_id = i.id AND k.reviewer_id = $1)";

/// Whether they could take it now.
pub(crate) fn is_open_slot() -> String {
    // In whole minutes, so that a query's text repeats and its plan is kept.
    let abandoned_before = (now() - ABANDONED_MS) / MINUTE_MS * MINUTE_MS;
    format!("({MAY_COME} AND (s.reviewer_id IS NULL OR s.touched_at < {abandoned_before}))")
}

/// Whether the person `$1` holds the slot `s`, and has never submitted it.
pub(crate) const IS_IN_HAND: &str = "s.reviewer_id = $1 AND NOT s.done AND s.sent_back IS NULL";
