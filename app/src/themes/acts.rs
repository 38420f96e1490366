//! What the forms on a theme's page post.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::themes::theme_path;
use stepmark_model::{Edit, Error, Role, RubricVersionId, ThemeId, ThemeText, WorklistKind, paths, phrase};
use stepmark_service::ThemeChange;

use crate::queues::new::{FormQuery, show_form};
use crate::trajectories::selection::Selection;
use crate::ui::notices::EmptyState;
use crate::ui::shell::Render;

pub async fn edit(visit: Visit, Id(id): Id<ThemeId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let text: ThemeText = parse_fields(&body)?;
    visit.service.edit_theme(&visit.actor, id, parse_edit(&body, text)?).await?;
    redirect(&theme_path(id))
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Rename,
    Merge,
    Unmerge,
    Split,
    Unsplit,
    Fix,
    Reopen,
}

#[derive(Deserialize)]
pub struct Change {
    act: Verb,
    other: Option<ThemeId>,
    #[serde(default)]
    name: String,
    /// For a rename, the name that the page showed.
    from: Option<String>,
    /// For a split, each ticked example's labels, with commas between.
    #[serde(default)]
    id: Vec<String>,
    #[serde(default)]
    run: String,
}

pub async fn change(visit: Visit, Id(id): Id<ThemeId>, Fields(form): Fields<Change>) -> Reply {
    visit.actor.require(Role::Lead)?;
    let other = || {
        form.other.ok_or_else(|| Error::invalid(phrase!("Choose the other theme.", "请选择另一个失败模式。")))
    };
    let change = match form.act {
        Verb::Rename => ThemeChange::Rename(Edit::new(form.from.unwrap_or_default(), form.name)),
        Verb::Merge => ThemeChange::MergeInto(other()?),
        Verb::Unmerge => ThemeChange::Unmerge(other()?),
        Verb::Split => {
            let examples = form.id.iter().flat_map(|ids| ids.split(',')).filter_map(|id| id.parse().ok());
            ThemeChange::Split { examples: examples.collect(), name: form.name }
        }
        Verb::Unsplit => ThemeChange::Unsplit(other()?),
        Verb::Fix => ThemeChange::MarkFixed(form.run),
        Verb::Reopen => ThemeChange::Reopen,
    };
    redirect(&theme_path(visit.service.change_theme(&visit.actor, id, change).await?))
}

pub async fn make_cases(visit: Visit, Id(id): Id<ThemeId>) -> Reply {
    visit.service.make_cases(&visit.actor, id).await?;
    redirect(paths::cases::LIST)
}

#[derive(Deserialize)]
pub struct InRubric {
    rubric_version: RubricVersionId,
}

pub async fn make_criterion(visit: Visit, Id(id): Id<ThemeId>, Fields(form): Fields<InRubric>) -> Reply {
    redirect(
        &paths::rubrics::VERSION
            .with(visit.service.make_criterion(&visit.actor, id, form.rubric_version).await?),
    )
}

#[derive(Deserialize)]
pub struct InRun {
    run: String,
}

pub async fn queue_similar(visit: Visit, Id(id): Id<ThemeId>, Params(InRun { run }): Params<InRun>) -> Reply {
    let ids = visit.service.similar_to_theme(&visit.actor, id, &run).await?;
    if !ids.is_empty() {
        return show_form(visit, WorklistKind::Queue, Selection::of(ids), FormQuery::default()).await;
    }
    Ok(visit.page(phrase!("New queue", "新建队列"), || {
        let why = tf!(
            "No failure of {run} that is still unchecked has a step worded like these examples.",
            "{run} 中尚未检查的失败轨迹，都没有与这些示例用词相似的步骤。"
        );
        view! {
            <h1>{t!("New queue", "新建队列")}</h1>
            <EmptyState title=t!("Nothing is similar", "没有相似的轨迹")>
                <p>{why}</p>
                <a class="button" href=theme_path(id)>
                    {t!("Back to the theme", "返回失败模式")}
                </a>
            </EmptyState>
        }
    }))
}
