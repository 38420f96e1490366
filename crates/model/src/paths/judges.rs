//! Judges, and the jobs that models do.

use super::{Pattern, with_query};
use crate::{Filter, GraderId};

pub const LIST: &str = "/judges";
pub const JUDGE: Pattern = Pattern("/judges/{id}");
pub const APPROVAL: Pattern = Pattern("/judges/{id}/approval");
pub const DISAGREEMENTS: Pattern = Pattern("/judges/{id}/disagreements");
pub const LEVEL: Pattern = Pattern("/judges/{id}/level");
pub const DRAFT: Pattern = Pattern("/judges/{id}/draft");
pub const LIVE: Pattern = Pattern("/judges/{id}/live");
pub const SAMPLE: Pattern = Pattern("/judges/{id}/sample");

pub const NEW_JOB: &str = "/judges/jobs/new";
pub const JOBS: &str = "/judges/jobs";
pub const JOB: Pattern = Pattern("/judges/jobs/{id}");
pub const MAKE_CRITERION: Pattern = Pattern("/judges/jobs/{id}/criterion");
pub const ADD_THEMES: Pattern = Pattern("/judges/jobs/{id}/themes");
pub const PROPOSE_THEMES: &str = "/judges/themes";

/// The form that has a model read what `filter` matches.
pub fn new_job_path(filter: &Filter) -> String {
    with_query(NEW_JOB, &filter.conditions())
}

/// The same, for one judge.
pub fn judging_path(judge: GraderId, filter: &Filter) -> String {
    with_query(&new_job_path(filter), &[("judge", judge)])
}
