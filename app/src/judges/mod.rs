//! Judges, their checks against people, and the jobs that models do.

pub mod answers;
mod approval;
mod check;
mod disagreements;
pub mod fields;
mod job;
mod job_results;
pub mod job_table;
mod list;
mod live;
mod new_job;
mod page;
pub mod proposals;
pub mod rates;
mod setup;
pub mod suggestion;

use stepmark_model::paths::{self, judges};

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(judges::LIST, list::show),
        Route::post(judges::LIST, setup::create),
        Route::get(judges::JUDGE, page::show),
        Route::post(judges::JUDGE, setup::change),
        Route::post(judges::APPROVAL, approval::decide),
        Route::get(judges::DISAGREEMENTS, disagreements::show),
        Route::post(judges::LEVEL, disagreements::repair),
        Route::post(judges::DRAFT, proposals::draft),
        Route::post(judges::LIVE, live::start),
        Route::post(judges::SAMPLE, rates::queue_sample),
        Route::get(judges::NEW_JOB, new_job::show),
        Route::post(judges::JOBS, new_job::start),
        Route::get(judges::JOB, job::show),
        Route::post(judges::JOB, job::steer),
        Route::post(judges::MAKE_CRITERION, proposals::make_criterion),
        Route::post(judges::ADD_THEMES, proposals::add_themes),
        Route::post(judges::PROPOSE_THEMES, proposals::propose_themes),
        Route::post(paths::queues::SUGGESTION, suggestion::choose),
    ]
}
