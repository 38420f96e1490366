//! The Manage page, the archive, and deleting trajectories.

mod acts;
mod list;
pub mod manage;
pub mod removal;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::archive::MANAGE, manage::show),
        Route::post(paths::archive::MANAGE, acts::act),
        Route::get(paths::archive::LIST, list::show_archive),
        Route::get(paths::archive::REMOVAL, removal::show),
        Route::post(paths::archive::REMOVAL, removal::remove),
    ]
}
