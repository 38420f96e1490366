//! Model endpoints: adding, testing, changing and removing them.

mod form;
mod list;

use stepmark_model::paths::endpoints::{ENDPOINT, LIST, REMOVE, TEST};

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(LIST, list::show),
        Route::post(LIST, form::add),
        Route::post(ENDPOINT, form::change),
        Route::post(TEST, list::test),
        Route::post(REMOVE, list::remove),
    ]
}
