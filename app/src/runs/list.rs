//! The runs, and how they trend.

use std::collections::HashMap;

use leptos::prelude::*;
use stepmark_analysis::trend::Trend;
use stepmark_http::{Reply, Visit};
use stepmark_model::paths::runs::run_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{DEFAULT_SUITE, Role, RunCounts, phrase};
use stepmark_service::RunOverview;

use super::table::{NotWholeBadge, RunTable, UncorrectedBadge};
use super::tiles::{RateCells, RateChart, rate_columns};
use crate::ui::links::ArchiveLink;
use crate::ui::notices::HiddenRunsNotice;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show_all(visit: Visit) -> Reply {
    let mut runs = visit.service.runs(&visit.actor).await?;
    let archived = visit.service.archived_runs(&visit.actor).await?;
    runs.retain(|counts| !archived.contains(&counts.run));
    let overviews = visit.service.run_overviews(&visit.actor).await?;
    let trends = visit.service.trends(&visit.actor).await?;
    let hides_outcomes = visit.service.hides_any_outcome(&visit.actor).await?;
    let hides_runs = visit.service.hides_any_run(&visit.actor).await?;
    let is_lead = visit.actor.has(Role::Lead);
    Ok(visit.page(
        phrase!("Runs", "运行"),
        || view! { <RunsPage runs overviews trends archived=archived.len() hides_outcomes hides_runs is_lead /> },
    ))
}

#[component]
fn RunsPage(
    runs: Vec<RunCounts>,
    overviews: HashMap<String, RunOverview>,
    trends: Vec<Trend>,
    archived: usize,
    hides_outcomes: bool,
    hides_runs: bool,
    is_lead: bool,
) -> AnyView {
    let delete_old = (is_lead && !runs.is_empty()).then(|| {
        let path = with_query(paths::archive::REMOVAL, &[("older_than_days", 90)]);
        view! {
            <a class="button" href=path>
                {t!("Delete old trajectories…", "清理旧轨迹…")}
            </a>
        }
    });
    view! {
        <div class="heading">
            <h1>{t!("Runs", "运行")}</h1>
            <div class="row">{is_lead.then(|| view! { <ArchiveLink archived /> })} {delete_old}</div>
        </div>
        {hides_runs.then(|| view! { <HiddenRunsNotice /> })}
        {(hides_outcomes && !runs.is_empty()).then(|| view! { <HiddenOutcomesNotice /> })}
        {(!hides_runs || !runs.is_empty()).then(|| view! { <RunTable runs=&runs overviews=&overviews /> })}
        {trends.iter().map(|trend| view! { <SuiteTrend trend all=&runs /> }).collect_view()}
    }
    .into_any()
}

#[component]
fn HiddenOutcomesNotice() -> AnyView {
    let text = t!(
        "Some outcomes are hidden from you while you may be asked to review those trajectories. Here they count as unknown.",
        "部分轨迹可能需要你评审，其结果暂不显示，此处计为未知。"
    );
    view! {
        <p class="notice" role="status">
            {text}
        </p>
    }
    .into_any()
}

/// `all` tells which of its runs are whole.
#[component]
fn SuiteTrend<'a>(trend: &'a Trend, all: &'a [RunCounts]) -> AnyView {
    let Trend { suite, runs } = trend;
    let heading = match runs.first() {
        Some((first, _)) if suite == DEFAULT_SUITE => {
            tf!("Trend over the tasks of {first}", "{first} 所含任务的趋势")
        }
        _ => tf!("Trend in the suite {suite}", "任务集 {suite} 的趋势"),
    };
    let title =
        t!("Pass rate over all known outcomes, the oldest run first", "全部已知结果的通过率，按运行先后排列");
    let labels = runs.iter().map(|(run, _)| run.clone()).collect();
    let rates = runs.iter().map(|(_, rate)| Some(rate)).collect();
    let [pass_rate, interval] = rate_columns();
    let columns = [Column::Text(t!("Run", "运行")), pass_rate, interval];
    let rows = runs.iter().rev().map(|(run, rate)| {
        let counts = all.iter().find(|counts| counts.run == *run);
        let is_in_doubt = counts.is_some_and(|counts| !counts.whole);
        view! {
            <tr>
                <td class="name">
                    <a href=run_path(run)>{run.clone()}</a>
                    " "
                    {is_in_doubt.then(|| view! { <NotWholeBadge run /> })}
                    {counts.map(|counts| view! { <UncorrectedBadge counts /> })}
                </td>
                <RateCells rate=Some(rate) />
            </tr>
        }
    });
    let rows = rows.collect_view();
    view! {
        <h2>{heading}</h2>
        <div class="charts">
            <RateChart title labels rates />
            <div class="tile">
                <Table columns>{rows}</Table>
            </div>
        </div>
    }
    .into_any()
}
