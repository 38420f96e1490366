//! What the pages and the API share about a request: who sent it, how it is read and how it is answered.

mod download;
mod explain;
mod failure;
mod fields;
mod redirect;
mod request_id;
pub mod upload;
mod visit;

pub use download::{download, download_export};
pub use explain::{ErrorPage, explain_failures, wants_page};
pub use failure::{Failure, Reply, status_for};
pub use fields::{Fields, Id, Params, parse_edit, parse_fields, parse_seen};
pub use redirect::redirect;
pub use request_id::name_request;
pub use visit::{COOKIE_DEMO_ROLE, COOKIE_LANG, COOKIE_SIGN_IN, COOKIE_THEME, Site, Theme, Visit, identify};
