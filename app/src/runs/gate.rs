//! The release gate and its policy.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::{Finding, Gate, GateRule, Ruling};
use stepmark_http::{Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, GateNote, Keyed, Outcome, Policy, Role, phrase};
use stepmark_service::GateQuestion;

use super::gate_doubts;
use super::tiles::task_links;
use crate::ui::language::{name_of, say};
use crate::ui::shell::Render;
use crate::ui::widgets::{
    empty, hidden_field, number_field, percent_field, run_select, seen_field, table, time,
};

#[derive(Deserialize)]
pub struct GateQuery {
    run: Option<String>,
    base: Option<String>,
    min_pass_rate: Option<f64>,
}

pub async fn show(visit: Visit, Params(GateQuery { run, base, min_pass_rate }): Params<GateQuery>) -> Reply {
    let policy = visit.service.policy(&visit.actor).await?;
    let runs = visit.service.facets(&visit.actor).await?.runs;
    let gate = match run.clone().map(|run| GateQuestion { run, base: base.clone(), min_pass_rate }) {
        Some(question) => Some((visit.service.gate(&visit.actor, &question).await?, question)),
        None => None,
    };
    let notes = match &gate {
        Some((_, question)) => visit.service.gate_notes(&visit.actor, question).await?,
        None => Vec::new(),
    };
    Ok(visit.page(phrase!("Release gate", "发布门禁"), || {
        let advice = || view! { <p>{t!("Add a base run to check for a drop and for a rise in cost.", "再选择基准运行，即可检查通过率下降和成本上涨。")}</p> };
        view! {
            <div class="heading">
                <h1>{t!("Release gate", "发布门禁")}</h1>
                <form class="row end" action=paths::runs::GATE>
                    {run_select(t!("Run", "运行"), "run", &runs, run.as_deref(), Some("–"), true)}
                    {run_select(t!("Base", "基准运行"), "base", &runs, base.as_deref(), Some("–"), true)}
                </form>
            </div>
            {gate.as_ref().map_or_else(|| empty(t!("Choose a run", "请选择运行"), advice()), |(gate, question)| ruling(&visit, question, gate, &notes))}
            <h2 id="policy">{t!("Policy", "策略")}</h2>
            <form class="card row end" method="post" action=paths::runs::GATE data-inline>
                {hidden_field("back", &visit.here)} {seen_field(&policy)}
                {percent_field(t!("Least pass rate, %", "最低通过率（%）"), "min_pass_rate", policy.min_pass_rate)}
                {number_field(t!("A drop blocks if p is below", "下降的 p 值低于此值即阻止"), "significance", Some(policy.significance))}
                {number_field(t!("Most that cost may rise, %", "成本涨幅上限（%）"), "cost_rise", Some((policy.max_cost_rise * 1e6).round() / 1e4))}
                <button>{t!("Save", "保存")}</button>
                <p class="muted">{t!("Tasks' risks and forbidden tools are set in their suite. Low-risk tasks stay out of the drop.", "任务的风险等级和禁止的工具在任务集中设置。低风险任务不参与下降检验。")}</p>
            </form>
        }
    }))
}

fn mark(ruling: Option<Ruling>) -> AnyView {
    let (class, sign, name) = match ruling {
        None => ("muted", "–", t!("Not checked", "未检查")),
        Some(Ruling::Ship) => ("outcome passed", "✓", t!("Holds", "满足")),
        Some(Ruling::Blocked) => ("error", "✕", name_of(Ruling::Blocked)),
        Some(other) => ("state disputed", "!", name_of(other)),
    };
    view! { <span class=format!("nowrap {class}")><span aria-hidden="true">{sign}</span> " " {name}</span> }
        .into_any()
}

fn taken_away(notes: &[(String, GateNote)]) -> Option<AnyView> {
    let line = |(run, GateNote { message, by, at }): &(String, GateNote)| {
        view! { <li><b>{run.clone()}</b> " · " {say(message)} " " <span class="muted">{by.clone()} " · " {time(*at)}</span></li> }
    };
    let section = view! {
        <section class="notice caution" id="notes">
            <h2>{t!("Without these acts, the ruling might differ", "若没有以下操作，判定可能不同")}</h2>
            <ul>{notes.iter().map(line).collect_view()}</ul>
        </section>
    };
    (!notes.is_empty()).then(|| section.into_any())
}

fn ruling(
    visit: &Visit,
    question: &GateQuestion,
    Gate { run, base, ruling, findings, doubts, .. }: &Gate,
    notes: &[(String, GateNote)],
) -> AnyView {
    let least = question.min_pass_rate.map(|least| least.to_string());
    let row = |finding: &Finding| {
        let slice =
            ["gate", finding.rule.key()].into_iter().chain(base.as_deref()).collect::<Vec<_>>().join(":");
        let of_run = Filter { run: Some(run.clone()), ..Filter::default() };
        let link = match finding.rule {
            _ if finding.link.is_some() || finding.trajectories.is_empty() => finding.link.clone(),
            // A slice knows only the policy's least rate, and the address may give another.
            GateRule::PassRate => Some(list_path(&Filter { outcome: Some(Outcome::Failed), ..of_run })),
            _ => Some(list_path(&Filter { slice: Some(slice), ..of_run })),
        };
        let message = match link {
            Some(link) => view! { <a href=link>{say(&finding.message)}</a> }.into_any(),
            None => say(&finding.message).into_any(),
        };
        let tasks =
            task_links(Some(run.as_str()).filter(|_| finding.rule != GateRule::Missing), &finding.tasks);
        view! { <tr data-rule=finding.rule.key()><td class="nowrap">{name_of(finding.rule)}</td><td>{mark(finding.ruling)}</td><td>{message}{tasks}</td></tr> }
    };
    let file = |format: &str, name: &'static str, ending: &str| {
        let path = with_query(
            paths::runs::GATE_API,
            &[
                ("run", Some(run.as_str())),
                ("base", base.as_deref()),
                ("min_pass_rate", least.as_deref()),
                ("format", Some(format)),
            ],
        );
        view! { <a class="button" href=path download=format!("stepmark-gate.{ending}")>{name}</a> }
    };
    // The doubts may push the checks off the first screen.
    let blocking = findings
        .iter()
        .filter(|finding| finding.ruling == Some(Ruling::Blocked))
        .map(|finding| view! { <p>"✕ " <b>{name_of(finding.rule)}</b> " · " {say(&finding.message)}</p> });
    let class = match ruling {
        Ruling::Blocked => "error",
        Ruling::Undecided => "state disputed",
        _ => "outcome passed",
    };
    view! {
        <div class="card heading">
            <p class=format!("ruling {class}") role="status">{name_of(*ruling)}</p>
            <div class="grow">{blocking.collect_view()}</div>
            <div class="row controls">{file("markdown", "Markdown", "md")}{file("junit", "JUnit", "xml")}</div>
        </div>
        {taken_away(notes)}
        {gate_doubts::view(visit, question, doubts)}
        {table(&[t!("Check", "检查项"), t!("Result", "结果"), t!("Details", "详情")], findings.iter().map(row).collect_view())}
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct Form {
    significance: f64,
    cost_rise: f64,
    /// In percent, as is `cost_rise`.
    min_pass_rate: Option<f64>,
    #[serde(default)]
    back: String,
}

pub async fn save_policy(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: Form = parse_fields(&body)?;
    let policy = Policy {
        significance: form.significance,
        max_cost_rise: form.cost_rise / 100.0,
        min_pass_rate: form.min_pass_rate.map(|least| least / 100.0),
    };
    visit.service.save_policy(&visit.actor, parse_edit(&body, policy)?).await?;
    redirect(&form.back)
}
