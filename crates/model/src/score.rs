//! Grades that came with a trajectory, as opposed to the labels that reviewers give here.

use serde::{Deserialize, Serialize};

/// A scorer's result, or an end user's feedback.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Score {
    pub name: String,
    /// As the source wrote it: `C`, `0.5`, `thumbs_down`.
    pub value: String,
    /// Its numeric meaning, where it has one.
    pub number: Option<f64>,
    /// The scorer's reasons, or the user's comment.
    pub explanation: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// The span that it is about, if not the whole trajectory.
    pub span: Option<String>,
}

/// One of the things that a scorer looked at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    pub name: String,
    pub passed: Option<bool>,
    pub detail: Option<String>,
}
