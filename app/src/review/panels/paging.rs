//! Long panels, a page at a time.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_model::Result;
use stepmark_model::paths::with_query;
use stepmark_service::Record;

use crate::review::spans::find_node;

/// The selected span, and which page of a long panel, from 1.
#[derive(Clone, Deserialize, Serialize)]
pub struct PanelQuery {
    span: Option<String>,
    page: Option<usize>,
}

pub struct PanelPage<'a, T> {
    pub items: &'a [T],
    pub number: usize,
    pub pages: usize,
}

impl PanelQuery {
    /// The first node if none is named.
    pub fn node(&self, record: &Record) -> Result<usize> {
        self.span.as_ref().map_or(Ok(0), |span| find_node(record, span))
    }

    /// The page that is asked for, else the one that holds `items[focus]`.
    pub fn page<'a, T>(&self, items: &'a [T], size: usize, focus: usize) -> PanelPage<'a, T> {
        let pages = items.len().div_ceil(size).max(1);
        let number = self.page.unwrap_or(focus / size + 1).clamp(1, pages);
        PanelPage { items: items.chunks(size).nth(number - 1).unwrap_or_default(), number, pages }
    }
}

/// Links to all the pages, if there are several.
#[component]
pub fn PageLinks(path: String, query: PanelQuery, page: usize, pages: usize) -> AnyView {
    if pages <= 1 {
        return ().into_any();
    }
    let links = (1..=pages).map(|number| {
        let href = with_query(&path, &PanelQuery { page: Some(number), ..query.clone() });
        view! {
            <a data-load="sheet" href=href aria-current=(number == page).then_some("page")>
                {number}
            </a>
        }
    });
    view! {
        <nav class="pages" aria-label=t!("Pages", "分页")>
            <span class="muted">{t!("Page", "页码")}</span>
            {links.collect_view()}
        </nav>
    }
    .into_any()
}
