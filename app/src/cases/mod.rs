//! Cases: reviewed trajectories written up as examples.

pub mod case;
pub mod list;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::cases::LIST, list::show),
        Route::post(paths::cases::LIST, case::create).with_body_limit(case::MAX_FORM),
        Route::get(paths::cases::NEW, case::show_new),
        Route::get(paths::cases::CASE, case::show),
        Route::post(paths::cases::CASE, case::edit).with_body_limit(case::MAX_FORM),
        Route::post(paths::cases::REGRESSION, case::set_regression),
        Route::post(paths::cases::TASK, case::point),
    ]
}
