//! The menu of exports that a page offers.

use leptos::prelude::*;
use stepmark_model::Keyed;
use stepmark_model::paths::{self, with_query};
use stepmark_service::ExportKind;

use crate::ui::language::name_of;

/// Links to each export of the trajectories that `query` selects.
pub fn menu(query: &impl serde::Serialize) -> AnyView {
    menu_of(query, |kind| kind <= ExportKind::Cases)
}

pub fn menu_of(query: &impl serde::Serialize, is_offered: impl Fn(ExportKind) -> bool) -> AnyView {
    let link = |kind: ExportKind| {
        let plain = with_query(&paths::exports::DOWNLOAD.with(kind.key()), query);
        let redacted = format!("{plain}{}redact=true", if plain.contains('?') { '&' } else { '?' });
        view! { <div class="choice"><a href=plain>{name_of(kind)}</a><a class="muted" href=redacted>{t!("Redacted", "脱敏版")}</a></div> }
    };
    view! {
        <details class="menu">
            <summary class="button">{t!("Export", "导出")}</summary>
            <div>
                {ExportKind::ALL.iter().copied().filter(|&kind| is_offered(kind)).map(link).collect_view()}
                <hr /><a href=paths::exports::RECORDS>{t!("Records of past exports, with checksums", "历次导出的记录与校验和")}</a>
            </div>
        </details>
    }
    .into_any()
}
