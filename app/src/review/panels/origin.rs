//! Where a value first appeared.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::reading::context::Contexts;
use stepmark_analysis::reading::origin::{self, Appearance, Origin};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::TrajectoryId;
use stepmark_service::Record;

use super::messages::Speaker;
use super::step_link::StepLink;
use crate::review::spans::find_node;
use crate::ui::shell::Render;

/// Bytes shown on each side of the value.
const AROUND: usize = 240;

#[derive(Deserialize)]
pub struct OriginQuery {
    span: String,
    value: String,
}

pub async fn show(visit: Visit, Id(id): Id<TrajectoryId>, Params(query): Params<OriginQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let at = find_node(&record, &query.span)?;
    let origin = origin::find(&Contexts::of(&record.story), at, &query.value);
    Ok(visit.fragment(|| view! { <OriginPanel record=&record value=query.value.clone() origin /> }))
}

#[component]
fn OriginPanel<'a>(record: &'a Record, value: String, origin: Origin<'a>) -> AnyView {
    let Origin { first, supplied, is_in_task } = origin;
    let doubt = match (&first, &supplied) {
        (None, _) => Some(t!("It appears nowhere before this step.", "它在此步骤之前从未出现。")),
        (_, None) => Some(t!(
            "No instruction, user or tool had given it to this agent.",
            "此前没有任何指令、用户或工具向该智能体提供过它。"
        )),
        _ => None,
    };
    let in_task = t!(
        "It is in the task's statement, which the agent may not have seen.",
        "任务描述中有它，但智能体未必看到过任务描述。"
    );
    let supplied = supplied.filter(|supplied| Some(supplied) != first.as_ref()).map(|appearance| {
        let title = t!("First given to this agent", "首次提供给该智能体");
        view! { <AppearanceCard record title appearance /> }
    });
    let first = first.map(|appearance| {
        let title = t!("First appeared", "最早出现");
        view! { <AppearanceCard record title appearance /> }
    });
    let limits = t!(
        "Whole words and numbers are matched, in any case. A value that was computed, reworded or read from an image is not found.",
        "按完整的词和数字匹配，不区分大小写。经计算、改写或从图片中读出的值无法找到。"
    );
    view! {
        <h2>{t!("Where did this first appear?", "它最早出现在哪里？")}</h2>
        <div class="stack">
            <pre>
                <mark>{value}</mark>
            </pre>
            {doubt.map(|doubt| view! { <p class="notice doubt">{doubt}</p> })}
            {(doubt.is_some() && is_in_task).then(|| view! { <p>{in_task}</p> })}
            {first}
            {supplied}
            <p class="muted">{limits}</p>
        </div>
    }
    .into_any()
}

#[component]
fn AppearanceCard<'a>(record: &'a Record, title: &'static str, appearance: Appearance<'a>) -> AnyView {
    let Appearance { place, text, range } = appearance;
    let from = text.floor_char_boundary(range.start.saturating_sub(AROUND));
    let to = text.floor_char_boundary(range.end + AROUND);
    let before = format!("{}{}", if from > 0 { "…" } else { "" }, &text[from..range.start]);
    let after = format!("{}{}", &text[range.end..to], if to < text.len() { "…" } else { "" });
    let in_prompt = t!("in the recorded prompt", "位于记录的提示词中");
    view! {
        <section class="card">
            <div class="title">
                <h3>{title}</h3>
                <span class="grow"></span>
                {place.message.is_some().then(|| view! { <span class="muted">{in_prompt}</span> })}
                <Speaker record place />
                <StepLink record node=place.node />
            </div>
            <pre>{before} <mark>{text[range].to_owned()}</mark> {after}</pre>
        </section>
    }
    .into_any()
}
