//! The suites.

use leptos::prelude::*;
use stepmark_http::{Reply, Visit};
use stepmark_model::paths::suites::suite_path;
use stepmark_model::{Suite, ThingKind, phrase};

use super::import::ImportTasks;
use crate::ui::language::name_of;
use crate::ui::links::ArchiveLink;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show_all(visit: Visit) -> Reply {
    let mut suites = visit.service.suites(&visit.actor).await?;
    let archived = visit.service.archived_keys(&visit.actor, ThingKind::Suite).await?;
    suites.retain(|(suite, ..)| !archived.contains(&suite.name));
    Ok(visit.page(phrase!("Suites", "任务集"), || view! { <SuitesPage suites archived=archived.len() /> }))
}

#[component]
fn SuitesPage(suites: Vec<(Suite, usize, i64)>, archived: usize) -> AnyView {
    let introduction = t!(
        "A suite says what its tasks expect, so that code can grade them and reports can split them. Runs that name no suite share the one called default.",
        "任务集规定各任务的要求，以便代码评分、报告分组。未指定任务集的运行共用名为 default 的任务集。"
    );
    let has_suites = !suites.is_empty();
    let lede = tf!(
        "Suites that define their tasks: {n} of {all}.",
        "{all} 个任务集中，有 {n} 个定义了任务。",
        n = suites.iter().filter(|(_, tasks, _)| *tasks > 0).count(),
        all = suites.len()
    );
    let columns = [
        Column::Text(t!("Suite", "任务集")),
        Column::Text(t!("For", "用途")),
        Column::Number(t!("Version", "版本")),
        Column::Number(t!("Tasks defined", "已定义的任务")),
        Column::Number(t!("Trajectories", "轨迹")),
    ];
    let rows = suites.into_iter().map(|(suite, tasks, trajectories)| {
        view! { <SuiteRow suite tasks trajectories /> }
    });
    view! {
        <div class="heading">
            <h1>{t!("Suites", "任务集")}</h1>
            <ArchiveLink archived />
        </div>
        {has_suites.then(|| view! { <p class="lede">{lede}</p> })}
        <p class="muted">{introduction}</p>
        {has_suites.then(|| view! { <Table columns>{rows.collect_view()}</Table> })}
        <ImportTasks />
    }
    .into_any()
}

#[component]
fn SuiteRow(suite: Suite, tasks: usize, trajectories: i64) -> AnyView {
    view! {
        <tr>
            <td>
                <a href=suite_path(&suite.name)>
                    <b>{suite.name.clone()}</b>
                </a>
            </td>
            <td>{name_of(suite.settings.purpose)}</td>
            <td class="number">{(suite.version > 0).then_some(suite.version)}</td>
            <td class="number">{count(tasks)}</td>
            <td class="number">{count(trajectories)}</td>
        </tr>
    }
    .into_any()
}
