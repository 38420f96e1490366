//! The traces of one conversation, read as one.

use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::trajectories::{join_path, list_path};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, Filter, Listed, Role, phrase};
use stepmark_service::{Listing, Turn};

use crate::review::outline::CHUNK;
use crate::review::panels::SideSheet;
use crate::review::transcript::Excerpt;
use crate::ui::figures::Time;
use crate::ui::notices::UntestedNotice;
use crate::ui::numbers::count;
use crate::ui::pager::Pager;
use crate::ui::shell::Render;
use crate::ui::trajectory::OutcomeMark;

pub async fn show(visit: Visit, Params(filter): Params<Filter>) -> Reply {
    let (listing, turns) = visit.service.conversation(&visit.actor, &filter).await?;
    let id = filter.conversation.clone().filter(|_| listing.total > 0).ok_or_else(Error::not_found)?;
    Ok(visit.page(phrase!("Conversation", "会话"), || view! { <Conversation id filter listing turns /> }))
}

#[component]
fn Conversation(id: String, filter: Filter, listing: Listing, turns: Vec<Turn>) -> AnyView {
    let traces = listing.rows.iter().zip(&turns).map(|(row, turn)| view! { <Trace row turn /> });
    let address =
        |page| with_query(paths::trajectories::CONVERSATION, &Filter { page: Some(page), ..filter.clone() });
    let may_join = listing.total > 1 && expect_context::<Visit>().actor.has(Role::Lead);
    let join = filter.run.as_ref().filter(|_| may_join).map(|run| {
        view! {
            <a class="button" href=join_path(run, Some(&id))>
                {t!("Grade as one…", "整体评审…")}
            </a>
        }
    });
    view! {
        <div class="heading">
            <h1 class="clip">{t!("Conversation", "会话")} " " <span class="muted">{id}</span></h1>
            <div class="row">
                <a href=list_path(&filter)>{tf!("Traces: {n}", "{n} 条追踪", n = count(listing.total))}</a>
                {join}
            </div>
        </div>
        {(listing.untested > 0).then(|| view! { <UntestedNotice untested=listing.untested /> })}
        {traces.collect_view()}
        <Pager page=listing.page pages=listing.pages address />
        <SideSheet />
    }
    .into_any()
}

#[component]
fn Trace<'a>(row: &'a Listed, turn: &'a Turn) -> AnyView {
    let Turn { record, new_nodes } = turn;
    let shown: Vec<usize> =
        new_nodes.iter().copied().filter(|&index| !record.story.nodes[index].folded).collect();
    let rest = shown.get(CHUNK).map(|&next| {
        let n = count(shown.len() - CHUNK);
        let label = tf!("This trace goes on for {n} more spans", "此追踪还有 {n} 个 span");
        view! {
            <a class="button" href=step_path(row.id, &record.story.nodes[next].span.id)>
                {label}
            </a>
        }
    });
    view! {
        <section class="turn points-fixed">
            <div class="row">
                <span class="muted">{row.summary.started_at.map(|ms| view! { <Time ms /> })}</span>
                <OutcomeMark row />
                <span class="grow"></span>
                <a href=step_path(row.id, "")>{t!("Replay and grade this trace", "回放并评审此追踪")}</a>
            </div>
            <Excerpt record nodes=&shown[..shown.len().min(CHUNK)] />
            {rest}
        </section>
    }
    .into_any()
}
