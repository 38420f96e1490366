//! A run's conversations, and the run that holds each as one trajectory.

use stepmark_model::{JOINED_FORMAT, Result, RunId, TrajectoryId};

use crate::archive::WORKED_ON;
use crate::db::{from_row, params};
use crate::runs::LATER_TRACES;
use crate::{Conn, StoredRun, Tx, indexable, now, trajectory_fingerprint};

#[derive(Clone)]
pub struct TraceOfConversation {
    pub id: TrajectoryId,
    pub conversation: String,
    pub is_arriving: bool,
    pub updated_at: i64,
    pub is_redacted: bool,
    source_id: String,
    digest: String,
}

impl TraceOfConversation {
    pub fn fingerprint(&self) -> i64 {
        trajectory_fingerprint(&self.source_id, &self.digest)
    }
}

pub struct JoinedConversation {
    pub id: TrajectoryId,
    pub conversation: String,
    pub source_id: String,
    pub joined_at: Option<i64>,
    pub worked_on: bool,
    pub is_redacted: bool,
}

/// Where a joined conversation's traces are.
pub struct Origin {
    pub run: String,
    /// How many have come since it was joined.
    pub later_traces: i64,
}

from_row!(Origin { run, later_traces });
from_row!(TraceOfConversation { id, conversation, is_arriving, updated_at, is_redacted, source_id, digest });
from_row!(JoinedConversation { id, conversation, source_id, joined_at, worked_on, is_redacted });

/// Of the run `$1`, and of the conversation `$2` unless that is NULL.
const CHOSEN: &str = "t.run_id = $1 AND t.format <> '' AND t.conversation = COALESCE($2, t.conversation)";

impl Conn {
    /// None once their run is deleted.
    pub async fn origin_of_conversation(&mut self, joined: TrajectoryId) -> Result<Option<Origin>> {
        let sql = format!(
            "SELECT k.name AS run, (SELECT COUNT(*) FROM {LATER_TRACES}) AS later_traces FROM trajectories t
             JOIN runs r ON r.id = t.run_id JOIN runs k ON k.id = r.conversations_of WHERE t.id = $1"
        );
        self.optional(&sql, params![joined]).await
    }

    pub async fn has_conversation_of_several(&mut self, run: RunId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM trajectories WHERE run_id = $1 AND conversation IS NOT NULL
                   GROUP BY conversation HAVING COUNT(*) > 1)";
        self.one(sql, params![run]).await
    }

    /// Those of a conversation stand together, in order.
    pub async fn traces_of_conversations(
        &mut self,
        run: RunId,
        conversation: Option<&str>,
    ) -> Result<Vec<TraceOfConversation>> {
        let sql = format!(
            "SELECT t.id, t.conversation, t.is_arriving, t.updated_at, NOT t.unredacted AS is_redacted, t.source_id, t.digest
             FROM trajectories t WHERE {CHOSEN} AND t.format <> '{JOINED_FORMAT}'
             ORDER BY MIN(t.id) OVER (PARTITION BY t.conversation), t.started_at NULLS LAST, t.id"
        );
        self.all(&sql, params![run, conversation.map(indexable).as_deref()]).await
    }

    pub async fn count_outside_conversations(&mut self, run: RunId) -> Result<i64> {
        let sql =
            "SELECT COUNT(*) FROM trajectories WHERE run_id = $1 AND format <> '' AND conversation IS NULL";
        self.one(sql, params![run]).await
    }

    /// The run that holds its joined conversations.
    pub async fn run_of_conversations(&mut self, run: RunId) -> Result<Option<StoredRun>> {
        self.optional("SELECT id, name, about, base_id FROM runs WHERE conversations_of = $1", params![run])
            .await
    }

    /// `run` is such a run.
    pub async fn joined_conversations(
        &mut self,
        run: RunId,
        conversation: Option<&str>,
    ) -> Result<Vec<JoinedConversation>> {
        let sql = format!(
            "SELECT t.id, t.conversation, t.source_id, t.joined_at, {WORKED_ON} AS worked_on, NOT t.unredacted AS is_redacted
             FROM trajectories t WHERE {CHOSEN} ORDER BY t.id"
        );
        self.all(&sql, params![run, conversation.map(indexable).as_deref()]).await
    }
}

impl Tx {
    pub async fn note_joined(&mut self, joined: TrajectoryId, time: i64) -> Result<()> {
        self.execute("UPDATE trajectories SET joined_at = $2 WHERE id = $1", params![joined, time])
            .await
            .map(drop)
    }

    /// On the run that holds the joined conversations `of` this one, if there is any.
    pub async fn note_lack_of_traces(&mut self, of: RunId, may_lack: bool) -> Result<()> {
        let sql = "UPDATE runs SET may_lack_traces = $2 WHERE conversations_of = $1";
        self.execute(sql, params![of, may_lack]).await.map(drop)
    }

    /// The caller holds the lock on arrivals. It has seen that the name is free, or is that run's.
    pub async fn ensure_run_of_conversations(&mut self, of: RunId, name: &str) -> Result<RunId> {
        let sql = "INSERT INTO runs (name, created_at, conversations_of) VALUES ($1, $2, $3)
                   ON CONFLICT (name) DO UPDATE SET conversations_of = $3 RETURNING id";
        let run = self.one(sql, params![name, now(), of]).await?;
        self.restrict_like(run, of).await.map(|()| run)
    }
}
