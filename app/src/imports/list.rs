//! Dropping files on a page, and the latest imports.

use axum::extract::Multipart;
use leptos::prelude::*;
use stepmark_http::{Reply, Visit, redirect, upload};
use stepmark_model::{Error, ErrorKind, Role, paths, phrase};
use stepmark_service::{Import, ImportOptions};

use super::recipes::LiveRecipes;
use super::status::ReadingProgress;
use crate::ui::fields::{Checkbox, DropZone, NumberField};
use crate::ui::figures::Time;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

const LATEST: i64 = 20;

pub async fn show(visit: Visit) -> Reply {
    let imports = visit.service.latest_imports(&visit.actor, LATEST).await?;
    let always_redacts = visit.service.redaction(&visit.actor).await?.always;
    Ok(visit.page(phrase!("Import", "导入"), || view! { <ImportPage imports always_redacts /> }))
}

pub async fn upload(visit: Visit, form: Multipart) -> Reply {
    // Before a byte is kept.
    visit.actor.require_importer()?;
    let mut upload = upload::receive(form).await?;
    let mut fields = std::mem::take(&mut upload.fields);
    let inputs = if fields.contains_key("apart") { upload.apart() } else { upload.together() };
    if inputs.is_empty() {
        return Err(Error::invalid(phrase!("No file was chosen.", "未选择任何文件。")).into());
    }
    let options = ImportOptions {
        run: fields.remove("run"),
        suite: fields.remove("suite"),
        // The service refuses what is no number.
        pass_at: fields.remove("pass_at").map(|least| least.trim().parse().unwrap_or(f64::NAN)),
        redact: fields.contains_key("redact"),
        ..ImportOptions::default()
    };
    let (id, report) = visit.service.import(&visit.actor, inputs, options, |_| {}).await?;
    // A rule may have restricted a run that it made.
    let is_closed = visit.actor.has(Role::Lead) && {
        let service = visit.service.narrowed_to(&visit.actor).await?;
        service.past_import(&visit.actor, id).await.is_err_and(|error| error.kind == ErrorKind::NotFound)
    };
    if is_closed {
        return Err(Error::forbidden(phrase!(
"The import is done. Trajectories: {stored}. Problems: {problems}. Some went to a restricted run that is not open to you, so an admin has the report.",
"导入已完成，共 {stored} 条轨迹、{problems} 个问题。其中有轨迹进入了未对你开放的受限运行，报告请向管理员索取。",
stored = report.trajectories,
problems = report.problems.len()
)).into());
    }
    redirect(&paths::imports::IMPORT.with(id))
}

#[component]
fn ImportPage(imports: Vec<Import>, always_redacts: bool) -> AnyView {
    view! {
        <div class="heading">
            <h1>{t!("Import", "导入")}</h1>
            <a class="button" href=paths::imports::REDACTION>
                {t!("Redaction settings and preview", "脱敏设置与预览")}
            </a>
        </div>
        <UploadForm always_redacts />
        <LiveRecipes />
        <LatestImports imports />
    }
    .into_any()
}

#[component]
fn UploadForm(always_redacts: bool) -> AnyView {
    let redaction = if always_redacts {
        view! { <span class="badge">{t!("Everything is redacted", "所有内容均会脱敏")}</span> }.into_any()
    } else {
        view! {
            <Checkbox name="redact" checked=false>
                {t!("Redact before storing", "保存前脱敏")}
            </Checkbox>
        }
        .into_any()
    };
    let explanation = t!(
        "Step logs, chat messages, benchmark results, coding agents' sessions and OpenTelemetry traces, as JSON, Parquet or a table, plain or in an archive. A folder, or files dropped together, are read as one run. The format is found from the content, and importing again adds nothing.",
        "支持步骤日志、聊天消息、基准测试结果、编程智能体的会话和 OpenTelemetry 追踪，可以是 JSON、Parquet、表格或压缩包。文件夹或一起拖入的文件会作为同一次运行读取。格式按内容自动识别，重复导入不会新增数据。"
    );
    view! {
        <form class="stack" method="post" action=paths::imports::LIST enctype="multipart/form-data" data-inline>
            <div class="row end">
                <label>
                    {t!("Run (optional)", "运行（可选）")}
                    <input name="run" placeholder=t!("The file's name", "默认为文件名") />
                </label>
                <label>{t!("Suite (optional)", "任务集（可选）")} <input name="suite" /></label>
                <NumberField
                    label=t!("Least reward that passes (optional)", "通过所需的最低奖励（可选）")
                    name="pass_at"
                    value=None
                />
                <Checkbox name="apart" checked=false>
                    {t!("A run for each file or folder", "每个文件或文件夹各为一次运行")}
                </Checkbox>
                {redaction}
            </div>
            <DropZone explanation />
            <p class="working" role="status">
                {t!("Importing…", "正在导入…")}
                <progress aria-label=t!("Upload", "上传")></progress>
                <ReadingProgress />
            </p>
        </form>
    }
    .into_any()
}

#[component]
fn LatestImports(imports: Vec<Import>) -> AnyView {
    if imports.is_empty() {
        return ().into_any();
    }
    let columns = [
        Column::Text(t!("Files", "文件")),
        Column::Text(t!("When", "时间")),
        Column::Text(t!("By", "操作者")),
        Column::Number(t!("Trajectories", "轨迹")),
        Column::Number(t!("New", "新增")),
        Column::Number(t!("Problems", "问题")),
    ];
    let rows = imports.into_iter().map(|import| view! { <ImportRow import /> });
    view! {
        <h2>{t!("Latest imports", "最近的导入")}</h2>
        <Table columns>{rows.collect_view()}</Table>
    }
    .into_any()
}

#[component]
fn ImportRow(import: Import) -> AnyView {
    let [trajectories, new, problems] = match &import.report {
        Some(report) => {
            [count(report.trajectories), count(report.new_trajectories), count(report.problems.len())]
        }
        None => ["–"; 3].map(str::to_owned),
    };
    view! {
        <tr>
            <td class="clip">
                <a href=paths::imports::IMPORT.with(import.id)>{import.name}</a>
            </td>
            <td>
                <Time ms=import.started_at />
            </td>
            <td>{import.actor}</td>
            <td class="number">{trajectories}</td>
            <td class="number">{new}</td>
            <td class="number">{problems}</td>
        </tr>
    }
    .into_any()
}
