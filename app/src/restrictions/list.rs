//! Every restricted run, and the rules by name.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::{
    Group, GroupId, RestrictionRule, RestrictionRuleId, Thing, ThingKind, paths, phrase, run_path,
};
use stepmark_service::RestrictedRun;

use crate::ui::fields::GroupChoices;
use crate::ui::names::readers_of;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show(visit: Visit) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let rules = service.restriction_rules(actor).await?;
    let (runs, groups) = (service.restricted_runs(actor).await?, service.groups(actor).await?);
    Ok(visit
        .page(phrase!("Restricted runs", "受限运行"), || view! { <RestrictionsPage runs rules groups /> }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewRule {
    pattern: String,
    group: Vec<GroupId>,
}

pub async fn add_rule(visit: Visit, Fields(NewRule { pattern, group }): Fields<NewRule>) -> Reply {
    visit.service.add_restriction_rule(&visit.actor, &pattern, &group.into_iter().collect()).await?;
    redirect(paths::restrictions::LIST)
}

pub async fn remove_rule(visit: Visit, Id(id): Id<RestrictionRuleId>) -> Reply {
    visit.service.remove_restriction_rule(&visit.actor, id).await?;
    redirect(paths::restrictions::LIST)
}

#[component]
fn RestrictionsPage(runs: Vec<RestrictedRun>, rules: Vec<RestrictionRule>, groups: Vec<Group>) -> AnyView {
    let state = match runs.is_empty() {
        true => t!(
            "Every run is open to all members. Restrict one under Manage on its report, or add a rule.",
            "所有运行都对全体成员开放。可在运行报告的“管理”中限制某个运行，或添加规则。"
        ),
        false => t!(
            "These are open only to admins and to their groups. Every other run is open to all members.",
            "这些运行只对管理员和所列群组的成员开放。其余运行对所有成员开放。"
        ),
    };
    let explanation = t!(
        "A rule restricts each run whose name matches as it arrives, and the open ones that match now. Of several, the one that spells out most of the name holds.",
        "规则会在名称匹配的运行到达时立即加以限制，现有匹配的开放运行也会被限制。多条规则同时匹配时，以最具体的那条为准。"
    );
    view! {
        <h1>{t!("Restricted runs", "受限运行")}</h1>
        <p class="muted">{state}</p>
        <RunTable runs groups=&groups />
        <h2>{t!("Rules by name", "按名称的规则")}</h2>
        <p class="muted">{explanation}</p>
        <RuleTable rules groups=&groups />
        <NewRuleForm groups />
    }
    .into_any()
}

#[component]
fn RunTable<'a>(runs: Vec<RestrictedRun>, groups: &'a [Group]) -> AnyView {
    if runs.is_empty() {
        return ().into_any();
    }
    let columns = [Column::Text(t!("Run", "运行")), Column::Text(t!("Open to", "开放给")), Column::Blank];
    let rows = runs.into_iter().map(|run| {
        let manage = Thing::new(ThingKind::Run, &run.name).path();
        view! {
            <tr>
                <td>
                    <a href=run_path(&run.name)>{run.name.clone()}</a>
                </td>
                <td>{readers_of(groups, &run.groups)}</td>
                <td class="actions">
                    <a href=manage>{t!("Change", "更改")}</a>
                </td>
            </tr>
        }
    });
    let rows = rows.collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn RuleTable<'a>(rules: Vec<RestrictionRule>, groups: &'a [Group]) -> AnyView {
    if rules.is_empty() {
        return ().into_any();
    }
    let columns =
        [Column::Text(t!("Runs named", "运行名称")), Column::Text(t!("Open to", "开放给")), Column::Blank];
    let rows = rules.into_iter().map(|RestrictionRule { id, pattern, groups: chosen }| {
        let question = tf!(
            "Remove the rule? New runs named {pattern} will be open to all members. Those that it has restricted stay so.",
            "要移除此规则吗？此后名为 {pattern} 的新运行将对所有成员开放。已被它限制的运行保持不变。"
        );
        view! {
            <tr>
                <td>
                    <code>{pattern}</code>
                </td>
                <td>{readers_of(groups, &chosen)}</td>
                <td class="actions">
                    <form
                        method="post"
                        action=paths::restrictions::REMOVE_RULE.with(id)
                        data-inline
                        data-confirm=question
                    >
                        <button>{t!("Remove", "移除")}</button>
                    </form>
                </td>
            </tr>
        }
    });
    let rows = rows.collect_view();
    view! { <Table columns>{rows}</Table> }.into_any()
}

#[component]
fn NewRuleForm(groups: Vec<Group>) -> AnyView {
    let legend = t!("Open to these groups. With none, to admins only", "开放给这些群组。不选则仅限管理员");
    let choices = match groups.is_empty() {
        true => view! {
            <p>
                <a href=paths::accounts::GROUPS>
                    {t!(
                        "Make a group first, or its runs are for admins only", "请先创建群组，否则这些运行将仅限管理员"
                    )}
                </a>
            </p>
        }.into_any(),
        false => view! { <GroupChoices legend groups /> }.into_any(),
    };
    view! {
        <form class="card stack" method="post" action=paths::restrictions::RULES data-inline>
            <label>
                {t!("Runs named, with * for any text", "运行名称，* 代表任意文字")}
                <input name="pattern" required maxlength="200" placeholder="customer-*" />
            </label>
            {choices}
            <div>
                <button class="primary">{t!("Add rule", "添加规则")}</button>
            </div>
        </form>
    }
    .into_any()
}
