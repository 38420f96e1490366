//! Sharing a model's job between processes, within its endpoint's concurrency and its cap. Every write here
//! needs the lock on judgings.

use std::sync::Arc;

use stepmark_model::{
    Endpoint, EndpointId, JudgingId, JudgingItemId, JudgingState, Phrase, Result, Tokens, TrajectoryId,
};

use crate::db::{bind_list, from_row, params, to_json};
use crate::{Conn, DAY_MS, Tx};

/// A process renews its leases, so this is only how long a dead one's items stay out of reach.
const LEASE_MS: i64 = 10_000;
const SPENT: &str = "input + output + unconfirmed";

pub struct DueJudging {
    pub id: JudgingId,
    pub endpoint: Option<EndpointId>,
    /// Whether no process has worked on it for a while, though it was due.
    pub is_neglected: bool,
}

#[derive(Clone, Copy)]
pub struct ClaimedItem {
    pub id: JudgingItemId,
    pub judging: JudgingId,
    pub trajectory: Option<TrajectoryId>,
    /// Those that have failed so far.
    pub attempts: i64,
}

/// Where a job stands before a call.
pub struct Budget {
    pub told: JudgingState,
    pub is_daily: bool,
    pub cap: i64,
    /// Today, if the cap is daily.
    pub spent: i64,
    /// For the calls under way.
    pub reserved: i64,
    pub not_before: i64,
    pub strikes: i64,
    /// Whether the endpoint has answered since the job was last started.
    pub is_answering: bool,
    pub now: i64,
}

from_row!(DueJudging { id, endpoint = "endpoint_id", is_neglected });
from_row!(ClaimedItem { id, judging = "judging_id", trajectory = "trajectory_id", attempts });
from_row!(Budget { told: keyed, is_daily, cap = "token_cap", spent, reserved, not_before, strikes, is_answering, now = "at" });

impl Conn {
    /// Those with an item to take. The newest goes first, so that a short question does not wait for a long job.
    pub async fn due_judgings(&mut self) -> Result<Vec<DueJudging>> {
        let sql = format!(
            "SELECT id, endpoint_id, touched_at < $1 - {LEASE_MS} AND not_before < $1 - {LEASE_MS} AS is_neglected
             FROM judgings w WHERE told = 'running' AND not_before <= $1 AND EXISTS (SELECT 1 FROM judging_items i
                 WHERE i.judging_id = w.id AND i.status = 'waiting' AND (i.lease IS NULL OR i.leased_until <= $1)) ORDER BY id DESC"
        );
        let time = self.job_clock().await?;
        self.all(&sql, params![time]).await
    }
}

impl Tx {
    pub async fn renew_items(&mut self, leases: &[(JudgingItemId, Arc<str>)]) -> Result<()> {
        if leases.is_empty() {
            return Ok(());
        }
        let mut values = params![self.job_clock().await? + LEASE_MS];
        let items = bind_list(&mut values, leases.iter().map(|(item, _)| *item));
        let leases = bind_list(&mut values, leases.iter().map(|(_, lease)| &**lease));
        let sql =
            format!("UPDATE judging_items SET leased_until = $1 WHERE id IN {items} AND lease IN {leases}");
        self.execute(&sql, values).await?;
        let sql = "UPDATE judgings SET touched_at = $1 WHERE id IN (SELECT judging_id FROM judging_items WHERE lease IS NOT NULL AND leased_until > $1)";
        let time = self.job_clock().await?;
        self.execute(sql, params![time]).await.map(drop)
    }

    /// What a dead process had reserved may have been spent. An item that has outlived `max_attempts` of them may be the cause.
    pub async fn take_back_items(&mut self, max_attempts: i64) -> Result<()> {
        let (expired, time) = ("lease IS NOT NULL AND leased_until <= $1", self.job_clock().await?);
        let sql = format!("SELECT judging_id, reserved FROM judging_items WHERE {expired}");
        let lost: Vec<(JudgingId, i64)> = self.pairs(["judging_id", "reserved"], &sql, params![time]).await?;
        if lost.is_empty() {
            return Ok(());
        }
        for (judging, unconfirmed) in lost {
            self.add_tokens(judging, Tokens { unconfirmed, ..Tokens::default() }).await?;
        }
        let sql = format!(
            "UPDATE judging_items SET lease = NULL, reserved = 0, attempts = attempts + 1,
             status = CASE WHEN attempts + 1 < $2 THEN status ELSE 'failed' END,
             failure = CASE WHEN attempts + 1 >= $2 THEN 'unavailable' END WHERE {expired}"
        );
        self.execute(&sql, params![time, max_attempts]).await.map(drop)
    }

    /// As many as the endpoint has room for. No two jobs work on one trajectory at once, or both might pay for one prompt.
    pub async fn claim_items(
        &mut self,
        judging: JudgingId,
        endpoint: &Endpoint,
        lease: &str,
    ) -> Result<Vec<ClaimedItem>> {
        let time = self.job_clock().await?;
        self.execute("UPDATE judgings SET touched_at = $2 WHERE id = $1", params![judging, time]).await?;
        let sql = "SELECT COUNT(*) FROM judging_items WHERE lease IS NOT NULL
                   AND judging_id IN (SELECT id FROM judgings WHERE endpoint_id = $1)";
        let room = endpoint.settings.concurrency - self.one::<i64>(sql, params![endpoint.id]).await?;
        if room <= 0 {
            return Ok(Vec::new());
        }
        let sql = "UPDATE judging_items SET lease = $2, leased_until = $3 WHERE id IN (
                       SELECT i.id FROM judging_items i WHERE i.judging_id = $1 AND i.status = 'waiting' AND i.lease IS NULL
                       AND NOT EXISTS (SELECT 1 FROM judging_items o WHERE o.trajectory_id = i.trajectory_id AND o.lease IS NOT NULL)
                       ORDER BY i.place LIMIT $4)
                   RETURNING id, judging_id, trajectory_id, attempts";
        self.all(sql, params![judging, lease, time + LEASE_MS, room]).await
    }

    /// It waits again, with so many failed attempts.
    pub async fn release_item(&mut self, item: JudgingItemId, lease: &str, attempts: i64) -> Result<()> {
        let sql = "UPDATE judging_items SET lease = NULL, attempts = $3 WHERE id = $1 AND lease = $2";
        self.execute(sql, params![item, lease, attempts]).await.map(drop)
    }

    pub async fn send_to_the_back(&mut self, item: &ClaimedItem) -> Result<()> {
        let sql = "UPDATE judging_items SET place = (SELECT MAX(place) + 1 FROM judging_items WHERE judging_id = $2) WHERE id = $1";
        self.execute(sql, params![item.id, item.judging]).await.map(drop)
    }

    /// For an item that ends with no word of what its call cost.
    pub async fn forfeit_reservation(&mut self, item: &ClaimedItem, lease: &str) -> Result<()> {
        let sql = "SELECT reserved FROM judging_items WHERE id = $1 AND lease = $2";
        let unconfirmed = self.optional(sql, params![item.id, lease]).await?.unwrap_or(0);
        self.settle(item, lease, Tokens { unconfirmed, ..Tokens::default() }).await
    }

    pub async fn budget(&mut self, judging: JudgingId) -> Result<Budget> {
        let time = self.job_clock().await?;
        let sql = format!(
            "UPDATE judgings SET day = $2, spent_before = {SPENT} WHERE id = $1 AND live_share IS NOT NULL AND day <> $2"
        );
        self.execute(&sql, params![judging, time / DAY_MS]).await?;
        let sql = format!(
            "SELECT told, live_share IS NOT NULL AS is_daily, token_cap, {SPENT} - spent_before AS spent, not_before, strikes, is_answering, CAST($2 AS BIGINT) AS at,
             (SELECT CAST(COALESCE(SUM(reserved), 0) AS BIGINT) FROM judging_items WHERE judging_id = $1 AND lease IS NOT NULL) AS reserved
             FROM judgings WHERE id = $1"
        );
        self.one(&sql, params![judging, time]).await
    }

    /// False if the lease no longer holds the item.
    pub async fn reserve(&mut self, item: JudgingItemId, lease: &str, tokens: i64) -> Result<bool> {
        let sql = "UPDATE judging_items SET reserved = $3 WHERE id = $1 AND lease = $2";
        Ok(self.execute(sql, params![item, lease, tokens]).await? > 0)
    }

    async fn add_tokens(&mut self, judging: JudgingId, tokens: Tokens) -> Result<()> {
        let sql = "UPDATE judgings SET input = input + $2, cached = cached + $3, output = output + $4, unconfirmed = unconfirmed + $5
                   WHERE id = $1";
        let Tokens { input, cached, output, unconfirmed } = tokens;
        self.execute(sql, params![judging, input, cached, output, unconfirmed]).await.map(drop)
    }

    /// Puts what a call cost in place of its reservation.
    pub async fn settle(&mut self, item: &ClaimedItem, lease: &str, tokens: Tokens) -> Result<()> {
        self.add_tokens(item.judging, tokens).await?;
        let sql =
            "UPDATE judging_items SET reserved = 0, is_paid = is_paid OR $3 WHERE id = $1 AND lease = $2";
        self.execute(sql, params![item.id, lease, tokens.total() > 0]).await.map(drop)
    }

    pub async fn postpone_judging(
        &mut self,
        id: JudgingId,
        until: i64,
        strikes: i64,
        reason: &Phrase,
    ) -> Result<()> {
        let sql = "UPDATE judgings SET not_before = $2, strikes = $3, reason = $4 WHERE id = $1 AND told = 'running'";
        self.execute(sql, params![id, until, strikes, &to_json(reason)?]).await.map(drop)
    }

    /// The endpoint has answered.
    pub async fn forget_strikes(&mut self, id: JudgingId) -> Result<()> {
        let sql = "UPDATE judgings SET strikes = 0, reason = NULL, is_answering = TRUE WHERE id = $1 AND told = 'running'";
        self.execute(sql, params![id]).await.map(drop)
    }
}
