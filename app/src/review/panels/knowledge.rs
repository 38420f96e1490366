//! What the agent knew at a step.

use leptos::prelude::*;
use stepmark_analysis::reading::context::{Contexts, Knowledge, Place};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::{Error, SpanKind, opening, paths};
use stepmark_service::Record;

use super::{PanelQuery, step_link};
use crate::review::outline::icon;
use crate::review::transcript::{Content, Field};
use crate::ui::language::name_of;
use crate::ui::numbers::count;
use crate::ui::shell::Render;

const PAGE: usize = 100;

pub async fn show(visit: Visit, Id(id): Id, Params(query): Params<PanelQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let knowledge =
        Contexts::of(&record.story).knowledge(query.node(&record)?).ok_or_else(Error::not_found)?;
    Ok(visit.fragment(|| panel(&record, &query, knowledge)))
}

fn panel(record: &Record, query: &PanelQuery, knowledge: Knowledge) -> AnyView {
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
    let (shown, pages) = query.page(&paths::review::KNOWLEDGE.with(record.about.id), &messages, PAGE, 0);
    let group = |group: &[(Place, bool)]| {
        let is_new = group[0].1;
        let title = match since.map(step_of) {
            Some(step) if is_new => {
                tf!("Added since step {step} ({n})", "第 {step} 步以来新增（{n}）", n = count(added))
            }
            Some(_) => tf!("Already there ({n})", "此前已有（{n}）", n = count(messages.len() - added)),
            None => tf!("What it started with ({n})", "初始内容（{n}）", n = count(added)),
        };
        let one = |&(place, _): &(Place, bool)| {
            message(
                record,
                place,
                Content::of(record, place.node),
                is_new && place.kind(&record.story) != SpanKind::System,
            )
        };
        view! { <h3>{title}</h3> <div class:fresh=is_new>{group.iter().map(one).collect_view()}</div> }
    };
    let dropped = (dropped > 0).then(|| {
        view! { <p class="notice">{tf!("Messages dropped since the previous prompt: {dropped}.", "上一次提示词中有 {dropped} 条消息已不在本次提示词中。")}</p> }
    });
    view! {
        <h2>{tf!("What the agent knew at step {step}", "智能体在第 {step} 步已知的信息", step = step_of(opener))}</h2>
        <p class="muted">{source}</p>
        {dropped}
        {pages}
        {messages.is_empty().then(|| view! { <p>{t!("The record shows nothing before this step.", "记录中此步骤之前没有任何内容。")}</p> })}
        {shown.chunk_by(|a, b| a.1 == b.1).map(group).collect_view()}
    }
    .into_any()
}

/// Who says it, as an icon and a name.
pub fn speaker(record: &Record, place: Place) -> AnyView {
    let (kind, span) = (place.kind(&record.story), &record.story.nodes[place.node].span);
    let name = if kind == SpanKind::Tool { span.name.clone() } else { name_of(kind).to_owned() };
    view! { <i class=icon(kind)></i><b>{name}</b> }.into_any()
}

/// One message, which folds to a line.
pub fn message(record: &Record, place: Place, content: Content, is_open: bool) -> AnyView {
    let node = &record.story.nodes[place.node];
    let start =
        place.parts(&record.story).into_iter().find_map(|part| part.text()).map(|text| opening(text, 160));
    let (body, number) = match place.message {
        Some(message) => (content.message(message), Some(format!("#{}", message + 1))),
        None => {
            let body = (node.span.kind != SpanKind::Agent).then(|| content.field(Field::Body));
            (
                view! { {content.field(Field::Input)} {body} }.into_any(),
                node.step.map(|step| step.to_string()),
            )
        }
    };
    view! {
        <details class="message" open=is_open>
            <summary><span class="step-number">{number}</span>{speaker(record, place)}<span class="clip muted">{start}</span></summary>
            {body}
            {(place.message.is_none() && node.step.is_some()).then(|| view! { <div class="more">{step_link(record, place.node)}</div> })}
        </details>
    }
    .into_any()
}
