//! Who may be handed gold. The person is `$1`.

/// Whether the person has had no part in the trajectory of the item `i`.
pub(crate) const IS_UNSEEN: &str = "NOT EXISTS (SELECT 1 FROM reviews own WHERE own.trajectory_id = i.trajectory_id AND own.reviewer_id = $1)
    AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.trajectory_id = i.trajectory_id AND d.decided_by = $1)
    AND NOT EXISTS (SELECT 1 FROM items other WHERE other.trajectory_id = i.trajectory_id AND (
        EXISTS (SELECT 1 FROM slots s WHERE s.item_id = other.id AND s.reviewer_id = $1)
        OR EXISTS (SELECT 1 FROM skips k WHERE k.item_id = other.id AND k.reviewer_id = $1)))";

/// Whether `w` is a queue that hands the person gold unannounced. A lead sees all of a queue, to run it, so is handed none.
pub(crate) const MIXES_IN_GOLD: &str =
    "(w.kind = 'queue' AND w.gold_share > 0 AND (SELECT role FROM users WHERE id = $1) = 'reviewer')";
