//! Calibration: rounds with their results, discussion and repairs, and accuracy against gold.

pub mod accuracy;
mod agreement;
pub mod agreement_csv;
pub mod discussion;
pub mod items;
mod measure;
mod navigator;
pub mod repair;
mod rounds;
mod sentences;
mod series;
pub mod summary;

use stepmark_model::paths;

use crate::queues;
use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::calibration::RESULTS_FILE, summary::download),
        Route::get(paths::calibration::QUEUE_AGREEMENT, summary::show_for_queue),
        Route::get(paths::calibration::ITEMS, items::show),
        Route::get(paths::calibration::AGREEMENT_CSV, agreement_csv::file),
        Route::get(paths::calibration::DISCUSSION, discussion::show),
        Route::post(paths::calibration::DISCUSSION, discussion::lead),
        Route::get(paths::calibration::POSITION, discussion::position),
        Route::post(paths::calibration::REPAIRS, repair::save),
        Route::post(paths::calibration::NEXT_ROUND, rounds::next_round),
        Route::get(paths::calibration::ACCURACY, accuracy::show),
        Route::post(paths::calibration::START_PRACTICE, accuracy::practise),
        Route::get(paths::calibration::PRACTICE, accuracy::show),
        Route::get(paths::calibration::ROUNDS, rounds::show_rounds),
        Route::get(paths::calibration::NEW_ROUND, rounds::show_for_round),
        Route::get(paths::calibration::ROUND, rounds::show),
        Route::post(paths::calibration::ROUND, queues::settings::change),
        Route::post(paths::calibration::REVEAL, rounds::reveal),
    ]
}
