//! One disagreement beside its transcript. While a lead presents, everyone's page follows theirs.

use axum::Json;
use axum::response::IntoResponse;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Params, Reply, Visit, redirect};
use stepmark_model::paths::calibration::discussion_path;
use stepmark_model::paths::review::review_path;
use stepmark_model::{Discussion, Question, Role, Topic, paths, phrase};
use stepmark_service::{Discussed, RoundResults};

use super::{items, repair};
use crate::review::{panels, transcript, verdict};
use crate::ui::names::trajectory_name;
use crate::ui::shell::Render;
use crate::ui::widgets::{empty, hidden_field, outcome};

/// How many spans are shown before the step at hand, and from it on.
const AROUND: usize = 60;

/// A topic in an address or a form. With none, the page follows the lead.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct At {
    trajectory: Option<i64>,
    span: Option<String>,
    criterion: Option<String>,
}

impl At {
    fn topic(self) -> Option<Topic> {
        Some(Topic {
            trajectory: self.trajectory?,
            question: Question { span: self.span.unwrap_or_default(), criterion: self.criterion? },
        })
    }
}

pub async fn lead(visit: Visit, Id(id): Id, Fields(at): Fields<At>) -> Reply {
    let topic = at.topic();
    let ends = topic.is_none();
    visit.service.lead_discussion(&visit.actor, id, topic).await?;
    let list = visit.service.worklist(&visit.actor, id).await?.worklist;
    redirect(&if ends { list.results_path() } else { discussion_path(id, None) })
}

/// What followers ask every second. It is 0 while nobody presents.
pub async fn position(visit: Visit, Id(id): Id) -> Reply {
    Ok(Json(visit.service.discussion(&visit.actor, id).await?.map_or(0, |live| live.changed_at))
        .into_response())
}

pub async fn show(visit: Visit, Id(id): Id, Params(at): Params<At>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    // First, so that a move made while the rest loads is noticed.
    let live = service.discussion(actor, id).await?;
    let results = service.round_results(actor, id).await?;
    let (all, own) = (&results.disagreements, at.topic());
    let wanted = own.clone().or(live.clone().map(|live| live.topic));
    let place = results.place_to_discuss(wanted.as_ref());
    let each = service.discussed(actor, &results, all.get(place..=place).unwrap_or_default()).await?.pop();
    let next_rubric = service.next_rubric(actor, id).await?;
    let title = phrase!("Discussion: {name}", "讨论：{name}", name = &results.worklist.name);
    let Some(each) = each else {
        let back = || view! { <a class="button" href=results.worklist.results_path()>{t!("Back to the result", "返回结果")}</a> };
        return Ok(visit.page(title, || view! { <h1>{results.worklist.name.clone()}</h1> {empty(t!("There is nothing to discuss", "没有需要讨论的分歧"), back())} }));
    };
    Ok(visit.screen(title, || {
        let changed_at = live.as_ref().map_or(0, |live| live.changed_at);
        view! {
            <main class="discussion" data-position=paths::calibration::POSITION.with(id) data-changed=changed_at data-following=own.is_none()>
                {bar(&visit, &results, place, live.as_ref(), own.is_none())}
                {record(id, &each)}
                <aside class="stack" aria-label=t!("Answers", "答案")>
                    {items::question(id, &each)} {verdict::answers(&each)} {verdict::view(&visit, results.worklist.rubric_version, Some(id), &each)}
                    {repair::levels(&visit, id, &next_rubric.0, &each)}
                    {repair::draft(&visit, &next_rubric)}
                </aside>
                {panels::sheet()}
            </main>
        }
    }))
}

fn bar(
    visit: &Visit,
    results: &RoundResults,
    place: usize,
    live: Option<&Discussion>,
    follows: bool,
) -> AnyView {
    let (id, all, is_lead) = (results.worklist.id, &results.disagreements, visit.actor.has(Role::Lead));
    let presents =
        follows && live.is_some_and(|live| visit.actor.person().is_ok_and(|user| user.name == live.led_by));
    let bring = |to: Option<Topic>, label: &'static str| {
        let fields = to.map(|Topic { trajectory, question }| {
            view! { {hidden_field("trajectory", trajectory)} {hidden_field("span", question.span)} {hidden_field("criterion", question.criterion)} }
        });
        view! { <form method="post" action=discussion_path(id, None) data-inline>{fields}<button>{label}</button></form> }.into_any()
    };
    let go = |to: Option<usize>, label: &'static str| match to
        .and_then(|to| all.get(to))
        .map(|&item| results.topic(item))
    {
        Some(topic) if presents => bring(Some(topic), label),
        topic => {
            view! { <a class="button" href=topic.map(|topic| discussion_path(id, Some(&topic)))>{label}</a> }
                .into_any()
        }
    };
    let here = results.topic(all[place]);
    let state = match live {
        Some(_) if presents => view! { <span class="badge good">{t!("Live: everyone follows you", "实时：所有人正跟随你")}</span> {bring(None, t!("End", "结束"))} }.into_any(),
        Some(live) if follows => view! {
            <span class="badge good">{tf!("Live: following {name}", "实时：正跟随 {name}", name = &live.led_by)}</span>
            <a class="button" href=discussion_path(id, Some(&here))>{t!("Stop following", "停止跟随")}</a>
        }
        .into_any(),
        _ => view! { <a class="button primary" data-rejoin hidden=live.is_none() href=discussion_path(id, None)>{t!("Rejoin the live discussion", "回到实时讨论")}</a> }.into_any(),
    };
    view! {
        <header class="row">
            <h1 class="clip"><a href=results.worklist.results_path()>{results.worklist.name.clone()}</a></h1>
            <div data-go="previous" title="K">{go(place.checked_sub(1), t!("Previous", "上一处"))}</div>
            <span id="place">{tf!("Disagreement {n} of {total}", "第 {n} 处分歧，共 {total} 处", n = place + 1, total = all.len())}</span>
            <div data-go="next" title="J">{go(Some(place + 1), t!("Next", "下一处"))}</div>
            <span class="muted grow">{tf!("Without a verdict: {n}", "尚未裁定：{n} 处", n = results.undecided().count())}</span>
            <span class="error" data-offline role="status" hidden>{t!("Reconnecting…", "正在重新连接…")}</span>
            {state}
            {(is_lead && !presents).then(|| bring(Some(here.clone()), t!("Present from here", "从此处开始主持")))}
        </header>
    }
    .into_any()
}

fn record(worklist: i64, each: &Discussed) -> AnyView {
    let Discussed { item, record, trajectory, .. } = each;
    let nodes = &record.story.nodes;
    let step = each.step_at_hand();
    let all: Vec<usize> = (0..nodes.len()).filter(|&index| !nodes[index].folded).collect();
    let at = all.iter().position(|&index| nodes[index].step == Some(step)).unwrap_or(0);
    let (from, to) = (at.saturating_sub(AROUND), (at + AROUND).min(all.len()));
    let beyond = |place: Option<usize>, label: &'static str| {
        place.and_then(|place| all.get(place)).map(|&index| view! { <a class="button" href=review_path(trajectory.id, Some(worklist), &nodes[index].span.id)>{label}</a> })
    };
    view! {
        <section class="turn points-fixed" tabindex="0" data-current=step aria-label=t!("Transcript", "对话记录")>
            <div class="row">
                <b>{trajectory_name(trajectory)}</b> {outcome(trajectory)}
                <span class="muted clip grow" title=record.story.summary.task_text.clone()>{trajectory.summary.task_text.clone()}</span>
                <a href=review_path(trajectory.id, Some(worklist), &item.question.span)>{t!("Open the whole record", "打开完整记录")}</a>
            </div>
            {beyond(from.checked_sub(1), t!("Earlier steps", "更早的步骤"))}
            {transcript::excerpt(record, &all[from..to])}
            {beyond(Some(to), t!("Later steps", "之后的步骤"))}
        </section>
    }
    .into_any()
}
