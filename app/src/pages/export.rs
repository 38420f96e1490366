//! Downloads, and the record of each.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Params, Reply, Visit, download};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, ExportRecord, Keyed, phrase};
use stepmark_service::{ExportKind, PAGE_SIZE};

use crate::figures::count;
use crate::language::name_of;
use crate::web::shell::Render;
use crate::web::widgets::{empty, table, time};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    from: Option<i64>,
}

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

pub async fn show_records(visit: Visit, Params(wanted): Params<Wanted>) -> Reply {
    let records = visit.service.export_records(&visit.actor, wanted.from).await?;
    Ok(visit.page(phrase!("Exports", "导出记录"), || {
        let row = |record: &ExportRecord| {
            let filter = record.filter.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ");
            view! {
                <tr>
                    <td class="nowrap"><a href=paths::exports::RECORD.with(record.id)>{format!("{}-{}", record.kind, record.id)}</a></td>
                    <td>{record.by.clone()} " " {time(record.started_at)}</td>
                    <td class="lines">{filter}</td>
                    <td>{record.rubric_versions.join(", ")}</td>
                    <td class="number">{record.sha256.as_ref().map(|_| count(record.rows))}</td>
                    <td class="mono lines">{record.sha256.clone().unwrap_or_else(|| t!("Unfinished", "未完成").to_owned())}</td>
                </tr>
            }
        };
        let headings = [t!("Record", "记录"), t!("By", "导出者"), t!("Filter", "筛选条件"), t!("Rubrics", "评分标准"), t!("#Rows", "#行数"), "SHA-256"];
        let body = match records.is_empty() {
            true => empty(t!("No exports yet", "还没有导出"), view! { <p>{t!("Choose “Export” on a list, a run, a round or the cases.", "在列表、运行、轮次或案例页面选择“导出”。")}</p> }),
            false => table(&headings, records.iter().map(row).collect_view()),
        };
        let older = records.get(PAGE_SIZE as usize - 1).map(|last| view! { <p><a href=with_query(paths::exports::RECORDS, &[("from", last.id - 1)])>{t!("Older", "更早")}</a></p> });
        view! { <h1>{t!("Exports", "导出记录")}</h1> {body} {older} }
    }))
}

pub async fn record_file(visit: Visit, Id(id): Id) -> Reply {
    let json = serde_json::to_string_pretty(&visit.service.export_record(&visit.actor, id).await?)
        .map_err(Error::unavailable)?;
    Ok(download(&format!("stepmark-export-{id}.json"), "application/json", json + "\n"))
}
