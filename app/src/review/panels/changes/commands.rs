//! The commands that the agent ran, each with how it ended.

use leptos::prelude::*;
use stepmark_analysis::deeds::Deed;
use stepmark_service::Record;

use super::status::StatusMark;
use crate::review::panels::paging::{PageLinks, PanelQuery};
use crate::review::panels::step_link::StepLink;
use crate::ui::numbers::count;

const PAGE: usize = 200;

#[component]
pub fn Commands<'a>(
    record: &'a Record,
    commands: &'a [&'a Deed],
    path: String,
    query: PanelQuery,
) -> AnyView {
    let page = query.page(commands, PAGE, 0);
    let summary = tf!(
        "{failed} of {all} failed. ✱ marks those that may have changed files which are not listed.",
        "共 {all} 条，其中 {failed} 条失败。✱ 表示该命令可能改动了未列出的文件。",
        failed = count(commands.iter().filter(|deed| deed.status.is_failure()).count()),
        all = count(commands.len())
    );
    let rows = page.items.iter().map(|deed| {
        view! {
            <li>
                <StepLink record node=deed.node />
                <code>{deed.subject.clone()}</code>
                <span class="muted">{deed.may_change_more.then_some("✱")}</span>
                <StatusMark status=deed.status />
            </li>
        }
    });
    view! {
        <p class="muted">{summary}</p>
        <PageLinks path query page=page.number pages=page.pages />
        <ol class="commands plain">{rows.collect_view()}</ol>
    }
    .into_any()
}
