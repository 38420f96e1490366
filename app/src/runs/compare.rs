//! Two runs, paired by task.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::{Comparison, Shift, TaskChange};
use stepmark_http::{Fields, Params, Reply, Visit, redirect};
use stepmark_model::numbers::measure;
use stepmark_model::paths::review::side_by_side_path;
use stepmark_model::paths::runs::run_path;
use stepmark_model::{ErrorKind, Role, TaskKey, paths, phrase};

use super::report::page::version_name;
use super::tiles::{panel, task_links};
use crate::ui::language::say;
use crate::ui::numbers::{percent, points};
use crate::ui::shell::Render;
use crate::ui::widgets::{empty, figures, hidden_field, run_select};

#[derive(Deserialize)]
pub struct Pair {
    base: Option<String>,
    candidate: Option<String>,
}

pub async fn show(visit: Visit, Params(Pair { base, candidate }): Params<Pair>) -> Reply {
    let runs = visit.service.facets(&visit.actor).await?.runs;
    let found = match base.as_ref().zip(candidate.as_ref()) {
        Some((base, candidate)) => match visit.service.compare(&visit.actor, base, candidate).await {
            Err(error) if error.kind != ErrorKind::Invalid => return Err(error.into()),
            found => Some(found),
        },
        None => None,
    };
    Ok(visit.page(phrase!("Compare", "对比"), || {
        let body = match &found {
            Some(Ok(compared)) => result(&visit, &compared.comparison),
            Some(Err(error)) => view! { <p class="notice">{say(&error.message)}</p> }.into_any(),
            None => empty(t!("Choose two runs", "请选择两个运行"), view! { <p>{t!("They are paired by task, so both must have tried the same tasks.", "按任务配对，因此两者须尝试过相同的任务。")}</p> }),
        };
        view! {
            <div class="heading">
                <h1>{t!("Compare", "对比")}</h1>
                <form class="row end" action=paths::runs::COMPARE>
                    {run_select(t!("Base", "基准运行"), "base", &runs, base.as_deref(), Some("–"), true)}
                    {run_select(t!("Candidate", "候选运行"), "candidate", &runs, candidate.as_deref(), Some("–"), true)}
                </form>
            </div>
            {body}
        }
    }))
}

pub async fn queue(visit: Visit, Fields(Pair { base, candidate }): Fields<Pair>) -> Reply {
    let id = visit
        .service
        .queue_changes(&visit.actor, &base.unwrap_or_default(), &candidate.unwrap_or_default())
        .await?;
    redirect(&paths::queues::QUEUE.with(id))
}

fn result(visit: &Visit, found: &Comparison) -> AnyView {
    let Comparison { base, candidate, .. } = found;
    let test = if found.mcnemar_p.is_some() {
        t!("McNemar's exact test", "McNemar 精确检验")
    } else {
        t!("Paired test", "配对检验")
    };
    let all = [
        Some((t!("Base", "基准运行"), percent(found.base_rate), Some(run_path(base)))),
        Some((t!("Candidate", "候选运行"), percent(found.candidate_rate), Some(run_path(candidate)))),
        Some((t!("Difference, in points", "差值（百分点）"), points(found.difference), None)),
        found.ci.map(|(low, high)| {
            (
                t!("95% interval", "95% 区间"),
                tf!("{low} to {high}", "{low} 至 {high}", low = points(low), high = points(high)),
                None,
            )
        }),
        Some((
            test,
            if found.p_value < 0.0001 {
                "p < 0.0001".to_owned()
            } else {
                format!("p = {:.4}", found.p_value)
            },
            None,
        )),
    ];
    let changes = |title: String, all: &[TaskChange]| {
        let row = |change: &TaskChange| {
            view! {
                <tr>
                    <td class="name">{change.task.task.clone()}</td>
                    <td class="number">{format!("{} → {}", percent(change.base_rate), percent(change.candidate_rate))}</td>
                    <td class="actions"><a href=side_by_side_path([change.base_trajectory_id, change.candidate_trajectory_id], None)>{t!("Side by side", "并排对比")}</a></td>
                </tr>
            }
            .into_any()
        };
        let none = view! { <h3>{title.clone()}</h3> }.into_any();
        panel(title, &[t!("Task", "任务"), t!("#Pass rate", "#通过率"), ""], all.iter().map(row).collect())
            .unwrap_or(none)
    };
    let shift = |name: String, show: fn(f64) -> String, Shift { base, candidate, .. }: &Shift| {
        let change = (*base > 0.0).then(|| format!("{}%", points(candidate / base - 1.0)));
        view! { <tr><td class="name">{name}</td><td class="number">{show(*base)}</td><td class="number">{show(*candidate)}</td><td class="number">{change}</td></tr> }.into_any()
    };
    let headings = ["", t!("#Base", "#基准"), t!("#Candidate", "#候选"), t!("#Change", "#变化")];
    let left_out = |run: &String, tasks: &[TaskKey]| {
        let text =
            tf!("Left out, since only {run} has an outcome for them:", "以下任务只有 {run} 有结果，未计入：");
        (!tasks.is_empty())
            .then(|| view! { <div class="notice stack">{text}{task_links(Some(run), tasks)}</div> })
    };
    let version = |(key, both): (&&str, &[Option<String>; 2])| {
        let both = both.each_ref().map(|version| version.as_deref().unwrap_or(t!("not recorded", "未记录")));
        view! { <span class="badge">{format!("{} {}", version_name(key), both.join(" → "))}</span> }
    };
    let question = tf!(
        "Queue up to 15 trajectories of {candidate} for you to review? Its gate may wait for those reviews. If these two runs have such a queue already, that opens instead.",
        "要将 {candidate} 的至多 15 条轨迹排入队列供你评审吗？其门禁可能会等待这些评审。若这两个运行已有此类队列，则直接打开该队列。"
    );
    let queue = visit.actor.has(Role::Lead).then(|| {
        view! {
            <form class="controls" method="post" action=paths::runs::COMPARE data-inline data-confirm=question>
                {hidden_field("base", base)} {hidden_field("candidate", candidate)}
                <button>{t!("Queue some of each for reading", "各取几条排入队列阅读")}</button>
            </form>
        }
    });
    let is_partial = !found.remnants.is_empty() || !found.incomplete.is_empty();
    view! {
        <p class="notice" class:caution=is_partial id="sentence">{say(&found.sentence())}</p>
        {figures(all.into_iter().flatten())}
        <p class="muted">{t!("Outcomes are people's verdicts where there are any, else by code. Tasks weigh equally, and environment failures are left out.", "有人工结论时以其为准，否则由代码判定。各任务等权，环境故障不计入。")}</p>
        <div class="row">{found.versions.iter().map(version).collect_view()}</div>
        {left_out(base, &found.only_in_base)} {left_out(candidate, &found.only_in_candidate)}
        <div class="heading"><h2>{t!("What changed", "有哪些变化")}</h2>{queue}</div>
        <div class="charts">
            {changes(tf!("Newly failing, or failing more: {n}", "新增失败或失败更多：{n}", n = found.newly_failing.len()), &found.newly_failing)}
            {changes(tf!("Newly passing, or passing more: {n}", "新增通过或通过更多：{n}", n = found.newly_passing.len()), &found.newly_passing)}
        </div>
        <div class="charts">
            {panel(t!("Per trajectory", "每条轨迹").to_owned(), &headings, found.changes.iter().map(|each| shift(say(&measure(&each.name).0), measure(&each.name).1, each)).collect())}
            {panel(t!("Calls per trajectory", "每条轨迹的调用次数").to_owned(), &headings, found.tools.iter().map(|each| shift(each.name.clone(), measure("tool_calls").1, each)).collect())}
        </div>
    }
    .into_any()
}
