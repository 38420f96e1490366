//! Screening: the rules that flag trajectories.

pub mod of_run;
pub mod own_rules;
mod preview;
mod records;
pub mod rules;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::screening::RULES, rules::show),
        Route::post(paths::screening::RULES, rules::save),
        Route::get(paths::screening::PREVIEW, preview::show),
        Route::post(paths::screening::OWN_RULES, own_rules::change),
        Route::post(paths::screening::BASE, of_run::name_base),
    ]
}
