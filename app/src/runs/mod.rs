//! Runs: a run's report, two runs compared, and the release gate.

mod about;
pub mod compare;
mod counts;
pub mod gate;
pub mod gate_doubts;
pub mod list;
mod policy;
pub mod report;
pub mod rewards;
pub mod table;
mod theme_shifts;
mod tiles;
pub mod wholeness;

use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::runs::LIST, list::show_all),
        Route::post(paths::runs::LIST, about::describe),
        Route::get(paths::runs::REPORT, report::page::show),
        Route::get(paths::runs::REPORT_FILE, report::file::download),
        Route::get(paths::runs::COMPARE_FILE, compare::download),
        Route::post(paths::runs::PROMOTE_MASTERED, report::doubts::promote_mastered),
        Route::post(paths::runs::PASS_AT, rewards::set_pass_at),
        Route::post(paths::runs::DISMISS_FILE, wholeness::dismiss_file),
        Route::post(paths::runs::DISMISS_DELETIONS, wholeness::dismiss_deletions),
        Route::get(paths::runs::COMPARE, compare::show),
        Route::post(paths::runs::COMPARE, compare::queue),
        Route::get(paths::runs::GATE, gate::show),
        Route::post(paths::runs::GATE, policy::save),
        Route::post(paths::runs::ACCEPT_DOUBT, gate_doubts::accept),
        Route::post(paths::runs::WITHDRAW_ACCEPTANCE, gate_doubts::withdraw),
    ]
}
