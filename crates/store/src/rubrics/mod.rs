//! Rubrics and their versions.

mod checkpoints;

use stepmark_model::{Error, Result, Rubric, RubricId, RubricVersion, RubricVersionId};

use crate::db::{FromRow, Param, Row, params, to_json};
use crate::judges::IS_USED;
use crate::{Conn, Tx, now};

impl FromRow for RubricVersion {
    fn from_row(row: &Row) -> Result<Self> {
        let mut stored = RubricVersion {
            id: row.get("id")?,
            rubric_id: row.get("rubric_id")?,
            version: row.get("version")?,
            rubric: row.json("rubric")?,
        };
        stored.rubric.declare_roles(None);
        Ok(stored)
    }
}

/// The setting that deleting a rubric leaves.
pub(crate) const HIGHEST_RUBRIC_ID: &str = "highest_rubric_id";
const VERSION: &str = "SELECT id, rubric_id, version, rubric FROM rubric_versions";

impl Conn {
    async fn read_versions(&mut self, sql: &str, values: Vec<Param>) -> Result<Vec<RubricVersion>> {
        let mut versions: Vec<RubricVersion> = self.all(sql, values).await?;
        self.withhold_examples(versions.iter_mut().map(|version| &mut version.rubric).collect()).await?;
        Ok(versions)
    }

    /// Every version of every rubric: the oldest rubric first, and its newest version first.
    pub async fn rubric_versions(&mut self) -> Result<Vec<RubricVersion>> {
        self.read_versions(&format!("{VERSION} ORDER BY rubric_id, version DESC"), params![]).await
    }

    /// The newest version of the oldest rubric that is not archived.
    pub async fn default_rubric(&mut self) -> Result<RubricVersion> {
        let is_archived = "CAST(rubric_id AS TEXT) IN (SELECT key FROM archived WHERE kind = 'rubric')";
        let sql = format!("{VERSION} ORDER BY {is_archived}, rubric_id, version DESC LIMIT 1");
        self.read_versions(&sql, params![]).await?.pop().ok_or_else(Error::not_found)
    }

    pub async fn rubric_version(&mut self, id: RubricVersionId) -> Result<RubricVersion> {
        self.read_versions(&format!("{VERSION} WHERE id = $1"), params![id])
            .await?
            .pop()
            .ok_or_else(Error::not_found)
    }

    /// The ids of the rubrics that have submitted reviews, the first to have one first.
    pub async fn rubrics_by_first_use(&mut self) -> Result<Vec<RubricId>> {
        let sql = "SELECT v.rubric_id FROM reviews r JOIN rubric_versions v ON v.id = r.rubric_version_id
                   WHERE r.revision > 0 GROUP BY v.rubric_id ORDER BY MIN(r.id)";
        self.widened().all(sql, params![]).await
    }

    pub async fn rubric_versions_made_by(&mut self, time: i64) -> Result<Vec<RubricVersion>> {
        self.read_versions(
            &format!("{VERSION} WHERE created_at <= $1 ORDER BY rubric_id, version DESC"),
            params![time],
        )
        .await
    }

    /// Deleted rubrics count too, so that no id is used twice.
    pub(crate) async fn highest_rubric_id(&mut self) -> Result<RubricId> {
        let stored: RubricId =
            self.one("SELECT COALESCE(MAX(rubric_id), 0) FROM rubric_versions", params![]).await?;
        Ok(stored.max(self.setting(HIGHEST_RUBRIC_ID).await?.unwrap_or(RubricId(0))))
    }

    /// Whether any review, verdict, machine label, queue, round or judge in use points at the version.
    pub async fn rubric_version_in_use(&mut self, id: RubricVersionId) -> Result<bool> {
        let sql = format!(
            "SELECT EXISTS (SELECT 1 FROM reviews WHERE rubric_version_id = $1)
                       OR EXISTS (SELECT 1 FROM worklists WHERE rubric_version_id = $1)
            OR EXISTS (SELECT 1 FROM decisions WHERE rubric_version_id = $1)
                       OR EXISTS (SELECT 1 FROM machine_labels WHERE rubric_version_id = $1)
                       OR EXISTS (SELECT 1 FROM judges g WHERE rubric_version_id = $1 AND {IS_USED})"
        );
        self.widened().one(&sql, params![id]).await
    }
}

impl Tx {
    /// Adds the next version of a rubric or, with no `rubric_id`, the first of a new one.
    pub async fn insert_rubric_version(
        &mut self,
        rubric_id: Option<RubricId>,
        rubric: &Rubric,
    ) -> Result<RubricVersionId> {
        let sql = "INSERT INTO rubric_versions (rubric_id, version, rubric, created_at) VALUES (
                       $1,
                       (SELECT COALESCE(MAX(version), 0) + 1 FROM rubric_versions WHERE rubric_id = $1), $2, $3)
                   RETURNING id";
        let rubric_id = match rubric_id {
            Some(id) => id,
            None => RubricId(self.highest_rubric_id().await?.0 + 1),
        };
        let rubric = &self.with_withheld_examples(rubric.clone()).await?;
        self.one(sql, params![rubric_id, &to_json(rubric)?, now()]).await
    }

    pub async fn update_rubric_version(&mut self, id: RubricVersionId, rubric: &Rubric) -> Result<()> {
        let rubric = &self.with_withheld_examples(rubric.clone()).await?;
        self.execute("UPDATE rubric_versions SET rubric = $2 WHERE id = $1", params![id, &to_json(rubric)?])
            .await
            .map(drop)
    }
}
