//! One run's page.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_analysis::report::Report;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, Repetition, Role, RunCounts, Thing, ThingKind, phrase};
use stepmark_service::{Damaged, Integrity, RunReport, page_count};

use super::doubts::EvaluationDoubts;
use super::failing::Failing;
use super::links::FigureLinks;
use super::passing::Passing;
use super::process::ProcessScores;
use super::spending::Spending;
use crate::exports::menu::ExportMenu;
use crate::imports::problems::{InflationFigure, ProblemTable, WholenessStatement};
use crate::runs::about::AboutRun;
use crate::runs::counts::{LinkedCount, linked_counts};
use crate::runs::rewards::RewardsNotice;
use crate::runs::wholeness::MissingNotice;
use crate::trajectories::draw_link::DrawLink;
use crate::ui::figures::{Figure, Figures};
use crate::ui::language::name_of;
use crate::ui::links::ManageLink;
use crate::ui::numbers::{count, percent};
use crate::ui::pager::Pager;
use crate::ui::shell::Render;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportQuery {
    run: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    without_damaged: bool,
    page: Option<u32>,
}

impl ReportQuery {
    fn path(&self) -> String {
        with_query(paths::runs::REPORT, self)
    }
}

pub async fn show(visit: Visit, Params(query): Params<ReportQuery>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let run = &query.run;
    let run_report = service.report(actor, run, Damaged::left_out_if(query.without_damaged)).await?;
    let integrity = service.integrity(actor, run, query.page.unwrap_or(1)).await?;
    let is_archived = service.is_archived(actor, &Thing::new(ThingKind::Run, run)).await?;
    Ok(visit.page(
        phrase!("{run}", "{run}"),
        || view! { <ReportPage query=&query run_report integrity is_archived /> },
    ))
}

#[component]
fn ReportPage<'a>(
    query: &'a ReportQuery,
    run_report: RunReport,
    integrity: Integrity,
    is_archived: bool,
) -> AnyView {
    let run = &query.run;
    let RunReport { counts, report, .. } = &run_report;
    let damaged = if query.without_damaged { Some(false) } else { None };
    let filter = &Filter { run: Some(run.clone()), damaged, ..Filter::default() };
    let links = &FigureLinks { filter: filter.clone() };
    let missing = integrity.wholeness.missing.iter().map(|part| view! { <MissingNotice run part /> });
    view! {
        <Heading run filter is_archived />
        <AboutRun run_report=&run_report />
        {missing.collect_view()}
        <RewardsNotice run report />
        <CountFigures counts filter repetition=integrity.counts.repetition />
        {(counts.damaged > 0).then(|| view! { <DamagedSwitch query /> })}
        <UnsettledNotices report />
        <Passing links counts report />
        <Failing links report />
        <ProcessScores links process=&report.process />
        <Spending links report />
        <EvaluationDoubts links doubts=&report.doubts />
        <RecordProblems query integrity=&integrity />
    }
    .into_any()
}

#[component]
fn Heading<'a>(run: &'a str, filter: &'a Filter, is_archived: bool) -> AnyView {
    let actions = expect_context::<Visit>().actor.has(Role::Lead).then(|| {
        let gate = with_query(paths::runs::GATE, &[("run", run)]);
        let removal = with_query(paths::archive::REMOVAL, &[("run", run)]);
        let whole_run = Filter { run: Some(run.to_owned()), ..Filter::default() };
        view! {
            <DrawLink filter=&whole_run />
            <a class="button" href=gate>
                {t!("May it ship?", "可以发布吗？")}
            </a>
            <ExportMenu query=filter />
            <a class="button" href=removal>
                {t!("Delete…", "删除…")}
            </a>
            <ManageLink thing=Thing::new(ThingKind::Run, run) is_archived />
        }
    });
    let compare = with_query(paths::runs::COMPARE, &[("candidate", run)]);
    view! {
        <div class="heading">
            <h1 class="clip">{run.to_owned()}</h1>
            <div class="row controls">
                <a class="button" href=compare>
                    {t!("Compare…", "对比…")}
                </a>
                {actions}
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn CountFigures<'a>(counts: &'a RunCounts, filter: &'a Filter, repetition: Repetition) -> AnyView {
    let figures = linked_counts(counts, filter).map(|LinkedCount { name, value, link }| {
        view! { <Figure name value link /> }
    });
    let credit = counts.checkpoint_credit.map(|credit| {
        let name = t!("Checkpoints passed, by people", "检查点通过率（人工）");
        let value = tf!(
            "{share} over {n}",
            "{share}（{n} 条）",
            share = percent(credit),
            n = count(counts.with_checkpoints)
        );
        view! { <Figure name value /> }
    });
    view! { <Figures>{figures.collect_view()} {credit} <InflationFigure repetition /></Figures> }.into_any()
}

#[component]
fn DamagedSwitch<'a>(query: &'a ReportQuery) -> AnyView {
    let state = if query.without_damaged {
        t!("Damaged trajectories are left out. ", "已排除记录受损的轨迹。")
    } else {
        t!("Damaged trajectories are counted. ", "已计入记录受损的轨迹。")
    };
    let action = if query.without_damaged {
        t!("Count them", "计入它们")
    } else {
        t!("Leave them out", "排除它们")
    };
    let switched = ReportQuery { without_damaged: !query.without_damaged, ..query.clone() };
    view! { <p class="muted">{state} <a href=switched.path()>{action}</a></p> }.into_any()
}

/// Why the figures may still change.
#[component]
fn UnsettledNotices<'a>(report: &'a Report) -> AnyView {
    let pending = tf!(
        "{n} trajectories have not been screened yet, so the figures may change. Leads see their progress under Jobs.",
        "还有 {n} 条轨迹尚未筛查，数字可能变化。负责人可在“后台作业”中查看进度。",
        n = report.pending
    );
    let withheld = tf!(
        "{n} trajectories are left out below while you may be asked to review them.",
        "有 {n} 条轨迹可能需要你评审，暂不计入以下内容。",
        n = report.withheld
    );
    view! {
        {(report.pending > 0).then(|| view! { <p class="notice">{pending}</p> })}
        {(report.withheld > 0).then(|| view! { <p class="notice">{withheld}</p> })}
    }
    .into_any()
}

#[component]
fn RecordProblems<'a>(query: &'a ReportQuery, integrity: &'a Integrity) -> AnyView {
    let Integrity { wholeness, counts, findings } = integrity;
    let kinds = counts.by_kind.iter().map(|&(kind, trajectories)| {
        let filter = Filter { run: Some(query.run.clone()), problem: Some(kind), ..Filter::default() };
        view! {
            <a class="button" href=list_path(&filter)>
                {name_of(kind)}
                <span class="muted">{tf!("trajectories: {n}", "{n} 条轨迹", n = count(trajectories))}</span>
            </a>
        }
    });
    let address = |page| ReportQuery { page: Some(page), ..query.clone() }.path();
    view! {
        <h2 id="whole">{t!("Is the record whole?", "记录是否完整？")}</h2>
        <WholenessStatement wholeness />
        <div class="row">{kinds.collect_view()}</div>
        <ProblemTable findings />
        <Pager page=query.page.unwrap_or(1).into() pages=page_count(counts.total) address />
    }
    .into_any()
}
