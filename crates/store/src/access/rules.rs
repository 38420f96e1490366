//! The rules of who may not see what. Each is a query on the viewer, `$1`, and is written nowhere else.

/// The items that the viewer may yet review, in queues and rounds `w` that meet `condition`.
/// `CROSS JOIN` keeps SQLite from starting with every item.
fn awaiting_viewer(columns: &str, condition: &str) -> String {
    format!(
        "SELECT {columns} FROM worklist_reviewers m CROSS JOIN worklists w CROSS JOIN items i
         LEFT JOIN reviews v ON v.trajectory_id = i.trajectory_id AND v.reviewer_id = m.user_id AND v.worklist_id = w.id
         WHERE w.id = m.worklist_id AND i.worklist_id = w.id AND m.user_id = $1 AND w.revealed_at IS NULL AND ({condition})
         AND COALESCE(v.revision, 0) = 0
         AND EXISTS (SELECT 1 FROM slots s WHERE s.item_id = i.id AND NOT s.done AND (i.gold_of IS NULL OR s.reviewer_id = m.user_id))
         AND NOT EXISTS (SELECT 1 FROM skips k WHERE k.item_id = i.id AND k.reviewer_id = m.user_id)"
    )
}

const HIDES_ANYTHING: &str = "w.hides_outcome OR w.hides_models OR w.hides_future";
/// The future opens with the last decision point that the viewer confirms.
const HIDES_FUTURE: &str = "w.hides_future AND COALESCE(v.confirmed, 0) < i.point_count";
/// With no decision point to stop at, the whole record is shown, and only the outcome is hidden.
const WITHOUT_HINDSIGHT: &str =
    "w.hides_future AND (i.point_count = 0 OR COALESCE(v.confirmed, 0) < i.point_count)";

/// The trajectories on which other people's reviews, verdicts, comments, tags and cases are kept from the viewer.
/// Gold must be, so in a queue with gold everything that they hold is, or the difference would give it away.
pub(crate) fn blind_to_viewer() -> String {
    format!(
        "SELECT i.trajectory_id FROM items i JOIN worklist_reviewers m ON m.worklist_id = i.worklist_id
         WHERE i.blind AND m.user_id = $1
         UNION ALL {}
         UNION ALL SELECT i.trajectory_id FROM slots s JOIN items i ON i.id = s.item_id JOIN worklists w ON w.id = i.worklist_id
         WHERE s.reviewer_id = $1 AND NOT s.done AND s.sent_back IS NULL AND (i.gold_of IS NOT NULL OR w.gold_share > 0)",
        awaiting_viewer("i.trajectory_id", HIDES_ANYTHING)
    )
}

/// A row for each trajectory of which a fact is hidden from the viewer, in any of their queues and rounds.
pub(super) fn hidden_from_viewer() -> String {
    let in_any = |condition: &str| format!("MAX(CASE WHEN {condition} THEN 1 ELSE 0 END) = 1");
    let columns = format!(
        "i.trajectory_id, {} AS hides_outcome, {} AS hides_models, {} AS hides_future",
        in_any(&format!("w.hides_outcome OR {WITHOUT_HINDSIGHT}")),
        in_any("w.hides_models"),
        in_any(HIDES_FUTURE),
    );
    awaiting_viewer(&columns, HIDES_ANYTHING) + " GROUP BY i.trajectory_id"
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

/// Whether the item `i` is listed for the viewer. Gold must not stand out by its absence, nor by joining the list,
/// so a queue with gold lists for a reviewer only what they have been handed. A lead needs it all, to run the queue.
pub(crate) const ITEM_IS_LISTED: &str = "CASE
    WHEN i.worklist_id IN (SELECT w.id FROM worklists w JOIN users u ON u.id = $1 WHERE w.gold_share > 0 AND u.role = 'reviewer')
    THEN EXISTS (SELECT 1 FROM slots s WHERE s.item_id = i.id AND s.reviewer_id = $1)
    ELSE i.gold_of IS NULL OR EXISTS (SELECT 1 FROM slots s WHERE s.item_id = i.id AND s.reviewer_id = $1 AND NOT s.done) END";
