//! My work: the first page.

pub mod page;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![Route::get(paths::my_work::HOME, page::show)]
}
