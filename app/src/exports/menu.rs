//! The menu of exports that a page offers.

use leptos::prelude::*;
use serde::Serialize;
use stepmark_model::Keyed;
use stepmark_model::paths::{self, with_query};
use stepmark_service::ExportKind;

use crate::ui::language::name_of;

/// What a page lists, and so which exports it offers.
#[derive(Clone, Copy, Default)]
pub enum Exported {
    #[default]
    Trajectories,
    Notes,
    Cases,
}

impl Exported {
    fn offers(self, kind: ExportKind) -> bool {
        match self {
            Exported::Trajectories => kind <= ExportKind::Cases,
            Exported::Notes => matches!(kind, ExportKind::Notes | ExportKind::Comments | ExportKind::Themes),
            Exported::Cases => kind.is_of_cases(),
        }
    }
}

/// Links to each export of what `query` selects.
#[component]
pub fn ExportMenu<Q: Serialize>(query: Q, #[prop(optional)] of: Exported) -> AnyView {
    let links = ExportKind::ALL.iter().filter(|&&kind| of.offers(kind)).map(|&kind| {
        let path = with_query(&paths::exports::DOWNLOAD.with(kind.key()), &query);
        view! { <ExportLinks kind path /> }
    });
    view! {
        <details class="menu">
            <summary class="button">{t!("Export", "导出")}</summary>
            <div>
                {links.collect_view()} <hr />
                <a href=paths::exports::RECORDS>
                    {t!("Records of past exports, with checksums", "历次导出的记录与校验和")}
                </a>
            </div>
        </details>
    }
    .into_any()
}

#[component]
fn ExportLinks(kind: ExportKind, path: String) -> AnyView {
    let redacted = with_query(&path, &[("redact", true)]);
    let workbooks = kind.is_table().then(|| {
        view! {
            <a class="muted" href=with_query(&path, &[("format", "xlsx")])>
                "Excel"
            </a>
            <a class="muted" href=with_query(&path, &[("format", "xlsx"), ("redact", "true")])>
                {t!("Excel, redacted", "Excel 脱敏版")}
            </a>
        }
    });
    view! {
        <div class="choice">
            <a href=path>{name_of(kind)}</a>
            <a class="muted" href=redacted>
                {t!("Redacted", "脱敏版")}
            </a>
            {workbooks}
        </div>
    }
    .into_any()
}
