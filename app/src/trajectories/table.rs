//! The table of trajectories, whose headings sort it.

use std::collections::HashMap;

use leptos::prelude::*;
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, Keyed, Listed, Snippet, SortKey, Summary, TrajectoryId};

use crate::ui::language::name_of;
use crate::ui::numbers::{count, duration};
use crate::ui::trajectory::{HiddenValue, OutcomeMark, StepCount};

#[component]
pub fn TrajectoryTable<'a>(
    filter: &'a Filter,
    rows: &'a [Listed],
    snippets: HashMap<TrajectoryId, Snippet>,
) -> AnyView {
    let headings = SortKey::ALL.iter().map(|&column| view! { <SortHeading filter column /> });
    let rows = rows.iter().map(|row| view! { <TrajectoryRow row snippet=snippets.get(&row.id) /> });
    view! {
        <div class="table">
            <table class="list">
                <thead>
                    <tr>
                        <td>
                            <input type="checkbox" data-select-all aria-label=t!("Select this page", "选择本页") />
                        </td>
                        {headings.collect_view()}
                    </tr>
                </thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

#[component]
fn SortHeading<'a>(filter: &'a Filter, column: SortKey) -> AnyView {
    use SortKey::{Duration, Errors, Steps, Suspicion, Tokens, Trial};
    let is_number = matches!(column, Trial | Steps | Suspicion | Errors | Tokens | Duration);
    let is_sorted = filter.sort == Some(column);
    let order = if filter.desc { "descending" } else { "ascending" };
    // People sort figures to find the largest.
    let desc = if is_sorted { !filter.desc } else { is_number && column != Trial };
    let sorted = Filter { sort: Some(column), desc, page: None, ..filter.clone() };
    view! {
        <th scope="col" class:number=is_number aria-sort=is_sorted.then_some(order)>
            <a href=with_query(paths::trajectories::LIST, &sorted)>{name_of(column)}</a>
        </th>
    }
    .into_any()
}

#[component]
fn TrajectoryRow<'a>(row: &'a Listed, snippet: Option<&'a Snippet>) -> AnyView {
    let summary = &row.summary;
    let task = row.task.clone().unwrap_or_else(|| format!("#{}", row.id));
    view! {
        <tr>
            <td>
                <input
                    type="checkbox"
                    name="id"
                    value=row.id.to_string()
                    aria-label=tf!("Select {task}", "选择 {task}")
                />
            </td>
            <td class="run" title=row.run.clone()>
                {if row.hidden.models { view! { <HiddenValue /> }.into_any() } else { row.run.clone().into_any() }}
            </td>
            <TaskCell row task=&task snippet />
            <NumberCell value=row.trial.map(|trial| trial.to_string()) />
            <td>
                <OutcomeMark row />
            </td>
            <td class="number">
                <StepCount row />
            </td>
            <SuspicionCell row />
            <td class="number" class:error={summary.errors > 0}>
                {(!row.hidden.future).then(|| view! { <ErrorCount summary /> })}
            </td>
            <NumberCell value=summary.tokens.map(count) />
            <NumberCell value=summary.duration_ms.map(duration) />
            <td>
                <span class=format!("state {}", row.review.key())>{name_of(row.review)}</span>
            </td>
        </tr>
    }
    .into_any()
}

#[component]
fn NumberCell(value: Option<String>) -> AnyView {
    view! { <td class="number">{value.unwrap_or("–".to_owned())}</td> }.into_any()
}

#[component]
fn SuspicionCell<'a>(row: &'a Listed) -> AnyView {
    if row.suspicion_is_hidden {
        return view! {
            <td class="number">
                <HiddenValue />
            </td>
        }
        .into_any();
    }
    view! { <NumberCell value=row.suspicion.map(|suspicion| format!("{suspicion:.2}")) /> }.into_any()
}

#[component]
fn TaskCell<'a>(row: &'a Listed, task: &'a str, snippet: Option<&'a Snippet>) -> AnyView {
    let text = &row.summary.task_text;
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
                <a href=step_path(row.id, "") title=text.clone()>
                    <b>{task.to_owned()}</b>
                    " "
                    {text.clone()}
                </a>
                {row.damaged.then(|| view! { <span class="badge damaged">{t!("Damaged", "记录受损")}</span> })}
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
    let Snippet { span, step, before, matched, after } = snippet;
    let find = if span.is_some() { Some(&matched) } else { None };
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
            {before}
            <mark>{matched}</mark>
            {after}
        </a>
    }
    .into_any()
}

/// Failed tool calls, and beside them any other failures.
#[component]
fn ErrorCount<'a>(summary: &'a Summary) -> AnyView {
    let title = t!("Other failures, such as a model call's", "其他错误，例如模型调用失败");
    let others = (summary.other_errors > 0).then(|| {
        view! {
            " "
            <span class="error" title=title>
                "+"
                {count(summary.other_errors)}
            </span>
        }
    });
    view! {
        {count(summary.errors)}
        {others}
    }
    .into_any()
}
