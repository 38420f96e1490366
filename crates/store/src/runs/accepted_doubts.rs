//! The doubts that leads have accepted in a run's gate.

use std::collections::BTreeSet;

use stepmark_model::{Result, RunId};

use crate::db::{from_row, params, to_json};
use crate::{Conn, Tx};

pub struct AcceptedDoubt {
    pub topic: String,
    pub subjects: BTreeSet<String>,
    pub by: String,
    pub reason: String,
}

from_row!(AcceptedDoubt { topic, subjects: json, by = "accepted_by", reason });

impl Conn {
    pub async fn accepted_doubts(&mut self, run: RunId) -> Result<Vec<AcceptedDoubt>> {
        let sql = "SELECT topic, subjects, accepted_by, reason FROM accepted_doubts WHERE run_id = $1";
        self.all(sql, params![run]).await
    }
}

impl Tx {
    /// It takes the place of any earlier acceptance on its topic.
    pub async fn accept_doubt(
        &mut self,
        run: RunId,
        topic: &str,
        subjects: &BTreeSet<String>,
        by: &str,
        reason: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO accepted_doubts (run_id, topic, subjects, accepted_by, reason) VALUES ($1, $2, $3, $4, $5)
                   ON CONFLICT (run_id, topic) DO UPDATE SET subjects = $3, accepted_by = $4, reason = $5";
        self.execute(sql, params![run, topic, &to_json(subjects)?, by, reason]).await.map(drop)
    }

    /// The reason that was given for it, unless it was gone already.
    pub async fn withdraw_acceptance(&mut self, run: RunId, topic: &str) -> Result<Option<String>> {
        let sql = "DELETE FROM accepted_doubts WHERE run_id = $1 AND topic = $2 RETURNING reason";
        self.optional(sql, params![run, topic]).await
    }
}
