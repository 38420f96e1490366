//! Restricted runs: who may open one, and the rules that restrict them as they arrive.

mod list;
pub mod of_run;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::restrictions::LIST, list::show),
        Route::post(paths::restrictions::RULES, list::add_rule),
        Route::post(paths::restrictions::REMOVE_RULE, list::remove_rule),
        Route::post(paths::restrictions::OF_RUN, of_run::restrict),
    ]
}
