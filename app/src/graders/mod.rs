//! Graders: machine graders against people.

mod card;
mod import;
pub mod list;

use stepmark_model::paths;
use stepmark_service::MAX_SHEET_BYTES;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::graders::LIST, list::show),
        Route::post(paths::graders::LIST, import::import).with_body_limit(MAX_SHEET_BYTES),
        Route::post(paths::graders::PLACE_LABELS, import::place_labels),
    ]
}
