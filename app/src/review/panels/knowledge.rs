//! What the agent knew at a step.

use leptos::prelude::*;
use stepmark_analysis::reading::context::{Contexts, Knowledge, Place};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::{Error, SpanKind, TrajectoryId, paths};
use stepmark_service::Record;

use super::messages::{FoldingMessage, Shown};
use super::paging::{PageLinks, PanelQuery};
use crate::ui::numbers::count;
use crate::ui::shell::Render;

const PAGE: usize = 100;

pub async fn show(visit: Visit, Id(id): Id<TrajectoryId>, Params(query): Params<PanelQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let knowledge =
        Contexts::of(&record.story).knowledge(query.node(&record)?).ok_or_else(Error::not_found)?;
    Ok(visit.fragment(|| view! { <KnowledgePanel record=&record query knowledge /> }))
}

#[component]
fn KnowledgePanel<'a>(record: &'a Record, query: PanelQuery, knowledge: Knowledge) -> AnyView {
    let Knowledge { opener, is_recorded, since, mut messages, dropped } = knowledge;
    let step_of = |node: usize| record.story.nodes[node].step.unwrap_or_default();
    let source = if is_recorded {
        t!("This is the prompt as it was recorded.", "以下是记录下来的提示词。")
    } else {
        t!(
            "No prompt was recorded. This is rebuilt from the same agent's earlier steps; the real one may have been shortened or added to.",
            "没有记录提示词。以下内容根据同一智能体此前的步骤重建，实际提示词可能有删减或补充。"
        )
    };
    // What is new is what the reader came for, so it stands first.
    messages.sort_by_key(|&(_, is_new)| !is_new);
    let added = messages.partition_point(|&(_, is_new)| is_new);
    let page = query.page(&messages, PAGE, 0);
    let groups = page.items.chunk_by(|(_, is_new), (_, next_is_new)| is_new == next_is_new).map(|group| {
        let (_, is_new) = group[0];
        let n = count(if is_new { added } else { messages.len() - added });
        let title = match since.map(step_of) {
            Some(step) if is_new => tf!("Added since step {step} ({n})", "第 {step} 步以来新增（{n}）"),
            Some(_) => tf!("Already there ({n})", "此前已有（{n}）"),
            None => tf!("What it started with ({n})", "初始内容（{n}）", n = count(added)),
        };
        let places = group.iter().map(|&(place, _)| place).collect();
        view! { <MessageGroup record title places is_new /> }
    });
    let step = step_of(opener);
    let nothing = t!("The record shows nothing before this step.", "记录中此步骤之前没有任何内容。");
    let path = paths::review::KNOWLEDGE.with(record.about.id);
    view! {
        <h2>{tf!("What the agent knew at step {step}", "智能体在第 {step} 步已知的信息")}</h2>
        <p class="muted">{source}</p>
        {(dropped > 0).then(|| view! { <DroppedNotice dropped /> })}
        <PageLinks path query page=page.number pages=page.pages />
        {messages.is_empty().then(|| view! { <p>{nothing}</p> })}
        {groups.collect_view()}
    }
    .into_any()
}

#[component]
fn DroppedNotice(dropped: usize) -> AnyView {
    let text = tf!(
        "Messages dropped since the previous prompt: {dropped}.",
        "上一次提示词中有 {dropped} 条消息已不在本次提示词中。"
    );
    view! { <p class="notice">{text}</p> }.into_any()
}

#[component]
fn MessageGroup<'a>(record: &'a Record, title: String, places: Vec<Place>, is_new: bool) -> AnyView {
    let messages = places.into_iter().map(|place| {
        let is_open = is_new && place.kind(&record.story) != SpanKind::System;
        let shown = if is_open { Shown::Open } else { Shown::OneLine };
        view! { <FoldingMessage record place shown /> }
    });
    view! {
        <h3>{title}</h3>
        <div class:fresh=is_new>{messages.collect_view()}</div>
    }
    .into_any()
}
