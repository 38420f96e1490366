//! Queues and rounds: their items, reviewers and slots.

mod draws;
mod gold;
mod slots;
mod stalls;

pub use self::draws::{Pace, Standing};
pub use self::gold::Gold;
pub use self::slots::{AwaitedReview, Slot};

use stepmark_model::{
    Error, Item, Keyed, Progress, Result, TrajectoryId, User, UserId, Worklist, WorklistId, WorklistKind,
};

use self::slots::SLOTS;
use crate::accounts::USER;
use crate::db::{FromRow, Param, from_row, params, to_json};
use crate::{Conn, Made, Tx, Viewing};

from_row!(Worklist {
    id,
    kind: keyed,
    name,
    instructions,
    rubric_version = "rubric_version_id",
    created_at,
    revealed_at,
    closed_at,
    hides: nested, redacts_for_guests,
    overlap: json,
    draw: json,
    uses_proposals,
    targets: json,
    follows,
    gold_share
});
from_row!(Item { trajectory = "trajectory_id", decision_points: json });
from_row!(Progress { done, total });

const WORKLIST: &str = "SELECT id, kind, name, instructions, rubric_version_id, created_at, revealed_at, closed_at,
    hides_outcome, hides_models, hides_future, overlap, draw, uses_proposals, targets, follows, gold_share, redacts_for_guests FROM worklists";
const ITEM: &str = "SELECT trajectory_id, decision_points FROM items WHERE worklist_id = $1";
const PROGRESS: &str = "COUNT(CASE WHEN s.done THEN 1 END) AS done, COUNT(s.id) AS total";

impl Conn {
    /// One that was made from a run which is out of reach may be named after it, and its draw names it.
    async fn read_worklists(&mut self, sql: &str, values: Vec<Param>) -> Result<Vec<Worklist>> {
        let (mut all, closed): (Vec<Worklist>, _) =
            (self.all(sql, values).await?, self.made_out_of_reach(Made::Worklist).await?);
        for list in all.iter_mut().filter(|list| closed.contains(&list.id.0)) {
            (list.name, list.draw) = (format!("#{}", list.id), None);
        }
        Ok(all)
    }

    /// Who made it. Absent if that was the command line, or an earlier release.
    pub async fn drawn_for(&mut self, queue: WorklistId) -> Result<Option<UserId>> {
        self.one("SELECT drawn_for FROM worklists WHERE id = $1", params![queue]).await
    }

    /// The newest first.
    pub async fn worklists(&mut self) -> Result<Vec<Worklist>> {
        self.read_worklists(&format!("{WORKLIST} ORDER BY id DESC"), params![]).await
    }

    pub async fn worklist(&mut self, id: WorklistId) -> Result<Worklist> {
        self.read_worklists(&format!("{WORKLIST} WHERE id = $1"), params![id])
            .await?
            .pop()
            .ok_or_else(Error::not_found)
    }

    /// The queue that holds the changes between two runs.
    pub async fn queue_comparing(&mut self, runs: &str) -> Result<Option<WorklistId>> {
        self.optional("SELECT id FROM worklists WHERE compares = $1", params![runs]).await
    }

    pub async fn is_reviewer(&mut self, worklist: WorklistId, user: UserId) -> Result<bool> {
        self.one(
            "SELECT EXISTS (SELECT 1 FROM worklist_reviewers WHERE worklist_id = $1 AND user_id = $2)",
            params![worklist, user],
        )
        .await
    }

    /// The queues and rounds of the reviewer's that are not revealed and hold the trajectory, the oldest first.
    pub async fn own_worklists_with(
        &mut self,
        trajectory: TrajectoryId,
        reviewer: UserId,
    ) -> Result<Vec<Worklist>> {
        let sql = format!(
            "{WORKLIST} WHERE revealed_at IS NULL AND id IN (SELECT worklist_id FROM items WHERE trajectory_id = $1 AND gold_of IS NULL)
             AND id IN (SELECT worklist_id FROM worklist_reviewers WHERE user_id = $2) ORDER BY id"
        );
        self.read_worklists(&sql, params![trajectory, reviewer]).await
    }

    pub async fn items(&mut self, worklist: WorklistId) -> Result<Vec<Item>> {
        self.all(&format!("{ITEM} AND gold_of IS NULL ORDER BY place, id"), params![worklist]).await
    }

    /// As the viewer is shown them, with their own gold where it would otherwise stand out.
    /// It has no place in the queue's order, so a queue with gold is listed by id.
    pub async fn listed_items(&mut self, viewer: impl Viewing, worklist: WorklistId) -> Result<Vec<Item>> {
        let sql = format!(
            "SELECT trajectory_id, decision_points FROM items i WHERE worklist_id = $2 AND {}
             ORDER BY CASE WHEN (SELECT gold_share FROM worklists WHERE id = $2) > 0 THEN trajectory_id END, place, id",
 self.rules(viewer).await?.item_is_listed()
        );
        self.all(&sql, params![viewer, worklist]).await
    }

    pub async fn item_trajectories(&mut self, worklist: WorklistId) -> Result<Vec<TrajectoryId>> {
        self.all("SELECT trajectory_id FROM items WHERE worklist_id = $1 AND gold_of IS NULL ORDER BY trajectory_id", params![worklist]).await
    }

    pub async fn item(&mut self, worklist: WorklistId, trajectory: TrajectoryId) -> Result<Item> {
        self.one(&format!("{ITEM} AND trajectory_id = $2"), params![worklist, trajectory]).await
    }

    pub async fn worklist_progress(&mut self, worklist: WorklistId) -> Result<Progress> {
        self.one(
            &format!("SELECT {PROGRESS} FROM {SLOTS} WHERE i.worklist_id = $1 AND i.gold_of IS NULL"),
            params![worklist],
        )
        .await
    }

    /// Each reviewer, with the slots that they hold.
    pub async fn worklist_reviewers(&mut self, worklist: WorklistId) -> Result<Vec<(User, Progress)>> {
        let sql = format!(
            "SELECT {USER}, {PROGRESS} FROM worklist_reviewers m JOIN users u ON u.id = m.user_id
             LEFT JOIN ({SLOTS} AND i.worklist_id = $1) ON s.reviewer_id = u.id
             WHERE m.worklist_id = $1 GROUP BY u.id ORDER BY u.name_key"
        );
        let rows = self.rows(&sql, params![worklist]).await?;
        rows.iter().map(|row| Ok((User::from_row(row)?, Progress::from_row(row)?))).collect()
    }
}

impl Tx {
    pub async fn insert_worklist(&mut self, new: &Worklist, by: Option<UserId>) -> Result<WorklistId> {
        let sql = "INSERT INTO worklists (kind, name, instructions, rubric_version_id, created_at,
                   hides_outcome, hides_models, hides_future, overlap, draw, uses_proposals, targets, follows, gold_share, redacts_for_guests, drawn_for)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) RETURNING id";
        let Worklist {
            kind,
            name,
            instructions,
            rubric_version,
            created_at,
            hides,
            overlap,
            draw,
            uses_proposals,
            ..
        } = new;
        let mut values = params![kind.key(), name, instructions, *rubric_version, *created_at];
        values.extend(params![
            hides.outcome,
            hides.models,
            hides.future,
            &to_json(overlap)?,
            &to_json(draw)?,
            *uses_proposals
        ]);
        values.extend(params![
            &to_json(&new.targets)?,
            new.follows,
            new.gold_share,
            new.redacts_for_guests,
            by
        ]);
        self.one(sql, values).await
    }

    /// Saves what may change: the name, the instructions, the overlap, the draw, the share of gold, what guests read
    /// and whether it is closed.
    pub async fn update_worklist(&mut self, list: &Worklist) -> Result<()> {
        let sql = "UPDATE worklists SET instructions = $2, overlap = $3, draw = $4, gold_share = $5, name = $6, closed_at = $7,
                   redacts_for_guests = $8 WHERE id = $1";
        self.execute(
            sql,
            params![
                list.id,
                &list.instructions,
                &to_json(&list.overlap)?,
                &to_json(&list.draw)?,
                list.gold_share,
                &list.name,
                list.closed_at,
                list.redacts_for_guests
            ],
        )
        .await
        .map(drop)
    }

    pub async fn set_compared_runs(&mut self, worklist: WorklistId, runs: &str) -> Result<()> {
        self.execute("UPDATE worklists SET compares = $2 WHERE id = $1", params![worklist, runs])
            .await
            .map(drop)
    }

    pub async fn set_reviewers(&mut self, worklist: WorklistId, reviewers: &[UserId]) -> Result<()> {
        self.execute("DELETE FROM worklist_reviewers WHERE worklist_id = $1", params![worklist]).await?;
        let rows = reviewers.iter().map(|&reviewer| params![worklist, reviewer]).collect();
        self.insert_all("INSERT INTO worklist_reviewers (worklist_id, user_id) VALUES {}", rows).await
    }

    pub async fn add_reviewer(&mut self, worklist: WorklistId, reviewer: UserId) -> Result<()> {
        self.execute(
            "INSERT INTO worklist_reviewers (worklist_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            params![worklist, reviewer],
        )
        .await
        .map(drop)
    }

    /// Adds an item. False if it is there already, or the trajectory is gone. One that was there only as gold
    /// becomes an ordinary item, for which the gold reviews already submitted do not count.
    pub async fn insert_item(
        &mut self,
        list: &Worklist,
        trajectory: TrajectoryId,
        place: f64,
    ) -> Result<bool> {
        let (worklist, blind) = (list.id, list.kind == WorklistKind::Round && list.closed_at.is_none());
        self.retire_gold(worklist, trajectory).await?;
        let sql = "INSERT INTO items (worklist_id, trajectory_id, place, blind, point_count)
                   SELECT $1, id, $3, $4, 0 FROM trajectories WHERE id = $2
                   ON CONFLICT (worklist_id, trajectory_id) DO UPDATE SET gold_of = NULL, place = $3 WHERE items.gold_of IS NOT NULL";
        Ok(self.execute(sql, params![worklist, trajectory, place, blind]).await? > 0)
    }

    /// Fixes an item's decision points, unless they are fixed already.
    pub async fn fix_points(
        &mut self,
        worklist: WorklistId,
        trajectory: TrajectoryId,
        points: &[String],
    ) -> Result<()> {
        let sql = "UPDATE items SET decision_points = $3, point_count = $4
                   WHERE worklist_id = $1 AND trajectory_id = $2 AND decision_points IS NULL";
        self.execute(sql, params![worklist, trajectory, &to_json(&points)?, points.len() as i64])
            .await
            .map(drop)
    }

    /// Lets the items that were fixed with no decision point, and that nobody has begun, be fixed again.
    pub async fn unfix_pointless_items(&mut self, worklist: WorklistId) -> Result<Vec<TrajectoryId>> {
        let sql = "UPDATE items SET decision_points = NULL WHERE worklist_id = $1 AND point_count = 0 AND gold_of IS NULL
            AND trajectory_id NOT IN (SELECT trajectory_id FROM reviews WHERE worklist_id = $1) RETURNING trajectory_id";
        self.all(sql, params![worklist]).await
    }

    /// False if someone has begun to review it there, or it is no item.
    pub async fn take_out_item(&mut self, worklist: WorklistId, trajectory: TrajectoryId) -> Result<bool> {
        let sql = "DELETE FROM items WHERE worklist_id = $1 AND trajectory_id = $2 AND gold_of IS NULL
            AND NOT EXISTS (SELECT 1 FROM reviews WHERE worklist_id = $1 AND trajectory_id = $2)";
        Ok(self.execute(sql, params![worklist, trajectory]).await? > 0)
    }
}
