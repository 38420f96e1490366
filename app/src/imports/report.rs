//! What came of one import.

use leptos::prelude::*;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::runs::run_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, ImportId, ImportReport, phrase};
use stepmark_service::{Import, PAGE_SIZE, page_count};

use super::problems::{InflationFigure, ProblemTable};
use crate::ui::figures::{Figure, Figures, Time};
use crate::ui::numbers::count;
use crate::ui::pager::{Page, Pager};
use crate::ui::shell::Render;

pub async fn show_report(visit: Visit, Id(id): Id<ImportId>, Params(page): Params<Page>) -> Reply {
    let import = visit.service.past_import(&visit.actor, id).await?;
    // Its trajectories may all be gone, or have been imported before imports kept track of them.
    let filter = Filter { import: Some(id), ..Filter::default() };
    let has_list = visit.service.list(&visit.actor, &filter).await?.total > 0;
    Ok(visit.page(phrase!("Import", "导入"), || view! { <ReportPage import has_list page=page.number() /> }))
}

#[component]
fn ReportPage(import: Import, has_list: bool, page: u32) -> AnyView {
    let unfinished = t!(
        "This import is still running, or was cut off. Importing the files again finishes it.",
        "此次导入仍在进行，或已中断。重新导入这些文件即可完成。"
    );
    let body = match &import.report {
        Some(report) => view! {
            <ImportFigures id=import.id report has_list />
            <RunLinks runs=&report.runs />
            <Problems id=import.id report page />
        }
        .into_any(),
        None => view! { <p class="notice">{unfinished}</p> }.into_any(),
    };
    view! {
        <div class="heading">
            <h1 class="clip">{import.name}</h1>
            <a class="button" href=paths::imports::LIST>
                {t!("Import more", "继续导入")}
            </a>
        </div>
        <p class="muted">
            <Time ms=import.started_at />
            " · "
            {import.actor}
        </p>
        {body}
    }
    .into_any()
}

#[component]
fn ImportFigures<'a>(id: ImportId, report: &'a ImportReport, has_list: bool) -> AnyView {
    let filter = Filter { import: Some(id), ..Filter::default() };
    let all = has_list.then(|| list_path(&filter));
    let damaged = has_list.then(|| list_path(&Filter { damaged: Some(true), ..filter }));
    let figures = view! {
        <Figure name=t!("Trajectories read", "读取的轨迹") value=count(report.trajectories) link=all />
        <Figure name=t!("New trajectories", "新增轨迹") value=count(report.new_trajectories) />
        <Figure name=t!("New spans", "新增 span") value=count(report.new_spans) />
        <Figure name=t!("Tool calls", "工具调用") value=count(report.tool_calls) />
        <Figure name=t!("Damaged", "记录受损") value=count(report.damaged) link=damaged />
        <Figure name=t!("Problems", "问题") value=count(report.problems.len()) />
        <InflationFigure repetition=report.repetition />
    };
    view! { <Figures>{figures}</Figures> }.into_any()
}

#[component]
fn RunLinks<'a>(runs: &'a [String]) -> AnyView {
    let links = runs.iter().map(|run| {
        let trajectories = list_path(&Filter { run: Some(run.clone()), ..Filter::default() });
        view! {
            <a class="button primary" href=trajectories>
                {tf!("Open {run}", "打开 {run}")}
            </a>
            <a class="button" href=run_path(run)>
                {t!("Its report", "运行报告")}
            </a>
        }
    });
    view! { <div class="row">{links.collect_view()}</div> }.into_any()
}

#[component]
fn Problems<'a>(id: ImportId, report: &'a ImportReport, page: u32) -> AnyView {
    if report.problems.is_empty() {
        let text = t!("No problems were found in these files.", "这些文件中未发现问题。");
        return view! { <p class="saved">"✓ " {text}</p> }.into_any();
    }
    let findings = report.problems.chunks(PAGE_SIZE as usize).nth(page as usize - 1).unwrap_or_default();
    let address = |page| with_query(&paths::imports::IMPORT.with(id), &[("page", page)]);
    view! {
        <ProblemTable findings />
        <Pager page=page.into() pages=page_count(report.problems.len() as i64) address />
    }
    .into_any()
}
