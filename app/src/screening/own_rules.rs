//! A team's own screening rules. Each is previewed before it can be added.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Error, Flag, Keyed, Listed, OwnRule, OwnTest, Place, Role, Screening, paths, phrase};
use stepmark_service::Hits;

use super::records::{Records, record_cells};
use crate::ui::language::{name_of, say};
use crate::ui::names::trajectory_name;
use crate::ui::shell::Render;
use crate::ui::widgets::{hidden_field, keyed_options, run_select, seen_field, table, trouble};

/// A pattern if it has one, else an order.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Form {
    name: String,
    pattern: Option<String>,
    place: Place,
    first: String,
    then: String,
    run: Option<String>,
    remove: bool,
}

impl Form {
    fn rule(&self) -> OwnRule {
        let test = match self.pattern.clone() {
            Some(pattern) => OwnTest::Pattern { pattern, place: self.place },
            None => OwnTest::Order { first: self.first.trim().to_owned(), then: self.then.trim().to_owned() },
        };
        OwnRule { name: self.name.trim().to_owned(), test }
    }
}

fn describe(test: &OwnTest) -> String {
    match test {
        OwnTest::Pattern { pattern, place } => format!("{}: {pattern}", name_of(*place)),
        OwnTest::Order { first, then } => tf!("{first} must come before {then}", "{first} 必须先于 {then}"),
    }
}

/// The form that previews a rule. `more` goes before its button.
fn editor(rule: &OwnRule, more: AnyView) -> AnyView {
    let field = |label: &'static str, name: &'static str, value: &str| {
        view! { <label class="grow">{label}<input class="mono" name=name value=value.to_owned() required /></label> }
    };
    let test = match &rule.test {
        OwnTest::Pattern { pattern, place } => view! {
            {field(t!("Flag this pattern, a regular expression", "标记此模式（正则表达式）"), "pattern", pattern)}
            <label>{t!("Where", "位置")}<select name="place">{keyed_options(Some(*place))}</select></label>
        }
        .into_any(),
        OwnTest::Order { first, then } => view! {
            {field(t!("This tool must come", "此工具必须"), "first", first)} {field(t!("before this one", "先于此工具"), "then", then)}
        }
        .into_any(),
    };
    view! {
        <form class="card row end" action=paths::screening::PREVIEW>
            <label>{t!("Name", "名称")}<input name="name" value=rule.name.clone() required maxlength="200" /></label>
            {test} {more}
            <button>{t!("Preview", "预览")}</button>
        </form>
    }
    .into_any()
}

pub fn section(own: &[OwnRule], records: &Records, is_lead: bool) -> AnyView {
    let row = |rule: &OwnRule| {
        let remove = is_lead.then(|| {
            view! { <form method="post" action=paths::screening::OWN_RULES data-inline>{hidden_field("name", &rule.name)}{seen_field(&Some(rule))}<button name="remove" value="true">{t!("Remove", "删除")}</button></form> }
        });
        view! { <tr><td>{rule.name.clone()}</td><td class="mono lines">{describe(&rule.test)}</td>{record_cells(&rule.key(), records)}<td class="actions">{remove}</td></tr> }
    };
    let headings = [
        t!("Rule", "规则"),
        t!("What it looks for", "检查内容"),
        t!("#Trajectories", "#轨迹"),
        t!("Precision", "准确率"),
        "",
    ];
    let blank = |pattern| editor(&Form { pattern, ..Form::default() }.rule(), ().into_any());
    view! {
        {(is_lead || !own.is_empty()).then(|| view! { <h2 id="own">{t!("Your own rules", "自定义规则")}</h2> })}
        {(!own.is_empty()).then(|| table(&headings, own.iter().map(row).collect_view()))}
        {is_lead.then(|| view! { {blank(Some(String::new()))} {blank(None)} })}
    }
    .into_any()
}

pub async fn preview(visit: Visit, Params(form): Params<Form>) -> Reply {
    let rule = form.rule();
    let runs = visit.service.facets(&visit.actor).await?.runs;
    let mut own = visit.service.screening(&visit.actor).await?.0.own.into_iter();
    let namesake = own.find(|other| other.name == rule.name);
    // A mistake in a pattern is shown beside it, to be put right.
    let hits = match visit.service.preview_rule(&visit.actor, rule.clone(), form.run.clone()).await {
        Err(error) if error.kind == stepmark_model::ErrorKind::Invalid => Err(error),
        hits => Ok(hits?),
    };
    Ok(visit.page(phrase!("Preview a rule", "预览规则"), || {
        let run = view! {
            {run_select(t!("Run", "运行"), "run", &runs, form.run.as_deref(), Some(t!("Any", "全部")), false)}
        };
        let result = match &hits {
            Ok(hits) => found(&form, namesake.as_ref(), hits),
            Err(error) => trouble(error),
        };
        view! { <h1>{t!("Preview a rule", "预览规则")}</h1> {editor(&rule, run.into_any())} {result} }
    }))
}

fn found(form: &Form, namesake: Option<&OwnRule>, Hits { read, found }: &Hits) -> AnyView {
    let row = |(listed, flags): &(Listed, Vec<(u32, Flag)>)| {
        let hit = |(step, flag): &(u32, Flag)| view! { <p><a href=step_path(listed.id, &flag.span)>{tf!("Step {step}", "第 {step} 步")}</a> " " {say(&flag.evidence)}</p> };
        view! { <tr><td class="nowrap">{trajectory_name(listed)}</td><td class="lines">{flags.iter().map(hit).collect_view()}</td></tr> }
    };
    let question = namesake.map(|OwnRule { name, test }| {
        tf!(
            "There is a rule named “{name}” already ({test}). Replace it? To keep both, choose another name.",
            "已有名为“{name}”的规则（{test}）。要替换它吗？如需两者都保留，请换一个名称。",
            test = describe(test)
        )
    });
    let label = if namesake.is_some() {
        t!("Replace that rule", "替换该规则")
    } else {
        t!("Add this rule", "添加此规则")
    };
    view! {
        {question.clone().map(|text| view! { <p class="notice caution">{text}</p> })}
        <form class="notice row" method="post" action=paths::screening::OWN_RULES data-inline data-confirm=question>
            {seen_field(&namesake)}
            <span class="grow">{tf!("It flags {n} of the latest {read} trajectories.", "在最近的 {read} 条轨迹中，它会标记 {n} 条。", n = found.len())}</span>
            {hidden_field("name", &form.name)} {form.pattern.as_ref().map(|pattern| hidden_field("pattern", pattern))}
            {hidden_field("place", form.place.key())} {hidden_field("first", &form.first)} {hidden_field("then", &form.then)}
            <button class="primary">{label}</button>
        </form>
        {(!found.is_empty()).then(|| table(&[t!("Trajectory", "轨迹"), t!("Evidence", "证据")], found.iter().map(row).collect_view()))}
    }
    .into_any()
}

/// Adds the rule in place of the one of its name that the form showed, or only removes that.
pub async fn change(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: Form = parse_fields(&body)?;
    let edit = parse_edit(&body, (!form.remove).then(|| form.rule()))?;
    let with_only = |rule: Option<OwnRule>| Screening { own: Vec::from_iter(rule), ..Screening::default() };
    // The form's own `seen` is one rule, and a conflict's is all the settings, so it cannot be overruled from here.
    let changed = visit.service.change_screening(&visit.actor, edit.map(with_only)).await;
    changed.map_err(|error| Error { seen: None, ..error })?;
    redirect(&format!("{}#own", paths::screening::RULES))
}
