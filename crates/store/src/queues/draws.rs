//! What a queue has drawn from, and what has come of it.

use stepmark_model::{Candidate, Outcome, Result, ReviewState, RunId, TrajectoryId, WorklistId};

use crate::access::raised_suspicion;
use crate::db::{from_row, params};
use crate::jobs::unchecked_trajectories;
use crate::{Channel, Conn, Tx, Viewing, now};

from_row!(Candidate { trajectory = "trajectory_id", suspicion, flagged, probability });

/// Where one item of a queue or round stands, as far as the viewer may know.
pub struct Standing {
    pub trajectory: TrajectoryId,
    /// Whether all its reviews are in.
    pub complete: bool,
    pub review: ReviewState,
    pub verdict: Option<Outcome>,
}

/// How fast reviews are coming in.
pub struct Pace {
    /// Submitted in the past 24 hours.
    pub in_a_day: i64,
    /// The active time of each review that has one, the shortest first.
    pub active_ms: Vec<i64>,
}

impl Conn {
    pub async fn candidates(&mut self, worklist: WorklistId) -> Result<Vec<Candidate>> {
        let sql = "SELECT trajectory_id, suspicion, flagged, probability FROM candidates WHERE worklist_id = $1 ORDER BY trajectory_id";
        self.all(sql, params![worklist]).await
    }

    /// The queues that have drawn from the run.
    pub async fn queues_drawn_from(&mut self, run: RunId) -> Result<Vec<WorklistId>> {
        let sql = "SELECT w.id FROM worklists w WHERE EXISTS (SELECT 1 FROM candidates c JOIN trajectories t ON t.id = c.trajectory_id
                   WHERE c.worklist_id = w.id AND t.run_id = $1) ORDER BY w.id";
        self.all(sql, params![run]).await
    }

    /// The runs of those of its candidates that are still there.
    pub async fn runs_of_candidates(&mut self, worklist: WorklistId) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT r.name FROM candidates c JOIN trajectories t ON t.id = c.trajectory_id
                   JOIN runs r ON r.id = t.run_id WHERE c.worklist_id = $1";
        self.all(sql, params![worklist]).await
    }

    /// The screened trajectories that the queue has not looked at, with their suspicion. One that is sent live
    /// must have ended, and been quiet since `quiet_since`.
    pub async fn undrawn(
        &mut self,
        worklist: WorklistId,
        quiet_since: i64,
    ) -> Result<Vec<(TrajectoryId, f64)>> {
        let sql = format!("SELECT a.id, {} AS suspicion FROM trajectories a WHERE a.suspicion IS NOT NULL
                   AND NOT a.is_arriving AND (a.channel IS NULL OR a.channel <> $3 OR a.updated_at <= $2)
                   AND a.id NOT IN ({})
                   AND NOT EXISTS (SELECT 1 FROM candidates c WHERE c.worklist_id = $1 AND c.trajectory_id = a.id) ORDER BY a.id", raised_suspicion("TRUE"), unchecked_trajectories());
        self.pairs(["id", "suspicion"], &sql, params![worklist, quiet_since, &Channel::Live]).await
    }

    /// In the order in which they are handed out.
    pub async fn standings(&mut self, viewer: impl Viewing, worklist: WorklistId) -> Result<Vec<Standing>> {
        let sql = format!(
            "SELECT t.id, NOT EXISTS (SELECT 1 FROM slots s WHERE s.item_id = i.id AND NOT s.done) AS complete, t.review_state,
             COALESCE(t.verdict, 'unknown') AS verdict FROM items i JOIN {} t ON t.id = i.trajectory_id
             WHERE i.worklist_id = $2 AND i.gold_of IS NULL ORDER BY i.place, i.id",
            self.seen_trajectories(viewer).await?.table
        );
        let mut all = Vec::new();
        for row in self.rows(&sql, params![viewer, worklist]).await? {
            let (trajectory, complete, review) =
                (row.get("id")?, row.get("complete")?, row.keyed("review_state")?);
            let verdict = Some(row.keyed("verdict")?).filter(|outcome| *outcome != Outcome::Unknown);
            all.push(Standing { trajectory, complete, review, verdict });
        }
        Ok(all)
    }

    pub async fn pace(&mut self, worklist: WorklistId) -> Result<Pace> {
        let sql = "SELECT active_ms, submitted_at FROM reviews WHERE worklist_id = $1 AND revision > 0 ORDER BY active_ms";
        let reviews: Vec<(i64, i64)> =
            self.pairs(["active_ms", "submitted_at"], sql, params![worklist]).await?;
        let yesterday = now() - crate::DAY_MS;
        Ok(Pace {
            in_a_day: reviews.iter().filter(|(_, at)| *at > yesterday).count() as i64,
            active_ms: reviews.into_iter().map(|(ms, _)| ms).filter(|&ms| ms > 0).collect(),
        })
    }
}

impl Tx {
    pub async fn save_candidates(&mut self, worklist: WorklistId, candidates: &[Candidate]) -> Result<()> {
        let row = |each: &Candidate| {
            params![worklist, each.trajectory, each.suspicion, each.flagged, each.probability]
        };
        let sql = "INSERT INTO candidates (worklist_id, trajectory_id, suspicion, flagged, probability) VALUES {} ON CONFLICT (worklist_id, trajectory_id) DO UPDATE SET probability = excluded.probability";
        self.insert_all(sql, candidates.iter().map(row).collect()).await
    }
}
