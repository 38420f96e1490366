//! What came of one import.

use leptos::prelude::*;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::runs::run_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{FileReport, Filter, Finding, ImportId, ImportReport, phrase};
use stepmark_service::{Import, PAGE_SIZE, known_formats, page_count};

use super::problems::{InflationFigure, ProblemTable};
use crate::ui::figures::{Figure, Figures, Time};
use crate::ui::language::{name_of, say};
use crate::ui::numbers::count;
use crate::ui::pager::{Page, Pager};
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

const FILES_UNFOLDED: usize = 10;

pub async fn show_report(visit: Visit, Id(id): Id<ImportId>, Params(page): Params<Page>) -> Reply {
    let import = visit.service.past_import(&visit.actor, id).await?;
    // Its trajectories may all be gone, or have been imported before imports kept track of them.
    let filter = Filter { import: Some(id), ..Filter::default() };
    let has_list = visit.service.look_up(&visit.actor, &filter).await?.total > 0;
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
            <Files report />
            <RunLinks runs=&report.runs />
            {(report.trajectories > 0).then(|| view! { <ImportFigures id=import.id report has_list /> })}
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

/// What each file gave, or why it gave nothing.
#[component]
fn Files<'a>(report: &'a ImportReport) -> AnyView {
    if report.files.is_empty() {
        return ().into_any();
    }
    let columns = [
        Column::Text(t!("File", "文件")),
        Column::Number(t!("Trajectories", "轨迹")),
        Column::Text(t!("Read as, or why not", "读取格式或未读取的原因")),
    ];
    let table = |files: &[FileReport]| {
        let rows = files.iter().map(|file| view! { <FileRow file report /> }).collect_view();
        view! { <Table columns>{rows}</Table> }
    };
    let (first, rest) = report.files.split_at(report.files.len().min(FILES_UNFOLDED));
    let folded = (!rest.is_empty()).then(|| {
        let label = tf!(
            "{shown} more of the {all} files",
            "共 {all} 个文件，再显示 {shown} 个",
            shown = rest.len(),
            all = count(report.file_count)
        );
        view! {
            <details>
                <summary>{label}</summary>
                {table(rest)}
            </details>
        }
    });
    let gave_nothing = |file: &FileReport| {
        file.trajectories == 0
            && problems_of(file, report).iter().any(|finding| finding.problem.kind.damages())
    };
    let formats = report.files.iter().any(gave_nothing).then(|| {
        view! {
            <details>
                <summary>{t!("Which formats are read", "支持哪些格式")}</summary>
                <p class="lines">{say(&known_formats())}</p>
            </details>
        }
    });
    view! {
        {table(first)}
        {folded}
        {formats}
    }
    .into_any()
}

fn problems_of<'a>(file: &FileReport, report: &'a ImportReport) -> &'a [Finding] {
    report.problems.get(file.problems.clone()).unwrap_or_default()
}

#[component]
fn FileRow<'a>(file: &'a FileReport, report: &'a ImportReport) -> AnyView {
    let problems = problems_of(file, report);
    let reason = problems.iter().min_by_key(|finding| !finding.problem.kind.damages()).map(
        |Finding { problem, .. }| {
            // The message starts with the file's name, which stands beside it.
            let message = say(&problem.message);
            let text = message
                .strip_prefix(&file.name)
                .unwrap_or(&message)
                .trim_start_matches([':', '：', ',', '，', ' '])
                .to_owned();
            let more = (problems.len() > 1)
                .then(|| tf!(" ({n} more below)", "（下方还有 {n} 条）", n = count(problems.len() - 1)));
            view! {
                <p>
                    <b class:error=problem.kind.damages()>{name_of(problem.kind)}</b>
                    " "
                    {text}
                    {more}
                </p>
            }
        },
    );
    view! {
        <tr>
            <td class="lines file-name">{file.name.clone()}</td>
            <td class="number">{count(file.trajectories)}</td>
            <td class="reason">{file.formats.join(", ")} {reason}</td>
        </tr>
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
    let list = |run: &String| list_path(&Filter { run: Some(run.clone()), ..Filter::default() });
    if let [run] = runs {
        return view! {
            <div class="row">
                <a class="button primary" href=list(run)>
                    {tf!("Open {run}", "打开 {run}")}
                </a>
                <a class="button" href=run_path(run)>
                    {t!("Its report", "运行报告")}
                </a>
            </div>
        }
        .into_any();
    }
    let links = runs.iter().map(|run| {
        view! {
            <span class="nowrap">
                <a href=list(run)>{tf!("Open {run}", "打开 {run}")}</a>
                " · "
                <a href=run_path(run)>{t!("Its report", "运行报告")}</a>
            </span>
        }
    });
    view! { <div class="run-links">{links.collect_view()}</div> }.into_any()
}

#[component]
fn Problems<'a>(id: ImportId, report: &'a ImportReport, page: u32) -> AnyView {
    if report.problems.is_empty() {
        let text = t!("No problems were found in these files.", "这些文件中未发现问题。");
        return view! { <p class="saved">"✓ " {text}</p> }.into_any();
    }
    // A file's only problem stands in its row.
    let in_rows: Vec<usize> =
        report.files.iter().filter(|file| file.problems.len() == 1).map(|file| file.problems.start).collect();
    let others = report.problems.iter().enumerate().filter(|(place, _)| !in_rows.contains(place));
    let others: Vec<Finding> = others.map(|(_, finding)| finding.clone()).collect();
    let findings = others.chunks(PAGE_SIZE as usize).nth(page as usize - 1).unwrap_or_default();
    let address = |page| with_query(&paths::imports::IMPORT.with(id), &[("page", page)]);
    view! {
        <ProblemTable findings />
        <Pager page=page.into() pages=page_count(others.len() as i64) address />
    }
    .into_any()
}
