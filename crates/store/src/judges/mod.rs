//! Judges, what they have said, and the jobs that models do.

mod items;
mod judgements;
mod judgings;
mod leases;
mod sightings;

use stepmark_model::{
    Approval, Grader, GraderId, GraderKind, Judge, JudgeSetup, Keyed, Result, WorklistId, phrase,
};

use crate::Made;

pub use self::items::{ItemResult, ItemSelection};
pub use self::leases::{Budget, ClaimedItem, DueJudging};
pub use self::sightings::Sighting;
use crate::db::{Param, from_row, params, to_json};
use crate::{Conn, Tx, now};

/// Whether the judge `g` has been given a job, or has answers.
pub(crate) const IS_USED: &str = "(EXISTS (SELECT 1 FROM judgings w WHERE w.grader_id = g.grader_id)
    OR EXISTS (SELECT 1 FROM judgements j WHERE j.grader_id = g.grader_id))";

from_row!(JudgeSetup { endpoint = "endpoint_id", rubric_version = "rubric_version_id", criteria: json, instructions, sees_outcome, lang: keyed });
from_row!(Judge { id = "grader_id", family, name, number, model, setup: nested, approval: json, is_used, is_archived, created_at });

fn setup_values(id: GraderId, model: &str, setup: &JudgeSetup) -> Result<Vec<Param>> {
    let JudgeSetup { endpoint, rubric_version, criteria, instructions, sees_outcome, lang } = setup;
    Ok(params![
        id,
        model,
        *endpoint,
        *rubric_version,
        &to_json(criteria)?,
        instructions,
        *sees_outcome,
        lang.key()
    ])
}

impl Conn {
    /// Every version: the newest judge first, and its newest version first.
    pub async fn judges(&mut self) -> Result<Vec<Judge>> {
        let sql = format!(
            "SELECT g.*, r.name, {IS_USED} AS is_used,
             CAST(g.grader_id AS TEXT) IN (SELECT key FROM archived WHERE kind = 'grader') AS is_archived
             FROM judges g JOIN graders r ON r.id = g.grader_id ORDER BY g.family DESC, g.number DESC"
        );
        let mut judges: Vec<Judge> = self.widened().all(&sql, params![]).await?;
        let closed = self.made_out_of_reach(Made::Approval).await?;
        for approval in judges
            .iter_mut()
            .filter(|judge| closed.contains(&judge.id.0))
            .filter_map(|judge| judge.approval.as_mut())
        {
            approval.figures = phrase!(
                "Its figures rest on a run that is not open to you.",
                "其数字依据了未对你开放的运行。"
            );
        }
        Ok(judges)
    }

    /// Nothing if that grader is no judge.
    pub async fn judge(&mut self, id: GraderId) -> Result<Option<Judge>> {
        Ok(self.judges().await?.into_iter().find(|judge| judge.id == id))
    }

    /// The judge whose answers the queue shows.
    pub async fn suggesting_judge(&mut self, queue: WorklistId) -> Result<Option<GraderId>> {
        self.one("SELECT suggests FROM worklists WHERE id = $1", params![queue]).await
    }
}

impl Tx {
    /// The version after `newest`, or a new judge's first. The caller has seen that the name is free.
    pub async fn insert_judge(
        &mut self,
        name: &str,
        newest: Option<&Judge>,
        model: &str,
        setup: &JudgeSetup,
    ) -> Result<GraderId> {
        let number = newest.map_or(1, |newest| newest.number + 1);
        let grader = Grader { name: name.to_owned(), version: format!("v{number}"), kind: GraderKind::Model };
        let id = self.grader_id(&grader).await?;
        let sql = "INSERT INTO judges (grader_id, model, endpoint_id, rubric_version_id, criteria, instructions, sees_outcome, lang,
                   family, number, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
        let more = params![newest.map_or(id, |newest| newest.family), number, now()];
        self.execute(sql, [setup_values(id, model, setup)?, more].concat()).await.map(|_| id)
    }

    pub async fn update_judge(&mut self, id: GraderId, model: &str, setup: &JudgeSetup) -> Result<()> {
        let sql = "UPDATE judges SET model = $2, endpoint_id = $3, rubric_version_id = $4, criteria = $5, instructions = $6,
                   sees_outcome = $7, lang = $8 WHERE grader_id = $1";
        self.execute(sql, setup_values(id, model, setup)?).await.map(drop)
    }

    /// With all its versions.
    pub async fn rename_judge(&mut self, family: GraderId, name: &str) -> Result<()> {
        let sql = "UPDATE graders SET name = $2 WHERE id IN (SELECT grader_id FROM judges WHERE family = $1)";
        self.execute(sql, params![family, name]).await.map(drop)
    }

    pub async fn set_approval(&mut self, id: GraderId, approval: Option<&Approval>) -> Result<()> {
        let approval = approval.map(to_json).transpose()?;
        self.execute("UPDATE judges SET approval = $2 WHERE grader_id = $1", params![id, &approval])
            .await
            .map(drop)
    }

    pub async fn set_suggesting_judge(&mut self, queue: WorklistId, judge: Option<GraderId>) -> Result<()> {
        self.execute("UPDATE worklists SET suggests = $2 WHERE id = $1", params![queue, judge])
            .await
            .map(drop)
    }
}
