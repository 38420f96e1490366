//! The way from a filter to a queue.

use leptos::prelude::*;
use stepmark_model::Filter;
use stepmark_model::paths::{self, with_query};

/// The form for a queue that draws from what `filter` matches.
pub fn draw_path(filter: &Filter) -> String {
    with_query(paths::queues::NEW, &filter.conditions())
}

/// The same, filled in for the reader to take a first look.
pub fn first_look_path(filter: &Filter) -> String {
    with_query(&draw_path(filter), &[("first_look", true)])
}

#[component]
pub fn DrawLink<'a>(filter: &'a Filter) -> AnyView {
    view! {
        <a class="button" href=draw_path(filter)>
            {t!("Queue some…", "抽取评审…")}
        </a>
    }
    .into_any()
}
