//! The trajectories in a model's job, and what came of each.

use std::collections::BTreeMap;

use stepmark_model::{
    Answer, CallFailure, ItemStatus, JudgingId, JudgingItem, JudgingItemId, Keyed, LeftOut, Result,
    TrajectoryId,
};

use crate::db::{FromRow, Row, params, to_json};
use crate::review::answer_row;
use crate::{Conn, Tx, Viewing};

#[derive(Default)]
pub struct ItemResult {
    pub failure: Option<(CallFailure, String)>,
    pub answer: Answer,
    pub extent: Option<i64>,
    pub left_out: LeftOut,
}

/// Enough of an item to count it, or to choose it.
pub struct ItemSelection {
    pub id: JudgingItemId,
    pub trajectory: Option<TrajectoryId>,
    pub failure: Option<CallFailure>,
    pub is_done: bool,
    pub is_abridged: bool,
    /// With no note or quote.
    pub answer: Answer,
}

fn failure_in(row: &Row) -> Result<Option<CallFailure>> {
    Ok(row.get::<Option<String>>("failure")?.and_then(|key| CallFailure::from_key(&key)))
}

impl FromRow for ItemSelection {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(ItemSelection {
            id: row.get("id")?,
            trajectory: row.get("trajectory_id")?,
            failure: failure_in(row)?,
            is_done: row.get("is_done")?,
            is_abridged: row.get("is_abridged")?,
            answer: Answer { state: row.keyed("state")?, value: row.get("value")?, ..Answer::default() },
        })
    }
}

impl FromRow for JudgingItem {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(JudgingItem {
            trajectory: row.get("trajectory_id")?,
            status: row.keyed("status")?,
            failure: failure_in(row)?,
            detail: row.get("detail")?,
            answer: FromRow::from_row(row)?,
            left_out: row.json("left_out")?,
        })
    }
}

impl Conn {
    /// In the job's order, less those on which the viewer is shown no model's answer.
    pub async fn visible_items(
        &mut self,
        viewer: impl Viewing,
        judging: JudgingId,
    ) -> Result<Vec<ItemSelection>> {
        let sql = format!(
            "SELECT id, trajectory_id, failure, status = 'done' AS is_done, left_out IS NOT NULL AS is_abridged, state, value
             FROM judging_items WHERE judging_id = $2 AND (trajectory_id IS NULL OR trajectory_id NOT IN ({})) ORDER BY place",
            self.rules(viewer).await?.kept_from_models()
        );
        self.all(&sql, params![viewer, judging]).await
    }

    /// By prompt's hash, how the item's paid calls have failed since it was opened.
    pub async fn failed_calls(&mut self, item: JudgingItemId) -> Result<BTreeMap<String, CallFailure>> {
        let sql = "SELECT failed_calls FROM judging_items WHERE id = $1 AND failed_calls IS NOT NULL";
        self.rows(sql, params![item])
            .await?
            .first()
            .map_or(Ok(BTreeMap::new()), |row| row.json("failed_calls"))
    }

    /// One that [`Conn::visible_items`] gave.
    pub async fn judging_item(&mut self, item: &ItemSelection) -> Result<Option<JudgingItem>> {
        self.optional("SELECT * FROM judging_items WHERE id = $1", params![item.id]).await
    }
}

impl Tx {
    /// Each with its place. One that is there already waits again.
    pub async fn insert_judging_items(
        &mut self,
        judging: JudgingId,
        items: &[(Option<TrajectoryId>, i64, ItemStatus)],
    ) -> Result<()> {
        let rows = items
            .iter()
            .map(|&(trajectory, place, status)| params![judging, trajectory, place, status.key()]);
        let sql = "INSERT INTO judging_items (judging_id, trajectory_id, place, status) VALUES {} ON CONFLICT (trajectory_id, judging_id)
                   DO UPDATE SET status = 'waiting', failure = NULL, attempts = 0 WHERE judging_items.failure = 'changed'";
        self.insert_all(sql, rows.collect()).await
    }

    /// Those that are held, or those that have failed.
    pub async fn reopen_items(&mut self, judging: JudgingId, status: ItemStatus) -> Result<u64> {
        let sql = "UPDATE judging_items SET status = 'waiting', failure = NULL, detail = '', attempts = 0, failed_calls = NULL
                   WHERE judging_id = $1 AND status = $2";
        self.execute(sql, params![judging, status.key()]).await
    }

    pub async fn note_failed_call(
        &mut self,
        item: JudgingItemId,
        hash: &str,
        failure: CallFailure,
    ) -> Result<()> {
        let mut all = self.failed_calls(item).await?;
        all.insert(hash.to_owned(), failure);
        let sql = "UPDATE judging_items SET failed_calls = $2 WHERE id = $1";
        self.execute(sql, params![item, &to_json(&all)?]).await.map(drop)
    }

    /// False if the lease no longer holds it.
    pub async fn finish_item(
        &mut self,
        item: JudgingItemId,
        lease: &str,
        result: &ItemResult,
    ) -> Result<bool> {
        let ItemResult { failure, answer, extent, left_out } = result;
        let status = if failure.is_some() { ItemStatus::Failed } else { ItemStatus::Done };
        let (failure, detail) =
            failure.as_ref().map_or((None, ""), |(kind, detail)| (Some(kind.key()), detail));
        let left_out = Some(left_out).filter(|some| **some != LeftOut::default()).map(to_json).transpose()?;
        let sql = "UPDATE judging_items SET lease = NULL, status = $3, failure = $4, detail = $5, failed_calls = NULL, extent = $6, left_out = $7,
                   span = $8, criterion = $9, state = $10, value = $11, note = $12, quotes = $13 WHERE id = $1 AND lease = $2";
        let values =
            answer_row(params![item, lease, status.key(), failure, detail, *extent, &left_out], answer)?;
        Ok(self.execute(sql, values).await? > 0)
    }
}
