//! Leads' verdicts on questions that reviewers answered differently.

use stepmark_model::{Answer, Decision, Difference, Keyed, Result};

use crate::reviews::{ANSWER, answer_row};
use crate::sql::{bind_list, from_row, params};
use crate::veils::blind_to_viewer;
use crate::{Conn, now};

from_row!(Decision { trajectory, worklist, rubric_version, answer, why: keyed, by });

impl Conn {
    pub async fn insert_decision(
        &mut self,
        worklist: i64,
        trajectory: i64,
        by: i64,
        why: Difference,
        answer: &Answer,
    ) -> Result<()> {
        let sql = format!(
            "INSERT INTO decisions (trajectory_id, worklist_id, decided_by, why, created_at, {ANSWER}) VALUES {{}}"
        );
        self.insert_all(&sql, vec![answer_row(params![trajectory, worklist, by, why.key(), now()], answer)?])
            .await
    }

    /// The oldest first, less those on a trajectory that the viewer is to grade blind.
    pub async fn visible_decisions(
        &mut self,
        viewer: Option<i64>,
        trajectories: &[i64],
    ) -> Result<Vec<Decision>> {
        let mut all = Vec::new();
        for ids in trajectories.chunks(200) {
            let mut values = params![viewer];
            let list = bind_list(&mut values, ids.iter().copied());
            let sql = format!(
                "SELECT d.trajectory_id, d.worklist_id, w.rubric_version_id, {ANSWER}, d.why, u.name
                 FROM decisions d JOIN users u ON u.id = d.decided_by JOIN worklists w ON w.id = d.worklist_id
                 WHERE d.trajectory_id IN {list} AND d.trajectory_id NOT IN ({}) ORDER BY d.id",
                blind_to_viewer()
            );
            all.extend(self.all::<Decision>(&sql, values).await?);
        }
        Ok(all)
    }
}
