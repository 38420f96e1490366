//! A task's key checkpoints.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Checkpoint, CheckpointId, Listed, TrajectoryId, paths, phrase};

use crate::ui::fields::HiddenField;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show(visit: Visit, Id(id): Id<TrajectoryId>) -> Reply {
    let checkpoints = visit.service.checkpoints(&visit.actor, id).await?;
    let trajectory = visit.service.listed(&visit.actor, id).await?;
    Ok(visit.page(phrase!("Checkpoints", "检查点"), || view! { <CheckpointsPage trajectory checkpoints /> }))
}

#[component]
fn CheckpointsPage(trajectory: Listed, checkpoints: Vec<Checkpoint>) -> AnyView {
    let Listed { id, task, suite, summary, .. } = trajectory;
    let title = tf!("Checkpoints of task {task}", "任务 {task} 的检查点", task = task.unwrap_or_default());
    let explanation = t!(
        "Every review of this task, in any run of the suite, asks about each with yes or no. The share passed is the trajectory's partial credit.",
        "该任务集所有运行中，此任务的每次评审都会逐项回答是或否。通过的比例即该轨迹的部分得分。"
    );
    view! {
        <div class="heading">
            <h1>{title} " " <span class="muted">{suite}</span></h1>
            <a class="button" href=step_path(id, "")>
                {t!("Back to the trajectory", "返回轨迹")}
            </a>
        </div>
        <p>{summary.task_text}</p>
        <p class="muted">{explanation}</p>
        {(!checkpoints.is_empty()).then(|| view! { <CheckpointTable trajectory=id checkpoints /> })}
        <form class="card row end" method="post" action=paths::rubrics::CHECKPOINTS.with(id) data-inline>
            <label>{t!("Checkpoint", "检查点")} <input name="name" required maxlength="200" /></label>
            <label class="grow">{t!("Passes when", "通过条件")} <input name="condition" required /></label>
            <button class="primary">{t!("Add", "添加")}</button>
        </form>
    }
    .into_any()
}

#[component]
fn CheckpointTable(trajectory: TrajectoryId, checkpoints: Vec<Checkpoint>) -> AnyView {
    let columns = [
        Column::Text(t!("Checkpoint", "检查点")),
        Column::Text(t!("Passes when", "通过条件")),
        Column::Blank,
    ];
    let rows = checkpoints.into_iter().map(move |checkpoint| {
        view! {
            <tr>
                <td>{checkpoint.name}</td>
                <td class="lines">{checkpoint.condition}</td>
                <td class="actions">
                    <form method="post" action=paths::rubrics::CHECKPOINTS.with(trajectory) data-inline>
                        <HiddenField name="retire" value=checkpoint.id.to_string() />
                        <button>{t!("Stop asking", "不再提问")}</button>
                    </form>
                </td>
            </tr>
        }
    });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Change {
    name: String,
    condition: String,
    retire: Option<CheckpointId>,
}

pub async fn change(visit: Visit, Id(id): Id<TrajectoryId>, Fields(change): Fields<Change>) -> Reply {
    match change.retire {
        Some(checkpoint) => visit.service.retire_checkpoint(&visit.actor, checkpoint).await?,
        None => visit.service.add_checkpoint(&visit.actor, id, &change.name, &change.condition).await?,
    }
    redirect(&paths::rubrics::CHECKPOINTS.with(id))
}
