//! The pages around the editor: a new rubric, and a version of one.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Params, Reply, Visit};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Role, Rubric, RubricVersion, RubricVersionId, Thing, ThingKind, phrase};

use super::editor::RubricEditor;
use super::preview::RubricPreview;
use crate::ui::links::ManageLink;
use crate::ui::names::rubric_title;
use crate::ui::shell::Render;

#[derive(Deserialize)]
pub struct EditorQuery {
    /// The version to start a new rubric from.
    copy: Option<RubricVersionId>,
    #[serde(default)]
    saved: bool,
}

pub async fn show_new(visit: Visit, Params(query): Params<EditorQuery>) -> Reply {
    visit.actor.require(Role::Lead)?;
    let start = match query.copy {
        Some(id) => {
            let (original, _) = visit.service.rubric_version(&visit.actor, id).await?;
            Rubric { name: Default::default(), ..original.rubric }
        }
        None => Rubric::default(),
    };
    Ok(visit.page(phrase!("New rubric", "新建评分标准"), || {
        view! {
            <h1>{t!("New rubric", "新建评分标准")}</h1>
            <RubricEditor start based_on=None />
        }
    }))
}

pub async fn show(visit: Visit, Id(id): Id<RubricVersionId>, Params(query): Params<EditorQuery>) -> Reply {
    let (version, is_in_use) = visit.service.rubric_version(&visit.actor, id).await?;
    let is_lead = visit.actor.has(Role::Lead);
    let thing = Thing::new(ThingKind::Rubric, version.rubric_id);
    let is_archived = visit.service.is_archived(&visit.actor, &thing).await?;
    let mut versions = visit.service.rubric_versions(&visit.actor).await?.into_iter();
    let newer = versions.find(|other| other.rubric_id == version.rubric_id).filter(|newest| newest.id != id);
    Ok(visit.page(version.rubric.name.clone(), || {
        view! { <VersionPage version newer is_in_use is_archived is_just_saved=query.saved is_lead /> }
    }))
}

#[component]
fn VersionPage(
    version: RubricVersion,
    newer: Option<RubricVersion>,
    is_in_use: bool,
    is_archived: bool,
    is_just_saved: bool,
    is_lead: bool,
) -> AnyView {
    let (id, title) = (version.id, rubric_title(&version));
    let thing = Thing::new(ThingKind::Rubric, version.rubric_id);
    let copy = is_lead.then(|| {
        let path = with_query(paths::rubrics::NEW, &[("copy", id)]);
        view! {
            <a class="button" href=path>
                {t!("Copy as a new rubric", "复制为新评分标准")}
            </a>
        }
    });
    let body = if is_lead {
        view! {
            {newer.map(|newest| view! { <NewerVersionNotice newest /> })}
            {is_in_use.then(|| view! { <InUseNote /> })}
            <RubricEditor start=version.rubric based_on=Some(id) />
        }
        .into_any()
    } else {
        view! {
            <div class="narrow">
                <RubricPreview rubric=version.rubric />
            </div>
        }
        .into_any()
    };
    let new_judge = (is_lead && !is_archived).then(|| {
        let path = paths::with_query(paths::judges::LIST, &[("rubric", id)]) + "#new";
        view! {
            <a class="button" href=path>
                {t!("Make a judge…", "新建评判器…")}
            </a>
        }
    });
    view! {
        <div class="heading">
            <h1>{title}</h1>
            <div class="row">
                {new_judge} {copy} <a class="button" href=paths::rubrics::FILE.with(id)>
                    {t!("Download as a file", "下载为文件")}
                </a> {is_lead.then(|| view! { <ManageLink thing is_archived /> })}
            </div>
        </div>
        {is_just_saved
            .then(|| {
                view! {
                    <p class="notice" role="status">
                        {t!("Saved.", "已保存。")}
                    </p>
                }
            })}
        {body}
    }
    .into_any()
}

#[component]
fn NewerVersionNotice(newest: RubricVersion) -> AnyView {
    let text = t!(
        "is the newest version. A change saved here is added to that one.",
        "是最新版本。在此保存的修改会合并到该版本之上。"
    );
    view! {
        <p class="notice caution">
            <a href=paths::rubrics::VERSION.with(newest.id)>{rubric_title(&newest)}</a>
            " "
            {text}
        </p>
    }
    .into_any()
}

#[component]
fn InUseNote() -> AnyView {
    let text = t!(
        "This version is in use, so saving a change makes a new version. Existing labels, queues and rounds stay on this one.",
        "此版本已在使用，保存修改将生成新版本。现有的标注、队列和轮次仍使用此版本。"
    );
    view! { <p class="muted">{text}</p> }.into_any()
}
