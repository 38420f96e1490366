//! Gold: items on which a lead has given a verdict, handed out again to check reviewers.

use stepmark_model::{Result, RubricId, TrajectoryId, UserId, WorklistId};

use super::slots::SLOTS;
use crate::access::{IS_IN_HAND, is_unseen_by, mixes_in_gold_for};
use crate::db::{from_row, params};
use crate::suites::suite_of;
use crate::{Conn, Tx};

/// Whether the item `i` is gold: a lead has given a verdict on it. A task that was found broken checks nobody.
const IS_GOLD: &str = "(i.worklist_id, i.trajectory_id) IN (SELECT worklist_id, trajectory_id FROM decisions)
    AND NOT i.blind
    AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.trajectory_id = i.trajectory_id AND d.why = 'broken_task'
        AND d.id = (SELECT MAX(e.id) FROM decisions e WHERE e.trajectory_id = d.trajectory_id AND e.span = d.span AND e.criterion = d.criterion
            AND (SELECT COUNT(DISTINCT r.rubric_id) FROM rubric_versions r WHERE r.id IN (d.rubric_version_id, e.rubric_version_id)) = 1))";

/// The rubric under which the item `i` was graded.
const RUBRIC_OF_ITEM: &str = "(SELECT r.rubric_id FROM worklists source
    JOIN rubric_versions r ON r.id = source.rubric_version_id WHERE source.id = i.worklist_id)";

/// Whether the `person`, an id in SQL, has had no part in the trajectory of the item `i`, and is not to review it in a queue or round.
fn is_new_to(person: &str) -> String {
    format!(
        "{} AND NOT EXISTS (SELECT 1 FROM items own JOIN worklist_reviewers m ON m.worklist_id = own.worklist_id
         JOIN slots s ON s.item_id = own.id WHERE own.trajectory_id = i.trajectory_id AND own.gold_of IS NULL AND m.user_id = {person} AND NOT s.done)",
        is_unseen_by(person)
    )
}

/// The people `u` to whom the queue `w` is to hand gold.
fn checked_reviewers() -> String {
    format!(
        "FROM worklist_reviewers checked JOIN users u ON u.id = checked.user_id
         WHERE checked.worklist_id = w.id AND u.active AND {}",
        mixes_in_gold_for("u.id")
    )
}

/// Whether an item `i` that meets `condition` is new to the person `u`.
fn has_new(condition: &str) -> String {
    format!("EXISTS (SELECT 1 FROM items i WHERE {condition} AND {})", is_new_to("u.id"))
}

/// Whether the item `i` is gold that the queue or practice `w`, whose `id` is a parameter, can use.
/// A task of another suite would give it away, and so would having no decision point to stop at without hindsight.
fn suits_worklist(id: &str) -> String {
    format!(
        "{IS_GOLD} AND {RUBRIC_OF_ITEM} = (SELECT rubric_id FROM rubric_versions WHERE id = w.rubric_version_id)
         AND (i.point_count > 0 OR NOT w.hides_future) AND (w.kind = 'practice' OR {})
         AND NOT EXISTS (SELECT 1 FROM items own WHERE own.worklist_id = {id} AND own.trajectory_id = i.trajectory_id AND own.gold_of IS NULL)",
        shares_with_items(id, &suite_of())
    )
}

/// Whether the trajectory of the item `i` shares a `fact` with one in the queue `id`. That is SQL on a trajectory `t` and its run `r`.
fn shares_with_items(id: &str, fact: &str) -> String {
    let select = format!("SELECT {fact} FROM trajectories t JOIN runs r ON r.id = t.run_id");
    format!(
        "({select} WHERE t.id = i.trajectory_id) IN
         ({select} JOIN items own ON own.trajectory_id = t.id WHERE own.worklist_id = {id} AND own.gold_of IS NULL)"
    )
}

/// Whether the item `i` suits `w`, and would not stand out there by its run's name.
fn fits_in(id: &str) -> String {
    format!(
        "{} AND (w.kind = 'practice' OR w.hides_models OR {})",
        suits_worklist(id),
        shares_with_items(id, "r.id")
    )
}

pub struct Gold {
    pub trajectory: TrajectoryId,
    /// The queue or round in which it was decided.
    pub decided_in: WorklistId,
    pub rubric_id: RubricId,
}

from_row!(Gold { trajectory = "trajectory_id", decided_in = "worklist_id", rubric_id });

fn gold_columns() -> String {
    format!("i.trajectory_id, i.worklist_id, {RUBRIC_OF_ITEM} AS rubric_id")
}

impl Conn {
    pub async fn gold_count(&mut self) -> Result<i64> {
        self.one(&format!("SELECT COUNT(DISTINCT i.trajectory_id) FROM items i WHERE {IS_GOLD}"), params![])
            .await
    }

    /// The gold that a person has had no part in, and is not waiting for their review.
    pub async fn unseen_gold(&mut self, user: UserId) -> Result<Vec<Gold>> {
        let sql = format!(
            "SELECT {} FROM items i WHERE {IS_GOLD} AND {} ORDER BY i.id",
            gold_columns(),
            is_new_to("$1")
        );
        self.all(&sql, params![user]).await
    }

    /// The part of that which a queue or practice could hand them.
    pub async fn gold_for(&mut self, user: UserId, worklist: WorklistId) -> Result<Vec<Gold>> {
        let sql = format!(
            "SELECT {} FROM worklists w CROSS JOIN items i WHERE w.id = $2 AND {} AND {} ORDER BY i.id",
            gold_columns(),
            fits_in("$2"),
            is_new_to("$1")
        );
        self.all(&sql, params![user, worklist]).await
    }

    /// The names of those to whom the queue is to hand gold, while it has work left, and for whom it has none.
    pub async fn reviewers_without_gold(&mut self, queue: WorklistId) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT person.name FROM worklists w CROSS JOIN users person WHERE w.id = $1 AND w.closed_at IS NULL
             AND EXISTS (SELECT 1 FROM {SLOTS} WHERE i.worklist_id = $1 AND i.gold_of IS NULL AND NOT s.done)
             AND person.id IN (SELECT u.id {} AND NOT {}) ORDER BY person.name_key",
            checked_reviewers(),
            has_new(&fits_in("$1"))
        );
        self.all(&sql, params![queue]).await
    }

    /// Whether it is a queue that hands the person gold unannounced.
    pub async fn mixes_in_gold(&mut self, user: UserId, worklist: WorklistId) -> Result<bool> {
        let mixes_in_gold = mixes_in_gold_for("$1");
        let sql = format!("SELECT EXISTS (SELECT 1 FROM worklists w WHERE w.id = $2 AND {mixes_in_gold})");
        self.one(&sql, params![user, worklist]).await
    }

    /// The queues with gold in which the person holds something unsubmitted, and none of that is gold.
    pub async fn queues_with_ordinary_item_in_hand(&mut self, user: UserId) -> Result<Vec<WorklistId>> {
        let mixes_in_gold = mixes_in_gold_for("$1");
        let sql = format!(
            "SELECT w.id FROM slots s JOIN items i ON i.id = s.item_id JOIN worklists w ON w.id = i.worklist_id
             WHERE {IS_IN_HAND} AND {mixes_in_gold}
             GROUP BY w.id HAVING COUNT(i.gold_of) = 0 ORDER BY w.id"
        );
        self.all(&sql, params![user]).await
    }
}

impl Tx {
    /// Readies a gold item to become an ordinary one. Whoever is still at work on it has seen no verdict, and goes on.
    pub(crate) async fn retire_gold(&mut self, worklist: WorklistId, trajectory: TrajectoryId) -> Result<()> {
        let sql =
            "SELECT id FROM items WHERE worklist_id = $1 AND trajectory_id = $2 AND gold_of IS NOT NULL";
        let Some(item) = self.optional::<i64>(sql, params![worklist, trajectory]).await? else {
            return Ok(());
        };
        self.execute("DELETE FROM slots WHERE item_id = $1 AND done", params![item]).await?;
        let sql =
            "UPDATE reviews SET gold = FALSE WHERE worklist_id = $1 AND trajectory_id = $2 AND revision = 0";
        self.execute(sql, params![worklist, trajectory]).await.map(drop)
    }

    /// Gives a reviewer a gold trajectory, with the decision points that it was graded on in `source`, if any.
    pub async fn hand_out_gold(
        &mut self,
        worklist: WorklistId,
        trajectory: TrajectoryId,
        source: WorklistId,
        reviewer: UserId,
    ) -> Result<()> {
        let sql = "INSERT INTO items (worklist_id, trajectory_id, decision_points, point_count, place, blind, gold_of)
                   SELECT $1, trajectory_id, CASE WHEN point_count > 0 THEN decision_points END, point_count, 0, FALSE, worklist_id
                   FROM items WHERE worklist_id = $3 AND trajectory_id = $2 ON CONFLICT DO NOTHING";
        self.execute(sql, params![worklist, trajectory, source]).await?;
        self.insert_slot(worklist, trajectory, Some(reviewer)).await
    }

    /// If a reviewer's only gold is of other runs, the queue can use it only with the names of runs and models hidden.
    pub async fn hide_names_if_gold_needs_it(&mut self, queue: WorklistId) -> Result<()> {
        let sql = format!(
            "UPDATE worklists AS w SET hides_models = TRUE WHERE w.id = $1 AND NOT w.hides_models
             AND EXISTS (SELECT 1 {} AND {} AND NOT {})",
            checked_reviewers(),
            has_new(&suits_worklist("$1")),
            has_new(&fits_in("$1"))
        );
        self.execute(&sql, params![queue]).await.map(drop)
    }

    pub async fn take_back_unstarted_gold(&mut self, worklist: WorklistId) -> Result<()> {
        // The subquery does not refer to the outer table, or SQLite would run it again for every slot.
        let sql = "DELETE FROM slots WHERE id IN (SELECT s.id FROM items i JOIN slots s ON s.item_id = i.id
            WHERE i.worklist_id = $1 AND i.gold_of IS NOT NULL AND NOT s.done
            AND NOT EXISTS (SELECT 1 FROM reviews v WHERE v.worklist_id = $1 AND v.trajectory_id = i.trajectory_id AND v.reviewer_id = s.reviewer_id))";
        self.execute(sql, params![worklist]).await.map(drop)
    }
}
