//! Importing tasks from a file.

use std::collections::HashMap;

use axum::extract::Multipart;
use leptos::prelude::*;
use stepmark_http::{Reply, Visit, redirect, upload};
use stepmark_model::paths::suites::suite_path;
use stepmark_model::{DEFAULT_SUITE, Role, Suite, paths};

use crate::ui::fields::HiddenField;

pub async fn import(visit: Visit, form: Multipart) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (bytes, fields): (_, HashMap<String, String>) = upload::one_file(form).await?;
    let suite = fields.get("suite").map_or(DEFAULT_SUITE, String::as_str);
    let version = fields.get("version").and_then(|version| version.parse().ok());
    let imported = visit.service.import_tasks(&visit.actor, suite, bytes, version).await?;
    redirect(&suite_path(&imported.suite))
}

/// With no `suite`, it asks for one.
#[component]
pub fn ImportTasks(#[prop(optional)] suite: Option<Suite>) -> AnyView {
    let target = match suite {
        Some(suite) => view! {
            <HiddenField name="suite" value=suite.name />
            <HiddenField name="version" value=suite.version.to_string() />
        }
        .into_any(),
        None => {
            view! { <label>{t!("Into the suite", "导入到任务集")} <input name="suite" required /></label> }
                .into_any()
        }
    };
    let explanation = t!(
        "CSV, .xlsx or JSON Lines, with task_id and any of instruction, type, tier, risk, reference_answer, optimal_steps, required_tools, in_order, forbidden_tools, forbidden_paths, max_steps, max_tokens, max_cost_usd and max_seconds. GAIA's file works as it is. A known task keeps what the file has no column for.",
        "CSV、.xlsx 或 JSON Lines，须有 task_id，可选 instruction、type、tier、risk、reference_answer、optimal_steps、required_tools、in_order、forbidden_tools、forbidden_paths、max_steps、max_tokens、max_cost_usd、max_seconds。GAIA 的文件可直接导入。已有任务在文件中没有对应列的字段保持不变。"
    );
    view! {
        <h2>{t!("Import tasks", "导入任务")}</h2>
        <form class="card stack" method="post" action=paths::suites::LIST enctype="multipart/form-data" data-inline>
            <p>{explanation}</p>
            <div class="row end">
                {target} <label>{t!("File", "文件")} <input type="file" name="files" required /></label>
                <button class="primary">{t!("Import", "导入")}</button>
            </div>
        </form>
    }
    .into_any()
}
