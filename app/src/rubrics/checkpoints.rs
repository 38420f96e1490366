//! A task's key checkpoints.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Checkpoint, paths, phrase};

use crate::ui::shell::Render;
use crate::ui::widgets::{hidden_field, table};

pub async fn show(visit: Visit, Id(id): Id) -> Reply {
    let all = visit.service.checkpoints(&visit.actor, id).await?;
    let listed = visit.service.listed(&visit.actor, id).await?;
    let action = paths::rubrics::CHECKPOINTS.with(id);
    Ok(visit.page(phrase!("Checkpoints", "检查点"), || {
        let row = |checkpoint: &Checkpoint| {
            view! {
                <tr>
                    <td>{checkpoint.name.clone()}</td>
                    <td class="lines">{checkpoint.condition.clone()}</td>
                    <td class="actions"><form method="post" action=action.clone() data-inline>{hidden_field("retire", checkpoint.id)}<button>{t!("Stop asking", "不再提问")}</button></form></td>
                </tr>
            }
        };
        let headings = [t!("Checkpoint", "检查点"), t!("Passes when", "通过条件"), ""];
        view! {
            <div class="heading">
                <h1>{tf!("Checkpoints of task {task}", "任务 {task} 的检查点", task = listed.task.clone().unwrap_or_default())} " " <span class="muted">{listed.suite.clone()}</span></h1>
                <a class="button" href=step_path(id, "")>{t!("Back to the trajectory", "返回轨迹")}</a>
            </div>
            <p>{listed.summary.task_text.clone()}</p>
            <p class="muted">{t!(
                "Every review of this task, in any run of the suite, asks about each with yes or no. The share passed is the trajectory's partial credit.",
                "该任务集所有运行中，此任务的每次评审都会逐项回答是或否。通过的比例即该轨迹的部分得分。"
            )}</p>
            {(!all.is_empty()).then(|| table(&headings, all.iter().map(row).collect_view()))}
            <form class="card row end" method="post" action=action.clone() data-inline>
                <label>{headings[0]}<input name="name" required maxlength="200" /></label>
                <label class="grow">{headings[1]}<input name="condition" required /></label>
                <button class="primary">{t!("Add", "添加")}</button>
            </form>
        }
    }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Change {
    name: String,
    condition: String,
    retire: Option<i64>,
}

pub async fn change(visit: Visit, Id(id): Id, Fields(change): Fields<Change>) -> Reply {
    match change.retire {
        Some(checkpoint) => visit.service.retire_checkpoint(&visit.actor, checkpoint).await?,
        None => visit.service.add_checkpoint(&visit.actor, id, &change.name, &change.condition).await?,
    }
    redirect(&paths::rubrics::CHECKPOINTS.with(id))
}
