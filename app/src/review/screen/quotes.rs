//! Tells `quotes.js` what the reviewer has quoted, which it highlights.

use leptos::prelude::*;

use super::sheet::Sheet;

#[component]
pub fn QuotedText(sheet: Sheet) -> AnyView {
    let quotes = Memo::new(move |_| {
        let answers = sheet.answers.read();
        let quotes: Vec<_> = answers.iter().flat_map(|answer| &answer.quotes).collect();
        serde_json::to_string(&quotes).unwrap_or_default()
    });
    view! { <div id="quotes" hidden data-quotes=move || quotes.get()></div> }.into_any()
}
