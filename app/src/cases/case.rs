//! Writing one case, and its way into the regression suite.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::TaskHistory;
use stepmark_http::{Fields, Id, Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::suites::task_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{
    Case, CaseCondition, CaseState, CaseText, Filter, Role, TaskKey, Thing, ThingKind, phrase,
};
use stepmark_service::CaseDetail;

use super::list::state_badge;
use crate::ui::language::name_of;
use crate::ui::shell::Render;
use crate::ui::widgets::{
    checkbox, hidden_field, keyed_options, manage_link, optional_select, seen_field, table, text_area,
    text_field, time,
};

/// Room for the longest text in Chinese, as it was seen and as it is wanted.
pub const MAX_FORM: usize = 40 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CaseFields {
    trajectory: i64,
    case_id: Option<String>,
    version: Option<i64>,
    regression: bool,
}

fn fields(text: &CaseText) -> AnyView {
    let area =
        |label: &'static str, name, text: &str| view! { <label>{label}{text_area(name, text)}</label> };
    view! {
        <div class="row end">
            <label>{t!("Kind", "类别")}<select name="kind">{keyed_options(Some(text.kind))}</select></label>
            {text_field(t!("Failure category", "失败类别"), "failure_category", Some(&text.failure_category))}
            {optional_select(t!("Severity", "严重程度"), "severity", text.severity, "–")}
            <label class="grow">{t!("Source", "来源")}<input name="source" value=text.source.clone() /></label>
        </div>
        <div class="fields">
            {area(t!("Task", "任务"), "task", &text.task)}
            {area(t!("Input context", "输入上下文"), "input_context", &text.input_context)}
        </div>
        {checkbox("replayable", true, text.replayable, t!("These two are enough to run it again", "凭以上两项即可重新运行"))}
        <div class="fields">
            {area(t!("Observed result: only what the record shows", "观察到的结果：仅限记录所示"), "observed_result", &text.observed_result)}
            {area(t!("Root-cause hypothesis: why you think it happened", "根因假设：你认为它为何发生"), "root_cause_hypothesis", &text.root_cause_hypothesis)}
            {area(t!("Expected behaviour", "预期行为"), "expected_behavior", &text.expected_behavior)}
            {area(t!("Expected final state", "预期的最终状态"), "expected_state", &text.expected_state)}
        </div>
        {area(t!("The risk or limit that it shows", "体现的风险或能力边界"), "risk_shown", &text.risk_shown)}
    }
    .into_any()
}

fn duplicates(alike: &[Case]) -> Option<AnyView> {
    let links = alike
        .iter()
        .map(|case| view! { " " <a href=paths::cases::CASE.with(case.id)>{case.case_id.clone()}</a> });
    (!alike.is_empty()).then(|| view! { <p class="notice" role="status">{t!("This is much like:", "与以下案例很相似：")}{links.collect_view()}</p> }.into_any())
}

pub async fn show_new(visit: Visit, Params(asked): Params<CaseFields>) -> Reply {
    let draft = visit.service.case_draft(&visit.actor, asked.trajectory).await?;
    let alike = visit.service.similar_cases(&visit.actor, &draft.points_to, &draft.text).await?;
    Ok(visit.page(phrase!("New case", "新建案例"), || {
        view! {
            <div class="heading"><h1>{t!("New case", "新建案例")}</h1><a href=step_path(asked.trajectory, "")>{t!("Open the trajectory", "打开轨迹")}</a></div>
            <p class="muted">{t!("Filled in from the record and its reviews, and redacted. Save it as it is, or edit it first.", "已根据记录和评审预填并脱敏。可直接保存，也可先行修改。")}</p>
            {duplicates(&alike)}
            <form class="card stack" method="post" action=paths::cases::LIST data-inline>
                {hidden_field("trajectory", asked.trajectory)}
                <div class="row end">{text_field(t!("Case id", "案例 ID"), "case_id", Some(&draft.case_id))}<button class="primary">{t!("Save the case", "保存案例")}</button></div>
                {fields(&draft.text)}
            </form>
        }
    }))
}

pub async fn create(visit: Visit, body: Bytes) -> Reply {
    let asked: CaseFields = parse_fields(&body)?;
    let id = visit
        .service
        .create_case(&visit.actor, asked.trajectory, asked.case_id.as_deref(), Some(parse_fields(&body)?))
        .await?;
    redirect(&paths::cases::CASE.with(id))
}

pub async fn edit(visit: Visit, Id(id): Id, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    visit.service.edit_case(&visit.actor, id, parse_edit::<CaseText>(&body, parse_fields(&body)?)?).await?;
    redirect(&paths::cases::CASE.with(id))
}

pub async fn set_regression(visit: Visit, Id(id): Id, Fields(asked): Fields<CaseFields>) -> Reply {
    visit.service.set_regression(&visit.actor, id, asked.regression).await?;
    redirect(&paths::cases::CASE.with(id))
}

pub async fn point(visit: Visit, Id(id): Id, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    visit.service.point_case(&visit.actor, id, parse_edit::<TaskKey>(&body, parse_fields(&body)?)?).await?;
    redirect(&paths::cases::CASE.with(id))
}

pub async fn show(visit: Visit, Id(id): Id, Params(asked): Params<CaseFields>) -> Reply {
    let detail = visit.service.case(&visit.actor, id).await?;
    let case = &detail.versions[0];
    let shown = detail.versions.iter().find(|each| Some(each.version) == asked.version).unwrap_or(case);
    let is_lead = visit.actor.has(Role::Lead);
    let thing = Thing::new(ThingKind::Case, id);
    let is_archived = visit.service.is_archived(&visit.actor, &thing).await?;
    let is_unmatched = visit.service.unmatched_cases(&visit.actor).await?.iter().any(|each| each.id == id);
    Ok(visit.page(phrase!("{id}", "{id}", id = &case.case_id), || {
        let version = |each: &Case| view! { <li><a href=with_query(&paths::cases::CASE.with(id), &[("version", each.version)])>{format!("v{}", each.version)}</a> " " {each.author.clone()} " " <span class="muted">{time(each.changed_at)}</span></li> };
        let save = is_lead.then(|| view! { <div><button class="primary">{tf!("Save as v{n}", "保存为 v{n}", n = case.version + 1)}</button></div> });
        view! {
            <div class="heading">
                <h1>{case.case_id.clone()} " " <span class="muted">{format!("v{}", shown.version)}</span> " " {state_badge(detail.state)}</h1>
                <div class="row">
                    {case.trajectory_id.map(|trajectory| view! { <a href=step_path(trajectory, "")>{t!("Open the trajectory", "打开轨迹")}</a> })}
                    {is_lead.then(|| manage_link(&thing, is_archived))}
                </div>
            </div>
            {duplicates(&detail.near_duplicates)}
            {is_unmatched.then(|| view! { <p class="notice caution">{t!("No run has this case's task, so it guards nothing. Point it at a task that is run.", "没有任何运行包含此案例的任务，因此它起不到把关作用。请将它指向实际运行的任务。")}</p> })}
            <div class="with-aside">
                <form class="card" method="post" action=paths::cases::CASE.with(id) data-inline>
                    // Saving an older version brings it back, on top of the newest that this page knew.
                    {seen_field(&case.text)}
                    <fieldset class="stack" disabled=!is_lead>{fields(&shown.text)}{save}</fieldset>
                </form>
                <div class="stack">
                    {checklist(&detail, is_lead)}
                    {is_lead.then(|| pointing(case, is_unmatched))}
                    <h2>{t!("In later runs", "后续运行")}</h2>
                    {later_runs(case, &detail.runs)}
                    <h2>{t!("Versions", "版本")}</h2>
                    <ul class="plain">{detail.versions.iter().map(version).collect_view()}</ul>
                </div>
            </div>
        }
    }))
}

fn checklist(CaseDetail { versions, conditions, .. }: &CaseDetail, is_lead: bool) -> AnyView {
    let case = &versions[0];
    let item = |&(condition, holds): &(CaseCondition, bool)| {
        let advice = (!holds).then(|| match condition {
            CaseCondition::Replayable => t!("Take out keys and personal details, and tick that it can run again.", "请去除密钥和个人信息，并勾选可重新运行。").into_any(),
            CaseCondition::Grader => {
                let path = format!("{}&back={}", task_path(&case.points_to), paths::cases::CASE.with(case.id));
                view! { <a href=is_lead.then_some(path)>{t!("No reward catches it. Give its task a check.", "没有奖励能识别此案例。请为其任务添加检查。")}</a> }.into_any()
            }
            CaseCondition::Cause => t!("It needs a category and a hypothesis.", "需要填写失败类别和根因假设。").into_any(),
            _ => ().into_any(),
        });
        let (sign, state) =
            if holds { ("✓", t!("Met", "已满足")) } else { ("○", t!("Not met", "未满足")) };
        view! { <li><span class="outcome" class:passed=holds role="img" aria-label=state>{sign}</span> " " {name_of(condition)}<span class="muted">{advice}</span></li> }
    };
    let label = if case.regression {
        t!("Take it out of the regression suite", "移出回归任务集")
    } else {
        t!("Add it to the regression suite", "加入回归任务集")
    };
    let question = case.regression.then_some(t!(
        "The gate will stop holding runs to this case, so a run that it blocks may ship. Take it out?",
        "门禁将不再用此案例检查运行，被它阻止的运行可能因此获准发布。确定移出？"
    ));
    let form = is_lead.then(|| {
        view! {
            <form method="post" action=paths::cases::REGRESSION.with(case.id) data-inline data-confirm=question>
                <button name="regression" value=(!case.regression).to_string() disabled={!case.regression && conditions.iter().any(|(_, holds)| !holds)}>{label}</button>
            </form>
        }
    });
    view! {
        <section class="card stack">
            <h2>{if case.regression { t!("In the regression suite", "已加入回归任务集") } else { t!("Before it joins the regression suite", "加入回归任务集的条件") }}</h2>
            <p class="muted">{tf!("Task {task} of the suite {suite}", "任务集 {suite} 的任务 {task}", task = &case.points_to.task, suite = &case.points_to.suite)}</p>
            <ul class="plain checklist">{conditions.iter().map(item).collect_view()}</ul>
            {form}
        </section>
    }
    .into_any()
}

fn pointing(case: &Case, is_open: bool) -> AnyView {
    view! {
        <details open=is_open>
            <summary>{t!("Point it at another task", "指向其他任务")}</summary>
            <form class="card row end" method="post" action=paths::cases::TASK.with(case.id) data-inline>
                {seen_field(&case.points_to)}
                {text_field(t!("Suite", "任务集"), "suite", Some(&case.points_to.suite))}
                {text_field(t!("Task id", "任务 ID"), "task", Some(&case.points_to.task))}
                <button>{t!("Point it there", "指向该任务")}</button>
            </form>
        </details>
    }
    .into_any()
}

fn later_runs(case: &Case, runs: &[(TaskHistory, CaseState)]) -> AnyView {
    if runs.is_empty() {
        return view! { <p class="muted">{t!("No later run has tried its task yet.", "还没有后续运行尝试过该任务。")}</p> }.into_any();
    }
    let row = |(each, state): &(TaskHistory, CaseState)| {
        let trials = list_path(&Filter {
            run: Some(each.run.clone()),
            task: Some(case.points_to.task.clone()),
            ..Filter::default()
        });
        view! { <tr><td><a href=trials>{each.run.clone()}</a></td><td class="number">{format!("{}/{}", each.tally.passed, each.tally.trials)}</td><td>{state_badge(*state)}</td></tr> }
    };
    table(
        &[t!("Run", "运行"), t!("#Passed", "#通过"), t!("State", "状态")],
        runs.iter().rev().map(row).collect_view(),
    )
}
