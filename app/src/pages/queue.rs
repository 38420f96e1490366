//! What a lead does to a running queue: adding to it, changing it and sending reviews back.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_model::{Role, User, WorklistKind, phrase};
use stepmark_service::{QueueSettings, WorklistStatus};

use super::list::Selection;
use super::worklist_form::{Form, gold_field, how_to_start, overlap_fields, sample_fields};
use crate::figures::count;
use crate::web::widgets::{empty, options, redirect, reviewer_choices, text_area};
use crate::web::{Fields, Id, Params, Reply, Visit, parse_fields};

pub async fn show_add(visit: Visit, Params(selection): Params<Selection>) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (total, users) = (selection.ids(&visit).await?.len(), visit.service.users(&visit.actor).await?);
    let mut queues = visit.service.worklists(&visit.actor).await?;
    queues.retain(|status| status.worklist.kind == WorklistKind::Queue);
    Ok(visit.page(phrase!("Add to a queue", "加入队列"), || {
        let title = tf!("Add {n} trajectories to a queue", "将 {n} 条轨迹加入队列", n = count(total));
        if queues.is_empty() {
            return view! { <h1>{title}</h1> {empty(t!("There is no queue yet", "还没有队列"), how_to_start())} }.into_any();
        }
        let people = users.into_iter().filter(|user| user.active).map(|user| (user.id.to_string(), user.name));
        view! {
            <h1>{title}</h1>
            <form class="card stack" method="post" action="/queues/add" data-inline>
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
    redirect(&format!("/queues/{queue}"))
}

pub fn settings(status: &WorklistStatus, users: &[User]) -> AnyView {
    let queue = &status.worklist;
    let reviewers: Vec<i64> = status.reviewers.iter().map(|(user, _)| user.id).collect();
    view! {
        <details>
            <summary>{t!("Change the queue", "修改队列")}</summary>
            <form class="card stack" method="post" action=queue.path() data-inline>
                <div class="row end">{overlap_fields(queue.overlap)} {gold_field(queue.gold_share)} {queue.draw.as_ref().map(sample_fields)}</div>
                {reviewer_choices(users, &reviewers)}
                <label>{t!("Instructions for reviewers", "给评审员的说明")}{text_area("instructions", &queue.instructions)}</label>
                <p class="muted">{t!(
                    "Submitted reviews always stay. What a removed reviewer had not finished goes back.",
                    "已提交的评审始终保留。被移除的评审员未完成的轨迹会退回队列。"
                )}</p>
                <div><button class="primary">{t!("Save", "保存")}</button></div>
            </form>
        </details>
    }
    .into_any()
}

pub async fn change(visit: Visit, Id(id): Id, Fields(form): Fields<Form>) -> Reply {
    let (overlap, gold_share, sample_share) = (form.overlap(), form.gold_share(), form.sample_share());
    let Form { instructions, reviewer: reviewers, keeps_filling, .. } = form;
    let settings =
        QueueSettings { instructions, reviewers, overlap, gold_share, sample_share, keeps_filling };
    visit.service.change_queue(&visit.actor, id, settings).await?;
    redirect(&format!("/queues/{id}"))
}

#[derive(Deserialize)]
pub struct Wider {
    share: f64,
}

pub async fn widen(visit: Visit, Id(id): Id, Fields(Wider { share }): Fields<Wider>) -> Reply {
    let WorklistStatus { worklist, reviewers, .. } = visit.service.worklist(&visit.actor, id).await?;
    let settings = QueueSettings {
        instructions: worklist.instructions,
        reviewers: reviewers.iter().filter(|(user, _)| user.active).map(|(user, _)| user.id).collect(),
        overlap: worklist.overlap,
        gold_share: worklist.gold_share,
        sample_share: share,
        keeps_filling: worklist.draw.is_some_and(|draw| draw.keeps_filling),
    };
    visit.service.change_queue(&visit.actor, id, settings).await?;
    redirect(&format!("/queues/{id}"))
}

#[derive(Deserialize)]
pub struct Returned {
    trajectory: i64,
    reviewer: i64,
    note: String,
}

pub async fn send_back(
    visit: Visit,
    Id(id): Id,
    Fields(Returned { trajectory, reviewer, note }): Fields<Returned>,
) -> Reply {
    visit.service.send_back(&visit.actor, id, trajectory, reviewer, &note).await?;
    redirect(&format!("/queues/{id}"))
}
