//! Leads' verdicts on questions that reviewers answered differently.

use stepmark_model::{Adjudication, Decision, Keyed, Result, ReviewKey, TrajectoryId, UserId};

use super::{ANSWER, answer_row};
use crate::db::{bind_list, from_row, params};
use crate::{Conn, Tx, Viewing, now};

from_row!(Decision { trajectory = "trajectory_id", rubric_version = "rubric_version_id", answer: nested, why: keyed, by = "name" });

impl Conn {
    /// The oldest first, less those on a trajectory that the viewer is to grade blind.
    pub async fn visible_decisions(
        &mut self,
        viewer: impl Viewing,
        trajectories: &[TrajectoryId],
    ) -> Result<Vec<Decision>> {
        let mut all = Vec::new();
        for ids in trajectories.chunks(200) {
            let mut values = params![viewer];
            let list = bind_list(&mut values, ids.iter().copied());
            let sql = format!(
                "SELECT d.trajectory_id, d.rubric_version_id, {ANSWER}, d.why, u.name
                 FROM decisions d JOIN users u ON u.id = d.decided_by
                 WHERE d.trajectory_id IN {list} AND d.trajectory_id NOT IN ({}) ORDER BY d.id",
                self.rules(viewer).await?.among(&list).blind()
            );
            all.extend(self.all::<Decision>(&sql, values).await?);
        }
        Ok(all)
    }
}

impl Tx {
    pub async fn insert_decision(
        &mut self,
        key: ReviewKey,
        by: UserId,
        Adjudication { answer, why }: &Adjudication,
    ) -> Result<()> {
        let sql = format!(
            "INSERT INTO decisions (trajectory_id, rubric_version_id, worklist_id, decided_by, why, created_at, {ANSWER}) VALUES {{}}"
        );
        self.insert_all(
            &sql,
            vec![answer_row(
                params![key.trajectory, key.rubric_version, key.worklist, by, why.key(), now()],
                answer,
            )?],
        )
        .await
    }
}
