//! The agent's standing instructions, from any step.

use leptos::prelude::*;
use stepmark_analysis::reading::context::{Contexts, Place};
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths;

use super::PanelQuery;
use super::knowledge::message;
use crate::review::transcript::Content;
use crate::ui::shell::Render;

const PAGE: usize = 20;
/// So many are shown open and whole. An agent whose instructions change at each step has a great many.
const OPEN: usize = 4;

pub async fn show(visit: Visit, Id(id): Id, Params(query): Params<PanelQuery>) -> Reply {
    let record = visit.service.record(&visit.actor, id).await?;
    let all = Contexts::of(&record.story).instructions(query.node(&record)?);
    Ok(visit.fragment(|| {
        let (shown, pages) = query.page(&paths::review::INSTRUCTIONS.with(id), &all, PAGE, 0);
        let (own, others) = shown.split_at(shown.partition_point(|&(_, is_own)| is_own));
        let list = |places: &[(Place, bool)], open: usize| {
            let one = |(number, &(place, _)): (usize, &(Place, bool))| {
                let content = Content::of(&record, place.node);
                message(&record, place, if number < open { content.whole() } else { content }, number < open)
            };
            places.iter().enumerate().map(one).collect_view()
        };
        let tools = &record.story.head.tools;
        view! {
            <h2>{t!("Standing instructions", "常驻指令")}</h2>
            {pages}
            {all.iter().all(|(_, is_own)| !is_own).then(|| view! { <p class="muted">{t!("The record has none for the agent of this step.", "记录中没有此步骤所属智能体的常驻指令。")}</p> })}
            {list(own, OPEN)}
            {(!others.is_empty()).then(|| view! { <h3>{t!("Given to other agents", "给其他智能体的指令")}</h3> {list(others, 0)} })}
            {(!tools.is_empty()).then(|| view! { <h3>{t!("Tools offered", "可用工具")}</h3> <p class="mono lines">{tools.join(", ")}</p> })}
        }
    }))
}
