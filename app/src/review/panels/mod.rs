//! The ways of looking at a trajectory that open in the side sheet, and the controls that open them.

mod instructions;
mod knowledge;
mod origin;
mod outcome;
mod timeline;
mod trials;

pub use self::instructions::show as show_instructions;
pub use self::knowledge::show as show_knowledge;
pub use self::origin::show as show_origin;
pub use self::outcome::{differences, show as show_outcome};
pub use self::timeline::show as show_timeline;
pub use self::trials::{exist as has_other_trials, show as show_trials};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_analysis::reading::context::system_messages;
use stepmark_analysis::reading::timeline::bars;
use stepmark_model::Result;
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::{self, with_query};
use stepmark_service::Record;

use super::spans::find_node;

/// The selected span, and which page of a long panel, from 1.
#[derive(Clone, Deserialize, Serialize)]
pub struct PanelQuery {
    span: Option<String>,
    page: Option<usize>,
}

impl PanelQuery {
    /// The first node if none is named.
    fn node(&self, record: &Record) -> Result<usize> {
        self.span.as_ref().map_or(Ok(0), |span| find_node(record, span))
    }

    /// The wanted page of `items`, else the one that holds `items[focus]`, and links to all the pages.
    fn page<'a, T>(
        &self,
        path: &str,
        items: &'a [T],
        size: usize,
        focus: usize,
    ) -> (&'a [T], Option<AnyView>) {
        let pages = items.len().div_ceil(size).max(1);
        let page = self.page.unwrap_or(focus / size + 1).clamp(1, pages);
        let link = |number: usize| {
            let href = with_query(path, &PanelQuery { page: Some(number), ..self.clone() });
            view! { <a data-load="sheet" href=href aria-current=(number == page).then_some("page")>{number}</a> }
        };
        let links = (pages > 1).then(|| {
            view! { <nav class="pages" aria-label=t!("Pages", "分页")><span class="muted">{t!("Page", "页码")}</span>{(1..=pages).map(link).collect_view()}</nav> }.into_any()
        });
        (items.chunks(size).nth(page - 1).unwrap_or_default(), links)
    }
}

/// Leads to a node in the transcript.
fn step_link(record: &Record, index: usize) -> AnyView {
    let node = &record.story.nodes[index];
    let label =
        node.step.map_or_else(|| t!("Show", "查看").to_owned(), |step| tf!("Step {step}", "第 {step} 步"));
    view! { <a class="nowrap" data-goes-to=node.span.id.clone() href=step_path(record.about.id, &node.span.id)>{label}</a> }.into_any()
}

/// A control for each panel that the record has something for.
pub fn controls(record: &Record, has_other_trials: bool, has_checks: bool) -> AnyView {
    let story = &record.story;
    let all = [
        (
            system_messages(story).next().is_some() || !story.head.tools.is_empty(),
            ("i", paths::review::INSTRUCTIONS),
            t!("Instructions", "指令"),
            t!("The agent's standing instructions", "智能体的常驻指令"),
        ),
        (
            story.steps().next().is_some(),
            ("w", paths::review::KNOWLEDGE),
            t!("What it knew", "已知信息"),
            t!("What the agent knew at the selected step", "智能体在所选步骤已知的信息"),
        ),
        (
            has_checks || outcome::exists(&story.head),
            ("o", paths::review::OUTCOME),
            t!("Outcome", "结果"),
            t!("Checks, expected actions and the final state", "检查项、预期操作与最终状态"),
        ),
        (
            !bars(story).is_empty(),
            ("t", paths::review::TIMELINE),
            t!("Timeline", "时间线"),
            t!("A waterfall of the spans' times", "各 span 耗时的瀑布图"),
        ),
        (
            has_other_trials,
            ("s", paths::review::TRIALS),
            t!("Side by side", "并排对比"),
            t!("Compare with another trial of this task", "与此任务的其他试次对比"),
        ),
    ];
    let controls = all.into_iter().filter(|control| control.0).map(|(_, (key, panel), label, title)| {
        let href = panel.with(record.about.id);
        view! { <a class="button quiet" data-load="sheet" data-key=key data-at-selection aria-keyshortcuts=key title=title href=href>{label}</a> }
    });
    view! { <span class="panels">{controls.collect_view()}</span> }.into_any()
}

/// The side sheet, and the offer that appears over selected text. A page that shows steps needs both.
pub fn sheet() -> AnyView {
    view! {
        <button id="trace-selection" hidden>{t!("Where did this first appear?", "它最早出现在哪里？")}</button>
        <dialog id="sheet" class="sheet" aria-label=t!("Details", "详情")>
            <form method="dialog"><button>{t!("Close", "关闭")}</button></form>
            <div></div>
        </dialog>
    }
    .into_any()
}
