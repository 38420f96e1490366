//! Adding chosen trajectories to a queue.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit, parse_fields, redirect};
use stepmark_model::{Role, WorklistKind, paths, phrase};

use super::new::how_to_start;
use crate::trajectories::selection::Selection;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::widgets::{empty, options};

pub async fn show_add(visit: Visit, Params(selection): Params<Selection>) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (total, users) = (selection.ids(&visit).await?.len(), visit.service.users(&visit.actor).await?);
    let mut queues = visit.service.worklists(&visit.actor).await?;
    queues
        .retain(|status| status.worklist.kind == WorklistKind::Queue && status.worklist.closed_at.is_none());
    Ok(visit.page(phrase!("Add to a queue", "加入队列"), || {
        let title = tf!("Add {n} trajectories to a queue", "将 {n} 条轨迹加入队列", n = count(total));
        if queues.is_empty() {
            return view! { <h1>{title}</h1> {empty(t!("There is no open queue", "没有开放中的队列"), how_to_start())} }.into_any();
        }
        let people = users.into_iter().filter(|user| user.active).map(|user| (user.id.to_string(), user.name));
        view! {
            <h1>{title}</h1>
            <form class="card stack" method="post" action=paths::queues::ADD data-inline>
                {selection.fields()}
                <div class="row">
                    <label>{t!("Queue", "队列")}<select name="queue">{options(queues.into_iter().map(|each| (each.worklist.id.to_string(), each.worklist.name)), None)}</select></label>
                    <label>{t!("Assign to", "指派给")}<select name="assignee"><option value="">{t!("Whoever asks next", "下一位领取者")}</option>{options(people, None)}</select></label>
                </div>
                <p class="muted">{t!(
                    "Those that are in the queue already are not added again. Hand-picked trajectories stay out of its estimate.",
                    "已在队列中的轨迹不会重复加入。手动添加的轨迹不计入队列的估计。"
                )}</p>
                <div><button class="primary">{t!("Add", "加入")}</button></div>
            </form>
        }
        .into_any()
    }))
}

#[derive(Deserialize)]
struct Target {
    queue: i64,
    assignee: Option<i64>,
}

pub async fn add(visit: Visit, body: Bytes) -> Reply {
    let (Target { queue, assignee }, selection): (Target, Selection) =
        (parse_fields(&body)?, parse_fields(&body)?);
    visit.service.add_to_queue(&visit.actor, queue, &selection.ids(&visit).await?, assignee).await?;
    redirect(&paths::queues::QUEUE.with(queue))
}
