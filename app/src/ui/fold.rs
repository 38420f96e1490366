//! Detail that stays folded until it is asked for.

use leptos::prelude::*;

#[component]
pub fn Fold(
    title: &'static str,
    /// What it comes to, in a few words.
    #[prop(into, default = None)]
    gist: Option<String>,
    #[prop(optional)] open: bool,
    children: Children,
) -> AnyView {
    view! {
        <details class="fold" open=open>
            <summary>
                <h2>{title}</h2>
                <span class="muted">{gist}</span>
            </summary>
            <div class="stack">{children()}</div>
        </details>
    }
    .into_any()
}

/// The keys that a page takes, each with what it does.
#[component]
pub fn KeyHints(hints: Vec<(&'static str, &'static str)>) -> AnyView {
    let hint = |(keys, meaning): (&'static str, &'static str)| {
        view! { <span>{keys.split(' ').map(|key| view! { <kbd>{key}</kbd> }).collect_view()} " " {meaning}</span> }
    };
    view! { <p class="key-hints muted row controls">{hints.into_iter().map(hint).collect_view()}</p> }
        .into_any()
}
