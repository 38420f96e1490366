//! Filing the ticked notes under a theme, and taking one out again.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Reply, Visit, redirect};
use stepmark_model::{
    Error, Passage, Result, Role, ThemeChoice, ThemeId, ThemeLabel, TrajectoryId, paths, phrase,
};

/// How a form names a step.
pub fn passage_key(trajectory: TrajectoryId, span: &str) -> String {
    format!("{trajectory}:{span}")
}

fn passage(key: &str) -> Result<Passage> {
    let (trajectory, span) = key.split_once(':').ok_or_else(Error::not_found)?;
    Ok(Passage {
        trajectory: trajectory.parse().map_err(|_| Error::not_found())?,
        span: span.to_owned(),
        quote: String::new(),
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filing {
    /// The ticked steps.
    id: Vec<String>,
    theme: Option<ThemeId>,
    name: String,
    /// A theme's id, a colon and one step, in place of all the above.
    suggested: Option<String>,
    back: String,
}

pub async fn file(visit: Visit, Fields(form): Fields<Filing>) -> Reply {
    visit.actor.require(Role::Reviewer)?;
    let (choice, keys) = match form.suggested.as_deref().and_then(|both| both.split_once(':')) {
        Some((theme, key)) => {
            (ThemeChoice::Id(theme.parse().map_err(|_| Error::not_found())?), vec![key.to_owned()])
        }
        None => (form.theme.map_or(ThemeChoice::Name(form.name), ThemeChoice::Id), form.id),
    };
    if keys.is_empty() {
        return Err(Error::invalid(phrase!("Tick the notes to file first.", "请先勾选要归入的备注。")).into());
    }
    let passages = keys.iter().map(|key| passage(key)).collect::<Result<_>>()?;
    visit.service.file_under(&visit.actor, &choice, passages).await?;
    redirect(&form.back)
}

#[derive(Deserialize)]
pub struct Unfiling {
    /// A trajectory's id, a colon, and its labels' ids with commas between.
    labels: String,
    #[serde(default)]
    back: String,
}

pub async fn unfile(visit: Visit, Fields(form): Fields<Unfiling>) -> Reply {
    visit.actor.require(Role::Reviewer)?;
    let Passage { trajectory, span: ids, .. } = passage(&form.labels)?;
    let ids = Vec::from_iter(ids.split(',').filter_map(|id| id.parse().ok()));
    visit.service.unfile(&visit.actor, trajectory, &ids).await?;
    redirect(&form.back)
}

/// For a form that has a `back` field. Nothing if the reader may take out none of the `labels`, which are of one trajectory.
#[component]
pub fn UnfileButton<'a>(labels: &'a [ThemeLabel], theme: &'a str) -> AnyView {
    let actor = expect_context::<Visit>().actor;
    let reader = actor.person().ok().map(|user| user.id);
    let may_go = |label: &&ThemeLabel| {
        label.author_id.is_some() && (actor.has(Role::Lead) || label.author_id == reader)
    };
    let ids = Vec::from_iter(labels.iter().filter(may_go).map(|label| label.id.to_string()));
    if ids.is_empty() {
        return ().into_any();
    }
    let label = tf!("Take it out of {theme}", "从“{theme}”中移出");
    view! {
        <button
            class="quiet remove"
            formaction=paths::themes::UNFILE
            formnovalidate
            name="labels"
            value=passage_key(labels[0].trajectory, &ids.join(","))
            aria-label=label.clone()
            title=label
        >
            "×"
        </button>
    }
    .into_any()
}
