//! Stepmark's screens. Pages render on the server with real links and forms. The parts that react
//! to keys and typing are islands, and only they are compiled to wasm.
#![recursion_limit = "256"]

#[macro_use]
mod language;

mod browser;
#[cfg(feature = "ssr")]
mod calibration;
mod calls;
mod figures;
#[cfg(feature = "ssr")]
mod pages;
#[cfg(feature = "ssr")]
mod reports;
mod review;
mod rubric;
#[cfg(feature = "ssr")]
mod web;

/// Called by `boot.js` before it wakes each island.
#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
    leptos::mount::hydrate_islands();
}

#[cfg(feature = "ssr")]
pub use web::{
    error_page::error_page,
    routes::{routes, table},
};
