//! Rewording a level or pinning its example, and the next version of the rubric as a diff.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::calibration::{Change, Edit};
use stepmark_http::{Id, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Level, Phrase, Role, RubricVersion, paths};
use stepmark_service::{Discussed, Repair};

use crate::ui::language::say;
use crate::ui::names::rubric_title;
use crate::ui::widgets::{hidden_field, seen_field, text_area};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Form {
    criterion: String,
    level: String,
    en: String,
    zh: String,
    example: Option<String>,
    back: String,
}

pub async fn save(visit: Visit, Id(id): Id, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: Form = parse_fields(&body)?;
    let tidy = |text: &str| text.trim().replace("\r\n", "\n");
    let repair = match &form.example {
        Some(example) => Repair::Example(parse_edit(&body, Phrase { en: tidy(example), zh: String::new() })?),
        None => Repair::Anchor(parse_edit(&body, Phrase { en: tidy(&form.en), zh: tidy(&form.zh) })?),
    };
    visit.service.repair(&visit.actor, id, &form.criterion, &form.level, repair).await?;
    redirect(&form.back)
}

/// The criterion's levels as the next version has them. A lead can open each to change it.
pub fn levels(visit: &Visit, worklist: i64, next: &RubricVersion, each: &Discussed) -> Option<AnyView> {
    let criterion =
        next.rubric.criterion(&each.criterion.key).filter(|criterion| !criterion.levels.is_empty())?;
    let (story, step) = (&each.record.story, each.step_at_hand());
    let level = |level: &Level| {
        let example = (!level.example.is_blank()).then(|| view! { <span class="example">{tf!("Example: {text}", "示例：{text}", text = say(&level.example))}</span> });
        let wording = view! { <b>{say(&level.name)}</b> " " <span class="anchor">{say(&level.anchor)}</span> {example} };
        if !visit.actor.has(Role::Lead) {
            return view! { <p>{wording}</p> }.into_any();
        }
        let form = |fields: AnyView, label: &'static str| {
            view! {
                <form class="stack" method="post" action=paths::calibration::REPAIRS.with(worklist) data-inline>
                    {hidden_field("criterion", &criterion.key)} {hidden_field("level", &level.key)} {hidden_field("back", &visit.here)}
                    {fields}
                    <div><button>{label}</button></div>
                </form>
            }
        };
        let anchor = view! {
            {seen_field(&level.anchor)}
            <label>{t!("Anchor, in English", "锚点（英文）")}{text_area("en", &level.anchor.en)}</label>
            <label>{t!("Anchor, in Chinese. If you change only one, everyone reads that one", "锚点（中文）。若只修改一种语言，所有人都将看到该版本")}{text_area("zh", &level.anchor.zh)}</label>
        };
        let example = view! { {seen_field(&level.example)} <label>{t!("This step, as reviewers will read it", "此步骤（评审员将看到的文字）")}{text_area("example", &story.gist(step))}</label> };
        view! {
            <details class="repair" data-level=level.key.clone()>
                <summary>{wording}</summary>
                <div class="stack">
                    {form(anchor.into_any(), t!("Reword the anchor", "改写锚点"))}
                    {form(example.into_any(), t!("Pin as this level's example", "设为该等级的示例"))}
                </div>
            </details>
        }
        .into_any()
    };
    let title = if visit.actor.has(Role::Lead) {
        t!("The levels. Open one to repair it", "各等级。展开即可修改")
    } else {
        t!("The levels", "各等级")
    };
    Some(view! { <h2>{title}</h2> {criterion.levels.iter().map(level).collect_view()} }.into_any())
}

pub fn diff(changes: &[Change]) -> AnyView {
    let edit = |edit: &Edit| match edit.clone() {
        Edit::Kept(text) => text.into_any(),
        Edit::Removed(text) => view! { <del>{text}</del> }.into_any(),
        Edit::Added(text) => view! { <ins>{text}</ins> }.into_any(),
    };
    let change = |change: &Change| view! { <dt>{say(&change.place)}</dt><dd class="lines">{change.edits.iter().map(edit).collect_view()}</dd> };
    view! { <dl class="changes">{changes.iter().map(change).collect_view()}</dl> }.into_any()
}

pub fn draft(visit: &Visit, (next, changes): &(RubricVersion, Vec<Change>)) -> Option<AnyView> {
    let action = if visit.actor.has(Role::Lead) {
        t!("Open in the editor", "在编辑器中打开")
    } else {
        t!("Read it", "查看")
    };
    let section = view! {
        <section id="draft" class="stack">
            <div class="heading">
                <h2>{tf!("What changes in {rubric}", "{rubric} 中的改动", rubric = rubric_title(next))}</h2>
                <a class="controls nowrap" href=paths::rubrics::VERSION.with(next.id)>{action}</a>
            </div>
            {(!changes.is_empty()).then(|| diff(changes))}
        </section>
    };
    (!changes.is_empty()).then(|| section.into_any())
}
