//! What came of one import.

use leptos::prelude::*;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::runs::run_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, ImportReport, phrase};
use stepmark_service::PAGE_SIZE;

use super::problems;
use crate::ui::numbers::count;
use crate::ui::pager::Page;
use crate::ui::shell::Render;
use crate::ui::widgets::{figures, pager, time};

pub async fn show_report(visit: Visit, Id(id): Id, Params(page): Params<Page>) -> Reply {
    let import = visit.service.past_import(&visit.actor, id).await?;
    // Its trajectories may all be gone, or have been imported before imports kept track of them.
    let has_list =
        visit.service.list(&visit.actor, &Filter { import: Some(id), ..Filter::default() }).await?.total > 0;
    Ok(visit.page(phrase!("Import", "导入"), || {
        let unfinished = t!(
            "This import is still running, or was cut off. Importing the files again finishes it.",
            "此次导入仍在进行，或已中断。重新导入这些文件即可完成。"
        );
        view! {
            <div class="heading"><h1 class="clip">{import.name}</h1><a class="button" href=paths::imports::LIST>{t!("Import more", "继续导入")}</a></div>
            <p class="muted">{time(import.started_at)} " · " {import.actor}</p>
            {import.report.as_ref().map_or_else(|| view! { <p class="notice">{unfinished}</p> }.into_any(), |own| report(has_list.then_some(id), id, own, page.number()))}
        }
    }))
}

fn report(listed: Option<i64>, id: i64, report: &ImportReport, page: u32) -> AnyView {
    let list =
        |damaged| listed.map(|id| list_path(&Filter { import: Some(id), damaged, ..Filter::default() }));
    let all = [
        (t!("Trajectories read", "读取的轨迹"), count(report.trajectories), list(None)),
        (t!("New trajectories", "新增轨迹"), count(report.new_trajectories), None),
        (t!("New spans", "新增 span"), count(report.new_spans), None),
        (t!("Tool calls", "工具调用"), count(report.tool_calls), None),
        (t!("Damaged", "记录受损"), count(report.damaged), list(Some(true))),
        (t!("Problems", "问题"), count(report.problems.len()), None),
    ];
    let run_links = |run: &String| {
        let trajectories = list_path(&Filter { run: Some(run.clone()), ..Filter::default() });
        view! {
            <a class="button primary" href=trajectories>{tf!("Open {run}", "打开 {run}")}</a>
            <a class="button" href=run_path(run)>{t!("Its report", "运行报告")}</a>
        }
    };
    let mut pages = report.problems.chunks(PAGE_SIZE as usize);
    let pager = pager(page.into(), pages.len() as i64, |page| {
        with_query(&paths::imports::IMPORT.with(id), &[("page", page)])
    });
    view! {
        {figures(all.into_iter().chain(problems::inflation(report.repetition)))}
        <div class="row">{report.runs.iter().map(run_links).collect_view()}</div>
        {report.problems.is_empty().then(|| view! { <p class="saved">"✓ " {t!("No problems were found in these files.", "这些文件中未发现问题。")}</p> })}
        {problems::list(pages.nth(page as usize - 1).unwrap_or_default())}
        {pager}
    }
    .into_any()
}
