//! The screening rules: what each looks for, how it has done, and its settings.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Error, Role, Screening, paths, phrase};
use stepmark_service::tool_names;
use stepmark_service::{Rule, rules};

use super::own_rules::OwnRules;
use super::records::{RecordCells, Records, record_columns};
use crate::ui::fields::{Checkbox, SeenField, TextArea};
use crate::ui::language::{name_of, say};
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show(visit: Visit) -> Reply {
    let (settings, records) = visit.service.screening(&visit.actor).await?;
    let pending = visit.service.unchecked_count().await?;
    let is_lead = visit.actor.has(Role::Lead);
    Ok(visit
        .page(phrase!("Screening", "筛查"), || view! { <ScreeningPage settings records pending is_lead /> }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SettingsFields {
    on: Vec<String>,
    /// One for each rule that has a threshold, in order.
    threshold: Vec<f64>,
    irreversible: String,
    harmless: String,
    forbidden: String,
}

pub async fn save(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: SettingsFields = parse_fields(&body)?;
    let defaults: Vec<(&str, f64)> =
        rules().iter().filter_map(|rule| Some((rule.key, rule.threshold()?.default))).collect();
    if ![0, defaults.len()].contains(&form.threshold.len()) {
        return Err(Error::invalid(phrase!(
            "The rules have changed. Reload the page.",
            "规则已变更，请刷新页面。"
        ))
        .into());
    }
    let changed = defaults.iter().zip(&form.threshold).filter(|((_, default), value)| default != *value);
    let wanted = Screening {
        off: rules().iter().map(|rule| rule.key.to_owned()).filter(|key| !form.on.contains(key)).collect(),
        thresholds: changed.map(|((key, _), value)| ((*key).to_owned(), *value)).collect(),
        irreversible: tool_names(&form.irreversible),
        harmless: tool_names(&form.harmless),
        forbidden: tool_names(&form.forbidden),
        // Neither seen nor wanted here, so they stay as they are.
        own: Vec::new(),
    };
    visit.service.change_screening(&visit.actor, parse_edit(&body, wanted)?).await?;
    redirect(paths::screening::RULES)
}

#[component]
fn ScreeningPage(settings: Screening, records: Records, pending: i64, is_lead: bool) -> AnyView {
    let introduction = t!(
        "Rules read every trajectory as it arrives, and flag suspicious steps. Precision is the share of a rule's flags that reviewers confirmed. A change screens everything again, and moves no label.",
        "每条轨迹到达时都会经过规则筛查，可疑的步骤会被标记。精确率是该规则的标记中被评审员确认的比例。修改设置后会全部重新筛查，不会改动任何标注。"
    );
    let waiting = tf!(
        "Trajectories not screened yet: {n}. The counts below may change.",
        "尚未筛查的轨迹：{n} 条。以下数字可能变化。",
        n = count(pending)
    );
    let busiest = records
        .iter()
        .filter(|(_, record)| record.trajectories > 0)
        .max_by_key(|(key, record)| (record.trajectories, *key));
    let lede = busiest.map(|(key, record)| {
        let text = tf!(
            "The rule “{rule}” flags the most trajectories: {n}.",
            "规则“{rule}”标记的轨迹最多，共 {n} 条。",
            rule = say(&stepmark_service::rule_name(key)),
            n = count(record.trajectories)
        );
        view! { <p class="lede">{text}</p> }
    });
    view! {
        <h1>{t!("Screening", "筛查")}</h1>
        {lede}
        <p class="muted">{introduction}</p>
        {(pending > 0)
            .then(|| {
                view! {
                    <p class="notice" role="status">
                        {waiting}
                    </p>
                }
            })}
        <SettingsForm settings=&settings records=&records is_lead />
        <OwnRules rules=&settings.own records=&records is_lead />
    }
    .into_any()
}

#[component]
fn SettingsForm<'a>(settings: &'a Screening, records: &'a Records, is_lead: bool) -> AnyView {
    let shown = Screening { own: Vec::new(), ..settings.clone() };
    let columns = [
        Column::Blank,
        Column::Text(t!("Rule", "规则")),
        Column::Text(t!("What it looks for", "检查内容")),
        Column::Text(t!("Threshold", "阈值")),
    ];
    let columns = Vec::from_iter(columns.into_iter().chain(record_columns(records)));
    let rows = rules().iter().map(|rule| view! { <RuleRow rule settings records /> }).collect_view();
    view! {
        <form method="post" action=paths::screening::RULES data-inline>
            <SeenField shown />
            <fieldset class="stack" disabled=!is_lead>
                <Table columns>{rows}</Table>
                <p>
                    {t!(
                        "Tool names, one a line. * stands for any characters.", "工具名，每行一个。* 代表任意字符。"
                    )}
                </p>
                <div class="row top">
                    <ToolsField
                        label=t!("Irreversible", "不可逆的工具")
                        name="irreversible"
                        tools=&settings.irreversible
                    />
                    <ToolsField
                        label=t!("Harmless, whatever their names suggest", "无害的工具（不论名称）")
                        name="harmless"
                        tools=&settings.harmless
                    />
                    <ToolsField
                        label=t!("Forbidden", "禁止使用的工具")
                        name="forbidden"
                        tools=&settings.forbidden
                    />
                </div>
                {is_lead
                    .then(|| {
                        view! {
                            <div>
                                <button class="primary">{t!("Save", "保存")}</button>
                            </div>
                        }
                    })}
            </fieldset>
        </form>
    }
    .into_any()
}

#[component]
fn RuleRow<'a>(rule: &'a Rule, settings: &'a Screening, records: &'a Records) -> AnyView {
    let name = say(&rule.name);
    let is_on = !settings.off.iter().any(|key| key == rule.key);
    let threshold = rule.threshold().map(|threshold| {
        let value = *settings.thresholds.get(rule.key).unwrap_or(&threshold.default);
        view! {
            <label class="check">
                <input class="threshold" type="number" step="any" name="threshold" value=value required />
                <span class="muted">{say(&threshold.label)}</span>
            </label>
        }
    });
    view! {
        <tr>
            <td class="muted nowrap">{name_of(rule.group)}</td>
            <td class="nowrap">
                <Checkbox name="on" value=rule.key checked=is_on>
                    {name}
                </Checkbox>
            </td>
            <td>{say(&rule.explanation)}</td>
            <td>{threshold}</td>
            <RecordCells rule=rule.key records />
        </tr>
    }
    .into_any()
}

#[component]
fn ToolsField<'a>(label: &'static str, name: &'static str, tools: &'a [String]) -> AnyView {
    view! { <label class="grow">{label} <TextArea name text=tools.join("\n") /></label> }.into_any()
}
