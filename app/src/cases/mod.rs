//! Cases: reviewed trajectories written up as examples.

pub mod case;
pub mod list;
mod new;
mod regression;
mod state;
mod text;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::cases::LIST, list::show),
        Route::post(paths::cases::LIST, new::create).with_body_limit(text::MAX_FORM),
        Route::get(paths::cases::NEW, new::show),
        Route::get(paths::cases::CASE, case::show),
        Route::post(paths::cases::CASE, case::edit).with_body_limit(text::MAX_FORM),
        Route::post(paths::cases::REGRESSION, regression::set_membership),
        Route::post(paths::cases::TASK, regression::point_at_task),
    ]
}
