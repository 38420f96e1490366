//! Rubrics: asking their questions and editing them, and a task's checkpoints.

mod calls;
#[cfg(feature = "ssr")]
pub mod checkpoints;
mod criterion_form;
mod draft;
mod editor;
#[cfg(feature = "ssr")]
pub mod pages;
mod preview;
pub mod question;

#[cfg(feature = "ssr")]
use stepmark_model::paths;

#[cfg(feature = "ssr")]
use crate::ui::route::Route;

#[cfg(feature = "ssr")]
pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::rubrics::LIST, pages::show_all),
        Route::post(paths::rubrics::LIST, pages::upload),
        Route::get(paths::rubrics::NEW, pages::show_new),
        Route::get(paths::rubrics::VERSION, pages::show),
        Route::get(paths::rubrics::FILE, pages::file),
        Route::get(paths::rubrics::CHECKPOINTS, checkpoints::show),
        Route::post(paths::rubrics::CHECKPOINTS, checkpoints::change),
    ]
}
