//! Dropping files on a page, and the latest imports.

use axum::extract::Multipart;
use leptos::prelude::*;
use stepmark_http::upload::{self, Upload};
use stepmark_http::{Reply, Visit, redirect};
use stepmark_model::{Error, ImportReport, paths, phrase};
use stepmark_service::{Import, ImportOptions};

use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::widgets::{checkbox, drop_zone, number_field, table, time};

const LATEST: i64 = 20;

pub async fn show(visit: Visit) -> Reply {
    let imports = visit.service.latest_imports(&visit.actor, LATEST).await?;
    let always = visit.service.redaction(&visit.actor).await?.always;
    let recipe = format!(
        "OTEL_EXPORTER_OTLP_ENDPOINT={}\nOTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\n\
         OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20TOKEN\nOTEL_RESOURCE_ATTRIBUTES=stepmark.run=my-run\n\
         OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=100000",
        visit.service.link("")
    );
    Ok(visit.page(phrase!("Import", "导入"), || {
        let redact = if always {
            view! { <span class="badge">{t!("Everything is redacted", "所有内容均会脱敏")}</span> }.into_any()
        } else {
            checkbox("redact", true, false, t!("Redact before storing", "保存前脱敏"))
        };
        let headings =
            [t!("Files", "文件"), t!("When", "时间"), t!("By", "操作者"), t!("#Trajectories", "#轨迹"), t!("#New", "#新增"), t!("#Problems", "#问题")];
        let history = (!imports.is_empty()).then(|| {
            view! { <h2>{t!("Latest imports", "最近的导入")}</h2> {table(&headings, imports.iter().map(history_row).collect_view())} }
        });
        view! {
            <div class="heading"><h1>{t!("Import", "导入")}</h1><a class="button" href=paths::imports::REDACTION>{t!("Redaction settings and preview", "脱敏设置与预览")}</a></div>
            <form class="stack" method="post" action=paths::imports::LIST enctype="multipart/form-data" data-inline>
                <div class="row end">
                    <label>{t!("Run (optional)", "运行（可选）")}<input name="run" placeholder=t!("The file's name", "默认为文件名") /></label>
                    <label>{t!("Suite (optional)", "任务集（可选）")}<input name="suite" /></label>
                    {number_field(t!("Least reward that passes (optional)", "通过所需的最低奖励（可选）"), "pass_at", None::<f64>)}
                    {redact}
                </div>
                {drop_zone(t!(
                    "Step logs, chat messages, benchmark results, coding agents' sessions and OpenTelemetry traces, plain or as .gz or .zip. The format is found from the content, and importing again adds nothing.",
                    "支持步骤日志、聊天消息、基准测试结果、编程智能体的会话和 OpenTelemetry 追踪，也可以是 .gz 或 .zip。格式按内容自动识别，重复导入不会新增数据。"
                ))}
                <p class="working" role="status">{t!("Importing…", "正在导入…")} <progress aria-label=t!("Upload", "上传")></progress></p>
            </form>
            <details>
                <summary>{t!("Or send traces live", "或实时发送轨迹")}</summary>
                <p><a href=paths::accounts::OWN>{t!("Create an API token", "创建 API 令牌")}</a> {t!(", and give your OpenTelemetry SDK these settings:", "，然后为 OpenTelemetry SDK 设置以下环境变量：")}</p>
                <pre class="card">{recipe}</pre>
            </details>
            {history}
        }
    }))
}

fn history_row(import: &Import) -> AnyView {
    let figure = |of: fn(&ImportReport) -> u64| view! { <td class="number">{import.report.as_ref().map_or("–".to_owned(), |report| count(of(report)))}</td> };
    view! {
        <tr>
            <td class="clip"><a href=paths::imports::IMPORT.with(import.id)>{import.name.clone()}</a></td>
            <td>{time(import.started_at)}</td>
            <td>{import.actor.clone()}</td>
            {figure(|report| report.trajectories)}
            {figure(|report| report.new_trajectories)}
            {figure(|report| report.problems.len() as u64)}
        </tr>
    }
    .into_any()
}

pub async fn upload(visit: Visit, form: Multipart) -> Reply {
    // Before a byte is kept.
    visit.actor.require_importer()?;
    let Upload { inputs, mut fields } = upload::receive(form).await?;
    let (run, suite, redact) = (fields.remove("run"), fields.remove("suite"), fields.contains_key("redact"));
    // The service refuses what is no number.
    let pass_at = fields.remove("pass_at").map(|least| least.trim().parse().unwrap_or(f64::NAN));
    let options = ImportOptions { run, suite, pass_at, redact, ..ImportOptions::default() };
    // In a task of its own, so that closing the page does not stop it halfway.
    let import =
        tokio::spawn(async move { visit.service.import(&visit.actor, inputs, options, |_| {}).await });
    let (id, _) = import.await.map_err(Error::internal)??;
    redirect(&paths::imports::IMPORT.with(id))
}
