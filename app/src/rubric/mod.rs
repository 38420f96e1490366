//! Asking a rubric's questions, and editing them.

mod criterion_form;
mod editor;
mod preview;
pub mod question;

#[cfg(feature = "ssr")]
pub use {editor::RubricEditor, preview::RubricPreview};
