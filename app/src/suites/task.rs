//! Editing one task.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::suites::suite_path;
use stepmark_model::{Role, Task, TaskKey, paths, phrase};
use stepmark_service::tool_names;

use crate::ui::fields::{Checkbox, HiddenField, NumberField, SeenField, TextAreaField, TextField};
use crate::ui::selects::OptionalSelect;
use crate::ui::shell::Render;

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
    Ok(visit.page(
        phrase!("Task {id}", "任务 {id}", id = &key.task),
        || view! { <TaskPage key stored back=fields.back /> },
    ))
}

pub async fn save(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (fields, task): (TaskFields, Task) = (parse_fields(&body)?, parse_fields(&body)?);
    let [required_tools, forbidden_tools, forbidden_paths] =
        [&task.required_tools, &task.forbidden_tools, &task.forbidden_paths]
            .map(|typed| tool_names(&typed.join("\n")));
    let tidy = |text: &str| text.trim().replace("\r\n", "\n");
    let reference_answer = task.reference_answer.as_deref().map(tidy).filter(|answer| !answer.is_empty());
    let task = Task {
        required_tools,
        forbidden_tools,
        forbidden_paths,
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

fn as_text(number: Option<impl ToString>) -> Option<String> {
    number.map(|number| number.to_string())
}

#[component]
fn TaskPage(key: TaskKey, stored: Option<Task>, back: Option<String>) -> AnyView {
    let task = stored.clone().unwrap_or_default();
    let title = tf!("Task {id}", "任务 {id}", id = &key.task);
    let is_named = !key.task.is_empty();
    let explanation = t!(
        "A failed check fails a trial, whatever its reward. Saving makes a new version of the suite, and grades the task's trials again.",
        "任一检查未通过，该试次即为未通过，与奖励无关。保存会生成任务集的新版本，并重新为该任务的试次评分。"
    );
    view! {
        <h1>
            <a href=suite_path(&key.suite)>{key.suite.clone()}</a>
            " · "
            {title}
        </h1>
        <form class="card stack" method="post" action=paths::suites::TASK data-inline>
            <SeenField shown=stored />
            <HiddenField name="suite" value=&key.suite />
            {back.map(|value| view! { <HiddenField name="back" value /> })}
            <div class="row end">
                <label>
                    {t!("Task id", "任务 ID")} <input name="task" required readonly=is_named value=key.task.clone() />
                </label>
                <TextField label=t!("Type", "类型") name="type" value=task.kind.clone() />
                <OptionalSelect label=t!("Tier", "难度") name="tier" chosen=task.tier none="–" />
                <OptionalSelect label=t!("Risk", "风险") name="risk" chosen=task.risk none="–" />
                <NumberField
                    label=t!("Optimal steps of the agent", "智能体的最优步数")
                    name="optimal_steps"
                    value=as_text(task.optimal_steps)
                />
            </div>
            <TextAreaField label=t!("Instruction", "指令") name="instruction" text=task.instruction.clone() />
            <h2>{t!("Checks by code", "代码检查")}</h2>
            <CheckFields task />
            <p class="muted">{explanation}</p>
            <div>
                <button class="primary">{t!("Save", "保存")}</button>
            </div>
        </form>
    }
    .into_any()
}

#[component]
fn CheckFields(task: Task) -> AnyView {
    view! {
        <TextAreaField
            label=t!("Reference answer", "参考答案")
            name="reference_answer"
            text=task.reference_answer.unwrap_or_default()
        />
        <div class="fields">
            <TextAreaField
                label=t!("Required tools, one a line", "必需的工具（每行一个）")
                name="required_tools"
                text=task.required_tools.join("\n")
            />
            <TextAreaField
                label=t!("Forbidden tools, one a line", "禁止的工具（每行一个）")
                name="forbidden_tools"
                text=task.forbidden_tools.join("\n")
            />
            <TextAreaField
                label=t!("Paths that it may not change, one a line", "禁止改动的路径（每行一个）")
                name="forbidden_paths"
                text=task.forbidden_paths.join("\n")
            />
        </div>
        <Checkbox name="in_order" checked=task.in_order>
            {t!("The required ones must come in this order", "必需的工具须按此顺序调用")}
        </Checkbox>
        <div class="row end">
            <NumberField label=t!("Most steps", "步数上限") name="max_steps" value=as_text(task.max_steps) />
            <NumberField label=t!("Most tokens", "Token 上限") name="max_tokens" value=as_text(task.max_tokens) />
            <NumberField
                label=t!("Most dollars", "费用上限（美元）")
                name="max_cost_usd"
                value=as_text(task.max_cost_usd)
            />
            <NumberField label=t!("Most seconds", "秒数上限") name="max_seconds" value=as_text(task.max_seconds) />
        </div>
    }
    .into_any()
}
