//! Exports: the menu that offers them, and the record of each.

pub mod menu;
pub mod records;

use stepmark_http::download_export;
use stepmark_model::paths;

use crate::ui::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get(paths::exports::RECORDS, records::show_records),
        Route::get(paths::exports::RECORD, records::record_file),
        Route::get(paths::exports::DOWNLOAD, download_export),
    ]
}
