//! The rules of who may not see what. Each is a query on the viewer, `$1`, and is written nowhere else.

use super::gold::{MIXES_IN_GOLD, is_gold_for_worklist};
use super::{Sight, Viewing};

/// The viewer's queues and rounds `w` that are not revealed, to be joined to items `i`.
/// `CROSS JOIN` keeps SQLite from starting with every item.
const OWN_WORKLISTS: &str = "FROM worklist_reviewers m CROSS JOIN worklists w CROSS JOIN items i
    LEFT JOIN reviews v ON v.trajectory_id = i.trajectory_id AND v.reviewer_id = m.user_id AND v.worklist_id = w.id
    WHERE w.id = m.worklist_id AND m.user_id = $1 AND w.revealed_at IS NULL";

/// The items `i` of the viewer's queues and rounds `w` that they may yet review, with their review `v` if it is begun.
fn own_items(columns: &str, condition: &str) -> String {
    format!(
        "SELECT {columns} {OWN_WORKLISTS} AND i.worklist_id = w.id AND ({condition}) AND COALESCE(v.revision, 0) = 0
         AND EXISTS (SELECT 1 FROM slots s WHERE s.item_id = i.id AND NOT s.done AND (s.reviewer_id = m.user_id OR i.gold_of IS NULL
             AND NOT EXISTS (SELECT 1 FROM reviews g WHERE g.trajectory_id = i.trajectory_id AND g.reviewer_id = $1 AND g.gold AND g.revision > 0)))
         AND NOT EXISTS (SELECT 1 FROM skips k WHERE k.item_id = i.id AND k.reviewer_id = m.user_id)"
    )
}

/// What the viewer may yet review in queues and rounds `w` that meet `condition`. The gold that a queue could
/// hand them counts as its items do, from the start, so that nothing changes when either is handed out.
fn awaiting_viewer(columns: &str, condition: &str) -> String {
    format!(
        "{} UNION ALL SELECT {columns} {OWN_WORKLISTS} AND ({condition})
         AND w.id IN (SELECT queue.id FROM worklists queue WHERE queue.gold_share > 0 AND queue.closed_at IS NULL AND EXISTS ({}))
         AND {}",
        own_items(columns, condition),
        own_items("1", &format!("w.id = queue.id AND {MIXES_IN_GOLD}")),
        is_gold_for_worklist(),
    )
}

const HIDES_ANYTHING: &str = "w.hides_outcome OR w.hides_models OR w.hides_future";
/// The future opens with the last decision point that the viewer confirms.
const HIDES_FUTURE: &str = "w.hides_future AND COALESCE(v.confirmed, 0) < i.point_count";
/// With no decision point to stop at, the whole record is shown, and only the outcome is hidden.
const WITHOUT_HINDSIGHT: &str =
    "w.hides_future AND (i.point_count = 0 OR COALESCE(v.confirmed, 0) < i.point_count)";

/// The trajectories on which other people's reviews, verdicts, comments, tags and cases are kept from the viewer.
/// Gold must be, so in a queue with gold everything is, or the difference would give it away.
pub(crate) fn blind_to_viewer() -> String {
    format!(
        "SELECT i.trajectory_id FROM items i JOIN worklist_reviewers m ON m.worklist_id = i.worklist_id
         WHERE i.blind AND m.user_id = $1
         UNION ALL {}
         UNION ALL SELECT i.trajectory_id FROM slots s JOIN items i ON i.id = s.item_id
         WHERE s.reviewer_id = $1 AND NOT s.done AND s.sent_back IS NULL AND i.gold_of IS NOT NULL",
        awaiting_viewer("i.trajectory_id", &format!("{HIDES_ANYTHING} OR {MIXES_IN_GOLD}"))
    )
}

/// A row for each trajectory of which a fact is hidden from the viewer, in any of their queues and rounds.
pub(super) fn hidden_from_viewer() -> String {
    let columns = format!(
        "i.trajectory_id, w.hides_outcome OR {WITHOUT_HINDSIGHT} AS outcome, w.hides_models AS models, {HIDES_FUTURE} AS future"
    );
    let in_any = |fact: &str| format!("COUNT(CASE WHEN {fact} THEN 1 END) > 0 AS hides_{fact}");
    format!(
        "SELECT trajectory_id, {} FROM ({}) awaiting GROUP BY trajectory_id",
        ["outcome", "models", "future"].map(in_any).join(", "),
        awaiting_viewer(&columns, HIDES_ANYTHING)
    )
}

/// Whether the viewer may see the future of the row's `trajectory_id`.
pub(crate) fn future_is_visible(viewer: impl Viewing) -> String {
    match viewer.sight() {
        Sight::Person(_) => {
            format!("trajectory_id NOT IN ({})", awaiting_viewer("i.trajectory_id", HIDES_FUTURE))
        }
        // Jobs ask this for every trajectory, and should not pay for planning the rule.
        Sight::Unrestricted => "TRUE".to_owned(),
    }
}

/// The trajectories that await the viewer in a queue that draws. Their suspicion would tell the spot checks from the rest.
pub(super) fn drawn_for_viewer() -> String {
    awaiting_viewer("i.trajectory_id", "w.draw <> 'null'")
}

pub(super) fn any_model_is_hidden() -> String {
    format!("EXISTS ({})", awaiting_viewer("1", "w.hides_models"))
}

/// The trajectories of which the outcome, the model or the future is hidden from the viewer.
pub(crate) fn partly_hidden() -> String {
    awaiting_viewer("i.trajectory_id", &format!("w.hides_outcome OR w.hides_models OR {WITHOUT_HINDSIGHT}"))
}

/// For the trajectory `$2`, each queue's decision points, and how many of them the viewer has confirmed.
pub(super) fn horizons() -> String {
    awaiting_viewer(
        "i.decision_points, COALESCE(v.confirmed, 0) AS confirmed",
        &format!("i.trajectory_id = $2 AND {HIDES_FUTURE}"),
    )
}

/// The trajectories that the viewer is to review without hindsight. Their tasks' answers are hidden wherever they stand.
pub(super) fn without_hindsight() -> String {
    awaiting_viewer("i.trajectory_id", WITHOUT_HINDSIGHT)
}

/// Whether the viewer may see the tag `g`.
pub(crate) fn tag_is_visible() -> String {
    format!("(g.tagged_by = $1 OR g.trajectory_id NOT IN ({}))", blind_to_viewer())
}

/// Each trajectory that may be gold for all that the viewer knows, with the queue that could hand it to them.
pub(crate) fn may_be_gold() -> String {
    awaiting_viewer("i.trajectory_id, w.id AS worklist_id", MIXES_IN_GOLD)
}

/// Whether the item `i` is listed for the viewer. Gold must not stand out by its absence from its queue's list,
/// nor by being on that of the queue or round in which it was decided.
pub(crate) fn item_is_listed() -> String {
    let is_held = "SELECT 1 FROM slots s WHERE s.item_id = i.id AND s.reviewer_id = $1";
    format!(
        "CASE WHEN i.worklist_id IN (SELECT w.id FROM worklists w WHERE {MIXES_IN_GOLD}) THEN EXISTS ({is_held})
         WHEN i.gold_of IS NOT NULL THEN EXISTS ({is_held} AND NOT s.done)
         ELSE i.trajectory_id NOT IN (SELECT trajectory_id FROM ({}) gold) OR EXISTS ({is_held}) OR i.id IN ({}) END",
        may_be_gold(),
        own_items("i.id", "TRUE"),
    )
}
