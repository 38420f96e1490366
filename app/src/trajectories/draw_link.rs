//! The way from a filter to a queue.

use leptos::prelude::*;
use stepmark_model::Filter;
use stepmark_model::paths::{self, with_query};

/// Leads to a queue that draws from what `filter` matches.
#[component]
pub fn DrawLink<'a>(filter: &'a Filter) -> AnyView {
    let filter = with_query("", &Filter { page: None, ..filter.clone() });
    let address = with_query(
        paths::queues::NEW,
        &[("draw", "true"), ("all", "true"), ("filter", filter.trim_start_matches('?'))],
    );
    view! {
        <a class="button" href=address>
            {t!("Queue the suspicious ones", "将可疑轨迹排入队列")}
        </a>
    }
    .into_any()
}
