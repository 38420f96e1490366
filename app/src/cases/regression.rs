//! A case's way into the regression suite, and the task that it guards.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::TaskHistory;
use stepmark_http::{Fields, Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::suites::task_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Case, CaseCondition, CaseId, CaseState, Filter, Role, TaskKey, paths};

use super::state::StateBadge;
use crate::ui::fields::{SeenField, TextField};
use crate::ui::language::name_of;
use crate::ui::tables::{Column, Table};
use crate::ui::trajectory::HiddenValue;

#[derive(Deserialize)]
pub struct Membership {
    #[serde(default)]
    regression: bool,
}

pub async fn set_membership(visit: Visit, Id(id): Id<CaseId>, Fields(form): Fields<Membership>) -> Reply {
    if form.regression {
        visit.service.add_to_regression(&visit.actor, id).await?;
    } else {
        visit.service.remove_from_regression(&visit.actor, id).await?;
    }
    redirect(&paths::cases::CASE.with(id))
}

pub async fn point_at_task(visit: Visit, Id(id): Id<CaseId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    visit.service.point_case(&visit.actor, id, parse_edit::<TaskKey>(&body, parse_fields(&body)?)?).await?;
    redirect(&paths::cases::CASE.with(id))
}

#[component]
pub fn Checklist(case: Case, conditions: Vec<(CaseCondition, bool)>, is_lead: bool) -> AnyView {
    let title = if case.regression {
        t!("In the regression suite", "已加入回归任务集")
    } else {
        t!("Before it joins the regression suite", "加入回归任务集的条件")
    };
    let TaskKey { suite, task } = &case.points_to;
    let task_link =
        is_lead.then(|| format!("{}&back={}", task_path(&case.points_to), paths::cases::CASE.with(case.id)));
    let is_ready = conditions.iter().all(|&(_, holds)| holds);
    let items = conditions.into_iter().map(|(condition, holds)| {
        view! { <Condition condition holds task_link=task_link.clone() /> }
    });
    view! {
        <section class="card stack">
            <h2>{title}</h2>
            <p class="muted">{tf!("Task {task} of the suite {suite}", "任务集 {suite} 的任务 {task}")}</p>
            <ul class="plain checklist">{items.collect_view()}</ul>
            {is_lead.then(|| view! { <MembershipForm id=case.id is_member=case.regression is_ready /> })}
        </section>
    }
    .into_any()
}

#[component]
fn Condition(condition: CaseCondition, holds: bool, task_link: Option<String>) -> AnyView {
    let (sign, state) =
        if holds { ("✓", t!("Met", "已满足")) } else { ("○", t!("Not met", "未满足")) };
    view! {
        <li>
            <span class="outcome" class:passed=holds role="img" aria-label=state>
                {sign}
            </span>
            " "
            {name_of(condition)}
            <span class="muted">{(!holds).then(|| view! { <Advice condition task_link /> })}</span>
        </li>
    }
    .into_any()
}

#[component]
fn Advice(condition: CaseCondition, task_link: Option<String>) -> AnyView {
    match condition {
        CaseCondition::Replayable => t!(
            "Take out keys and personal details, and tick that it can run again.",
            "请去除密钥和个人信息，并勾选可重新运行。"
        )
        .into_any(),
        CaseCondition::Grader => {
            let text = t!(
                "No reward catches it. Give its task a check.",
                "没有奖励能识别此案例。请为其任务添加检查。"
            );
            view! { <a href=task_link>{text}</a> }.into_any()
        }
        CaseCondition::Cause => {
            t!("It needs a category and a hypothesis.", "需要填写失败类别和根因假设。").into_any()
        }
        _ => ().into_any(),
    }
}

#[component]
fn MembershipForm(id: CaseId, is_member: bool, is_ready: bool) -> AnyView {
    let label = if is_member {
        t!("Take it out of the regression suite", "移出回归任务集")
    } else {
        t!("Add it to the regression suite", "加入回归任务集")
    };
    let question = is_member.then_some(t!(
        "The gate will stop holding runs to this case, so a run that it blocks may ship. Take it out?",
        "门禁将不再用此案例检查运行，被它阻止的运行可能因此获准发布。确定移出？"
    ));
    view! {
        <form method="post" action=paths::cases::REGRESSION.with(id) data-inline data-confirm=question>
            <button name="regression" value=(!is_member).to_string() disabled={!is_member && !is_ready}>
                {label}
            </button>
        </form>
    }
    .into_any()
}

#[component]
pub fn PointAtTask(case: Case, is_open: bool) -> AnyView {
    view! {
        <details open=is_open>
            <summary>{t!("Point it at another task", "指向其他任务")}</summary>
            <form class="card row end" method="post" action=paths::cases::TASK.with(case.id) data-inline>
                <SeenField shown=case.points_to.clone() />
                <TextField label=t!("Suite", "任务集") name="suite" value=case.points_to.suite />
                <TextField label=t!("Task id", "任务 ID") name="task" value=case.points_to.task />
                <button>{t!("Point it there", "指向该任务")}</button>
            </form>
        </details>
    }
    .into_any()
}

#[component]
pub fn LaterRuns(task: String, runs: Vec<(TaskHistory, CaseState)>) -> AnyView {
    if runs.is_empty() {
        let text = t!("No later run has tried its task yet.", "还没有后续运行尝试过该任务。");
        return view! { <p class="muted">{text}</p> }.into_any();
    }
    let columns = [
        Column::Text(t!("Run", "运行")),
        Column::Number(t!("Passed", "通过")),
        Column::Text(t!("State", "状态")),
    ];
    let rows = runs.into_iter().rev().map(move |(TaskHistory { run, tally, .. }, state)| {
        let trials = Filter { run: run.clone(), task: Some(task.clone()), ..Filter::default() };
        let run = match run {
            Some(run) => view! { <a href=list_path(&trials)>{run}</a> }.into_any(),
            None => view! { <HiddenValue /> }.into_any(),
        };
        view! {
            <tr>
                <td>{run}</td>
                <td class="number">{format!("{}/{}", tally.passed, tally.trials)}</td>
                <td>
                    <StateBadge state />
                </td>
            </tr>
        }
    });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}
