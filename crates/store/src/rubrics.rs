//! Rubrics and their versions.

use stepmark_model::{Result, Rubric, RubricVersion};

use crate::sql::{from_row, params, to_json};
use crate::{Conn, now};

from_row!(RubricVersion { id, rubric_id, version, rubric: json });
const VERSION: &str = "SELECT id, rubric_id, version, rubric FROM rubric_versions";

impl Conn {
    /// Every version of every rubric: the oldest rubric first, and its newest version first.
    pub async fn rubric_versions(&mut self) -> Result<Vec<RubricVersion>> {
        self.all(&format!("{VERSION} ORDER BY rubric_id, version DESC"), params![]).await
    }

    /// The oldest rubric's newest version.
    pub async fn default_rubric(&mut self) -> Result<RubricVersion> {
        self.one(&format!("{VERSION} ORDER BY rubric_id, version DESC LIMIT 1"), params![]).await
    }

    pub async fn rubric_version(&mut self, id: i64) -> Result<RubricVersion> {
        self.one(&format!("{VERSION} WHERE id = $1"), params![id]).await
    }

    /// Adds the next version of a rubric or, with no `rubric_id`, the first of a new one.
    pub async fn insert_rubric_version(&mut self, rubric_id: Option<i64>, rubric: &Rubric) -> Result<i64> {
        let sql = "INSERT INTO rubric_versions (rubric_id, version, rubric, created_at) VALUES (
                       COALESCE($1, (SELECT COALESCE(MAX(rubric_id), 0) + 1 FROM rubric_versions)),
                       (SELECT COALESCE(MAX(version), 0) + 1 FROM rubric_versions WHERE rubric_id = $1), $2, $3)
                   RETURNING id";
        self.one(sql, params![rubric_id, &to_json(rubric)?, now()]).await
    }

    pub async fn update_rubric_version(&mut self, id: i64, rubric: &Rubric) -> Result<()> {
        self.execute("UPDATE rubric_versions SET rubric = $2 WHERE id = $1", params![id, &to_json(rubric)?])
            .await
            .map(drop)
    }

    /// Whether any review, queue or round points at the version.
    pub async fn rubric_version_in_use(&mut self, id: i64) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM reviews WHERE rubric_version_id = $1)
                       OR EXISTS (SELECT 1 FROM worklists WHERE rubric_version_id = $1)";
        self.one(sql, params![id]).await
    }
}
