//! The agent's standing instructions, from any step.

use leptos::prelude::*;
use stepmark_analysis::reading::context::{Contexts, Place};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::TrajectoryId;
use stepmark_model::paths;
use stepmark_service::Record;

use super::messages::{FoldingMessage, Shown};
use super::paging::{PageLinks, PanelQuery};
use crate::ui::shell::Render;

const PAGE: usize = 20;
/// So many are shown open and whole. An agent whose instructions change at each step has a great many.
const OPEN: usize = 4;

pub async fn show(visit: Visit, Id(id): Id<TrajectoryId>, Params(query): Params<PanelQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let instructions = Contexts::of(&record.story).instructions(query.node(&record)?);
    Ok(visit.fragment(|| view! { <InstructionsPanel record=&record query instructions /> }))
}

#[component]
fn InstructionsPanel<'a>(
    record: &'a Record,
    query: PanelQuery,
    /// Each with whether it was given to the selected step's agent. Those come first.
    instructions: Vec<(Place, bool)>,
) -> AnyView {
    let page = query.page(&instructions, PAGE, 0);
    let (own, others) = page.items.split_at(page.items.partition_point(|&(_, is_own)| is_own));
    let none_of_its_own = instructions.iter().all(|(_, is_own)| !is_own).then(|| {
        let text =
            t!("The record has none for the agent of this step.", "记录中没有此步骤所属智能体的常驻指令。");
        view! { <p class="muted">{text}</p> }
    });
    let own_messages = own.iter().enumerate().map(|(index, &(place, _))| {
        let shown = if index < OPEN { Shown::Whole } else { Shown::OneLine };
        view! { <FoldingMessage record place shown /> }
    });
    let other_messages =
        others.iter().map(|&(place, _)| view! { <FoldingMessage record place shown=Shown::OneLine /> });
    let tools = &record.story.head.tools;
    let tools = (!tools.is_empty()).then(|| {
        view! {
            <h3>{t!("Tools offered", "可用工具")}</h3>
            <p class="mono lines">{tools.join(", ")}</p>
        }
    });
    let path = paths::review::INSTRUCTIONS.with(record.about.id);
    view! {
        <h2>{t!("Standing instructions", "常驻指令")}</h2>
        <PageLinks path query page=page.number pages=page.pages />
        {none_of_its_own}
        {own_messages.collect_view()}
        {(!others.is_empty()).then(|| view! { <h3>{t!("Given to other agents", "给其他智能体的指令")}</h3> })}
        {other_messages.collect_view()}
        {tools}
    }
    .into_any()
}
