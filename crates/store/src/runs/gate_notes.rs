//! What an act would take away from runs' gates, and the notes that it leaves there.

use std::collections::BTreeMap;

use stepmark_model::{
    CaseId, DEFAULT_SUITE, GateNote, Phrase, Result, RunId, Stake, TaskKey, TrajectoryId, phrase,
};

use crate::db::{bind_list, from_row, params, to_json};
use crate::suites::suite_of;
use crate::{Conn, Made, Tx, now};

from_row!(GateNote { message: json, by = "actor", at = "created_at" });
from_row!(Stake { run_id, run, trajectories });

/// Of the notes that a case has left the regression suite.
pub fn case_topic(case: CaseId) -> String {
    format!("case {case}")
}

impl Conn {
    /// These trajectories, counted by run.
    pub async fn stakes(&mut self, trajectories: &[TrajectoryId]) -> Result<Vec<Stake>> {
        let mut by_run: BTreeMap<RunId, Stake> = BTreeMap::new();
        for ids in trajectories.chunks(200) {
            let mut values = Vec::new();
            let list = bind_list(&mut values, ids.iter().copied());
            let sql = format!(
                "SELECT r.id AS run_id, r.name AS run, COUNT(*) AS trajectories FROM trajectories t JOIN runs r ON r.id = t.run_id WHERE t.id IN {list} GROUP BY r.id, r.name"
            );
            for stake in self.all::<Stake>(&sql, values).await? {
                by_run
                    .entry(stake.run_id)
                    .and_modify(|known| known.trajectories += stake.trajectories)
                    .or_insert(stake);
            }
        }
        Ok(by_run.into_values().collect())
    }

    /// Whatever their outcomes, which may be hidden from whoever asks, and in any run.
    pub async fn trials_of_task(&mut self, key: &TaskKey) -> Result<Vec<TrajectoryId>> {
        let sql = format!(
            "SELECT t.id FROM trajectories t JOIN runs r ON r.id = t.run_id
             WHERE t.task = $2 AND {} = $1  ORDER BY t.id",
            suite_of()
        );
        self.widened().all(&sql, params![&key.suite, &key.task]).await
    }

    /// The trajectories that are in a suite or try a task of it. The gate holds those of no suite to its task ids too.
    pub async fn trials_held_to(&mut self, suite: &str) -> Result<Vec<TrajectoryId>> {
        let sql = format!(
            "SELECT t.id FROM trajectories t JOIN runs r ON r.id = t.run_id WHERE {suite_of} = $1 OR EXISTS
             (SELECT 1 FROM tasks k WHERE k.suite = $1 AND k.task = t.task AND {suite_of} IN (k.origin, '{DEFAULT_SUITE}')) ORDER BY t.id",
            suite_of = suite_of()
        );
        self.widened().all(&sql, params![suite]).await
    }

    /// The newest first.
    pub async fn gate_notes(&mut self, run: RunId) -> Result<Vec<GateNote>> {
        let closed_cases = self.made_out_of_reach(Made::Case).await?;
        let sql =
            "SELECT topic, message, actor, created_at FROM gate_notes WHERE run_id = $1 ORDER BY id DESC";
        let shown = |(topic, note): (String, GateNote)| {
            if !closed_cases.iter().any(|&case| topic == case_topic(CaseId(case))) {
                return note;
            }
            let message = phrase!(
                "A case that is not open to you left the regression suite.",
                "一个未对你开放的案例已移出回归任务集。"
            );
            GateNote { message, ..note }
        };
        Ok(self.all_by("topic", sql, params![run]).await?.into_iter().map(shown).collect())
    }
}

impl Tx {
    async fn insert_gate_note(
        &mut self,
        run: RunId,
        topic: &str,
        message: &Phrase,
        actor: &str,
    ) -> Result<()> {
        let sql =
            "INSERT INTO gate_notes (run_id, topic, message, actor, created_at) VALUES ($1, $2, $3, $4, $5)";
        self.execute(sql, params![run, topic, &to_json(message)?, actor, now()]).await.map(drop)
    }

    pub async fn forget_gate_notes(&mut self, topic: &str) -> Result<()> {
        self.execute("DELETE FROM gate_notes WHERE topic = $1", params![topic]).await.map(drop)
    }

    /// An act that takes a review or a check away from a run says so on its gate.
    /// Undoing the act takes the notes away again by their `topic`.
    pub async fn note_on_gates(
        &mut self,
        actor: &str,
        topic: &str,
        act: &Phrase,
        trajectories: &[TrajectoryId],
    ) -> Result<()> {
        let stakes = self.widened().stakes(trajectories).await?;
        for stake in stakes {
            let reach = phrase!(
                "Trajectories of this run that it concerned: {n}.",
                "涉及此运行的 {n} 条轨迹。",
                n = stake.trajectories
            );
            self.insert_gate_note(stake.run_id, topic, &Phrase::sentences([act, &reach]), actor).await?;
        }
        Ok(())
    }
}
