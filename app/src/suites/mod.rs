//! Suites and their tasks.

mod import;
mod list;
mod settings;
pub mod suite;
pub mod task;

use stepmark_model::paths;
use stepmark_service::MAX_SHEET_BYTES;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::suites::LIST, list::show_all),
        Route::post(paths::suites::LIST, import::import).with_body_limit(MAX_SHEET_BYTES),
        Route::get(paths::suites::SUITE, suite::show),
        Route::post(paths::suites::SETTINGS, settings::save),
        Route::get(paths::suites::TASK, task::show),
        Route::post(paths::suites::TASK, task::save),
        Route::post(paths::suites::REMOVE_TASK, task::remove),
    ]
}
