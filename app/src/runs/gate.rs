//! The release gate.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::{Finding, Gate, GateRule, Ruling, Slice};
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, GateNote, Keyed, Outcome, Policy, phrase};
use stepmark_service::GateQuestion;

use super::gate_doubts::GateDoubts;
use super::policy::PolicyForm;
use super::tiles::TaskLinks;
use crate::ui::figures::Time;
use crate::ui::language::{name_of, say};
use crate::ui::notices::EmptyState;
use crate::ui::selects::RunSelect;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

#[derive(Deserialize)]
pub struct GateQuery {
    run: Option<String>,
    base: Option<String>,
    min_pass_rate: Option<f64>,
}

/// A question, and what the gate says to it.
struct Answered {
    question: GateQuestion,
    gate: Gate,
    /// Each with the name of its run.
    notes: Vec<(String, GateNote)>,
}

pub async fn show(visit: Visit, Params(query): Params<GateQuery>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let policy = service.policy(actor).await?;
    let runs = service.facets(actor).await?.runs;
    let mut answered = None;
    if let Some(run) = query.run.clone() {
        let question = GateQuestion { run, base: query.base.clone(), min_pass_rate: query.min_pass_rate };
        let gate = service.gate(actor, &question).await?;
        let notes = service.gate_notes(actor, &question).await?;
        answered = Some(Answered { question, gate, notes });
    }
    Ok(visit.page(phrase!("Release gate", "发布门禁"), || view! { <GatePage query runs answered policy /> }))
}

#[component]
fn GatePage(query: GateQuery, runs: Vec<String>, answered: Option<Answered>, policy: Policy) -> AnyView {
    let GateQuery { run, base, .. } = query;
    let body = match &answered {
        Some(Answered { question, gate, notes }) => view! {
            <RulingCard question gate />
            <Notes notes />
            <GateDoubts question doubts=&gate.doubts />
            <CheckTable gate />
        }
        .into_any(),
        None => {
            let advice = t!(
                "Add a base run to check for a drop and for a rise in cost.",
                "再选择基准运行，即可检查通过率下降和成本上涨。"
            );
            view! {
                <EmptyState title=t!("Choose a run", "请选择运行")>
                    <p>{advice}</p>
                </EmptyState>
            }
            .into_any()
        }
    };
    view! {
        <div class="heading">
            <h1>{t!("Release gate", "发布门禁")}</h1>
            <form class="row end" action=paths::runs::GATE>
                <RunSelect
                    label=t!("Run", "运行")
                    name="run"
                    runs=runs.clone()
                    chosen=run
                    none=Some("–")
                    submits=true
                />
                <RunSelect
                    label=t!("Base", "基准运行")
                    name="base"
                    runs
                    chosen=base
                    none=Some("–")
                    submits=true
                />
            </form>
        </div>
        {body}
        <PolicyForm policy />
    }
    .into_any()
}

#[component]
fn RulingCard<'a>(question: &'a GateQuestion, gate: &'a Gate) -> AnyView {
    let class = match gate.ruling {
        Ruling::Blocked => "error",
        Ruling::Undecided => "state disputed",
        _ => "outcome passed",
    };
    // The doubts may push the checks off the first screen.
    let blocking = gate.findings.iter().filter(|finding| finding.ruling == Some(Ruling::Blocked));
    let reasons = blocking.map(|finding| {
        view! {
            <p>
                <b>
                    {tf!(
                        "✕ It fails the check “{check}”.", "✕ 未通过检查“{check}”。", check = name_of(finding.rule)
                    )}
                </b>
                " "
                {say(&finding.message)}
            </p>
        }
    });
    let least = question.min_pass_rate.map(|least| least.to_string());
    let file = |format: &str| {
        let query = [
            ("run", Some(gate.run.as_str())),
            ("base", gate.base.as_deref()),
            ("min_pass_rate", least.as_deref()),
            ("format", Some(format)),
        ];
        with_query(paths::runs::GATE_API, &query)
    };
    view! {
        <div class="card heading">
            <p class=format!("ruling {class}") role="status">
                {name_of(gate.ruling)}
            </p>
            <div class="grow">{reasons.collect_view()}</div>
            <div class="row controls">
                <a class="button" href=file("markdown") download="stepmark-gate.md">
                    "Markdown"
                </a>
                <a class="button" href=file("junit") download="stepmark-gate.xml">
                    "JUnit"
                </a>
            </div>
        </div>
    }
    .into_any()
}

/// What has been taken away from the runs.
#[component]
fn Notes<'a>(notes: &'a [(String, GateNote)]) -> AnyView {
    if notes.is_empty() {
        return ().into_any();
    }
    let items = notes.iter().map(|(run, note)| {
        view! {
            <li>
                <b>{run.clone()}</b>
                " · "
                {say(&note.message)}
                " "
                <span class="muted">{note.by.clone()} " · " <Time ms=note.at /></span>
            </li>
        }
    });
    view! {
        <section class="notice caution" id="notes">
            <h2>{t!("Without these acts, the ruling might differ", "若没有以下操作，判定可能不同")}</h2>
            <ul>{items.collect_view()}</ul>
        </section>
    }
    .into_any()
}

#[component]
fn CheckTable<'a>(gate: &'a Gate) -> AnyView {
    let columns = [
        Column::Text(t!("Check", "检查项")),
        Column::Text(t!("Result", "结果")),
        Column::Text(t!("Details", "详情")),
    ];
    let rows = gate.findings.iter().map(|finding| view! { <CheckRow gate finding /> }).collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn CheckRow<'a>(gate: &'a Gate, finding: &'a Finding) -> AnyView {
    let message = match evidence_path(gate, finding) {
        Some(path) => view! { <a href=path>{say(&finding.message)}</a> }.into_any(),
        None => say(&finding.message).into_any(),
    };
    // A missing task has no trials to lead to.
    let run = if finding.rule == GateRule::Missing { None } else { Some(gate.run.as_str()) };
    view! {
        <tr data-rule=finding.rule.key()>
            <td class="nowrap">{name_of(finding.rule)}</td>
            <td>
                <RulingMark ruling=finding.ruling />
            </td>
            <td>{message} <TaskLinks run tasks=&finding.tasks /></td>
        </tr>
    }
    .into_any()
}

fn evidence_path(gate: &Gate, finding: &Finding) -> Option<String> {
    if finding.link.is_some() || finding.trajectories.is_empty() {
        return finding.link.clone();
    }
    let of_run = Filter { run: Some(gate.run.clone()), ..Filter::default() };
    // A slice knows only the policy's least rate, and the address may give another.
    if finding.rule == GateRule::PassRate {
        return Some(list_path(&Filter { outcome: Some(Outcome::Failed), ..of_run }));
    }
    let slice = Slice::Gate { rule: finding.rule, base: gate.base.clone() };
    Some(list_path(&Filter { slice: Some(slice.to_string()), ..of_run }))
}

#[component]
fn RulingMark(ruling: Option<Ruling>) -> AnyView {
    let (class, sign, name) = match ruling {
        None => ("muted", "–", t!("Not checked", "未检查")),
        Some(Ruling::Ship) => ("outcome passed", "✓", t!("Holds", "满足")),
        Some(Ruling::Blocked) => ("error", "✕", name_of(Ruling::Blocked)),
        Some(other) => ("state disputed", "!", name_of(other)),
    };
    view! {
        <span class=format!("nowrap {class}")>
            <span aria-hidden="true">{sign}</span>
            " "
            {name}
        </span>
    }
    .into_any()
}
