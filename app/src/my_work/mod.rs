//! My work: the first page.

mod nothing_waiting;
pub mod page;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![Route::get(paths::my_work::HOME, page::show)]
}
