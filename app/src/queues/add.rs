//! Adding chosen trajectories to a queue.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit, parse_fields, redirect};
use stepmark_model::{Role, User, UserId, WorklistId, WorklistKind, paths, phrase};
use stepmark_service::WorklistStatus;

use super::advice::HowToStart;
use crate::trajectories::selection::{ArrivingNotice, Selection, SelectionFields};
use crate::ui::numbers::count;
use crate::ui::selects::{Choice, Options};
use crate::ui::shell::Render;

pub async fn show_add(visit: Visit, Params(selection): Params<Selection>) -> Reply {
    visit.actor.require(Role::Lead)?;
    let total = selection.ids_to_queue(&visit).await?.len();
    let left_out = selection.ids(&visit).await?.len().saturating_sub(total);
    let users = visit.service.users(&visit.actor).await?;
    let mut queues = visit.service.worklists(&visit.actor).await?;
    queues
        .retain(|status| status.worklist.kind == WorklistKind::Queue && status.worklist.closed_at.is_none());
    Ok(visit.page(phrase!("Add to a queue", "加入队列"), || {
        view! {
            <h1>{tf!("Add {n} trajectories to a queue", "将 {n} 条轨迹加入队列", n = count(total))}</h1>
            <ArrivingNotice left_out />
            <AddForm selection queues users />
        }
    }))
}

#[derive(Deserialize)]
struct Target {
    queue: WorklistId,
    assignee: Option<UserId>,
}

pub async fn add(visit: Visit, body: Bytes) -> Reply {
    let Target { queue, assignee } = parse_fields(&body)?;
    let selection: Selection = parse_fields(&body)?;
    visit.service.add_to_queue(&visit.actor, queue, &selection.ids_to_queue(&visit).await?, assignee).await?;
    redirect(&paths::queues::QUEUE.with(queue))
}

#[component]
fn AddForm(selection: Selection, queues: Vec<WorklistStatus>, users: Vec<User>) -> AnyView {
    if queues.is_empty() {
        return view! { <HowToStart title=t!("There is no open queue", "没有开放中的队列") /> }.into_any();
    }
    let queues = queues
        .into_iter()
        .map(|status| Choice { value: status.worklist.id.to_string(), label: status.worklist.name });
    let people = users
        .into_iter()
        .filter(|user| user.active)
        .map(|user| Choice { value: user.id.to_string(), label: user.name });
    let explanation = t!(
        "Those that are in the queue already are not added again. Hand-picked trajectories stay out of its estimate.",
        "已在队列中的轨迹不会重复加入。手动添加的轨迹不计入队列的估计。"
    );
    view! {
        <form class="card stack" method="post" action=paths::queues::ADD data-inline>
            <SelectionFields selection=&selection />
            <div class="row">
                <label>
                    {t!("Queue", "队列")} <select name="queue">
                        <Options choices=queues.collect() />
                    </select>
                </label>
                <label>
                    {t!("Assign to", "指派给")} <select name="assignee">
                        <option value="">{t!("Whoever asks next", "下一位领取者")}</option>
                        <Options choices=people.collect() />
                    </select>
                </label>
            </div>
            <p class="muted">{explanation}</p>
            <div>
                <button class="primary">{t!("Add", "加入")}</button>
            </div>
        </form>
    }
    .into_any()
}
