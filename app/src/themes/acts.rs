//! What the forms on a theme's page post.

use axum::body::Bytes;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::themes::theme_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Edit, Error, Role, RubricVersionId, ThemeId, ThemeText, phrase};
use stepmark_service::ThemeChange;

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
    if ids.is_empty() {
        return redirect(&with_query(&theme_path(id), &[("none_like_in", run)]));
    }
    redirect(&with_query(paths::queues::NEW, &Vec::from_iter(ids.iter().map(|id| ("id", id)))))
}
