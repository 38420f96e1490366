//! What every page stands on: the frame around a page, shared pieces and routes.

pub mod charts;
pub mod error_page;
pub mod routes;
pub mod shell;
pub mod shown_once;
pub mod widgets;
