//! What rubrics and trajectories are called on a page.

use stepmark_model::{Listed, RubricVersion};

use super::language::say;

pub fn rubric_title(version: &RubricVersion) -> String {
    format!("{} v{}", say(&version.rubric.name), version.version)
}

pub fn trajectory_name(row: &Listed) -> String {
    say(&row.name())
}
