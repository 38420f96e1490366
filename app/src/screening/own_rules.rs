//! A team's own screening rules: listing, writing, adding and removing them.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Error, OwnRule, OwnTest, Place, Role, Screening, paths};

use super::records::{RecordCells, Records, record_columns};
use crate::ui::fields::{HiddenField, SeenField};
use crate::ui::language::name_of;
use crate::ui::selects::KeyedOptions;
use crate::ui::tables::{Column, Table};

/// A pattern if it has one, else an order.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RuleFields {
    pub name: String,
    pub pattern: Option<String>,
    pub place: Place,
    pub first: String,
    pub then: String,
    /// The run to preview it on.
    pub run: Option<String>,
    remove: bool,
}

impl RuleFields {
    pub fn rule(&self) -> OwnRule {
        let test = match self.pattern.clone() {
            Some(pattern) => OwnTest::Pattern { pattern, place: self.place },
            None => OwnTest::Order { first: self.first.trim().to_owned(), then: self.then.trim().to_owned() },
        };
        OwnRule { name: self.name.trim().to_owned(), test }
    }
}

/// Adds the rule in place of the one of its name that the form showed, or only removes that.
pub async fn change(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: RuleFields = parse_fields(&body)?;
    let edit = parse_edit(&body, if form.remove { None } else { Some(form.rule()) })?;
    let with_only = |rule: Option<OwnRule>| Screening { own: Vec::from_iter(rule), ..Screening::default() };
    // The form's own `seen` is one rule, and a conflict's is all the settings, so it cannot be overruled from here.
    let changed = visit.service.change_screening(&visit.actor, edit.map(with_only)).await;
    changed.map_err(|error| Error { seen: None, ..error })?;
    redirect(&format!("{}#own", paths::screening::RULES))
}

pub fn describe(test: &OwnTest) -> String {
    match test {
        OwnTest::Pattern { pattern, place } => format!("{}: {pattern}", name_of(*place)),
        OwnTest::Order { first, then } => tf!("{first} must come before {then}", "{first} 必须先于 {then}"),
    }
}

#[component]
pub fn OwnRules<'a>(rules: &'a [OwnRule], records: &'a Records, is_lead: bool) -> AnyView {
    if rules.is_empty() && !is_lead {
        return ().into_any();
    }
    let editors = is_lead.then(|| {
        let by_pattern = RuleFields { pattern: Some(String::new()), ..RuleFields::default() };
        let by_order = RuleFields::default();
        view! {
            <RuleEditor rule=by_pattern.rule() />
            <RuleEditor rule=by_order.rule() />
        }
    });
    let columns = [Column::Text(t!("Rule", "规则")), Column::Text(t!("What it looks for", "检查内容"))];
    let columns = Vec::from_iter(columns.into_iter().chain(record_columns(records)).chain([Column::Blank]));
    let rows = rules.iter().map(|rule| view! { <OwnRuleRow rule records is_lead /> }).collect_view();
    view! {
        <h2 id="own">{t!("Your own rules", "自定义规则")}</h2>
        {(!rules.is_empty()).then(|| view! { <Table columns>{rows}</Table> })}
        {editors}
    }
    .into_any()
}

#[component]
fn OwnRuleRow<'a>(rule: &'a OwnRule, records: &'a Records, is_lead: bool) -> AnyView {
    let key = rule.key();
    let remove = is_lead.then(|| {
        view! {
            <form method="post" action=paths::screening::OWN_RULES data-inline>
                <HiddenField name="name" value=&rule.name />
                <SeenField shown=Some(rule) />
                <button name="remove" value="true">
                    {t!("Remove", "删除")}
                </button>
            </form>
        }
    });
    view! {
        <tr>
            <td>{rule.name.clone()}</td>
            <td class="mono lines">{describe(&rule.test)}</td>
            <RecordCells rule=&key records />
            <td class="actions">{remove}</td>
        </tr>
    }
    .into_any()
}

/// The form that previews a rule. Its children go before the button.
#[component]
pub fn RuleEditor(rule: OwnRule, #[prop(optional)] children: Option<Children>) -> AnyView {
    view! {
        <form class="card row end" action=paths::screening::PREVIEW>
            <label>{t!("Name", "名称")} <input name="name" value=rule.name required maxlength="200" /></label>
            <TestFields test=rule.test />
            {children.map(|fields| fields())}
            <button>{t!("Preview", "预览")}</button>
        </form>
    }
    .into_any()
}

#[component]
fn TestFields(test: OwnTest) -> AnyView {
    match test {
        OwnTest::Pattern { pattern, place } => view! {
            <CodeField
                label=t!("Flag this pattern, a regular expression", "标记此模式（正则表达式）")
                name="pattern"
                value=pattern
            />
            <label>
                {t!("Where", "位置")} <select name="place">
                    <KeyedOptions chosen=Some(place) />
                </select>
            </label>
        }
        .into_any(),
        OwnTest::Order { first, then } => view! {
            <CodeField label=t!("This tool must come", "此工具必须") name="first" value=first />
            <CodeField label=t!("before this one", "先于此工具") name="then" value=then />
        }
        .into_any(),
    }
}

#[component]
fn CodeField(label: &'static str, name: &'static str, value: String) -> AnyView {
    view! { <label class="grow">{label} <input class="mono" name=name value=value required /></label> }
        .into_any()
}
