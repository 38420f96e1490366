//! Home: the first page.

mod first_steps;
pub mod guest;
mod page;
mod recent;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![Route::get(paths::home::HOME, page::show)]
}
