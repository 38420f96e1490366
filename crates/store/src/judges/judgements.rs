//! What judges have made of trajectories.

use std::collections::HashSet;

use stepmark_model::{GraderId, Judgement, Keyed, Result, RunId, TrajectoryId};

use crate::db::{bind, bind_list, from_row, params, to_json};
use crate::{Conn, Tx, Viewing};

from_row!(Judgement {
    judge = "grader_id",
    trajectory = "trajectory_id",
    extent,
    outcome: keyed,
    finds_fault,
    can_decide,
    is_unsure,
    is_example,
    wrong_step,
    left_out: json
});

impl Conn {
    /// Of one judge or of one trajectory, as far as the viewer may see them.
    pub async fn judgements(
        &mut self,
        viewer: impl Viewing,
        judge: Option<GraderId>,
        trajectory: Option<TrajectoryId>,
    ) -> Result<Vec<Judgement>> {
        let is_visible = self.rules(viewer).await?.judges_answer_is_visible("j.trajectory_id", "j.grader_id");
        let (mut sql, mut values) =
            (format!("SELECT j.* FROM judgements j WHERE {is_visible}"), params![viewer]);
        sql.extend(judge.map(|id| format!(" AND j.grader_id = {}", bind(&mut values, id))));
        sql.extend(trajectory.map(|id| format!(" AND j.trajectory_id = {}", bind(&mut values, id))));
        self.all(&format!("{sql} ORDER BY j.trajectory_id, j.grader_id DESC"), values).await
    }

    /// Each judge with the name of each run that it has judged anything of, the newest run first.
    pub async fn judged_runs(&mut self, viewer: impl Viewing) -> Result<Vec<(GraderId, String)>> {
        let sql = format!(
            "SELECT DISTINCT j.grader_id, r.id, r.name FROM judgements j JOIN trajectories t ON t.id = j.trajectory_id
             JOIN runs r ON r.id = t.run_id WHERE CAST($1 AS BIGINT) IS NULL OR {} ORDER BY r.id DESC",
            self.rules(viewer).await?.run_is_visible("r.id")
        );
        self.pairs(["grader_id", "name"], &sql, params![viewer]).await
    }

    /// Nothing if it is gone, or hidden from the viewer.
    pub async fn visible_run_name(&mut self, viewer: impl Viewing, run: RunId) -> Result<Option<String>> {
        let is_visible = self.rules(viewer).await?.run_is_visible("$2");
        let sql =
            format!("SELECT name FROM runs WHERE id = $2 AND (CAST($1 AS BIGINT) IS NULL OR {is_visible})");
        self.optional(&sql, params![viewer, run]).await
    }

    /// The trajectories on which no model's answer is shown to the viewer, even a lead.
    pub async fn kept_from_models(&mut self, viewer: impl Viewing) -> Result<HashSet<TrajectoryId>> {
        let sql = self.rules(viewer).await?.kept_from_models();
        Ok(self.all(&sql, params![viewer]).await?.into_iter().collect())
    }

    /// The trajectories with a submitted review under any version of the judge's rubric, whoever may see it.
    pub async fn reviewed_for(&mut self, judge: GraderId) -> Result<Vec<TrajectoryId>> {
        let sql = "SELECT DISTINCT v.trajectory_id FROM judges g JOIN rubric_versions asked ON asked.id = g.rubric_version_id
                   JOIN rubric_versions own ON own.rubric_id = asked.rubric_id JOIN reviews v ON v.rubric_version_id = own.id
                   WHERE g.grader_id = $1 AND v.revision > 0 AND NOT v.gold ORDER BY 1";
        self.all(sql, params![judge]).await
    }

    /// Those that a lead decided in a round on an earlier version of the judge's rubric. Its wording came of them.
    pub async fn discussed_before(&mut self, judge: GraderId) -> Result<Vec<TrajectoryId>> {
        let sql = "SELECT DISTINCT d.trajectory_id FROM judges g JOIN rubric_versions asked ON asked.id = g.rubric_version_id
                   JOIN rubric_versions own ON own.rubric_id = asked.rubric_id AND own.version < asked.version
                   JOIN decisions d ON d.rubric_version_id = own.id JOIN worklists w ON w.id = d.worklist_id
                   WHERE g.grader_id = $1 AND w.kind = 'round' AND d.created_at <= asked.created_at";
        self.all(sql, params![judge]).await
    }

    /// The trajectories that it has answered, or that a call has failed on.
    pub async fn put_to_judge(&mut self, judge: GraderId) -> Result<HashSet<TrajectoryId>> {
        let sql = "SELECT trajectory_id FROM judgements WHERE grader_id = $1 UNION ALL
                   SELECT i.trajectory_id FROM judging_items i JOIN judgings w ON w.id = i.judging_id
                   WHERE w.grader_id = $1 AND i.status = 'failed' AND i.trajectory_id IS NOT NULL";
        Ok(self.widened().all(sql, params![judge]).await?.into_iter().collect())
    }

    /// Whether the viewer is yet to review it in a round, or in a queue that shows no suggestion.
    pub async fn is_awaited_unaided(&mut self, viewer: impl Viewing, id: TrajectoryId) -> Result<bool> {
        let sql = format!("SELECT EXISTS ({})", crate::access::awaited_unaided());
        self.one(&sql, params![viewer, id]).await
    }

    /// Those whose outcome is the judge's, if it is approved.
    pub async fn left_to_judge(&mut self, judge: GraderId) -> Result<Vec<TrajectoryId>> {
        let sql = format!(
            "SELECT a.id FROM judgements j JOIN trajectories a ON a.id = j.trajectory_id
             WHERE j.grader_id = $1 AND a.verdict IS NULL AND {}",
            crate::access::JUDGEMENT_CAN_DECIDE
        );
        self.all(&sql, params![judge]).await
    }

    pub async fn model_reply(&mut self, prompt_hash: &str) -> Result<Option<String>> {
        self.optional("SELECT reply FROM model_replies WHERE prompt_hash = $1", params![prompt_hash]).await
    }
}

impl Tx {
    pub async fn save_judgement(&mut self, judgement: &Judgement) -> Result<()> {
        let Judgement { judge, trajectory, extent, outcome, wrong_step, left_out, .. } = judgement;
        let Judgement { finds_fault, can_decide, is_unsure, is_example, .. } = *judgement;
        let sql = "INSERT INTO judgements (grader_id, trajectory_id, extent, outcome, wrong_step, left_out, finds_fault, can_decide, is_unsure, is_example)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (trajectory_id, grader_id) DO UPDATE SET
                   outcome = $4, wrong_step = $5, left_out = $6, finds_fault = $7, can_decide = $8, is_unsure = judgements.is_unsure OR $9";
        let values = params![*judge, *trajectory, *extent, outcome.key(), wrong_step, &to_json(left_out)?];
        self.execute(sql, [values, params![finds_fault, can_decide, is_unsure, is_example]].concat())
            .await
            .map(drop)
    }

    /// Unless the trajectory has changed since it was read, as by redaction.
    pub async fn save_model_reply(
        &mut self,
        prompt_hash: &str,
        trajectory: TrajectoryId,
        revision: i64,
        reply: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO model_replies (prompt_hash, trajectory_id, reply) SELECT $1, id, $4 FROM trajectories
                   WHERE id = $2 AND revision = $3 ON CONFLICT DO NOTHING";
        self.execute(sql, params![prompt_hash, trajectory, revision, reply]).await.map(drop)
    }

    /// What a model said of a trajectory that has gained or lost content since was said of another. For up to a few hundred.
    pub(crate) async fn forget_outgrown_answers(&mut self, trajectories: &[TrajectoryId]) -> Result<()> {
        let mut values = Vec::new();
        let list = bind_list(&mut values, trajectories.iter().copied());
        let outgrown = format!(
            "trajectory_id IN {list} AND extent <> (SELECT t.extent FROM trajectories t WHERE t.id = trajectory_id)"
        );
        for sql in [
            format!(
                "DELETE FROM machine_labels WHERE trajectory_id IN {list}
                 AND (trajectory_id, grader_id) IN (SELECT trajectory_id, grader_id FROM judgements WHERE {outgrown})"
            ),
            format!("DELETE FROM judgements WHERE {outgrown}"),
            format!(
                "UPDATE judging_items SET status = 'failed', failure = 'changed', state = 'not_answered', value = '', note = '', quotes = '[]'
                 WHERE status = 'done' AND {outgrown}"
            ),
        ] {
            self.execute(&sql, values.clone()).await?;
        }
        Ok(())
    }
}
