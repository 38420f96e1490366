//! The calls that change something other than files, under what they name.

use leptos::prelude::*;
use stepmark_analysis::deeds::{Deed, Status};
use stepmark_service::Record;

use super::status::StatusMark;
use crate::review::panels::paging::{PageLinks, PanelQuery};
use crate::review::panels::step_link::StepLink;
use crate::review::transcript::{Content, Field};

const PAGE: usize = 50;

#[component]
pub fn Records<'a>(record: &'a Record, calls: &'a [&'a Deed], path: String, query: PanelQuery) -> AnyView {
    let page = query.page(calls, PAGE, 0);
    let groups = page.items.chunk_by(|a, b| a.identifier == b.identifier).map(|calls| {
        view! {
            <section class="record">
                {calls[0].identifier.clone().map(|name| view! { <h3 class="mono">{name}</h3> })}
                {calls.iter().map(|deed| view! { <RecordChange record deed /> }).collect_view()}
            </section>
        }
    });
    let how = t!(
        "A call is listed if its tool's name or its SQL says that it changes something.",
        "工具名称或 SQL 表明会产生改动的调用才会列出。"
    );
    view! {
        <p class="muted">{how}</p>
        <PageLinks path query page=page.number pages=page.pages />
        {groups.collect_view()}
    }
    .into_any()
}

#[component]
fn RecordChange<'a>(record: &'a Record, deed: &'a Deed) -> AnyView {
    view! {
        <div class="change">
            <div class="title">
                <b class="mono">{record.story.nodes[deed.node].span.name.clone()}</b>
                {(deed.status != Status::Returned).then(|| view! { <StatusMark status=deed.status /> })}
                <span class="grow"></span>
                <StepLink record node=deed.node />
            </div>
            {Content::of(record, deed.node).field(Field::Input)}
        </div>
    }
    .into_any()
}
