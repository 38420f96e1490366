//! What a page says in place of its content, or above it.

use leptos::prelude::*;
use stepmark_model::Error;

use super::language::say;

/// Its children say what to do about it.
#[component]
pub fn EmptyState(title: &'static str, children: Children) -> AnyView {
    view! {
        <div class="empty">
            <h2>{title}</h2>
            {children()}
        </div>
    }
    .into_any()
}

/// Why a page cannot show what was asked for.
#[component]
pub fn ErrorNotice(error: Error) -> AnyView {
    view! {
        <p class="notice trouble lines" role="alert">
            {say(&error.message)}
        </p>
    }
    .into_any()
}

/// A link or token that is shown only once.
#[component]
pub fn SecretNotice(#[prop(into)] explanation: String, secret: String) -> AnyView {
    let label = t!("Shown once", "仅显示一次");
    view! {
        <div class="notice" role="status">
            <p>{explanation}</p>
            <div class="row">
                <input id="secret" class="grow mono" readonly value=secret aria-label=label />
                <button type="button" data-copy="#secret" data-done=t!("Copied", "已复制")>
                    {t!("Copy", "复制")}
                </button>
            </div>
        </div>
    }
    .into_any()
}
