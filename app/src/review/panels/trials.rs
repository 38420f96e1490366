//! The other trials of a task, to choose one to read side by side.

use leptos::prelude::*;
use stepmark_http::{Id, Reply, Visit};
use stepmark_model::paths::review::side_by_side_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, Listed, Outcome, Result, TrajectoryId};

use crate::ui::names::trajectory_name;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};
use crate::ui::trajectory::{HiddenValue, OutcomeMark, StepCount};

fn of_task(own: &Listed) -> Filter {
    Filter { task: own.task.clone(), ..Filter::default() }
}

fn is_other_trial(own: &Listed, row: &Listed) -> bool {
    let (Some(own_task), Some(other_task)) = (own.tried_task(), row.tried_task()) else { return false };
    // The suite is hidden with the model, which leaves the task's id and statement to go by.
    let is_same_task = if own.hidden.models || row.hidden.models {
        own.task == row.task && !own_task.is_stated_unlike(&other_task)
    } else {
        own_task.is_same(&other_task)
    };
    row.id != own.id && is_same_task
}

pub async fn has_other_trials(visit: &Visit, own: &Listed) -> Result<bool> {
    if own.task.is_none() {
        return Ok(false);
    }
    let listing = visit.service.look_up(&visit.actor, &of_task(own)).await?;
    Ok(listing.pages > 1 || listing.rows.iter().any(|row| is_other_trial(own, row)))
}

pub async fn show(visit: Visit, Id(id): Id<TrajectoryId>) -> Reply {
    let own = visit.service.listed(&visit.actor, id).await?;
    let (mut rows, mut has_more) = (Vec::new(), false);
    // Each list gives only its first page, so the likeliest choices are asked for by themselves.
    for run in [Some(own.run.clone()), None] {
        for outcome in [Some(Outcome::Passed), None] {
            let listing = visit
                .service
                .list(&visit.actor, &Filter { run: run.clone(), outcome, ..of_task(&own) })
                .await?;
            has_more |= listing.pages > 1;
            rows.extend(listing.rows.into_iter().filter(|row| is_other_trial(&own, row)));
        }
    }
    rows.sort_by_key(|row| (row.outcome != Outcome::Passed, row.run != own.run, row.id));
    rows.dedup_by_key(|row| row.id);
    Ok(visit.fragment(|| view! { <TrialsPanel own trials=rows has_more /> }))
}

#[component]
fn TrialsPanel(own: Listed, trials: Vec<Listed>, has_more: bool) -> AnyView {
    let columns = [
        Column::Text(t!("Trial", "试次")),
        Column::Text(t!("Model", "模型")),
        Column::Text(t!("Outcome", "结果")),
        Column::Number(t!("Steps", "步数")),
    ];
    let id = own.id;
    let rows = trials.into_iter().enumerate().map(move |(index, row)| {
        view! { <TrialRow own=id row=&row is_first={index == 0} /> }
    });
    let advice = if has_more {
        t!("There are more. Tick any two in the list.", "还有更多试次，可在列表中勾选任意两条。")
    } else {
        t!("Or tick any two in the list.", "也可在列表中勾选任意两条。")
    };
    view! {
        <h2>{t!("Side by side with another trial", "与其他试次并排对比")}</h2>
        <div class="stack">
            <Table columns>{rows.collect_view()}</Table>
            <p>
                <a href=list_path(&of_task(&own))>{advice}</a>
            </p>
        </div>
    }
    .into_any()
}

#[component]
fn TrialRow<'a>(own: TrajectoryId, row: &'a Listed, is_first: bool) -> AnyView {
    let model = if row.hidden.models {
        view! { <HiddenValue /> }.into_any()
    } else {
        row.summary.model.clone().into_any()
    };
    view! {
        <tr>
            <td>
                <a href=side_by_side_path([own, row.id], None) autofocus=is_first>
                    {trajectory_name(row)}
                </a>
            </td>
            <td>{model}</td>
            <td>
                <OutcomeMark row />
            </td>
            <td class="number">
                <StepCount row />
            </td>
        </tr>
    }
    .into_any()
}
