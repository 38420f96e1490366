//! What the features share: the shell, components, charts, language and number formats. It imports no feature.

// First, so that the others have its macros.
#[macro_use]
pub mod language;

pub mod browser;
pub mod calls;
#[cfg(feature = "ssr")]
pub mod charts;
#[cfg(feature = "ssr")]
pub mod error_page;
#[cfg(feature = "ssr")]
pub mod escape;
#[cfg(feature = "ssr")]
pub mod fields;
#[cfg(feature = "ssr")]
pub mod figures;
#[cfg(feature = "ssr")]
pub mod fold;
#[cfg(feature = "ssr")]
pub mod links;
#[cfg(feature = "ssr")]
pub mod names;
#[cfg(feature = "ssr")]
pub mod navigation;
#[cfg(feature = "ssr")]
pub mod notices;
pub mod numbers;
#[cfg(feature = "ssr")]
pub mod pager;
#[cfg(feature = "ssr")]
mod reader_menu;
#[cfg(feature = "ssr")]
pub mod route;
#[cfg(feature = "ssr")]
pub mod selects;
#[cfg(feature = "ssr")]
pub mod shared_file;
#[cfg(feature = "ssr")]
pub mod shell;
#[cfg(feature = "ssr")]
pub mod tables;
#[cfg(feature = "ssr")]
pub mod trajectory;
pub mod unsaved;
