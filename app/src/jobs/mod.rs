//! Background jobs: what is running, waiting or has failed.

mod list;
mod selection;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::jobs::LIST, list::show),
        Route::post(paths::jobs::RETRY, selection::retry),
        Route::post(paths::jobs::CANCEL, selection::cancel),
    ]
}
