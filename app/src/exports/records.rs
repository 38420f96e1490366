//! The record of each export.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Params, Reply, Visit, download};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, ExportId, ExportRecord, phrase};
use stepmark_service::PAGE_SIZE;

use crate::ui::figures::Time;
use crate::ui::notices::EmptyState;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RecordsQuery {
    from: Option<ExportId>,
}

pub async fn show_records(visit: Visit, Params(query): Params<RecordsQuery>) -> Reply {
    let records = visit.service.export_records(&visit.actor, query.from).await?;
    Ok(visit.page(phrase!("Exports", "导出记录"), || view! { <RecordsPage records /> }))
}

pub async fn record_file(visit: Visit, Id(id): Id<ExportId>) -> Reply {
    let json = serde_json::to_string_pretty(&visit.service.export_record(&visit.actor, id).await?)
        .map_err(Error::internal)?;
    Ok(download(&format!("stepmark-export-{id}.json"), "application/json", json + "\n"))
}

#[component]
fn RecordsPage(records: Vec<ExportRecord>) -> AnyView {
    let older = records.get(PAGE_SIZE as usize - 1).map(|last| {
        let path = with_query(paths::exports::RECORDS, &[("from", last.id.0 - 1)]);
        view! {
            <p>
                <a href=path>{t!("Older", "更早")}</a>
            </p>
        }
    });
    view! {
        <h1>{t!("Exports", "导出记录")}</h1>
        <RecordTable records />
        {older}
    }
    .into_any()
}

#[component]
fn RecordTable(records: Vec<ExportRecord>) -> AnyView {
    if records.is_empty() {
        let advice = t!(
            "Choose “Export” on a list, a run, a round or the cases.",
            "在列表、运行、轮次或案例页面选择“导出”。"
        );
        return view! {
            <EmptyState title=t!("No exports yet", "还没有导出")>
                <p>{advice}</p>
            </EmptyState>
        }
        .into_any();
    }
    let columns = [
        Column::Text(t!("Record", "记录")),
        Column::Text(t!("By", "导出者")),
        Column::Text(t!("Filter", "筛选条件")),
        Column::Text(t!("Rubrics", "评分标准")),
        Column::Number(t!("Rows", "行数")),
        Column::Text("SHA-256"),
    ];
    let rows = records.into_iter().map(|record| view! { <RecordRow record /> });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}

#[component]
fn RecordRow(record: ExportRecord) -> AnyView {
    let name = format!("{}-{}", record.kind, record.id);
    let filter: Vec<String> = record.filter.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let rows = record.sha256.is_some().then(|| count(record.rows));
    let checksum = record.sha256.unwrap_or_else(|| t!("Unfinished", "未完成").to_owned());
    view! {
        <tr>
            <td class="nowrap">
                <a href=paths::exports::RECORD.with(record.id)>{name}</a>
            </td>
            <td>{record.by} " " <Time ms=record.started_at /></td>
            <td class="lines">{filter.join(" ")}</td>
            <td>{record.rubric_versions.join(", ")}</td>
            <td class="number">{rows}</td>
            <td class="mono lines">{checksum}</td>
        </tr>
    }
    .into_any()
}
