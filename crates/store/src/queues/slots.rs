//! Slots: one row for each review that an item needs. The caller holds the queue's or round's lock to change them.

use stepmark_model::{
    Progress, Result, RubricVersionId, RunId, Skip, SlotId, TrajectoryId, UserId, Worklist, WorklistId,
    WorklistKind,
};

use crate::access::is_open_slot;
use crate::db::{from_row, params};
use crate::restrictions::is_open_to;
use crate::{Conn, Tx, Viewing, now};

pub(crate) const SLOTS: &str = "slots s JOIN items i ON i.id = s.item_id";

/// The slots of the queue `$2` that the person `$1` could take.
fn open_slots() -> String {
    format!(
        "FROM worklist_reviewers m CROSS JOIN worklists w CROSS JOIN items i JOIN slots s ON s.item_id = i.id
         WHERE m.worklist_id = $2 AND m.user_id = $1 AND w.id = $2 AND i.worklist_id = $2 AND {}",
        is_open_slot()
    )
}

/// The unfinished slots `s` of queues `w` whose holders can no longer open them.
fn lost_slots() -> String {
    format!(
        "FROM {SLOTS} JOIN worklists w ON w.id = i.worklist_id JOIN trajectories t ON t.id = i.trajectory_id
         JOIN users u ON u.id = s.reviewer_id WHERE NOT s.done AND w.kind = 'queue'
         AND (NOT {} OR u.role = 'guest' AND w.closed_at IS NOT NULL)",
        is_open_to("t.run_id", "u.id")
    )
}

#[derive(Clone)]
pub struct Slot {
    pub id: SlotId,
    pub trajectory: TrajectoryId,
    pub reviewer: Option<UserId>,
    pub done: bool,
    pub sent_back: Option<String>,
    pub is_gold: bool,
    /// Whether its reviewer has saved anything.
    pub is_begun: bool,
}

impl Slot {
    /// A review that was sent back counts until it is changed.
    pub fn was_submitted(&self) -> bool {
        self.done || self.sent_back.is_some()
    }
}

from_row!(Slot { id, trajectory = "trajectory_id", reviewer = "reviewer_id", done, sent_back, is_gold, is_begun });
from_row!(Skip { trajectory = "trajectory_id", reviewer = "name", reason });

impl Conn {
    pub async fn queues_with_lost_slots(&mut self) -> Result<Vec<WorklistId>> {
        self.all(&format!("SELECT DISTINCT w.id {} ORDER BY 1", lost_slots()), params![]).await
    }

    /// Of one item, or of all.
    pub async fn slots(
        &mut self,
        worklist: WorklistId,
        trajectory: Option<TrajectoryId>,
    ) -> Result<Vec<Slot>> {
        let sql = format!(
            "SELECT s.id, i.trajectory_id, s.reviewer_id, s.done, s.sent_back, i.gold_of IS NOT NULL AS is_gold,
                 EXISTS (SELECT 1 FROM reviews v WHERE v.trajectory_id = i.trajectory_id AND v.reviewer_id = s.reviewer_id AND v.worklist_id = $1) AS is_begun
             FROM {SLOTS} WHERE i.worklist_id = $1"
        );
        match trajectory {
            Some(id) => {
                self.all(&format!("{sql} AND i.trajectory_id = $2 ORDER BY s.id"), params![worklist, id])
                    .await
            }
            None => self.all(&format!("{sql} ORDER BY i.trajectory_id, s.id"), params![worklist]).await,
        }
    }

    /// The trajectories that the reviewer holds in a queue or round, in order, and whether each is done.
    pub async fn held_slots(
        &mut self,
        worklist: WorklistId,
        reviewer: UserId,
    ) -> Result<Vec<(TrajectoryId, bool)>> {
        let sql = format!(
            "SELECT i.trajectory_id, s.done FROM {SLOTS} WHERE i.worklist_id = $1 AND s.reviewer_id = $2
             ORDER BY s.sent_back IS NULL, i.place, i.id"
        );
        self.pairs(["trajectory_id", "done"], &sql, params![worklist, reviewer]).await
    }

    /// How many items the reviewer could still take.
    async fn open_items(&mut self, worklist: WorklistId, reviewer: UserId) -> Result<i64> {
        self.one(&format!("SELECT COUNT(DISTINCT i.id) {}", open_slots()), params![reviewer, worklist]).await
    }

    /// The slot of the trajectory that the reviewer could take.
    pub async fn open_slot(
        &mut self,
        worklist: WorklistId,
        reviewer: UserId,
        trajectory: TrajectoryId,
    ) -> Result<Option<SlotId>> {
        let sql = format!(
            "SELECT s.id {} AND i.trajectory_id = $3 ORDER BY s.reviewer_id IS NOT NULL LIMIT 1",
            open_slots()
        );
        self.optional(&sql, params![reviewer, worklist, trajectory]).await
    }

    /// The first slot that the viewer could take, and its trajectory. Those that are closed to them come last.
    pub async fn next_open_slot(
        &mut self,
        viewer: impl Viewing,
        worklist: WorklistId,
    ) -> Result<Option<(SlotId, TrajectoryId)>> {
        let closed = self.rules(viewer).await?.closed();
        let closed_last = closed.map(|all| format!("i.trajectory_id IN ({all}),")).unwrap_or_default();
        let sql = format!(
            "SELECT s.id, i.trajectory_id {} ORDER BY {closed_last} i.place, i.id, s.reviewer_id IS NOT NULL LIMIT 1",
            open_slots()
        );
        Ok(self.pairs(["id", "trajectory_id"], &sql, params![viewer, worklist]).await?.pop())
    }

    /// A reason may give an opinion away, so it is blank for a viewer who is blind to the trajectory.
    pub async fn skips(&mut self, viewer: impl Viewing, worklist: WorklistId) -> Result<Vec<Skip>> {
        let sql = format!(
            "SELECT i.trajectory_id, u.name, CASE WHEN u.id = $1 OR i.trajectory_id NOT IN ({}) THEN k.reason ELSE '' END AS reason
             FROM skips k JOIN items i ON i.id = k.item_id JOIN users u ON u.id = k.reviewer_id
             WHERE i.worklist_id = $2 ORDER BY k.created_at",
            self.rules(viewer).await?.blind()
        );
        self.all(&sql, params![viewer, worklist]).await
    }

    /// The items of a queue that have a submitted review which is not blind, each with its number of slots.
    pub async fn shown_items(&mut self, worklist: WorklistId) -> Result<Vec<(TrajectoryId, i64)>> {
        let sql = format!(
            "SELECT i.trajectory_id, COUNT(*) AS slots FROM {SLOTS} WHERE i.worklist_id = $1 AND i.gold_of IS NULL AND NOT i.blind
             GROUP BY i.trajectory_id HAVING COUNT(CASE WHEN s.done OR s.sent_back IS NOT NULL THEN 1 END) > 0"
        );
        self.pairs(["trajectory_id", "slots"], &sql, params![worklist]).await
    }

    pub async fn is_blind_item(&mut self, worklist: WorklistId, trajectory: TrajectoryId) -> Result<bool> {
        let sql = "SELECT blind FROM items WHERE worklist_id = $1 AND trajectory_id = $2";
        self.one(sql, params![worklist, trajectory]).await
    }

    /// The queues and rounds in which the reviewer holds the trajectory, unfinished ones first.
    pub async fn worklists_holding(
        &mut self,
        trajectory: TrajectoryId,
        reviewer: UserId,
    ) -> Result<Vec<WorklistId>> {
        let sql = format!(
            "SELECT i.worklist_id FROM {SLOTS} JOIN worklists w ON w.id = i.worklist_id
             WHERE i.trajectory_id = $1 AND s.reviewer_id = $2 AND (s.done OR w.revealed_at IS NULL) ORDER BY s.done, i.id DESC"
        );
        self.all(&sql, params![trajectory, reviewer]).await
    }

    pub async fn has_unfinished_review(&mut self, trajectory: TrajectoryId) -> Result<bool> {
        self.one(&format!("SELECT EXISTS ({})", awaited_reviews("= $1")), params![trajectory]).await
    }

    pub async fn awaited_reviews(&mut self, run: RunId) -> Result<Vec<AwaitedReview>> {
        self.all(&awaited_reviews("IN (SELECT id FROM trajectories WHERE run_id = $1)"), params![run]).await
    }

    /// What the reviewer has submitted, of what they hold and could still take. Gold that is mixed into a queue
    /// is not counted, or the total would rise as it is handed out.
    pub async fn own_progress(&mut self, worklist: &Worklist, reviewer: UserId) -> Result<Progress> {
        let sql = format!(
            "SELECT COUNT(CASE WHEN s.done THEN 1 END) AS done, COUNT(*) AS total FROM {SLOTS}
             WHERE i.worklist_id = $1 AND s.reviewer_id = $2 AND (i.gold_of IS NULL OR $3)"
        );
        let is_practice = worklist.kind == WorklistKind::Practice;
        let Progress { done, total } = self.one(&sql, params![worklist.id, reviewer, is_practice]).await?;
        let total = total + self.open_items(worklist.id, reviewer).await?;
        // Others may have taken all the rest while they hold gold.
        let holds_one = self.held_slots(worklist.id, reviewer).await?.iter().any(|(_, is_done)| !is_done);
        Ok(Progress { done, total: total.max(done + i64::from(holds_one)) })
    }
}

impl Tx {
    pub async fn insert_slot(
        &mut self,
        worklist: WorklistId,
        trajectory: TrajectoryId,
        reviewer: Option<UserId>,
    ) -> Result<()> {
        let sql = "INSERT INTO slots (item_id, reviewer_id, done) SELECT id, $3, FALSE FROM items WHERE worklist_id = $1 AND trajectory_id = $2";
        self.execute(sql, params![worklist, trajectory, reviewer]).await.map(drop)
    }

    pub async fn delete_slot(&mut self, slot: SlotId) -> Result<()> {
        self.execute("DELETE FROM slots WHERE id = $1", params![slot]).await.map(drop)
    }

    /// Gives the slot to someone until they finish or skip it, or with nobody puts it back.
    pub async fn assign_slot(&mut self, slot: SlotId, reviewer: Option<UserId>) -> Result<()> {
        let sql = "UPDATE slots SET reviewer_id = $2, touched_at = NULL, sent_back = NULL WHERE id = $1";
        self.execute(sql, params![slot, reviewer]).await.map(drop)
    }

    pub async fn send_back(&mut self, slot: SlotId, note: &str) -> Result<()> {
        let sql = "UPDATE slots SET done = FALSE, touched_at = NULL, sent_back = $2 WHERE id = $1";
        self.execute(sql, params![slot, note]).await.map(drop)
    }

    /// Notes that the reviewer is still at work on what they took.
    pub async fn touch_slot(&mut self, slot: SlotId) -> Result<()> {
        let sql = "UPDATE slots SET touched_at = $2 WHERE id = $1 AND touched_at IS NOT NULL";
        self.execute(sql, params![slot, now()]).await.map(drop)
    }

    pub async fn take_slot(&mut self, slot: SlotId, reviewer: UserId) -> Result<()> {
        let sql = "UPDATE slots SET reviewer_id = $2, touched_at = $3 WHERE id = $1";
        self.execute(sql, params![slot, reviewer, now()]).await.map(drop)
    }

    /// Gives back the queue items that the reviewer has taken and not submitted.
    pub async fn release_slots(&mut self, reviewer: UserId) -> Result<()> {
        // What was sent back has been submitted once, and that stands.
        let sql =
            "UPDATE slots SET done = TRUE, sent_back = NULL WHERE reviewer_id = $1 AND sent_back IS NOT NULL";
        self.execute(sql, params![reviewer]).await?;
        let sql = "UPDATE slots SET reviewer_id = NULL WHERE reviewer_id = $1 AND NOT done AND item_id IN
                   (SELECT i.id FROM items i JOIN worklists w ON w.id = i.worklist_id WHERE w.kind = 'queue')";
        self.execute(sql, params![reviewer]).await.map(drop)
    }

    /// Likewise for whoever holds an item of the queue that they can no longer open.
    pub async fn release_lost_slots(&mut self, queue: WorklistId) -> Result<()> {
        for change in [
            "done = TRUE, sent_back = NULL WHERE sent_back IS NOT NULL AND",
            "reviewer_id = NULL, touched_at = NULL WHERE",
        ] {
            let sql = format!("UPDATE slots SET {change} id IN (SELECT s.id {} AND w.id = $1)", lost_slots());
            self.execute(&sql, params![queue]).await?;
        }
        Ok(())
    }

    /// Gives up an unfinished slot: back to a queue's other reviewers or, in a round, for good. False if there is none.
    pub async fn skip(
        &mut self,
        worklist: &Worklist,
        trajectory: TrajectoryId,
        reviewer: UserId,
        reason: &str,
    ) -> Result<bool> {
        let sql = format!(
            "SELECT s.id, s.item_id FROM {SLOTS} WHERE i.worklist_id = $1 AND i.trajectory_id = $2 AND s.reviewer_id = $3
             AND NOT s.done AND s.sent_back IS NULL"
        );
        let held = self
            .pairs::<SlotId, i64>(["id", "item_id"], &sql, params![worklist.id, trajectory, reviewer])
            .await?
            .pop();
        let Some((slot, item)) = held else { return Ok(false) };
        let sql = match worklist.kind {
            WorklistKind::Queue => "UPDATE slots SET reviewer_id = NULL, sent_back = NULL WHERE id = $1",
            WorklistKind::Round | WorklistKind::Practice => "DELETE FROM slots WHERE id = $1",
        };
        self.execute(sql, params![slot]).await?;
        let sql = "INSERT INTO skips (item_id, reviewer_id, reason, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        self.execute(sql, params![item, reviewer, reason, now()]).await?;
        Ok(true)
    }

    pub async fn finish_slot(&mut self, slot: SlotId) -> Result<()> {
        self.execute("UPDATE slots SET done = TRUE, sent_back = NULL WHERE id = $1", params![slot])
            .await
            .map(drop)
    }

    /// A queue's item is blind while it has several reviews and one has not been submitted.
    pub async fn refresh_blind(&mut self, worklist: WorklistId, trajectory: TrajectoryId) -> Result<()> {
        let blind =
            "(SELECT COUNT(*) > 1 AND COUNT(CASE WHEN NOT s.done AND s.sent_back IS NULL THEN 1 END) > 0
                      FROM slots s WHERE s.item_id = items.id)";
        let sql = format!(
            "UPDATE items SET blind = NOT blind WHERE worklist_id = $1 AND trajectory_id = $2 AND gold_of IS NULL AND blind <> {blind}"
        );
        self.execute(&sql, params![worklist, trajectory]).await.map(drop)
    }

    /// A round's items are blind from its start to its reveal, except while it is closed.
    pub async fn update_round_blinding(&mut self, worklist: WorklistId) -> Result<()> {
        let sql = "UPDATE items SET blind = (SELECT closed_at IS NULL AND revealed_at IS NULL FROM worklists WHERE id = $1)
            WHERE worklist_id = $1";
        self.execute(sql, params![worklist]).await.map(drop)
    }

    /// Gives each of a round's reviewers a slot on every item that they neither hold nor have skipped.
    pub async fn fill_round_slots(&mut self, worklist: WorklistId) -> Result<()> {
        let sql = "INSERT INTO slots (item_id, reviewer_id, done) SELECT i.id, m.user_id, FALSE
            FROM items i JOIN worklist_reviewers m ON m.worklist_id = i.worklist_id WHERE i.worklist_id = $1
            AND NOT EXISTS (SELECT 1 FROM skips k WHERE k.item_id = i.id AND k.reviewer_id = m.user_id) ON CONFLICT DO NOTHING";
        self.execute(sql, params![worklist]).await.map(drop)
    }

    pub async fn reveal(&mut self, worklist: WorklistId) -> Result<()> {
        let sql = "UPDATE worklists SET revealed_at = COALESCE(revealed_at, $2) WHERE id = $1";
        self.execute(sql, params![worklist, now()]).await?;
        self.update_round_blinding(worklist).await
    }
}

/// A review that is awaited, drafted or still hidden.
pub struct AwaitedReview {
    pub trajectory: TrajectoryId,
    pub rubric_version: RubricVersionId,
}

from_row!(AwaitedReview { trajectory = "trajectory_id", rubric_version = "rubric_version_id" });

fn awaited_reviews(trajectories: &str) -> String {
    format!(
        "SELECT trajectory_id, rubric_version_id FROM reviews WHERE trajectory_id {trajectories} AND revision = 0 AND worklist_id IS NULL
         UNION ALL SELECT i.trajectory_id, w.rubric_version_id FROM {SLOTS} JOIN worklists w ON w.id = i.worklist_id
         WHERE i.trajectory_id {trajectories} AND w.revealed_at IS NULL AND i.gold_of IS NULL AND (i.blind OR NOT s.done)"
    )
}
