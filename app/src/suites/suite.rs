//! One suite's tasks and settings.

use std::collections::BTreeSet;

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit, parse_fields, parse_seen, redirect};
use stepmark_model::paths::suites::{suite_path, task_path};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{
    Edit, Filter, Purpose, Role, Suite, SuiteSettings, Task, TaskKey, Thing, ThingKind, phrase,
};
use stepmark_service::{PAGE_SIZE, page_count};

use super::list::import_form;
use crate::ui::language::name_of;
use crate::ui::numbers::count;
use crate::ui::pager::Page;
use crate::ui::shell::Render;
use crate::ui::widgets::{
    empty, hidden_field, keyed_options, manage_link, number_field, pager, percent_field, seen_field, table,
    text_field,
};

const EVEN_WEIGHTS: [f64; 3] = [1.0; 3];

#[derive(Deserialize)]
pub struct SuiteQuery {
    suite: String,
    version: Option<i64>,
}

pub async fn show(visit: Visit, Params(query): Params<SuiteQuery>, Params(page): Params<Page>) -> Reply {
    let (suite, tasks) = visit.service.suite(&visit.actor, &query.suite, query.version).await?;
    let thing = Thing::new(ThingKind::Suite, &suite.name);
    let is_archived = visit.service.is_archived(&visit.actor, &thing).await?;
    let (name, version) = (&suite.name, query.version.unwrap_or(suite.version));
    Ok(visit.page(phrase!("{name}", "{name}"), || {
        let row = |(key, task): &(TaskKey, Task)| {
            let remove = (version == suite.version).then(|| {
                view! {
                    <form method="post" action=paths::suites::REMOVE_TASK data-inline data-confirm=t!("Take it out, with its checks? The gate may then rule otherwise on runs that fail or lack it.", "确定连同其检查一并移出？对于未通过或缺少此任务的运行，门禁的判定可能因此改变。")>
                        {hidden_field("version", version)}
                        {hidden_field("from", name)} {hidden_field("suite", &key.suite)} {hidden_field("task", &key.task)}
                        <button class="quiet">{t!("Take out", "移出")}</button>
                    </form>
                }
            });
            view! {
                <tr>
                    <td class="task"><div>
                        <a href=task_path(key)><b>{key.task.clone()}</b> " " {stepmark_model::opening(&task.instruction, 200)}</a>
                        {(key.suite != *name).then(|| view! { <a class="badge" href=suite_path(&key.suite)>{key.suite.clone()}</a> })}
                    </div></td>
                    <td>{task.kind.clone()}</td><td class="nowrap">{task.tier.map(name_of)}</td><td class="nowrap">{task.risk.map(name_of)}</td>
                    <td class="nowrap">{task.has_grader().then_some(t!("✓ Yes", "✓ 有"))}</td>
                    <td class="actions"><a href=list_path(&Filter { task: Some(key.task.clone()), ..Filter::default() })>{t!("Trials", "试次")}</a>{remove}</td>
                </tr>
            }
        };
        let shown = tasks.chunks(PAGE_SIZE as usize).nth(page.number() as usize - 1).unwrap_or_default();
        let body = match tasks.is_empty() {
            true => empty(t!("No tasks are defined", "尚未定义任务"), view! { <p>{t!("Import a file below, or add one task.", "可在下方导入文件，或添加单个任务。")}</p> }),
            false => table(&[t!("Task", "任务"), t!("Type", "类型"), t!("Tier", "难度"), t!("Risk", "风险"), t!("Checks", "检查"), ""], shown.iter().map(row).collect_view()),
        };
        let versions = (suite.version > 1).then(|| {
            view! {
                <form class="row end" action=paths::suites::SUITE>
                    {hidden_field("suite", name)}
                    <label>{t!("Version", "版本")}<input class="short" type="number" name="version" min="1" max=suite.version value=version data-autosubmit /></label>
                </form>
            }
        });
        view! {
            <div class="heading">
                <h1>{name.clone()} " " <span class="badge">{name_of(suite.settings.purpose)}</span> " " <span class="muted">{tf!("v{version}, tasks: {n}", "v{version}，{n} 个任务", n = count(tasks.len()))}</span></h1>
                <div class="row end">{versions}<a class="button" href=with_query(paths::suites::TASK, &[("suite", name)])>{t!("Add a task", "添加任务")}</a>{manage_link(&thing, is_archived)}</div>
            </div>
            {body}
            {pager(page.number().into(), page_count(tasks.len() as i64), |page| format!("{}&version={version}&page={page}", suite_path(name)))}
            {import_form(Some(&suite))}
            {settings(&suite, tasks.iter().filter_map(|(_, task)| task.kind.as_ref()).collect())}
        }
    }))
}

fn settings(Suite { name, settings, .. }: &Suite, types: BTreeSet<&String>) -> AnyView {
    let weights = |kind: &String| {
        let [efficiency, tool_use, recovery] =
            settings.process_weights.get(kind).copied().unwrap_or(EVEN_WEIGHTS).map(Some);
        view! {
            <fieldset class="row end">
                <legend>{tf!("Weights of process health for the type {kind}", "类型 {kind} 的过程健康度权重")}</legend>
                {hidden_field("kind", kind)}
                {number_field(t!("Step efficiency", "步骤效率"), "weight", efficiency)}
                {number_field(t!("Sensible tool use", "工具使用合理性"), "weight", tool_use)}
                {number_field(t!("Recovery from errors", "错误恢复"), "weight", recovery)}
            </fieldset>
        }
    };
    view! {
        <h2>{t!("Settings", "设置")}</h2>
        <form class="card stack" method="post" action=paths::suites::SETTINGS data-inline>
            {seen_field(&Form::showing(settings, &types))}
            {hidden_field("suite", name)}
            <div class="row end">
                <label>{t!("For", "用途")}<select name="purpose">{keyed_options(Some(settings.purpose))}</select></label>
                {number_field(t!("Least reward that passes", "通过所需的最低奖励"), "pass_threshold", settings.pass_threshold)}
                {text_field(t!("Scorer that gives the reward", "提供奖励的评分器"), "scorer", settings.scorer.as_ref())}
                {percent_field(t!("Outcome's share of the composite, %", "结果在综合得分中的占比（%）"), "outcome_weight", Some(settings.outcome_weight))}
                {number_field(t!("A process is poor below", "过程健康度低于此值为差"), "poor_process", Some(settings.poor_process))}
            </div>
            {types.iter().copied().map(weights).collect_view()}
            <p class="muted">{t!(
                "Left empty, the record's own reward counts, and passes at 1 unless a run has higher ones. A run's own least reward goes before the suite's. The gate expects every task of a capability suite, and blocks on any failure in a regression suite.",
                "留空时采用记录自带的奖励；运行中没有高于 1 的奖励时，等于 1 即通过。运行自己设定的最低奖励优先于任务集的设置。门禁要求能力评测任务集中的任务齐全；回归任务集中任何失败都会阻止发布。"
            )}</p>
            <div><button>{t!("Save", "保存")}</button></div>
        </form>
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct Form {
    suite: String,
    purpose: Purpose,
    pass_threshold: Option<f64>,
    scorer: Option<String>,
    outcome_weight: f64,
    poor_process: f64,
    #[serde(default)]
    kind: Vec<String>,
    /// Three for each type.
    #[serde(default)]
    weight: Vec<f64>,
}

impl Form {
    /// The settings less the weights of types that no task has, which the form leaves as they are.
    fn showing(settings: &SuiteSettings, types: &BTreeSet<&String>) -> SuiteSettings {
        let mut shown = settings.clone();
        shown.process_weights.retain(|kind, _| types.contains(kind));
        shown
    }
}

pub async fn save_settings(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: Form = parse_fields(&body)?;
    let Form { suite, purpose, pass_threshold, scorer, outcome_weight, poor_process, kind, weight } = form;
    let seen: SuiteSettings = parse_seen(&body)?;
    // Weights that the form only offered are no change.
    let is_set = |(kind, weights): &(String, [f64; 3])| {
        *weights != EVEN_WEIGHTS || seen.process_weights.contains_key(kind)
    };
    let process_weights = kind.into_iter().zip(weight.as_chunks().0.iter().copied()).filter(is_set).collect();
    let settings = SuiteSettings {
        purpose,
        pass_threshold,
        scorer,
        outcome_weight: outcome_weight / 100.0,
        poor_process,
        process_weights,
    };
    visit.service.save_suite_settings(&visit.actor, &suite, Edit::new(seen, settings)).await?;
    redirect(&suite_path(&suite))
}
