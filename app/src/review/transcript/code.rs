//! Text that is not prose: terminal output, diffs and code.

use leptos::prelude::*;
use pulldown_cmark::{Event, html};
use stepmark_analysis::reading::colours::{self, Language, Run};
use stepmark_analysis::reading::edits;

/// What `text` itself shows it to be wins over `language`.
fn runs(text: &str, language: Option<Language>) -> Vec<Run> {
    colours::terminal(text)
        .or_else(|| edits::patch(text))
        .or_else(|| language.map(|language| colours::code(text, language)))
        .unwrap_or_else(|| vec![Run { style: "", text: text.to_owned() }])
}

/// The text goes through the Markdown writer, so that there is one way of escaping it.
fn events<'a>(runs: Vec<Run>) -> impl Iterator<Item = Event<'a>> {
    runs.into_iter().flat_map(|Run { style, text }| {
        let tag = |tag: String| (!style.is_empty()).then(|| Event::InlineHtml(tag.into()));
        [tag(format!("<span class=\"{style}\">")), Some(Event::Text(text.into())), tag("</span>".into())]
            .into_iter()
            .flatten()
    })
}

/// The inside of a Markdown code block.
pub fn fenced<'a>(text: &str, info: &str) -> impl Iterator<Item = Event<'a>> + use<'a> {
    events(runs(text, info.split([' ', ',']).next().and_then(Language::named)))
}

pub fn block(text: &str, language: Option<Language>) -> AnyView {
    of_runs(runs(text, language))
}

pub fn of_runs(runs: Vec<Run>) -> AnyView {
    let mut inside = String::new();
    html::push_html(&mut inside, events(runs));
    view! { <pre inner_html=inside></pre> }.into_any()
}
