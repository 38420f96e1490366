//! Who may be handed gold.

/// Whether the `person`, an id in SQL, has had no part in the trajectory of the item `i`.
pub(crate) fn is_unseen_by(person: &str) -> String {
    format!(
        "NOT EXISTS (SELECT 1 FROM reviews own WHERE own.trajectory_id = i.trajectory_id AND own.reviewer_id = {person})
         AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.trajectory_id = i.trajectory_id AND d.decided_by = {person})
         AND NOT EXISTS (SELECT 1 FROM items other WHERE other.trajectory_id = i.trajectory_id AND (
             EXISTS (SELECT 1 FROM slots s WHERE s.item_id = other.id AND s.reviewer_id = {person})
             OR EXISTS (SELECT 1 FROM skips k WHERE k.item_id = other.id AND k.reviewer_id = {person})))"
    )
}

/// Whether `w` is a queue that hands the `person` gold unannounced. A lead sees all of a queue, to run it, so is handed none.
pub(crate) fn mixes_in_gold_for(person: &str) -> String {
    format!("(w.kind = 'queue' AND w.gold_share > 0 AND {})", is_below_lead(person))
}

pub(super) fn is_below_lead(person: &str) -> String {
    format!("(SELECT role FROM users WHERE id = {person}) IN ('guest', 'reviewer')")
}
