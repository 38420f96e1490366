//! Rubrics: asking their questions and editing them, and a task's checkpoints.

pub mod answering;
mod calls;
#[cfg(feature = "ssr")]
mod checkpoints;
mod criterion_form;
mod draft;
mod editor;
mod fields;
#[cfg(feature = "ssr")]
mod files;
#[cfg(feature = "ssr")]
pub mod level_repair;
#[cfg(feature = "ssr")]
mod list;
mod preview;
pub mod question;
#[cfg(feature = "ssr")]
mod version;

#[cfg(feature = "ssr")]
use stepmark_model::paths;

#[cfg(feature = "ssr")]
use crate::ui::route::Route;

#[cfg(feature = "ssr")]
pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::rubrics::LIST, list::show),
        Route::post(paths::rubrics::LIST, files::import),
        Route::get(paths::rubrics::NEW, version::show_new),
        Route::get(paths::rubrics::VERSION, version::show),
        Route::get(paths::rubrics::FILE, files::export),
        Route::get(paths::rubrics::CHECKPOINTS, checkpoints::show),
        Route::post(paths::rubrics::CHECKPOINTS, checkpoints::change),
    ]
}
