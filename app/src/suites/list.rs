//! The suites, and importing tasks.

use axum::extract::Multipart;
use leptos::prelude::*;
use stepmark_http::{Reply, Visit, redirect, upload};
use stepmark_model::paths::suites::suite_path;
use stepmark_model::{Role, Suite, ThingKind, paths, phrase};

use crate::ui::language::name_of;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::widgets::{archive_link, hidden_field, table};

pub fn import_form(suite: Option<&Suite>) -> AnyView {
    let name = match suite {
        Some(suite) => {
            view! { {hidden_field("suite", &suite.name)} {hidden_field("version", suite.version)} }.into_any()
        }
        None => {
            view! { <label>{t!("Into the suite", "导入到任务集")}<input name="suite" required /></label> }
                .into_any()
        }
    };
    view! {
        <h2>{t!("Import tasks", "导入任务")}</h2>
        <form class="card stack" method="post" action=paths::suites::LIST enctype="multipart/form-data" data-inline>
            <p>{t!(
                "CSV or JSON Lines, with task_id and any of instruction, type, tier, risk, reference_answer, optimal_steps, required_tools, in_order, forbidden_tools, max_steps, max_tokens, max_cost_usd and max_seconds. GAIA's file works as it is. A known task keeps what the file has no column for.",
                "CSV 或 JSON Lines，须有 task_id，可选 instruction、type、tier、risk、reference_answer、optimal_steps、required_tools、in_order、forbidden_tools、max_steps、max_tokens、max_cost_usd、max_seconds。GAIA 的文件可直接导入。已有任务在文件中没有对应列的字段保持不变。"
            )}</p>
            <div class="row end">{name}<label>{t!("File", "文件")}<input type="file" name="files" required /></label><button class="primary">{t!("Import", "导入")}</button></div>
        </form>
    }
    .into_any()
}

pub async fn show_all(visit: Visit) -> Reply {
    let mut suites = visit.service.suites(&visit.actor).await?;
    let archived = visit.service.archived_keys(&visit.actor, ThingKind::Suite).await?;
    suites.retain(|(suite, ..)| !archived.contains(&suite.name));
    Ok(visit.page(phrase!("Suites", "任务集"), || {
        let row = |(suite, tasks, trajectories): &(Suite, usize, i64)| {
            view! {
                <tr>
                    <td><a href=suite_path(&suite.name)><b>{suite.name.clone()}</b></a></td>
                    <td>{name_of(suite.settings.purpose)}</td>
                    <td class="number">{(suite.version > 0).then_some(suite.version)}</td>
                    <td class="number">{count(tasks)}</td>
                    <td class="number">{count(trajectories)}</td>
                </tr>
            }
        };
        let headings = [t!("Suite", "任务集"), t!("For", "用途"), t!("#Version", "#版本"), t!("#Tasks defined", "#已定义的任务"), t!("#Trajectories", "#轨迹")];
        view! {
            <div class="heading"><h1>{t!("Suites", "任务集")}</h1>{archive_link(archived.len())}</div>
            <p class="muted">{t!(
                "A suite says what its tasks expect, so that code can grade them and reports can split them. Runs that name no suite share the one called default.",
                "任务集规定各任务的要求，以便代码评分、报告分组。未指定任务集的运行共用名为 default 的任务集。"
            )}</p>
            {(!suites.is_empty()).then(|| table(&headings, suites.iter().map(row).collect_view()))}
            {import_form(None)}
        }
    }))
}

pub async fn import(visit: Visit, form: Multipart) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (bytes, fields): (_, std::collections::HashMap<String, String>) = upload::one_file(form).await?;
    let suite = fields.get("suite").map_or(stepmark_model::DEFAULT_SUITE, String::as_str);
    let version = fields.get("version").and_then(|version| version.parse().ok());
    redirect(&suite_path(&visit.service.import_tasks(&visit.actor, suite, bytes, version).await?.suite))
}
