//! The team's redaction settings, and a preview of what they would change in a file.

use axum::body::Bytes;
use axum::extract::Multipart;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit, parse_edit, parse_fields, redirect, upload};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Finding, Keyed, OwnPattern, Redaction, Replaced, Role, Sensitive, phrase};

use super::problems;
use crate::ui::language::name_of;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::widgets::{checkbox, drop_zone, seen_field, table};

/// How many values of each kind the preview lists. It says how many there are.
const SHOWN: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Form {
    always: bool,
    kind: Vec<Sensitive>,
    name: Vec<String>,
    pattern: Vec<String>,
    saved: bool,
}

pub async fn show(visit: Visit, Params(form): Params<Form>) -> Reply {
    let redaction = visit.service.redaction(&visit.actor).await?;
    let Redaction { always, kinds, patterns } = redaction.clone();
    Ok(visit.page(phrase!("Redaction", "脱敏"), || {
        let blank = OwnPattern { name: String::new(), pattern: String::new() };
        let own = patterns.into_iter().chain([blank]).map(|OwnPattern { name, pattern }| {
            view! {
                <div class="row">
                    <input class="medium" name="name" value=name placeholder="ORDER" aria-label=t!("Name", "名称") />
                    <input class="grow mono" name="pattern" value=pattern placeholder=r"#W\d{7}" aria-label=t!("Regular expression", "正则表达式") />
                </div>
            }
        });
        view! {
            <h1>{t!("Redaction", "脱敏")}</h1>
            <p class="muted">{t!(
                "Each value becomes a placeholder such as <EMAIL_1>, the same one wherever it turns up. What is stored already stays as it is, and can be redacted on export.",
                "每个值会替换为 <EMAIL_1> 这样的占位符，同一个值在任何位置都相同。已保存的内容不会改变，但可以在导出时脱敏。"
            )}</p>
            <form class="card stack" method="post" action=paths::imports::REDACTION data-inline>
                {seen_field(&redaction)}
                <fieldset>
                    <legend>{t!("What to replace", "替换哪些内容")}</legend>
                    {Sensitive::ALL.iter().map(|&kind| checkbox("kind", kind.key(), kinds.contains(&kind), name_of(kind))).collect_view()}
                </fieldset>
                <fieldset class="stack">
                    <legend>{t!("Your own patterns. Saving adds a row; emptying one removes it.", "自定义模式。保存后会新增一行；清空某行即可删除。")}</legend>
                    {own.collect_view()}
                </fieldset>
                {checkbox("always", true, always, t!("Redact everything that arrives, live traces too", "对所有新到的内容脱敏，包括实时轨迹"))}
                <div class="row">
                    <button class="primary">{t!("Save", "保存")}</button>
                    {form.saved.then(|| view! { <span class="saved" role="status">{t!("Saved", "已保存")}</span> })}
                </div>
            </form>
            <h2>{t!("Preview", "预览")}</h2>
            <form method="post" action=paths::imports::REDACTION_PREVIEW enctype="multipart/form-data">
                {drop_zone(t!("Shows what the saved settings would replace. Nothing is stored.", "显示按已保存的设置会替换哪些内容。不会保存任何数据。"))}
            </form>
        }
    }))
}

pub async fn save(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: Form = parse_fields(&body)?;
    let rows = form.name.into_iter().zip(form.pattern).filter(|(_, pattern)| !pattern.trim().is_empty());
    let patterns = rows.map(|(name, pattern)| OwnPattern { name: name.trim().to_owned(), pattern }).collect();
    visit
        .service
        .save_redaction(
            &visit.actor,
            parse_edit(&body, Redaction { always: form.always, kinds: form.kind, patterns })?,
        )
        .await?;
    redirect(&with_query(paths::imports::REDACTION, &[("saved", true)]))
}

pub async fn preview(visit: Visit, form: Multipart) -> Reply {
    // Before a byte is kept.
    visit.actor.require(Role::Lead)?;
    let inputs = upload::receive(form).await?.inputs;
    let (replaced, unread) = visit.service.preview_redaction(&visit.actor, inputs, &[]).await?;
    let unread: Vec<Finding> =
        unread.into_iter().map(|problem| Finding { trajectory: None, problem }).collect();
    Ok(visit.page(phrase!("Redaction preview", "脱敏预览"), || {
        let kind = |own: &[Replaced]| {
            let row = |each: &Replaced| view! { <tr><td class="mono lines">{each.value.clone()}</td><td class="muted lines">{each.example.clone()}</td></tr> };
            let cut = (own.len() > SHOWN).then(|| {
                tf!("The first {SHOWN} are shown; `stepmark preview-redaction` lists them all.", "仅显示前 {SHOWN} 个；`stepmark preview-redaction` 可列出全部。")
            });
            view! {
                <h2>{format!("<{}_…>", own[0].name)} " " <span class="muted">{count(own.len())} " " {cut}</span></h2>
                {table(&[t!("Value", "值"), t!("Where it stands", "所在位置")], own.iter().take(SHOWN).map(row).collect_view())}
            }
        };
        let summary = tf!("{n} distinct values would be replaced. Nothing was stored.", "将替换 {n} 个不同的值。未保存任何数据。", n = count(replaced.len()));
        view! {
            <div class="heading"><h1>{t!("Redaction preview", "脱敏预览")}</h1><a class="button" href=paths::imports::REDACTION>{t!("Back to the settings", "返回设置")}</a></div>
            <p class="notice">{summary}</p>
            {(!unread.is_empty()).then(|| problems::list(&unread))}
            {replaced.chunk_by(|a, b| a.name == b.name).map(kind).collect_view()}
        }
    }))
}
