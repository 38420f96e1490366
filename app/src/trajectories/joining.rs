//! Joining conversations, so that each is queued and graded as one.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Params, Reply, Visit, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::trajectories::{join_path, list_path};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, phrase};
use stepmark_service::{Joined, Joining};

use super::draw_link::draw_path;
use crate::ui::fields::HiddenField;
use crate::ui::numbers::count;
use crate::ui::shell::Render;

#[derive(Deserialize)]
pub struct Choice {
    run: String,
    /// If absent, all of the run's.
    conversation: Option<String>,
    /// Whether to go on to a new queue.
    #[serde(default)]
    queue: bool,
}

pub async fn show(visit: Visit, Params(choice): Params<Choice>) -> Reply {
    let joining =
        visit.service.preview_joining(&visit.actor, &choice.run, choice.conversation.as_deref()).await?;
    Ok(visit
        .page(phrase!("Grade whole conversations", "整体评审会话"), || view! { <JoinForm choice joining /> }))
}

pub async fn join(visit: Visit, Fields(choice): Fields<Choice>) -> Reply {
    let only = choice.conversation.as_deref();
    let Joined { run, trajectories } =
        visit.service.join_conversations(&visit.actor, &choice.run, only).await?;
    redirect(&match (&trajectories[..], choice.queue) {
        ([], _) => join_path(&choice.run, only),
        ([id], true) => with_query(paths::queues::NEW, &[("id", id)]),
        ([id], false) => step_path(*id, ""),
        (_, true) => draw_path(&Filter::of_run(&run)),
        (_, false) => list_path(&Filter::of_run(&run)),
    })
}

#[component]
fn JoinForm(choice: Choice, joining: Joining) -> AnyView {
    let Joining { run, conversations, traces, up_to_date, worked_on, arriving, outside } = joining;
    let answer = tf!(
        "Conversations to join: {conversations}. Their traces: {traces}. Each becomes one trajectory in the run “{run}”.",
        "将合并 {conversations} 个会话，共 {traces} 条追踪。每个会话成为运行“{run}”中的一条轨迹。",
        conversations = count(conversations),
        traces = count(traces),
    );
    let remarks = [
        (up_to_date > 0).then(|| tf!(
            "Joined earlier, with nothing new since: {n}.",
            "有 {n} 个会话此前已合并，之后没有新内容。",
            n = count(up_to_date)
        )),
        (worked_on > 0).then(|| tf!(
            "Joined earlier, and kept as they are because people have worked on them or are waiting to: {n}. What has come since is not added to these.",
            "另有 {n} 个会话此前已合并，且已有人评审或正等待评审，因此保持原样，不再加入之后的内容。",
            n = count(worked_on)
        )),
        (arriving > 0).then(|| tf!(
            "Conversations left out because a trace is still arriving: {n}.",
            "另有 {n} 个会话仍有追踪在接收中，不在其列。",
            n = count(arriving)
        )),
        (outside > 0).then(|| tf!(
            "Trajectories left out because they name no conversation: {n}.",
            "另有 {n} 条轨迹没有会话 ID，不在其列。",
            n = count(outside)
        )),
    ];
    let remarks = remarks.into_iter().flatten().map(|text| view! { <p class="notice">{text}</p> });
    let explanation = t!(
        "The traces stay as they are. Their rewards and reviews are about single turns, so a conversation has no outcome until it is graded. Join again to add traces and feedback that come later.",
        "原追踪保持不变。其奖励和评审只针对单个回合，因此会话在评审之前没有结果。之后到达的追踪和反馈，再次合并即可加入。"
    );
    let all_of_run = choice.conversation.is_some().then(|| {
        view! {
            <a href=join_path(
                &choice.run,
                None,
            )>{t!("All of the run's conversations…", "此运行的全部会话…")}</a>
        }
    });
    let has_nothing = conversations + up_to_date + worked_on == 0;
    view! {
        <h1>{t!("Grade whole conversations", "整体评审会话")}</h1>
        <form class="card stack" method="post" action=paths::trajectories::JOIN data-inline>
            <HiddenField name="run" value=choice.run />
            {choice.conversation.map(|id| view! { <HiddenField name="conversation" value=id /> })}
            {(conversations > 0).then(|| view! { <p>{answer}</p> })}
            {remarks.collect_view()}
            <p class="muted">{explanation}</p>
            <div class="row">
                <button class="primary" name="queue" value="true" disabled=has_nothing>
                    {t!("Join and queue…", "合并并加入队列…")}
                </button>
                <button disabled=has_nothing>{t!("Join and open", "合并并打开")}</button>
                {all_of_run}
            </div>
        </form>
    }
    .into_any()
}
