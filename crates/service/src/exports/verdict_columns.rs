//! The `verdict_…` columns: one for each criterion of each rubric.

use stepmark_model::{RubricId, RubricVersion, RubricVersionId};

pub struct VerdictColumn {
    pub name: String,
    pub rubric_id: RubricId,
    /// The newest version that has the key. Verdicts are given in its terms.
    pub version: RubricVersionId,
    pub key: String,
}

/// `versions` come the oldest first. Of rubrics that share a key, the first to be used has the plain
/// name, and the others add theirs.
pub fn verdict_columns(versions: &[RubricVersion], by_first_use: &[RubricId]) -> Vec<VerdictColumn> {
    let mut columns: Vec<VerdictColumn> = Vec::new();
    for RubricVersion { id, rubric_id, rubric, .. } in versions {
        for key in rubric.criteria.iter().map(|criterion| &criterion.key) {
            match columns.iter_mut().find(|column| column.rubric_id == *rubric_id && column.key == *key) {
                Some(column) => column.version = *id,
                None => columns.push(VerdictColumn {
                    name: String::new(),
                    rubric_id: *rubric_id,
                    version: *id,
                    key: key.clone(),
                }),
            }
        }
    }
    let mut order: Vec<usize> = (0..columns.len()).collect();
    order.sort_by_key(|&place| {
        by_first_use.iter().position(|id| *id == columns[place].rubric_id).unwrap_or(usize::MAX)
    });
    for place in order {
        let VerdictColumn { key, rubric_id, .. } = &columns[place];
        let newest = versions.iter().rfind(|version| version.rubric_id == *rubric_id);
        let rubric = newest.map(|version| version.rubric.name.to_string()).unwrap_or_default();
        let mut names = [format!("verdict_{key}"), format!("verdict_{key}@{rubric}")].into_iter();
        let free = names.find(|name| columns.iter().all(|column| column.name != *name));
        columns[place].name = free.unwrap_or(format!("verdict_{key}@{rubric} {rubric_id}"));
    }
    columns
}
