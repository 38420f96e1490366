//! What a lead does to a running queue: adding to it, changing it and sending reviews back.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Edit, Role, User, WorklistKind, paths, phrase};
use stepmark_service::{QueueSettings, Remedy, WorklistStatus};

use super::list::Selection;
use super::worklist_form::{Form, gold_field, how_to_start, overlap_fields, sample_fields};
use crate::figures::count;
use crate::web::shell::Render;
use crate::web::widgets::{empty, options, reviewer_choices, seen_field, text_area};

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

pub fn settings(status: &WorklistStatus, users: &[User]) -> AnyView {
    let queue = &status.worklist;
    let (settings, is_queue) =
        (QueueSettings::of(queue, &status.reviewers), queue.kind == WorklistKind::Queue);
    let shares = is_queue.then(|| {
        view! { <div class="row end">{overlap_fields(queue.overlap)} {gold_field(queue.gold_share)} {queue.draw.as_ref().map(sample_fields)}</div> }
    });
    view! {
        <details id="settings" open={status.stalled > 0}>
            <summary>{if is_queue { t!("Change the queue", "修改队列") } else { t!("Change the round", "修改轮次") }}</summary>
            <form class="card stack" method="post" action=queue.path() data-inline>
                {seen_field(&settings)} {shares}
                {reviewer_choices(users, &settings.reviewers)}
                <label>{t!("Instructions for reviewers", "给评审员的说明")}{text_area("instructions", &queue.instructions)}</label>
                <p class="muted">{t!(
                    "Submitted reviews always stay. A removed reviewer gives up what they had not finished. With fewer reviews to wait for, the gate may rule otherwise.",
                    "已提交的评审始终保留。被移除的评审员将交回未完成的轨迹。所需评审减少后，门禁的判定可能改变。"
                )}</p>
                <div><button class="primary">{t!("Save", "保存")}</button></div>
            </form>
        </details>
    }
    .into_any()
}

pub async fn change(visit: Visit, Id(id): Id, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: Form = parse_fields(&body)?;
    let (overlap, gold_share, sample_share) = (form.overlap(), form.gold_share(), form.sample_share());
    let Form { instructions, reviewer: reviewers, keeps_filling, .. } = form;
    let settings =
        QueueSettings { instructions, reviewers, overlap, gold_share, sample_share, keeps_filling };
    visit.service.change_queue(&visit.actor, id, parse_edit(&body, settings)?).await?;
    redirect(&visit.service.worklist(&visit.actor, id).await?.worklist.path())
}

/// What keeps a queue from finishing, or from telling what it was drawn for.
pub fn obstacles(status: &WorklistStatus, has_skips: bool) -> AnyView {
    let (queue, stalled) = (&status.worklist, count(status.stalled));
    let action = paths::queues::UNSTALL.with(queue.id);
    let offer_again = has_skips.then(|| view! { <button name="remedy" value="offer_again">{t!("Offer them again to those who skipped", "重新分给跳过的人")}</button> });
    let question = t!(
        "The reviews that are in will count as they are, and the gate will no longer wait for more, so it may rule otherwise. Go on?",
        "已提交的评审将直接计入，门禁不再等待其余评审，判定可能因此改变。是否继续？"
    );
    let stall = (status.stalled > 0).then(|| {
        let text = tf!(
            "This queue has stalled. Trajectories that need a review which nobody may give: {stalled}. Each of its reviewers has reviewed them, skipped them or practised on them, or is deactivated.",
            "此队列已停滞：有 {stalled} 条轨迹所需的评审无人可做。队列中的每位评审员都已评审、跳过或练习过它们，或已停用。"
        );
        view! {
            <form class="notice caution stack" id="stalled" method="post" action=action data-inline>
                <p>{text}</p>
                <div class="row">
                    <a class="button" href="#settings">{t!("Add a reviewer", "添加评审员")}</a>
                    {offer_again}
                    <button name="remedy" value="do_without" data-confirm=question>{t!("Do without those reviews", "放弃这些评审")}</button>
                </div>
            </form>
        }
    });
    let no_outcome = (queue.draw.is_some() && status.rubric.rubric.outcome.is_none()).then(|| {
        let text = t!(
            "This queue's rubric does not decide passed or failed, so its reviews give no failure rate. For that, draw a queue with a rubric that does.",
            "此队列的评分标准不判定是否通过，因此其评审无法给出失败率。如需失败率，请用能判定结果的评分标准另建队列。"
        );
        view! { <p class="notice caution">{text}</p> }
    });
    view! { {stall} {no_outcome} }.into_any()
}

#[derive(Deserialize)]
pub struct Unstalling {
    remedy: Remedy,
}

pub async fn unstall(visit: Visit, Id(id): Id, Fields(form): Fields<Unstalling>) -> Reply {
    visit.service.unstall(&visit.actor, id, form.remedy).await?;
    redirect(&paths::queues::QUEUE.with(id))
}

pub fn take_out_button(queue: i64, trajectory: i64) -> AnyView {
    let question = t!(
        "Take it out of the queue? The gate will no longer wait for its review, and a drawn one leaves only a range for the estimate.",
        "确定移出队列？门禁将不再等待它的评审；若它是抽中的轨迹，估计将只剩一个范围。"
    );
    view! {
        <form method="post" action=paths::queues::TAKE_OUT.with(queue) data-inline data-confirm=question>
            <button class="quiet" name="id" value=trajectory>{t!("Take out", "移出")}</button>
        </form>
    }
    .into_any()
}

pub async fn take_out(visit: Visit, Id(id): Id, Fields(selection): Fields<Selection>) -> Reply {
    visit.service.take_out_items(&visit.actor, id, &selection.ids(&visit).await?).await?;
    redirect(&paths::queues::QUEUE.with(id))
}

#[derive(Deserialize)]
pub struct Wider {
    share: f64,
}

pub async fn widen(visit: Visit, Id(id): Id, Fields(Wider { share }): Fields<Wider>) -> Reply {
    let WorklistStatus { worklist, reviewers, .. } = visit.service.worklist(&visit.actor, id).await?;
    let seen = QueueSettings::of(&worklist, &reviewers);
    let wider = QueueSettings { sample_share: share.max(seen.sample_share), ..seen.clone() };
    visit.service.change_queue(&visit.actor, id, Edit::new(seen, wider)).await?;
    redirect(&paths::queues::QUEUE.with(id))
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
    redirect(&paths::queues::QUEUE.with(id))
}
