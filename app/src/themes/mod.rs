//! Themes: the notes that they are made from, the second look, and each one's page.

mod acts;
pub mod counts;
pub mod example;
mod filing;
mod list;
mod notes;
mod page;
mod second_look;
mod tools;

use stepmark_model::paths::themes;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(themes::LIST, list::show),
        Route::post(themes::LIST, list::create),
        Route::get(themes::THEME, page::show),
        Route::post(themes::THEME, acts::edit),
        Route::post(themes::CHANGE, acts::change),
        Route::post(themes::MAKE_CASES, acts::make_cases),
        Route::post(themes::MAKE_CRITERION, acts::make_criterion),
        Route::get(themes::SIMILAR, acts::queue_similar),
        Route::get(themes::NOTES, notes::show),
        Route::post(themes::NOTES, filing::file),
        Route::post(themes::UNFILE, filing::unfile),
        Route::get(themes::SECOND_LOOK, second_look::show),
        Route::post(themes::SECOND_LOOK, second_look::save),
    ]
}
