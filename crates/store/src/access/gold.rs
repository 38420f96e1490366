//! What is gold, and who may be handed it. The person is `$1`.

/// Whether the item `i` is gold: a lead has given a verdict on it. A task that was found broken checks nobody.
pub(crate) const IS_GOLD: &str = "(i.worklist_id, i.trajectory_id) IN (SELECT worklist_id, trajectory_id FROM decisions)
    AND NOT i.blind
    AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.trajectory_id = i.trajectory_id AND d.why = 'broken_task'
        AND d.id = (SELECT MAX(e.id) FROM decisions e WHERE e.trajectory_id = d.trajectory_id AND e.span = d.span AND e.criterion = d.criterion
            AND (SELECT COUNT(DISTINCT r.rubric_id) FROM rubric_versions r WHERE r.id IN (d.rubric_version_id, e.rubric_version_id)) = 1))";

/// Whether the person has had no part in the trajectory of the item `i`.
pub(crate) const IS_UNSEEN: &str = "NOT EXISTS (SELECT 1 FROM reviews own WHERE own.trajectory_id = i.trajectory_id AND own.reviewer_id = $1)
    AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.trajectory_id = i.trajectory_id AND d.decided_by = $1)
    AND NOT EXISTS (SELECT 1 FROM items other WHERE other.trajectory_id = i.trajectory_id AND (
        EXISTS (SELECT 1 FROM slots s WHERE s.item_id = other.id AND s.reviewer_id = $1)
        OR EXISTS (SELECT 1 FROM skips k WHERE k.item_id = other.id AND k.reviewer_id = $1)))";

/// The rubric under which the item `i` was graded.
pub(crate) const RUBRIC_OF_ITEM: &str = "(SELECT r.rubric_id FROM worklists source
    JOIN rubric_versions r ON r.id = source.rubric_version_id WHERE source.id = i.worklist_id)";

/// Whether `w` is a queue that hands the person gold unannounced. A lead sees all of a queue, to run it, so is handed none.
pub(crate) const MIXES_IN_GOLD: &str =
    "(w.kind = 'queue' AND w.gold_share > 0 AND (SELECT role FROM users WHERE id = $1) = 'reviewer')";

/// Whether `w` could hand the person the item `i`, of another queue or round, as gold.
/// Without hindsight it needs a decision point, or it alone would not stop at one.
pub(crate) fn is_gold_for_worklist() -> String {
    format!(
        "{IS_GOLD} AND {IS_UNSEEN} AND (i.point_count > 0 OR NOT w.hides_future)
         AND {RUBRIC_OF_ITEM} = (SELECT rubric_id FROM rubric_versions WHERE id = w.rubric_version_id)
         AND NOT EXISTS (SELECT 1 FROM items own WHERE own.worklist_id = w.id AND own.trajectory_id = i.trajectory_id AND own.gold_of IS NULL)"
    )
}
