//! Long lists, a page at a time.

use leptos::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Page {
    page: Option<u32>,
}

impl Page {
    pub fn number(&self) -> u32 {
        self.page.unwrap_or(1).max(1)
    }
}

/// Links to the other pages, if there are any. `address` is given a page's number, from 1.
#[component]
pub fn Pager<F: Fn(u32) -> String>(page: i64, pages: i64, address: F) -> AnyView {
    if pages <= 1 {
        return ().into_any();
    }
    let link_to = |other: i64| (other != page && (1..=pages).contains(&other)).then(|| address(other as u32));
    view! {
        <nav class="row pager" aria-label=t!("Pages", "分页")>
            <a class="button" href=link_to(1)>
                {t!("First", "首页")}
            </a>
            <a class="button" href=link_to(page - 1)>
                {t!("Previous", "上一页")}
            </a>
            <span>{tf!("Page {page} of {pages}", "第 {page} 页，共 {pages} 页")}</span>
            <a class="button" href=link_to(page + 1)>
                {t!("Next", "下一页")}
            </a>
            <a class="button" href=link_to(pages)>
                {t!("Last", "末页")}
            </a>
        </nav>
    }
    .into_any()
}
