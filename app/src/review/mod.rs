//! The review screen. The server renders the transcript; one island drives the rest.

#[cfg(feature = "ssr")]
pub mod conversation;
#[cfg(feature = "ssr")]
mod others;
pub mod outbox;
pub mod outline;
#[cfg(feature = "ssr")]
pub mod page;
#[cfg(feature = "ssr")]
pub mod panels;
mod screen;
#[cfg(feature = "ssr")]
pub mod side_by_side;
#[cfg(feature = "ssr")]
pub mod transcript;
pub mod unsaved;
