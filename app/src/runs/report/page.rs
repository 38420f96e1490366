//! One run's page.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use stepmark_http::{Fields, Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::runs::run_path;
use stepmark_model::paths::suites::suite_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, ProblemKind, REGRESSION_SUITE, Role, RunAbout, Thing, ThingKind, phrase};
use stepmark_service::{Integrity, RunReport, page_count};

use super::links::FigureLinks;
use super::{doubts, outcomes, process, spending};
use crate::exports;
use crate::imports::problems;
use crate::runs::list::linked;
use crate::runs::{rewards, wholeness};
use crate::trajectories::draw_link::draw_link;
use crate::ui::language::name_of;
use crate::ui::numbers::{count, percent};
use crate::ui::shell::Render;
use crate::ui::widgets::{checkbox, figures, hidden_field, manage_link, pager, seen_field, text_field};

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
    let (Visit { service, actor, .. }, ReportQuery { run, without_damaged, page }) = (&visit, query.clone());
    let found = service.report(actor, &run, without_damaged).await?;
    let integrity = service.integrity(actor, &run, page.unwrap_or(1)).await?;
    let filter =
        Filter { run: Some(run.clone()), damaged: without_damaged.then_some(false), ..Filter::default() };
    let thing = Thing::new(ThingKind::Run, &run);
    let is_archived = service.is_archived(actor, &thing).await?;
    let links = FigureLinks { filter };
    Ok(visit.page(phrase!("{run}", "{run}"), || {
        let RunReport { counts, report, .. } = &found;
        let actions = actor.has(Role::Lead).then(|| {
            view! {
                {draw_link(&Filter { run: Some(run.clone()), ..Filter::default() })}
                <a class="button" href=with_query(paths::runs::GATE, &[("run", &run)])>{t!("May it ship?", "可以发布吗？")}</a>
                {exports::menu(&links.filter)}
                <a class="button" href=with_query(paths::archive::REMOVAL, &[("run", &run)])>{t!("Delete…", "删除…")}</a>
                {manage_link(&thing, is_archived)}
            }
        });
        let switch = (counts.damaged > 0).then(|| {
            let (state, action) = match without_damaged {
                true => (t!("Damaged trajectories are left out. ", "已排除记录受损的轨迹。"), t!("Count them", "计入它们")),
                false => (t!("Damaged trajectories are counted. ", "已计入记录受损的轨迹。"), t!("Leave them out", "排除它们")),
            };
            view! { <p class="muted">{state} <a href=ReportQuery { without_damaged: !without_damaged, ..query.clone() }.path()>{action}</a></p> }
        });
        let credit = counts.checkpoint_credit.map(|credit| {
            let value = tf!("{share} over {n}", "{share}（{n} 条）", share = percent(credit), n = count(counts.with_checkpoints));
            (t!("Checkpoints passed, by people", "检查点通过率（人工）"), value, None)
        });
        let notices = [
            (report.pending > 0).then(|| tf!("{n} trajectories are still being screened, so the figures may change.", "还有 {n} 条轨迹正在筛查，数字可能变化。", n = report.pending)),
            (report.withheld > 0).then(|| tf!("{n} trajectories are left out below until you have graded them.", "有 {n} 条轨迹在你评审之前不计入以下内容。", n = report.withheld)),
        ];
        view! {
            <div class="heading">
                <h1 class="clip">{run.clone()}</h1>
                <div class="row controls"><a class="button" href=with_query(paths::runs::COMPARE, &[("candidate", &run)])>{t!("Compare…", "对比…")}</a>{actions}</div>
            </div>
            {about(&visit, &found)}
            {wholeness::notices(&visit, &run, &integrity.wholeness)}
            {rewards::notice(&visit, &run, report)}
            {figures(linked(counts, without_damaged).into_iter().chain(credit).chain(problems::inflation(integrity.counts.repetition)))}
            {switch}
            {notices.into_iter().flatten().map(|text| view! { <p class="notice">{text}</p> }).collect_view()}
            {outcomes::passing(&links, &found)}
            {outcomes::failing(&links, report)}
            {process::view(&links, &report.process)}
            {spending::view(&links, report)}
            {doubts::view(&visit, &links, &report.doubts)}
            {integrity_section(&query, &integrity)}
        }
    }))
}

pub fn version_name(key: &str) -> &'static str {
    match key {
        "agent" => t!("Agent version", "智能体版本"),
        "prompt" => t!("Prompt version", "提示词版本"),
        _ => t!("Environment version", "环境版本"),
    }
}

fn about(visit: &Visit, RunReport { counts, suites, report, .. }: &RunReport) -> AnyView {
    let (about, is_lead) = (&report.about, visit.actor.has(Role::Lead));
    let versions = [
        ("agent", "agent_version", &about.agent_version),
        ("prompt", "prompt_version", &about.prompt_version),
        ("environment", "environment_version", &about.environment_version),
    ];
    let suite = |(name, version): (&String, &i64)| {
        let version = (*version > 0).then(|| format!(" v{version}"));
        view! { <a href=is_lead.then(|| suite_path(name))>{tf!("Suite: {name}", "任务集：{name}")}{version}</a> }
    };
    let form = is_lead.then(|| {
        view! {
            <details class="controls">
                <summary>{t!("Its versions, suite and rewards", "版本、任务集与奖励")}</summary>
                <form class="card row end" method="post" action=paths::runs::LIST data-inline>
                    {hidden_field("run", &counts.run)} {seen_field(about)}
                    {versions.map(|(key, name, value)| text_field(version_name(key), name, value.as_ref())).collect_view()}
                    {text_field(t!("Move it to the suite", "移入任务集"), "suite", None::<&str>)}
                    {checkbox("control", true, about.control, t!("A control, which ought to fail every task", "对照运行，理应全部失败"))}
                    <button>{t!("Save", "保存")}</button>
                </form>
                {report.doubts.rewards.is_none().then(|| view! { <div class="card">{rewards::form(visit, &counts.run, report.pass_at, report.pass_at)}</div> })}
            </details>
        }
    });
    let badges = versions.map(|(key, _, value)| {
        value
            .as_ref()
            .map(|value| view! { <span class="badge">{format!("{} {value}", version_name(key))}</span> })
    });
    let control =
        about.control.then(|| view! { <span class="badge warning">{t!("Control", "对照运行")}</span> });
    let pass_at = report.pass_at.map(|least| view! { <span class="badge">{tf!("Passes at a reward of {least}", "奖励达到 {least} 即通过")}</span> });
    view! { <div class="row">{suites.iter().map(suite).collect_view()}{badges.collect_view()}{pass_at}{control}</div> {form} }.into_any()
}

#[derive(Deserialize)]
pub struct OfRun {
    run: String,
    #[serde(default)]
    suite: String,
}

pub async fn describe(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;

    let (of, about): (OfRun, RunAbout) = (parse_fields(&body)?, parse_fields(&body)?);
    visit
        .service
        .describe_run(
            &visit.actor,
            &of.run,
            parse_edit(&body, about)?,
            Some(of.suite.trim()).filter(|suite| !suite.is_empty()),
        )
        .await?;
    redirect(&run_path(&of.run))
}

pub async fn promote_mastered(visit: Visit, Fields(of): Fields<OfRun>) -> Reply {
    visit.service.promote_mastered(&visit.actor, &of.run).await?;
    redirect(&suite_path(REGRESSION_SUITE))
}

fn integrity_section(query: &ReportQuery, Integrity { wholeness, counts, findings }: &Integrity) -> AnyView {
    let kind = |&(kind, trajectories): &(ProblemKind, i64)| {
        let link =
            list_path(&Filter { run: Some(query.run.clone()), problem: Some(kind), ..Filter::default() });
        view! { <a class="button" href=link>{name_of(kind)} <span class="muted">{tf!("trajectories: {n}", "{n} 条轨迹", n = count(trajectories))}</span></a> }
    };
    let pages = page_count(counts.total);
    view! {
        <h2 id="whole">{t!("Is the record whole?", "记录是否完整？")}</h2>
        {problems::wholeness(wholeness)}
        <div class="row">{counts.by_kind.iter().map(kind).collect_view()}</div>
        {problems::list(findings)}
        {pager(query.page.unwrap_or(1).into(), pages, |page| ReportQuery { page: Some(page), ..query.clone() }.path())}
    }
    .into_any()
}
