//! What ranking a suite rests on, and what it stores.

use serde_json::Value;
use stepmark_model::{Flag, Outcome, Result, RunId, TaskKey, TrajectoryId, TriedTask, WorklistId};

use crate::access::withheld_from_someone;
use crate::db::{bind_list, from_row, params, to_json};
use crate::runs::BLAMES_ENVIRONMENT;
use crate::suites::{statement_of, suite_of};
use crate::{Conn, Tx, Viewing};

/// People's verdict, or else code's. A judge's is left out, since it raises suspicion itself, and so is
/// a failure of the environment, which says nothing of the agent.
fn known_outcome() -> String {
    let outcome = "COALESCE(t.verdict, t.code_outcome, 'unknown')";
    format!("(CASE WHEN {outcome} = 'failed' AND {BLAMES_ENVIRONMENT} THEN 'unknown' ELSE {outcome} END)")
}

/// Sums over a run's screened trajectories in one suite. They change when anything that ranking reads does.
#[derive(Debug)]
pub struct RunTotals {
    pub suite: String,
    pub run_id: RunId,
    pub screenings: i64,
    pub passed: i64,
    pub failed: i64,
    pub withheld: i64,
}

pub struct StoredRanking {
    pub id: i64,
    pub suite: String,
    pub made_from: String,
    pub model_check: Value,
}

pub struct RankedRow {
    pub id: TrajectoryId,
    pub run_id: RunId,
    pub suite: String,
    pub task: Option<String>,
    pub statement: Option<String>,
    pub conversation: Option<String>,
    pub outcome: Outcome,
    /// Someone is yet to review it without knowing its outcome.
    pub is_withheld: bool,
    pub suspicion: f64,
    pub is_ranked: bool,
    pub times_screened: i64,
}

impl RankedRow {
    pub fn tried_task(&self) -> Option<TriedTask> {
        let key = TaskKey { suite: self.suite.clone(), task: self.task.clone()? };
        Some(TriedTask { key, statement: self.statement.clone() })
    }
}

pub struct KnownOutcome {
    pub id: TrajectoryId,
    pub task: Option<String>,
    pub conversation: Option<String>,
    pub failed: bool,
    pub suspicion: f64,
    pub steps: i64,
}

/// Whose outcomes to hold against their suspicion.
#[derive(Clone, Copy)]
pub enum Measured {
    OfRun(RunId),
    /// With their suspicion as it was at the draw.
    OfCandidates(WorklistId),
}

pub struct Rescored {
    pub id: TrajectoryId,
    /// Those of the rules that ranking raises.
    pub flags: Vec<Flag>,
    pub suspicion: f64,
    pub is_ranked: bool,
    pub times_screened: i64,
}

from_row!(RunTotals { suite, run_id, screenings, passed, failed, withheld });
from_row!(StoredRanking { id, suite, made_from, model_check: json });
from_row!(RankedRow {
    id,
    run_id,
    suite,
    task,
    statement,
    conversation,
    outcome: keyed,
    is_withheld,
    suspicion,
    is_ranked,
    times_screened
});
from_row!(KnownOutcome { id, task, conversation, failed, suspicion, steps });

impl Conn {
    /// By suite, then by run.
    pub async fn run_totals(&mut self) -> Result<Vec<RunTotals>> {
        let outcome = known_outcome();
        // Squares, so that two changes seldom cancel out.
        let sum_where = |condition: String| {
            format!(
                "CAST(SUM(CASE WHEN {condition} THEN 1 + (t.id % 1000003) * (t.id % 1000003) % 999983 ELSE 0 END) AS BIGINT)"
            )
        };
        let sql = format!(
            "SELECT {} AS suite, t.run_id, CAST(SUM(1 + t.times_screened) AS BIGINT) AS screenings,
             {} AS passed, {} AS failed, {} AS withheld
             FROM trajectories t JOIN runs r ON r.id = t.run_id WHERE t.suspicion IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2",
            suite_of(),
            sum_where(format!("{outcome} = 'passed'")),
            sum_where(format!("{outcome} = 'failed'")),
            sum_where(format!("t.id IN ({})", withheld_from_someone())),
        );
        self.all(&sql, params![]).await
    }

    pub async fn approved_judgement_count(&mut self) -> Result<i64> {
        let sql = "SELECT COUNT(*) FROM judges g JOIN judgements j ON j.grader_id = g.grader_id WHERE g.approval IS NOT NULL";
        self.one(sql, params![]).await
    }

    pub async fn rankings(&mut self) -> Result<Vec<StoredRanking>> {
        self.all("SELECT id, suite, made_from, model_check FROM rankings ORDER BY id", params![]).await
    }

    /// The run's latest screened trajectories in the suite, the newest first.
    pub async fn ranked_rows(&mut self, suite: &str, run: RunId, limit: usize) -> Result<Vec<RankedRow>> {
        let outcome = known_outcome();
        let sql = format!(
            "SELECT t.id, t.run_id, {suite_of} AS suite, t.task, {} AS statement, t.conversation, {outcome} AS outcome,
             t.id IN ({}) AS is_withheld, t.suspicion, s.is_ranked, t.times_screened
             FROM trajectories t JOIN runs r ON r.id = t.run_id JOIN screenings s ON s.trajectory_id = t.id
             WHERE t.run_id = $2 AND {suite_of} = $1 AND t.suspicion IS NOT NULL ORDER BY t.id DESC LIMIT {limit}",
            statement_of(),
            withheld_from_someone(),
            suite_of = suite_of(),
        );
        self.all(&sql, params![suite, run]).await
    }

    /// The latest of those whose outcome the viewer may see. Their suspicion may be hidden, so it is only for summing up.
    pub async fn known_outcomes(
        &mut self,
        viewer: impl Viewing,
        of: Measured,
        limit: usize,
    ) -> Result<Vec<KnownOutcome>> {
        let outcome = known_outcome();
        let (scored, condition, id) = match of {
            Measured::OfRun(run) => {
                ("trajectories c ON c.id = t.id", "t.run_id = $2 AND NOT t.hides_models", run.0)
            }
            Measured::OfCandidates(queue) => {
                ("candidates c ON c.trajectory_id = t.id", "c.worklist_id = $2", queue.0)
            }
        };
        let sql = format!(
            "SELECT t.id, t.task, t.conversation, {outcome} = 'failed' AS failed, c.suspicion, COALESCE(t.steps, 0) AS steps
             FROM {} t JOIN {scored} WHERE {condition} AND c.suspicion IS NOT NULL AND {outcome} <> 'unknown'
             ORDER BY t.id DESC LIMIT {limit}",
            self.seen_trajectories(viewer).await?.table
        );
        self.all(&sql, params![viewer, id]).await
    }
}

impl Tx {
    /// The id of the suite's ranking, which is made if there is none.
    pub async fn ranking_of(&mut self, suite: &str) -> Result<i64> {
        let sql = "INSERT INTO rankings (suite) VALUES ($1) ON CONFLICT (suite) DO UPDATE SET suite = $1 RETURNING id";
        self.one(sql, params![suite]).await
    }

    pub async fn save_ranking(&mut self, id: i64, made_from: &str, model_check: &Value) -> Result<()> {
        let sql = "UPDATE rankings SET made_from = $2, model_check = $3 WHERE id = $1";
        self.execute(sql, params![id, made_from, &to_json(model_check)?]).await.map(drop)
    }

    pub async fn delete_ranking(&mut self, id: i64) -> Result<()> {
        self.execute("DELETE FROM rankings WHERE id = $1", params![id]).await.map(drop)
    }

    /// The flags of `rules` give way to the new ones, unless it has been screened since, which makes ranking due again.
    pub async fn save_rescored(&mut self, rescored: &Rescored, rules: &[&str]) -> Result<()> {
        let Rescored { id, flags, suspicion, is_ranked, times_screened } = rescored;
        if self
            .execute(
                "UPDATE trajectories SET suspicion = $2 WHERE id = $1 AND times_screened = $3",
                params![*id, *suspicion, *times_screened],
            )
            .await?
            == 0
        {
            return Ok(());
        }
        self.execute(
            "UPDATE screenings SET is_ranked = $2 WHERE trajectory_id = $1",
            params![*id, *is_ranked],
        )
        .await?;
        let mut values = params![*id];
        let rules = bind_list(&mut values, rules.iter().copied());
        self.execute(&format!("DELETE FROM flags WHERE trajectory_id = $1 AND rule IN {rules}"), values)
            .await?;
        self.insert_flags(*id, flags).await
    }

    pub async fn name_base(&mut self, run: RunId, base: Option<RunId>) -> Result<()> {
        self.execute("UPDATE runs SET base_id = $2 WHERE id = $1", params![run, base]).await.map(drop)
    }
}
