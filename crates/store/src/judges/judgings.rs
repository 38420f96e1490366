//! Models' jobs: starting, steering and counting them.

use stepmark_model::{
    CallFailure, ItemStatus, Judging, JudgingCounts, JudgingId, JudgingState, Keyed, Phrase, Proposal,
    Result, Tokens, TrajectoryId,
};

use crate::db::{from_row, params, to_json};
use crate::jobs::unchecked_trajectories;
use crate::{Conn, Tx, now};

from_row!(Tokens { input, cached, output, unconfirmed });
from_row!(Judging {
    id,
    work: json,
    endpoint = "endpoint_id",
    model,
    run = "run_id",
    live_share,
    lang: keyed,
    told: keyed,
    reason: json,
    not_before,
    token_cap,
    tokens: nested,
    started_by,
    created_at,
    proposal: json
});

/// From 0 to 1, and the same for each trajectory `t` on every server: Knuth's multiplicative hash of its id.
const CHANCE: &str = "((t.id * 2654435761) % 4294967296) / 4294967296.0";

impl Conn {
    /// The newest first.
    pub async fn judgings(&mut self) -> Result<Vec<Judging>> {
        self.all("SELECT * FROM judgings ORDER BY id DESC", params![]).await
    }

    pub async fn judging(&mut self, id: JudgingId) -> Result<Judging> {
        self.one("SELECT * FROM judgings WHERE id = $1", params![id]).await
    }

    pub async fn judging_counts(&mut self, id: JudgingId) -> Result<JudgingCounts> {
        let sql = "SELECT status, failure, is_paid, COUNT(*) AS items, COUNT(left_out) AS abridged FROM judging_items
                   WHERE judging_id = $1 GROUP BY status, failure, is_paid";
        let mut counts = JudgingCounts::default();
        for row in self.rows(sql, params![id]).await? {
            let (status, items): (ItemStatus, i64) = (row.keyed("status")?, row.get("items")?);
            *match status {
                ItemStatus::Held => &mut counts.held,
                ItemStatus::Waiting => &mut counts.waiting,
                ItemStatus::Done if row.get("is_paid")? => &mut counts.judged,
                ItemStatus::Done => &mut counts.reused,
                ItemStatus::Failed => {
                    counts.failures.entry(row.keyed::<CallFailure>("failure")?).or_default()
                }
            } += items;
            if status == ItemStatus::Done {
                counts.abridged += row.get::<i64>("abridged")?;
            }
        }
        Ok(counts)
    }

    /// For a job that keeps judging: a few hundred of its share of what has ended in its run since it began.
    /// They are new to it, or have grown since it judged them.
    pub async fn ended_for(&mut self, judging: &Judging, quiet_since: i64) -> Result<Vec<TrajectoryId>> {
        let sql = format!(
            "SELECT t.id FROM trajectories t WHERE t.run_id = $2 AND t.updated_at BETWEEN $3 AND $5 AND {CHANCE} < $4
             AND t.steps > 0 AND NOT t.is_arriving AND t.id NOT IN ({})
             AND NOT EXISTS (SELECT 1 FROM judging_items i WHERE i.trajectory_id = t.id AND i.judging_id = $1
                             AND COALESCE(i.failure, '') <> 'changed') ORDER BY t.id DESC LIMIT 500",
            unchecked_trajectories()
        );
        self.all(&sql, params![judging.id, judging.run, judging.created_at, judging.live_share, quiet_since])
            .await
    }
}

impl Tx {
    pub async fn insert_judging(&mut self, new: &Judging) -> Result<JudgingId> {
        let sql = "INSERT INTO judgings (work, grader_id, endpoint_id, model, run_id, live_share, lang, told, token_cap, started_by, created_at, touched_at)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11) RETURNING id";
        let what = params![
            &to_json(&new.work)?,
            new.work.judge(),
            new.endpoint,
            &new.model,
            new.run,
            new.live_share
        ];
        let how = params![new.lang.key(), new.told.key(), new.token_cap, new.started_by, now()];
        self.one(sql, [what, how].concat()).await
    }

    /// Any wait is forgotten.
    pub async fn tell_judging(
        &mut self,
        id: JudgingId,
        told: JudgingState,
        reason: Option<&Phrase>,
    ) -> Result<()> {
        let sql = "UPDATE judgings SET told = $2, reason = $3, not_before = 0, strikes = 0, is_answering = FALSE, touched_at = $4 WHERE id = $1";
        let time = self.job_clock().await?;
        self.execute(sql, params![id, told.key(), &to_json(&reason)?, time]).await.map(drop)
    }

    pub async fn set_token_cap(&mut self, id: JudgingId, cap: i64) -> Result<()> {
        self.execute("UPDATE judgings SET token_cap = $2 WHERE id = $1", params![id, cap]).await.map(drop)
    }

    pub async fn save_proposal(&mut self, id: JudgingId, proposal: &Proposal) -> Result<()> {
        let sql = "UPDATE judgings SET proposal = $2 WHERE id = $1";
        self.execute(sql, params![id, &to_json(proposal)?]).await.map(drop)
    }

    pub async fn delete_judging(&mut self, id: JudgingId) -> Result<()> {
        self.execute("DELETE FROM judgings WHERE id = $1", params![id]).await.map(drop)
    }
}
