//! Escaping what Leptos does not.

/// For the text of a `textarea` or a `title`, which server rendering does not escape.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
