//! The record of each export.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Params, Reply, Visit, download};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, ExportRecord, phrase};
use stepmark_service::PAGE_SIZE;

use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::widgets::{empty, table, time};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RecordsQuery {
    from: Option<i64>,
}

pub async fn show_records(visit: Visit, Params(query): Params<RecordsQuery>) -> Reply {
    let records = visit.service.export_records(&visit.actor, query.from).await?;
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
        .map_err(Error::internal)?;
    Ok(download(&format!("stepmark-export-{id}.json"), "application/json", json + "\n"))
}
