//! The table of trajectories as a viewer may see it. Lists read this and never the table itself,
//! so that no filter or order gives away what a row does not show.

use super::rules::{blind_to_viewer, hidden_from_viewer};

/// Feedback that waits for its trace has no format yet, and is left out.
const HAS_ARRIVED: &str = "a.format <> ''";

/// What is hidden is NULL, or an empty text. It is right only for trajectories whose `trajectory_id` meets `among`.
pub(super) fn masked_trajectories(among: &str) -> String {
    let unless = |condition: &str, columns: &[&str]| {
        let masked = |column| format!("CASE WHEN {condition} THEN NULL ELSE a.{column} END AS {column}");
        columns.iter().map(masked).collect::<Vec<_>>().join(", ")
    };
    let masked = [
        unless("h.hides_outcome", &["reward", "code_outcome", "stopped_by_environment"]),
        unless("h.hides_suspicion", &["suspicion"]),
        unless("h.hides_models", &["model"]),
        unless(
            "h.hides_future",
            &["steps", "errors", "other_errors", "tokens", "cost_usd", "duration_ms", "damaged"],
        ),
        unless("b.trajectory_id IS NOT NULL", &["verdict", "checkpoint_credit", "blames_environment"]),
    ];
    format!(
        "(SELECT a.id, a.run_id, a.suite, a.task, a.statement, a.task_order, a.trial, a.started_at, a.created_at, a.conversation, {},
          CASE WHEN h.hides_models THEN '' ELSE a.format END AS format,
          CASE WHEN h.hides_models THEN a.title_without_models ELSE a.title END AS title,
          CASE WHEN b.trajectory_id IS NULL THEN a.review_state ELSE 'in_progress' END AS review_state,
          COALESCE(h.hides_outcome, FALSE) AS hides_outcome, COALESCE(h.hides_models, FALSE) AS hides_models,
          COALESCE(h.hides_future, FALSE) AS hides_future, COALESCE(h.hides_suspicion, FALSE) AS hides_suspicion,
          COALESCE(h.hides_outcome OR h.hides_models, FALSE) AS hides_any, b.trajectory_id IS NOT NULL AS is_blind
          FROM trajectories a
          LEFT JOIN (SELECT DISTINCT trajectory_id FROM ({}) blind WHERE {among}) b ON b.trajectory_id = a.id
          LEFT JOIN (SELECT * FROM ({}) hidden WHERE {among}) h ON h.trajectory_id = a.id
          WHERE {HAS_ARRIVED})",
        masked.join(", "),
        blind_to_viewer(),
        hidden_from_viewer(),
    )
}

/// The same columns for a viewer from whom nothing is kept, in a form that indexes serve.
pub(super) fn plain_trajectories() -> String {
    format!(
        "(SELECT a.*, FALSE AS hides_outcome, FALSE AS hides_models, FALSE AS hides_future, FALSE AS hides_suspicion,
          FALSE AS hides_any, FALSE AS is_blind FROM trajectories a WHERE {HAS_ARRIVED})"
    )
}
