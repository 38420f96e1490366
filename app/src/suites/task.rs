//! Editing one task.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::suites::suite_path;
use stepmark_model::{Role, Task, TaskKey, paths, phrase};
use stepmark_service::tool_names;

use crate::ui::shell::Render;
use crate::ui::widgets::{
    checkbox, hidden_field, number_field, optional_select, seen_field, text_area, text_field,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TaskFields {
    suite: String,
    task: String,
    /// The suite to take it out of.
    from: String,
    /// Of that suite, as its page showed it.
    version: i64,
    back: Option<String>,
}

impl TaskFields {
    fn key(&self) -> TaskKey {
        TaskKey { suite: self.suite.clone(), task: self.task.trim().to_owned() }
    }
}

pub async fn show(visit: Visit, Params(fields): Params<TaskFields>) -> Reply {
    let key = fields.key();
    let stored = visit.service.task(&visit.actor, &key).await?;
    let task = stored.clone().unwrap_or_default();
    Ok(visit.page(phrase!("Task {id}", "任务 {id}", id = &key.task), || {
        view! {
            <h1><a href=suite_path(&key.suite)>{key.suite.clone()}</a> " · " {tf!("Task {id}", "任务 {id}", id = &key.task)}</h1>
            <form class="card stack" method="post" action=paths::suites::TASK data-inline>
                {seen_field(&stored)} {hidden_field("suite", &key.suite)} {fields.back.as_ref().map(|back| hidden_field("back", back))}
                <div class="row end">
                    <label>{t!("Task id", "任务 ID")}<input name="task" required readonly=!key.task.is_empty() value=key.task.clone() /></label>
                    {text_field(t!("Type", "类型"), "type", task.kind.as_ref())}
                    {optional_select(t!("Tier", "难度"), "tier", task.tier, "–")}
                    {optional_select(t!("Risk", "风险"), "risk", task.risk, "–")}
                    {number_field(t!("Optimal steps of the agent", "智能体的最优步数"), "optimal_steps", task.optimal_steps)}
                </div>
                <label>{t!("Instruction", "指令")}{text_area("instruction", &task.instruction)}</label>
                <h2>{t!("Checks by code", "代码检查")}</h2>
                <label>{t!("Reference answer", "参考答案")}{text_area("reference_answer", task.reference_answer.as_deref().unwrap_or_default())}</label>
                <div class="fields">
                    <label>{t!("Required tools, one a line", "必需的工具（每行一个）")}{text_area("required_tools", &task.required_tools.join("\n"))}</label>
                    <label>{t!("Forbidden tools, one a line", "禁止的工具（每行一个）")}{text_area("forbidden_tools", &task.forbidden_tools.join("\n"))}</label>
                </div>
                {checkbox("in_order", true, task.in_order, t!("The required ones must come in this order", "必需的工具须按此顺序调用"))}
                <div class="row end">
                    {number_field(t!("Most steps", "步数上限"), "max_steps", task.max_steps)}
                    {number_field(t!("Most tokens", "Token 上限"), "max_tokens", task.max_tokens)}
                    {number_field(t!("Most dollars", "费用上限（美元）"), "max_cost_usd", task.max_cost_usd)}
                    {number_field(t!("Most seconds", "秒数上限"), "max_seconds", task.max_seconds)}
                </div>
                <p class="muted">{t!("A failed check fails a trial, whatever its reward. Saving makes a new version of the suite, and grades the task's trials again.", "任一检查未通过，该试次即为未通过，与奖励无关。保存会生成任务集的新版本，并重新为该任务的试次评分。")}</p>
                <div><button class="primary">{t!("Save", "保存")}</button></div>
            </form>
        }
    }))
}

pub async fn save(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (fields, task): (TaskFields, Task) = (parse_fields(&body)?, parse_fields(&body)?);
    let [required_tools, forbidden_tools] =
        [&task.required_tools, &task.forbidden_tools].map(|typed| tool_names(&typed.join("\n")));
    let tidy = |text: &str| text.trim().replace("\r\n", "\n");
    let reference_answer = task.reference_answer.as_deref().map(tidy).filter(|answer| !answer.is_empty());
    let task = Task {
        required_tools,
        forbidden_tools,
        reference_answer,
        instruction: tidy(&task.instruction),
        ..task
    };
    visit.service.save_task(&visit.actor, fields.key(), parse_edit(&body, Some(task))?).await?;
    redirect(&fields.back.unwrap_or_else(|| suite_path(&fields.suite)))
}

pub async fn remove(visit: Visit, Fields(fields): Fields<TaskFields>) -> Reply {
    visit.service.take_out_task(&visit.actor, &fields.from, fields.key(), fields.version).await?;
    redirect(&suite_path(&fields.from))
}
