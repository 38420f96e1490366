//! What every page stands on: who is visiting, the frame around a page, errors and routes.

pub(crate) mod charts;
mod failure;
mod fields;
mod routes;
mod shell;
pub(crate) mod shown_once;
mod visit;
pub(crate) mod widgets;

pub use crate::pages::export::download as download_export;
pub use crate::pages::upload::MAX_UPLOAD;
pub use failure::{Failure, Reply, explain_failures, report};
pub use fields::{Fields, Id, Params, parse_fields};
pub(crate) use fields::{parse_edit, parse_seen};
pub use routes::{routes, table};
pub(crate) use visit::{COOKIE_DEMO_ROLE, COOKIE_LANG, COOKIE_SIGN_IN, COOKIE_THEME, Theme};
pub use visit::{Site, Visit, identify};
