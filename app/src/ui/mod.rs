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
pub mod navigation;
pub mod numbers;
#[cfg(feature = "ssr")]
pub mod pager;
#[cfg(feature = "ssr")]
pub mod route;
#[cfg(feature = "ssr")]
pub mod shell;
pub mod unsaved;
#[cfg(feature = "ssr")]
pub mod widgets;
