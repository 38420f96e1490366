//! What one of the team's own rules would flag. Each is previewed before it can be added.

use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Error, ErrorKind, Flag, Keyed, Listed, OwnRule, paths, phrase};
use stepmark_service::Hits;

use super::own_rules::{RuleEditor, RuleFields, describe};
use crate::ui::fields::{HiddenField, SeenField};
use crate::ui::language::say;
use crate::ui::names::trajectory_name;
use crate::ui::notices::ErrorNotice;
use crate::ui::selects::RunSelect;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show(visit: Visit, Params(form): Params<RuleFields>) -> Reply {
    let rule = form.rule();
    let runs = visit.service.facets(&visit.actor).await?.runs;
    let (settings, _) = visit.service.screening(&visit.actor).await?;
    let namesake = settings.own.into_iter().find(|other| other.name == rule.name);
    // A mistake in a pattern is shown beside it, to be put right.
    let hits = match visit.service.preview_rule(&visit.actor, rule, form.run.clone()).await {
        Err(error) if error.kind != ErrorKind::Invalid => return Err(error.into()),
        hits => hits,
    };
    Ok(visit
        .page(phrase!("Preview a rule", "预览规则"), || view! { <PreviewPage form runs namesake hits /> }))
}

#[component]
fn PreviewPage(
    form: RuleFields,
    runs: Vec<String>,
    /// The rule that this one would replace.
    namesake: Option<OwnRule>,
    hits: Result<Hits, Error>,
) -> AnyView {
    let rule = form.rule();
    let chosen = form.run.clone();
    let result = match hits {
        Ok(Hits { read, found }) => view! {
            <AddForm form namesake flagged=found.len() read />
            <HitTable found />
        }
        .into_any(),
        Err(error) => view! { <ErrorNotice error /> }.into_any(),
    };
    view! {
        <h1>{t!("Preview a rule", "预览规则")}</h1>
        <RuleEditor rule>
            <RunSelect label=t!("Run", "运行") name="run" runs chosen none=Some(t!("Any", "全部")) />
        </RuleEditor>
        {result}
    }
    .into_any()
}

#[component]
fn AddForm(form: RuleFields, namesake: Option<OwnRule>, flagged: usize, read: usize) -> AnyView {
    let question = namesake.as_ref().map(|OwnRule { name, test }| {
        tf!(
            "There is a rule named “{name}” already ({test}). Replace it? To keep both, choose another name.",
            "已有名为“{name}”的规则（{test}）。要替换它吗？如需两者都保留，请换一个名称。",
            test = describe(test)
        )
    });
    let caution = question.clone().map(|text| view! { <p class="notice caution">{text}</p> });
    let label = if namesake.is_some() {
        t!("Replace that rule", "替换该规则")
    } else {
        t!("Add this rule", "添加此规则")
    };
    let summary = tf!(
        "It flags {n} of the latest {read} trajectories.",
        "在最近的 {read} 条轨迹中，它会标记 {n} 条。",
        n = flagged
    );
    view! {
        {caution}
        <form class="notice row" method="post" action=paths::screening::OWN_RULES data-inline data-confirm=question>
            <SeenField shown=namesake />
            <span class="grow">{summary}</span>
            <HiddenField name="name" value=form.name />
            {form.pattern.map(|value| view! { <HiddenField name="pattern" value /> })}
            <HiddenField name="place" value=form.place.key() />
            <HiddenField name="first" value=form.first />
            <HiddenField name="then" value=form.then />
            <button class="primary">{label}</button>
        </form>
    }
    .into_any()
}

#[component]
fn HitTable(found: Vec<(Listed, Vec<(u32, Flag)>)>) -> AnyView {
    if found.is_empty() {
        return ().into_any();
    }
    let columns = [Column::Text(t!("Trajectory", "轨迹")), Column::Text(t!("Evidence", "证据"))];
    let rows = found.into_iter().map(|(trajectory, flags)| view! { <HitRow trajectory flags /> });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}

#[component]
fn HitRow(trajectory: Listed, flags: Vec<(u32, Flag)>) -> AnyView {
    let evidence = flags.into_iter().map(|(step, flag)| {
        view! {
            <p>
                <a href=step_path(trajectory.id, &flag.span)>{tf!("Step {step}", "第 {step} 步")}</a>
                " "
                {say(&flag.evidence)}
            </p>
        }
    });
    view! {
        <tr>
            <td class="nowrap">{trajectory_name(&trajectory)}</td>
            <td class="lines">{evidence.collect_view()}</td>
        </tr>
    }
    .into_any()
}
