//! The review screen. The server renders the transcript; one island drives the rest.

mod calls;
#[cfg(feature = "ssr")]
mod conversation_link;
#[cfg(feature = "ssr")]
mod header;
mod icons;
#[cfg(feature = "ssr")]
mod nearest_pass;
#[cfg(feature = "ssr")]
mod others;
pub mod outline;
#[cfg(feature = "ssr")]
pub mod page;
#[cfg(feature = "ssr")]
pub mod panels;
mod screen;
#[cfg(feature = "ssr")]
pub mod side_by_side;
#[cfg(feature = "ssr")]
mod spans;
#[cfg(feature = "ssr")]
pub mod transcript;
#[cfg(feature = "ssr")]
pub mod verdict;

#[cfg(feature = "ssr")]
use stepmark_model::paths;

#[cfg(feature = "ssr")]
use crate::ui::route::Route;

#[cfg(feature = "ssr")]
pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::review::SCREEN, page::show),
        Route::get(paths::review::TRANSCRIPT, transcript::show_chunk),
        Route::get(paths::review::CONTENT, transcript::show_content),
        Route::get(paths::review::SPAN, transcript::show_span),
        Route::get(paths::review::SOURCE, transcript::show_source),
        Route::get(paths::review::INSTRUCTIONS, panels::show_instructions),
        Route::get(paths::review::KNOWLEDGE, panels::show_knowledge),
        Route::get(paths::review::JUDGES, panels::show_judges),
        Route::post(paths::review::JUDGES, panels::reveal_judges),
        Route::get(paths::review::ORIGIN, panels::show_origin),
        Route::get(paths::review::OUTCOME, panels::show_outcome),
        Route::get(paths::review::CHANGES, panels::show_changes),
        Route::get(paths::review::TIMELINE, panels::show_timeline),
        Route::get(paths::review::TRIALS, panels::show_trials),
        Route::get(paths::review::SIDE_BY_SIDE, side_by_side::show),
        Route::get(paths::review::NEAREST_PASS, nearest_pass::open),
        Route::post(paths::review::DECISIONS, verdict::decide),
    ]
}
