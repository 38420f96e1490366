//! The trajectory list. All its state is in the URL.

use std::collections::HashMap;

use axum::extract::RawQuery;
use axum::response::{IntoResponse, Response};
use leptos::prelude::*;
use stepmark_http::{Reply, Visit, parse_fields, status_for};
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, ErrorKind, Filter, Keyed, Listed, Role, Snippet, SortKey, phrase};
use stepmark_service::{Facets, Listing};

use super::draw_link::draw_link;
use super::{filters, saved_filters};
use crate::exports;
use crate::ui::language::name_of;
use crate::ui::numbers::{count, duration};
use crate::ui::shell::Render;
use crate::ui::widgets::{empty, outcome, pager, steps, trouble};

/// The list's page for a filter that cannot be used. It keeps the filter, to be put right.
fn refusal(visit: &Visit, filter: &Filter, facets: &Facets, error: &Error) -> Response {
    let page = visit.page(phrase!("Trajectories", "轨迹"), || {
        view! { <h1>{t!("Trajectories", "轨迹")}</h1> {filters::form(filter, facets)} {trouble(error)} }
    });
    (status_for(error), page).into_response()
}

pub async fn show(visit: Visit, RawQuery(query): RawQuery) -> Reply {
    let facets = visit.service.facets(&visit.actor).await?;
    let query = query.unwrap_or_default();
    let filter: Filter = match parse_fields(query.as_bytes()) {
        Ok(filter) => filter,
        Err(error) => {
            let readable = query.split('&').filter(|pair| parse_fields::<Filter>(pair.as_bytes()).is_ok());
            let rest = parse_fields(readable.collect::<Vec<_>>().join("&").as_bytes()).unwrap_or_default();
            return Ok(refusal(&visit, &rest, &facets, &error));
        }
    };
    let listing = match visit.service.list(&visit.actor, &filter).await {
        Err(error) if !error.is_servers_fault() => {
            return Ok(refusal(&visit, &filter, &facets, &error));
        }
        listing => listing?,
    };
    let saved = visit.service.saved_filters(&visit.actor).await?;
    let (snippets, pending) = match filter.search() {
        Some(search) => {
            let ids = listing.rows.iter().map(|row| row.id).collect();
            (visit.service.snippets(&visit.actor, ids, search).await?, visit.service.pending().await?)
        }
        None => Default::default(),
    };
    let is_lead = visit.actor.has(Role::Lead);
    Ok(visit.page(phrase!("Trajectories", "轨迹"), || {
        let title = t!("Trajectories", "轨迹");
        if facets.runs.is_empty() && listing.total == 0 {
            let advice = if is_lead {
                view! { <a class="button primary" href=paths::imports::LIST>{t!("Import traces", "导入轨迹")}</a> }
                    .into_any()
            } else {
                view! { <p>{t!("Ask a lead to import some.", "请负责人导入一些轨迹。")}</p> }.into_any()
            };
            return view! { <h1>{title}</h1> {empty(t!("No trajectories yet", "还没有轨迹"), advice)} }
                .into_any();
        }
        let results = if listing.rows.is_empty() {
            empty(
                t!("Nothing matches", "没有匹配的轨迹"),
                view! { <a class="button" href=paths::trajectories::LIST>{t!("Clear the filter", "清除筛选")}</a> },
            )
        } else {
            results(&visit, &filter, &listing, &snippets)
        };
        view! {
            <div class="heading">
                <h1>{title} " " <span class="muted" id="total">{count(listing.total)}</span></h1>
                <div class="row">{is_lead.then(|| view! { {draw_link(&filter)} {exports::menu(&Filter { page: None, ..filter.clone() })} })}</div>
            </div>
            {filters::form(&filter, &facets)}
            {saved_filters::bar(&saved, &filter)}
            {(pending > 0).then(|| not_indexed(pending))}
            {results}
        }
        .into_any()
    }))
}

fn not_indexed(pending: i64) -> AnyView {
    let text = tf!(
        "Trajectories still being indexed: {n}. The search may miss them; reload in a moment.",
        "仍有 {n} 条轨迹正在建立索引，搜索可能遗漏它们。请稍后刷新。",
        n = count(pending)
    );
    view! { <p class="notice" role="status">{text}</p> }.into_any()
}

fn results(visit: &Visit, filter: &Filter, listing: &Listing, snippets: &HashMap<i64, Snippet>) -> AnyView {
    let lead_actions = visit.actor.has(Role::Lead).then(|| {
        view! {
            <button formaction=paths::queues::NEW formmethod="get">{t!("New queue", "新建队列")}</button>
            <button formaction=paths::queues::ADD formmethod="get">{t!("Add to a queue", "加入队列")}</button>
            <button formaction=paths::calibration::NEW_ROUND formmethod="get">{t!("New calibration round", "新建校准轮次")}</button>
        }
    });
    let all_pages = (listing.pages > 1).then(|| {
        let label = tf!("All {total} that match", "全部 {total} 条匹配项", total = count(listing.total));
        view! { <label class="check"><input type="checkbox" name="all" value="true" />{label}</label> }
    });
    view! {
        <form class="selection" method="post" action=paths::trajectories::TAGS data-inline>
            <input type="hidden" name="filter" value=with_query("", filter).trim_start_matches('?').to_owned() />
            <input type="hidden" name="back" value=visit.here.clone() />
            <div class="table">
                <table class="list">
                    <thead>
                        <tr>
                            <td><input type="checkbox" data-select-all aria-label=t!("Select this page", "选择本页") /></td>
                            {SortKey::ALL.iter().map(|&key| heading(filter, key)).collect_view()}
                        </tr>
                    </thead>
                    <tbody>{listing.rows.iter().map(|listed| row(listed, snippets.get(&listed.id))).collect_view()}</tbody>
                </table>
            </div>
            <div class="selected row">
                <strong><span data-selected-count data-total=count(listing.total)></span> " " {t!("selected", "条已选")}</strong>
                {all_pages}
                <input class="medium" name="tag" placeholder=t!("Tag", "标签") aria-label=t!("Tag to add or remove", "要添加或移除的标签") />
                <button name="on" value="true">{t!("Add tag", "添加标签")}</button>
                <button name="on" value="false">{t!("Remove tag", "移除标签")}</button>
                <button formaction=paths::review::SIDE_BY_SIDE formmethod="get" data-ticks="2" title=t!("Tick exactly two", "请恰好勾选两条")>{t!("Side by side", "并排对比")}</button>
                {lead_actions}
            </div>
        </form>
        {pager(listing.page, listing.pages, |page| with_query(paths::trajectories::LIST, &Filter { page: Some(page), ..filter.clone() }))}
    }
    .into_any()
}

fn heading(filter: &Filter, key: SortKey) -> AnyView {
    let is_number = matches!(
        key,
        SortKey::Trial
            | SortKey::Steps
            | SortKey::Suspicion
            | SortKey::Errors
            | SortKey::Tokens
            | SortKey::Duration
    );
    let order = (filter.sort == Some(key)).then_some(if filter.desc { "descending" } else { "ascending" });
    // People sort figures to find the largest.
    let desc = if order.is_some() { !filter.desc } else { is_number && key != SortKey::Trial };
    let link = with_query(
        paths::trajectories::LIST,
        &Filter { sort: Some(key), desc, page: None, ..filter.clone() },
    );
    view! { <th scope="col" class:number=is_number aria-sort=order><a href=link>{name_of(key)}</a></th> }
        .into_any()
}

/// Opens the trajectory at the match, with the find bar on it.
fn hit_path(trajectory: i64, Snippet { span, matched, .. }: &Snippet) -> String {
    with_query(
        &step_path(trajectory, ""),
        &[("span", span.as_ref()), ("find", span.as_ref().and(Some(matched)))],
    )
}

fn hit(trajectory: i64, snippet: &Snippet) -> AnyView {
    let Snippet { step, before, matched, after, .. } = snippet.clone();
    let step = step.map(|step| view! { <b>{tf!("Step {step}", "第 {step} 步")}</b> " " });
    view! { <a class="snippet" href=hit_path(trajectory, snippet)>{step} {before}<mark>{matched}</mark>{after}</a> }.into_any()
}

fn row(row: &Listed, snippet: Option<&Snippet>) -> AnyView {
    let summary = &row.summary;
    let figure = |value: Option<String>| view! { <td class="number">{value.unwrap_or("–".to_owned())}</td> };
    let tag = |tag: &String| view! { <a class="badge" href=with_query(paths::trajectories::LIST, &[("tag", tag)])>{tag.clone()}</a> };
    let task = row.task.clone().unwrap_or_else(|| format!("#{}", row.id));
    view! {
        <tr>
            <td><input type="checkbox" name="id" value=row.id aria-label=tf!("Select {task}", "选择 {task}") /></td>
            <td class="run" title=row.run.clone()>{row.run.clone()}</td>
            <td class="task">
                <div>
                    <a href=step_path(row.id, "") title=summary.task_text.clone()><b>{task.clone()}</b> " " {summary.task_text.clone()}</a>
                    {row.damaged.then(|| view! { <span class="badge damaged">{t!("Damaged", "记录受损")}</span> })}
                    {(!row.tags.is_empty()).then(|| view! { <span class="tags">{row.tags.iter().map(tag).collect_view()}</span> })}
                </div>
                {snippet.map(|snippet| hit(row.id, snippet))}
            </td>
            {figure(row.trial.map(|trial| trial.to_string()))}
            <td>{outcome(row)}</td>
            <td class="number">{steps(row)}</td>
            {figure(row.suspicion.map(|suspicion| format!("{suspicion:.2}")))}
            <td class="number" class:error={summary.errors > 0}>{(!row.hidden.future).then(|| errors(summary))}</td>
            {figure(summary.tokens.map(count))}
            {figure(summary.duration_ms.map(duration))}
            <td><span class=format!("state {}", row.review.key())>{name_of(row.review)}</span></td>
        </tr>
    }
    .into_any()
}

/// Failed tool calls, and beside them any other failures.
fn errors(summary: &stepmark_model::Summary) -> AnyView {
    let title = t!("Other failures, such as a model call's", "其他错误，例如模型调用失败");
    let others = (summary.other_errors > 0)
        .then(|| view! { " " <span class="error" title=title>"+" {count(summary.other_errors)}</span> });
    view! { {count(summary.errors)} {others} }.into_any()
}
