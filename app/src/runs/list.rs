//! The runs, and how they trend.

use leptos::prelude::*;
use stepmark_analysis::report::Rate;
use stepmark_analysis::trend::Trend;
use stepmark_http::{Reply, Visit};
use stepmark_model::paths::runs::run_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{DEFAULT_SUITE, Filter, Outcome, Role, RunCounts, phrase};

use super::tiles::rate_cells;
use crate::ui::charts::{Axis, Point, Series};
use crate::ui::language::name_of;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::widgets::{archive_link, empty, lines, table};

/// The counts, each with a link to its trajectories.
pub fn linked(counts: &RunCounts, without_damaged: bool) -> [(&'static str, String, Option<String>); 5] {
    let all = Filter {
        run: Some(counts.run.clone()),
        damaged: without_damaged.then_some(false),
        ..Filter::default()
    };
    let by_outcome = |outcome, number: i64| {
        (name_of(outcome), count(number), Some(list_path(&Filter { outcome: Some(outcome), ..all.clone() })))
    };
    [
        (t!("Trajectories", "轨迹"), count(counts.trajectories), Some(list_path(&all))),
        by_outcome(Outcome::Passed, counts.passed),
        by_outcome(Outcome::Failed, counts.failed),
        by_outcome(Outcome::Unknown, counts.unknown),
        (
            t!("Damaged", "记录受损"),
            count(counts.damaged),
            Some(list_path(&Filter { damaged: Some(true), ..all.clone() })),
        ),
    ]
}

pub async fn show_all(visit: Visit) -> Reply {
    let mut runs = visit.service.runs(&visit.actor).await?;
    let archived = visit.service.archived_runs(&visit.actor).await?;
    runs.retain(|counts| !archived.contains(&counts.run));
    let trends = visit.service.trends(&visit.actor).await?;
    let is_lead = visit.actor.has(Role::Lead);
    Ok(visit.page(phrase!("Runs", "运行"), || {
        let row = |counts: &RunCounts| {
            let cells = linked(counts, false).map(|(_, value, link)| view! { <td class="number"><a href=link>{value}</a></td> });
            view! { <tr><td class="clip"><a href=run_path(&counts.run)><b>{counts.run.clone()}</b></a></td>{cells.collect_view()}<td class="nowrap">{whole(counts)}</td></tr> }
        };
        let headings = [
            t!("Run", "运行"),
            t!("#Trajectories", "#轨迹"),
            t!("#Passed", "#通过"),
            t!("#Failed", "#未通过"),
            t!("#Unknown", "#未知"),
            t!("#Damaged", "#记录受损"),
            t!("Record", "记录"),
        ];
        let body = if runs.is_empty() {
            let advice = t!("A run appears here once a lead imports traces, or an agent sends them.", "负责人导入轨迹或智能体发送轨迹后，运行会显示在这里。");
            empty(t!("No runs yet", "还没有运行"), view! { <p>{advice}</p> })
        } else {
            table(&headings, runs.iter().map(row).collect_view())
        };
        let prune = (is_lead && !runs.is_empty())
            .then(|| view! { <a class="button" href=with_query(paths::archive::REMOVAL, &[("older_than_days", 90)])>{t!("Delete old trajectories…", "清理旧轨迹…")}</a> });
        view! { <div class="heading"><h1>{t!("Runs", "运行")}</h1><div class="row">{is_lead.then(|| archive_link(archived.len()))} {prune}</div></div> {body} {trends.iter().map(|each| trend(each, &runs)).collect_view()} }
    }))
}

fn whole(counts: &RunCounts) -> AnyView {
    if counts.whole {
        return view! { <span class="muted">{t!("Whole", "完整")}</span> }.into_any();
    }
    view! { <a class="badge warning" href=run_path(&counts.run) + "#whole">{t!("Not known to be whole", "未能确认完整")}</a> }.into_any()
}

fn trend(Trend { suite, runs }: &Trend, all: &[RunCounts]) -> AnyView {
    let labels: Vec<String> = runs.iter().map(|(run, _)| run.clone()).collect();
    let points = runs.iter().map(|(_, rate)| Some(Point { value: rate.rate, interval: rate.ci })).collect();
    let title =
        t!("Pass rate over all known outcomes, the oldest run first", "全部已知结果的通过率，按运行先后排列");
    let heading = match labels.first().filter(|_| suite == DEFAULT_SUITE) {
        Some(first) => tf!("Trend over the tasks of {first}", "{first} 所含任务的趋势"),
        None => tf!("Trend in the suite {suite}", "任务集 {suite} 的趋势"),
    };
    let caution = |run: &str| all.iter().find(|counts| counts.run == run && !counts.whole).map(whole);
    let row = |(run, rate): &(String, Rate)| view! { <tr><td class="name"><a href=run_path(run)>{run.clone()}</a> " " {caution(run)}</td>{rate_cells(Some(rate))}</tr> };
    view! {
        <h2>{heading}</h2>
        <div class="charts">
            {lines(title.to_owned(), &labels, &Axis::SHARE, &[Series { name: String::new(), points }])}
            <div class="tile">{table(&[t!("Run", "运行"), t!("#Pass rate", "#通过率"), t!("95% interval", "95% 区间")], runs.iter().rev().map(row).collect_view())}</div>
        </div>
    }
    .into_any()
}
