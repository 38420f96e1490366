//! Jobs as leads see them, retry them and cancel them.

use stepmark_model::{JobId, Phrase, Progress, Result, RunId, WorklistId};

use super::enqueue::MAX_ATTEMPTS;
use super::{HAS_FAILED, IS_RUNNING, JobKind, ON_TRAJECTORY};
use crate::db::{Param, bind, from_row, params};
use crate::{Conn, Lock, Tx};

stepmark_model::keyed_enum! {
    pub enum JobState {
        Failed = "failed", "Failed", "失败";
        Running = "running", "Running", "进行中";
        Waiting = "waiting", "Waiting", "等待中";
        Cancelled = "cancelled", "Cancelled", "已取消";
    }
}

/// One job or, for those on trajectories that have not failed, all of a run's.
pub struct JobGroup {
    /// That of its first job.
    pub id: JobId,
    pub kind: JobKind,
    pub subject: i64,
    /// Set if it stands for a run's jobs.
    pub run_id: Option<RunId>,
    pub state: JobState,
    pub progress: Progress,
    pub attempts: i64,
    pub last_error: Option<Phrase>,
}

from_row!(JobGroup {
    id,
    kind: keyed,
    subject,
    run_id,
    state: keyed,
    progress: nested,
    attempts,
    last_error: json
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobSelection {
    /// With the others on its trajectory, if it is on one.
    Job(JobId),
    /// Those on its trajectories that have not failed.
    Run(RunId),
    AllFailed,
}

impl JobSelection {
    /// On the job `j`.
    fn condition(self, values: &mut Vec<Param>) -> String {
        match self {
            JobSelection::Job(id) => {
                let id = bind(values, id);
                format!(
                    "(j.id = {id} OR j.{ON_TRAJECTORY} AND j.subject IN (SELECT subject FROM jobs WHERE id = {id} AND {ON_TRAJECTORY}))"
                )
            }
            JobSelection::Run(run) => format!(
                "j.{ON_TRAJECTORY} AND NOT {HAS_FAILED} AND j.subject IN (SELECT id FROM trajectories WHERE run_id = {})",
                bind(values, run)
            ),
            JobSelection::AllFailed => format!("{HAS_FAILED} AND NOT j.cancelled"),
        }
    }
}

impl Conn {
    /// A condition on the job `j`, for a write, which is not narrowed by itself.
    fn job_is_within_reach(&self) -> String {
        format!("j.id IN ({})", self.within_reach("SELECT id FROM jobs"))
    }

    /// Failed jobs on trajectories are listed one by one, up to `limit`.
    pub async fn job_groups(&mut self, limit: i64) -> Result<Vec<JobGroup>> {
        let time = self.job_clock().await?;
        let state = format!(
            "CASE WHEN j.cancelled THEN 'cancelled' WHEN {HAS_FAILED} THEN 'failed' WHEN {IS_RUNNING} THEN 'running' ELSE 'waiting' END"
        );
        let one_by_one = |condition: &str| {
            format!(
                "SELECT id, kind, subject, CAST(NULL AS BIGINT) AS run_id, {state} AS state, done, total, attempts, last_error
                 FROM jobs j WHERE {condition} ORDER BY id LIMIT $2"
            )
        };
        let mut groups = self.all(&one_by_one(&format!("NOT {ON_TRAJECTORY}")), params![time, limit]).await?;
        let failed = format!(
            "id IN (SELECT MIN(id) FROM jobs j WHERE {ON_TRAJECTORY} AND {HAS_FAILED} GROUP BY subject)"
        );
        groups.extend(self.all(&one_by_one(&failed), params![time, limit]).await?);
        // Of two kinds, `index` is the lesser key and the greater work.
        let by_run = format!(
            "SELECT g.*, (SELECT COUNT(*) FROM trajectories WHERE run_id = g.run_id) AS total,
                 (SELECT COUNT(*) FROM trajectories WHERE run_id = g.run_id) - g.trajectories AS done
             FROM (SELECT MIN(j.id) AS id, MIN(j.kind) AS kind, MIN(j.subject) AS subject, t.run_id, MIN({state}) AS state,
                       COUNT(DISTINCT j.subject) AS trajectories, MAX(j.attempts) AS attempts, MAX(j.last_error) AS last_error
                   FROM jobs j JOIN trajectories t ON t.id = j.subject WHERE j.{ON_TRAJECTORY} AND NOT {HAS_FAILED}
                   GROUP BY t.run_id, j.cancelled) g"
        );
        groups.extend(self.all::<JobGroup>(&by_run, params![time]).await?);
        Ok(groups)
    }
}

impl Tx {
    /// Gives those that have failed or were cancelled a fresh start. Returns how many.
    pub async fn retry_jobs(&mut self, selection: JobSelection) -> Result<u64> {
        self.lock(Lock::Jobs).await?;
        let mut values = params![self.job_clock().await?];
        // Records may have arrived while a trajectory's job stood failed.
        let sql = format!(
            "UPDATE jobs AS j SET kind = CASE WHEN kind = 'screen' AND {HAS_FAILED} THEN 'index' ELSE kind END,
                 cancelled = FALSE, attempts = 0, max_attempts = {MAX_ATTEMPTS}, lease = NULL, due_at = 0, last_error = NULL
             WHERE kind <> 'import' AND (j.cancelled OR {HAS_FAILED}) AND {} AND {}", selection.condition(&mut values), self.job_is_within_reach()
        );
        self.execute(&sql, values).await
    }

    /// For a queue that keeps filling, since what made its draw fail may have passed. One that left no error
    /// may have killed the process, and waits for a lead.
    pub async fn retry_failed_draw(&mut self, queue: WorklistId) -> Result<()> {
        self.lock(Lock::Jobs).await?;
        let sql = format!(
            "UPDATE jobs AS j SET attempts = 0, max_attempts = {MAX_ATTEMPTS}, due_at = 0, batch = $3
             WHERE kind = 'draw' AND subject = $2 AND {HAS_FAILED} AND last_error IS NOT NULL AND NOT cancelled"
        );
        let time = self.job_clock().await?;
        self.execute(&sql, params![time, queue, self.batch]).await.map(drop)
    }

    /// They stay listed, since their work is still undone. Only an import that has ended goes, as nothing can resume it.
    /// Returns how many changed.
    pub async fn cancel_jobs(&mut self, selection: JobSelection) -> Result<u64> {
        self.lock(Lock::Jobs).await?;
        let mut values = params![self.job_clock().await?];
        let chosen = format!("{} AND {}", selection.condition(&mut values), self.job_is_within_reach());
        let sql = format!("DELETE FROM jobs AS j WHERE kind = 'import' AND {HAS_FAILED} AND {chosen}");
        let dismissed = self.execute(&sql, values.clone()).await?;
        let sql = format!(
            "UPDATE jobs AS j SET cancelled = TRUE WHERE NOT cancelled AND NOT {HAS_FAILED} AND {chosen}"
        );
        Ok(dismissed + self.execute(&sql, values).await?)
    }
}
