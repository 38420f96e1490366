//! What is withheld from a viewer, who is `$1` in every statement here.

use stepmark_model::{Hidden, Result};

use crate::Conn;
use crate::db::{from_row, params};

/// The items that the viewer may yet review, in queues and rounds that hide something until they have.
/// `CROSS JOIN` keeps SQLite from starting with every item.
const VEILS: &str = "SELECT i.trajectory_id, w.hides_outcome OR w.hides_future AND i.point_count = 0 AS hides_outcome, w.hides_models,
    w.hides_future AND COALESCE(v.confirmed, 0) < i.point_count AS hides_future,
    i.decision_points, COALESCE(v.confirmed, 0) AS confirmed
    FROM worklist_reviewers m CROSS JOIN worklists w CROSS JOIN items i
    LEFT JOIN reviews v ON v.trajectory_id = i.trajectory_id AND v.reviewer_id = m.user_id AND v.worklist_id = w.id
    WHERE w.id = m.worklist_id AND i.worklist_id = w.id AND m.user_id = $1 AND (w.hides_outcome OR w.hides_models OR w.hides_future) AND w.revealed_at IS NULL
    AND COALESCE(v.revision, 0) = 0
    AND EXISTS (SELECT 1 FROM slots s WHERE s.item_id = i.id AND NOT s.done AND (i.gold_of IS NULL OR s.reviewer_id = m.user_id))
    AND NOT EXISTS (SELECT 1 FROM skips k WHERE k.item_id = i.id AND k.reviewer_id = m.user_id)";

/// The trajectories on which other people's reviews, verdicts and comments are withheld from the viewer.
pub(crate) fn blind_to_viewer() -> String {
    format!(
        "SELECT i.trajectory_id FROM items i JOIN worklist_reviewers m ON m.worklist_id = i.worklist_id
         WHERE i.blind AND m.user_id = $1 UNION ALL SELECT trajectory_id FROM ({VEILS}) veils
         UNION ALL SELECT i.trajectory_id FROM slots s JOIN items i ON i.id = s.item_id
         WHERE s.reviewer_id = $1 AND NOT s.done AND i.gold_of IS NOT NULL"
    )
}

/// The table of trajectories as the viewer may see it. Lists read this and never the table itself,
/// so that no filter or order gives away what a row does not show. Feedback that waits for its
/// trace has no format yet, and is left out.
fn masked_trajectories() -> String {
    let unless = |hidden: &str, columns: &[&str]| {
        let masked = |column| format!("CASE WHEN h.{hidden} = 1 THEN NULL ELSE a.{column} END AS {column}");
        columns.iter().map(masked).collect::<Vec<_>>().join(", ")
    };
    let any = |condition: &str| format!("MAX(CASE WHEN {condition} THEN 1 ELSE 0 END)");
    format!(
        "(SELECT a.id, a.run_id, a.suite, a.format, a.task, a.statement, a.task_order, a.trial, a.title, a.started_at, a.created_at, a.conversation,
          {}, {}, {},
          CASE WHEN b.trajectory_id IS NULL THEN a.verdict END AS verdict,
          CASE WHEN b.trajectory_id IS NULL THEN a.checkpoint_credit END AS checkpoint_credit,
          CASE WHEN b.trajectory_id IS NULL THEN a.blames_environment END AS blames_environment,
          CASE WHEN b.trajectory_id IS NULL THEN a.review_state ELSE 'in_progress' END AS review_state,
          COALESCE(h.outcome, 0) = 1 AS hides_outcome, COALESCE(h.models, 0) = 1 AS hides_models,
          COALESCE(h.future, 0) = 1 AS hides_future, COALESCE(h.outcome + h.models, 0) > 0 AS hides_any
          FROM trajectories a
          LEFT JOIN (SELECT DISTINCT trajectory_id FROM ({}) blind) b ON b.trajectory_id = a.id
          LEFT JOIN (SELECT trajectory_id, {} AS outcome, {} AS models, {} AS future FROM ({VEILS}) veils
                     GROUP BY trajectory_id) h ON h.trajectory_id = a.id
          WHERE a.format <> '')",
        unless("outcome", &["reward", "code_outcome", "suspicion", "stopped_by_environment"]),
        unless("models", &["model"]),
        unless("future", &["steps", "errors", "other_errors", "tokens", "cost_usd", "duration_ms", "damaged"]),
        blind_to_viewer(),
        any("hides_outcome OR hides_future"),
        any("hides_models"),
        any("hides_future"),
    )
}

pub(crate) fn seen(is_plain: bool) -> String {
    let plain = "(SELECT a.*, FALSE AS hides_outcome, FALSE AS hides_models, FALSE AS hides_future, FALSE AS hides_any
                  FROM trajectories a WHERE a.format <> '')";
    if is_plain { plain.to_owned() } else { masked_trajectories() }
}

/// What one queue or round withholds of a trajectory.
pub struct Veil {
    pub trajectory: i64,
    pub hides: Hidden,
    pub decision_points: Option<Vec<String>>,
    pub confirmed: i64,
}

from_row!(Hidden { outcome = "hides_outcome", models = "hides_models", future = "hides_future" });
from_row!(Veil { trajectory = "trajectory_id", hides: nested, decision_points: json, confirmed });

impl Conn {
    /// [`masked_trajectories`] or, if nothing is withheld from the viewer, the same columns in a form that indexes serve.
    pub(crate) async fn seen_trajectories(&mut self, viewer: Option<i64>) -> Result<String> {
        Ok(seen(!self.hides_anything(viewer).await?))
    }

    pub(crate) async fn hides_anything(&mut self, viewer: Option<i64>) -> Result<bool> {
        Ok(viewer.is_some()
            && self.one(&format!("SELECT EXISTS ({})", blind_to_viewer()), params![viewer]).await?)
    }

    /// Of one trajectory, or of all.
    pub async fn veils(&mut self, viewer: Option<i64>, trajectory: Option<i64>) -> Result<Vec<Veil>> {
        let mut veils: Vec<Veil> = match trajectory {
            Some(id) => self.all(&format!("{VEILS} AND i.trajectory_id = $2"), params![viewer, id]).await?,
            None => self.all(VEILS, params![viewer]).await?,
        };
        veils.retain(|veil| veil.hides.any());
        Ok(veils)
    }

    pub async fn blind_to(&mut self, viewer: Option<i64>) -> Result<Vec<i64>> {
        self.all(&blind_to_viewer(), params![viewer]).await
    }

    pub async fn is_blind_to(&mut self, viewer: i64, trajectory: i64) -> Result<bool> {
        self.one(&format!("SELECT $2 IN ({})", blind_to_viewer()), params![viewer, trajectory]).await
    }
}
