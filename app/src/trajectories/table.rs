//! The table of trajectories, whose headings sort it.

use std::collections::HashMap;

use leptos::prelude::*;
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, ListColumn, Listed, Snippet, SortKey, TrajectoryId};
use stepmark_service::RowRemarks;

use super::columns::{Cell, Row, is_number, shown_columns, sort_key};
use super::preamble::shared_preamble;
use crate::ui::language::name_of;
use crate::ui::trajectory::ArrivingBadge;

#[component]
pub fn TrajectoryTable<'a>(
    filter: &'a Filter,
    rows: &'a [Listed],
    remarks: &'a HashMap<TrajectoryId, RowRemarks>,
    snippets: HashMap<TrajectoryId, Snippet>,
) -> AnyView {
    let none = RowRemarks::default();
    let rows: Vec<Row> = rows.iter().map(|row| (row, remarks.get(&row.id).unwrap_or(&none))).collect();
    let columns = shown_columns(filter, &rows);
    // The task stands after the run, and before all else.
    let (before, after) = columns.split_at(usize::from(columns.first() == Some(&ListColumn::Run)));
    let headings = |columns: &[ListColumn]| {
        let heading = |&column: &ListColumn| view! { <Heading filter name=name_of(column) key=sort_key(column) is_number=is_number(column) /> };
        columns.iter().map(heading).collect_view()
    };
    let preamble = shared_preamble(rows.iter().map(|(row, _)| row.summary.task_text.as_str()));
    let groups = rows.chunk_by(|(one, _), (next, _)| !filter.by_task || one.tried_task() == next.tried_task()).map(|group| {
        let title = filter.by_task.then(|| view! { <GroupHeading row=group[0].0 width={columns.len() + 2} /> });
        let rows = group.iter().map(|&(row, remarks)| view! { <TrajectoryRow row remarks before after preamble snippet=snippets.get(&row.id) /> });
        view! { <tbody>{title} {rows.collect_view()}</tbody> }
    });
    view! {
        <div class="table">
            <table class="list" data-rows>
                <thead>
                    <tr>
                        <td>
                            <input type="checkbox" data-select-all aria-label=t!("Select this page", "选择本页") />
                        </td>
                        {headings(before)}
                        <Heading filter name=name_of(SortKey::Task) key=Some(SortKey::Task) is_number=false />
                        {headings(after)}
                    </tr>
                </thead>
                {groups.collect_view()}
            </table>
        </div>
    }
    .into_any()
}

#[component]
fn Heading<'a>(filter: &'a Filter, name: &'static str, key: Option<SortKey>, is_number: bool) -> AnyView {
    let Some(key) = key else {
        return view! {
            <th scope="col" class:number=is_number>
                {name}
            </th>
        }
        .into_any();
    };
    let is_sorted = filter.sort == Some(key);
    let order = if filter.desc { "descending" } else { "ascending" };
    // People sort figures to find the largest, and times to find the latest.
    let desc =
        if is_sorted { !filter.desc } else { is_number && key != SortKey::Trial || key == SortKey::Time };
    let sorted = Filter { sort: Some(key), desc, page: None, ..filter.clone() };
    view! {
        <th scope="col" class:number=is_number aria-sort=is_sorted.then_some(order)>
            <a href=with_query(paths::trajectories::LIST, &sorted)>{name}</a>
        </th>
    }
    .into_any()
}

#[component]
fn GroupHeading<'a>(row: &'a Listed, width: usize) -> AnyView {
    let title = row
        .task
        .as_ref()
        .map_or(t!("No task", "无任务").to_owned(), |task| tf!("Task {task}", "任务 {task}"));
    view! {
        <tr class="group">
            <th scope="rowgroup" colspan=width>
                {title}
            </th>
        </tr>
    }
    .into_any()
}

#[component]
fn TrajectoryRow<'a>(
    row: &'a Listed,
    remarks: &'a RowRemarks,
    before: &'a [ListColumn],
    after: &'a [ListColumn],
    preamble: &'a str,
    snippet: Option<&'a Snippet>,
) -> AnyView {
    let task = row.task.clone().unwrap_or_else(|| format!("#{}", row.id));
    let cells = |columns: &[ListColumn]| {
        columns.iter().map(|&column| view! { <Cell column row remarks /> }).collect_view()
    };
    view! {
        <tr data-row-item data-preview=paths::trajectories::PREVIEW.with(row.id) tabindex="-1">
            <td>
                <input
                    type="checkbox"
                    name="id"
                    value=row.id.to_string()
                    data-key="x"
                    aria-label=tf!("Select {task}", "选择 {task}")
                />
            </td>
            {cells(before)}
            <TaskCell row task=&task preamble snippet />
            {cells(after)}
        </tr>
    }
    .into_any()
}

#[component]
fn TaskCell<'a>(row: &'a Listed, task: &'a str, preamble: &'a str, snippet: Option<&'a Snippet>) -> AnyView {
    let text = &row.summary.task_text;
    let shown = if preamble.is_empty() { text.clone() } else { format!("… {}", &text[preamble.len()..]) };
    let tags = row.tags.iter().map(|tag| {
        let path = with_query(paths::trajectories::LIST, &[("tag", tag)]);
        view! {
            <a class="badge" href=path>
                {tag.clone()}
            </a>
        }
    });
    view! {
        <td class="task">
            <div>
                <a href=step_path(row.id, "") title=text.clone() data-key="Enter">
                    <b>{task.to_owned()}</b>
                    " "
                    {shown}
                </a>
                {row.damaged.then(|| view! { <span class="badge damaged">{t!("Damaged", "记录受损")}</span> })}
                {row.is_arriving.then(|| view! { <ArrivingBadge /> })}
                {row
                    .failed_before
                    .then(|| view! { <span class="badge">{t!("Failed before", "此前失败过")}</span> })}
                {(!row.tags.is_empty()).then(|| view! { <span class="tags">{tags.collect_view()}</span> })}
            </div>
            {snippet.map(|snippet| view! { <SearchHit trajectory=row.id snippet=snippet.clone() /> })}
        </td>
    }
    .into_any()
}

/// Opens the trajectory at the match, with the find bar on it.
#[component]
fn SearchHit(trajectory: TrajectoryId, snippet: Snippet) -> AnyView {
    let Snippet { span, step, noted_by, before, matched, after } = snippet;
    let find = if span.is_some() && noted_by.is_none() { Some(&matched) } else { None };
    let path = with_query(&step_path(trajectory, ""), &[("span", span.as_ref()), ("find", find)]);
    view! {
        <a class="snippet" href=path>
            {step
                .map(|step| {
                    view! {
                        <b>{tf!("Step {step}", "第 {step} 步")}</b>
                        " "
                    }
                })}
            {noted_by.map(|name| view! { <b>{tf!("{name} noted: ", "{name} 的备注：")}</b> })}
            {before}
            <mark>{matched}</mark>
            {after}
        </a>
    }
    .into_any()
}
