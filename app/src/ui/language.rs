//! Every text stands beside its translation, so a missing one does not compile.

use stepmark_model::{Keyed, Lang, Phrase};

/// Fixed text in the reader's language.
macro_rules! t {
    ($en:literal, $zh:literal $(,)?) => {
        match $crate::ui::language::lang() {
            stepmark_model::Lang::En => $en,
            stepmark_model::Lang::Zh => $zh,
        }
    };
}

/// Formatted text in the reader's language.
macro_rules! tf {
    ($($phrase:tt)+) => {
        $crate::ui::language::say(&stepmark_model::phrase!($($phrase)+))
    };
}

#[cfg(feature = "ssr")]
pub fn lang() -> Lang {
    leptos::prelude::use_context().unwrap_or_default()
}

#[cfg(not(feature = "ssr"))]
pub fn lang() -> Lang {
    thread_local! {
        static LANG: Lang = document_lang();
    }
    LANG.with(|lang| *lang)
}

#[cfg(not(feature = "ssr"))]
fn document_lang() -> Lang {
    match leptos::prelude::document().document_element().and_then(|html| html.get_attribute("lang")) {
        Some(tag) if tag.starts_with("zh") => Lang::Zh,
        _ => Lang::En,
    }
}

/// For a document's `lang`.
#[cfg(feature = "ssr")]
pub fn tag_of(lang: Lang) -> &'static str {
    if lang == Lang::Zh { "zh-Hans" } else { "en" }
}

pub fn say(phrase: &Phrase) -> String {
    phrase.get(lang()).to_owned()
}

pub fn name_of(value: impl Keyed) -> &'static str {
    value.name(lang())
}
