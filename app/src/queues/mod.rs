//! Queues: handing out trajectories to review. Calibration rounds build on them.

mod add;
mod advice;
mod draw;
mod estimate;
pub mod fields;
mod items;
pub mod list;
pub mod new;
pub mod next;
mod obstacles;
pub mod page;
mod report;
mod send_back;
pub mod settings;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::queues::LIST, list::show_queues),
        Route::get(paths::queues::NEW, new::show_for_queue),
        Route::get(paths::queues::ADD, add::show_add),
        Route::post(paths::queues::ADD, add::add),
        Route::post(paths::queues::QUEUE, settings::change),
        Route::post(paths::queues::TAKE_OUT, items::take_out),
        Route::post(paths::queues::UNSTALL, obstacles::unstall),
        Route::post(paths::queues::WIDEN, settings::widen),
        Route::post(paths::queues::SEND_BACK, send_back::send_back),
        Route::get(paths::queues::QUEUE, page::show),
        Route::post(paths::queues::CREATE, new::create),
        Route::post(paths::queues::SKIP, next::skip),
        Route::post(paths::queues::NEXT, next::next),
    ]
}
