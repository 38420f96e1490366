//! The list of rubrics, the pages around the editor, and rubric files.

use axum::extract::Multipart;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::upload::upload_failed;
use stepmark_http::{Id, Params, Reply, Visit, download, redirect};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Error, Role, Rubric, RubricVersion, Thing, ThingKind, phrase};

use super::editor::RubricEditor;
use super::preview::RubricPreview;
use crate::ui::language::say;
use crate::ui::names::rubric_title;
use crate::ui::shell::Render;
use crate::ui::widgets::{archive_link, manage_link, table};

pub async fn show_all(visit: Visit) -> Reply {
    let versions = visit.service.offered_rubrics(&visit.actor).await?;
    let archived = visit.service.archived_keys(&visit.actor, ThingKind::Rubric).await?.len();
    Ok(visit.page(phrase!("Rubrics", "评分标准"), || {
        let actions = visit.actor.has(Role::Lead).then(|| {
            view! {
                <form class="row" method="post" action=paths::rubrics::LIST enctype="multipart/form-data" data-inline>
                    {archive_link(archived)}
                    <label class="button file">{t!("Import a file", "导入文件")}<input type="file" name="file" data-autosubmit /></label>
                    <a class="button primary" href=paths::rubrics::NEW>{t!("New rubric", "新建评分标准")}</a>
                </form>
            }
        });
        let rubrics: Vec<&[RubricVersion]> = versions.chunk_by(|a, b| a.rubric_id == b.rubric_id).collect();
        let namesakes = |own: &RubricVersion| rubrics.iter().filter(|other| other[0].rubric.is_named(&own.rubric.name)).count();
        let rows = rubrics.iter().map(|versions| row(versions, namesakes(&versions[0]))).collect_view();
        view! {
            <div class="heading"><h1>{t!("Rubrics", "评分标准")}</h1>{actions}</div>
            {table(&[t!("Rubric", "评分标准"), t!("#Criteria", "#评分项"), t!("Versions", "版本")], rows)}
        }
    }))
}

/// `namesakes` counts the rubric itself.
fn row(versions: &[RubricVersion], namesakes: usize) -> AnyView {
    let path = |version: &RubricVersion| paths::rubrics::VERSION.with(version.id);
    let newest = &versions[0];
    let stale = newest.rubric.stale.len();
    let warnings = [
        (stale > 0).then(|| tf!("Translations that may be out of date: {stale}", "{stale} 处译文可能已过时")),
        (namesakes > 1).then(|| t!("Shares its name", "与其他评分标准同名").to_owned()),
    ];
    let warnings =
        warnings.into_iter().flatten().map(|text| view! { " " <span class="badge warning">{text}</span> });
    view! {
        <tr>
            <td><a href=path(newest)>{say(&newest.rubric.name)}</a>{warnings.collect_view()}</td>
            <td class="number">{newest.rubric.criteria.len()}</td>
            <td>{versions.iter().map(|version| view! { <a class="badge" href=path(version)>{format!("v{}", version.version)}</a> " " }).collect_view()}</td>
        </tr>
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct Opened {
    /// The version to start a new rubric from.
    copy: Option<i64>,
    #[serde(default)]
    saved: bool,
}

pub async fn show_new(visit: Visit, Params(opened): Params<Opened>) -> Reply {
    visit.actor.require(Role::Lead)?;
    let start = match opened.copy {
        Some(id) => Rubric {
            name: Default::default(),
            ..visit.service.rubric_version(&visit.actor, id).await?.0.rubric
        },
        None => Rubric::default(),
    };
    Ok(visit.page(phrase!("New rubric", "新建评分标准"), || {
        view! { <h1>{t!("New rubric", "新建评分标准")}</h1> <RubricEditor start based_on=None /> }
    }))
}

pub async fn show(visit: Visit, Id(id): Id, Params(opened): Params<Opened>) -> Reply {
    let (version, in_use) = visit.service.rubric_version(&visit.actor, id).await?;
    let is_lead = visit.actor.has(Role::Lead);
    let thing = Thing::new(ThingKind::Rubric, version.rubric_id);
    let is_archived = visit.service.is_archived(&visit.actor, &thing).await?;
    let mut versions = visit.service.rubric_versions(&visit.actor).await?.into_iter();
    let newer = versions.find(|other| other.rubric_id == version.rubric_id).filter(|newest| newest.id != id);
    Ok(visit.page(version.rubric.name.clone(), || {
        let fixed = t!(
            "This version is in use, so saving a change makes a new version. Existing labels, queues and rounds stay on this one.",
            "此版本已在使用，保存修改将生成新版本。现有的标注、队列和轮次仍使用此版本。"
        );
        let title = rubric_title(&version);
        let newer = newer.map(|newest| {
            let text = t!("is the newest version. A change saved here is added to that one.", "是最新版本。在此保存的修改会合并到该版本之上。");
            view! { <p class="notice caution"><a href=paths::rubrics::VERSION.with(newest.id)>{rubric_title(&newest)}</a> " " {text}</p> }
        });
        let body = if is_lead {
            view! { {newer} {in_use.then(|| view! { <p class="muted">{fixed}</p> })} <RubricEditor start=version.rubric based_on=Some(id) /> }.into_any()
        } else {
            view! { <div class="narrow"><RubricPreview rubric=version.rubric /></div> }.into_any()
        };
        view! {
            <div class="heading">
                <h1>{title}</h1>
                <div class="row">
                    {is_lead.then(|| view! { <a class="button" href=with_query(paths::rubrics::NEW, &[("copy", id)])>{t!("Copy as a new rubric", "复制为新评分标准")}</a> })}
                    <a class="button" href=paths::rubrics::FILE.with(id)>{t!("Download as a file", "下载为文件")}</a>
                    {is_lead.then(|| manage_link(&thing, is_archived))}
                </div>
            </div>
            {opened.saved.then(|| view! { <p class="notice" role="status">{t!("Saved.", "已保存。")}</p> })}
            {body}
        }
    }))
}

pub async fn file(visit: Visit, Id(id): Id) -> Reply {
    let (version, _) = visit.service.rubric_version(&visit.actor, id).await?;
    let json = serde_json::to_string_pretty(&version.rubric).map_err(Error::internal)?;
    Ok(download(
        &format!("rubric-{}-v{}.json", version.rubric_id, version.version),
        "application/json",
        json + "\n",
    ))
}

pub async fn upload(visit: Visit, mut form: Multipart) -> Reply {
    // Decoding follows the file's byte-order mark, if it has one.
    let file = match form.next_field().await.map_err(upload_failed)? {
        Some(field) => field.bytes().await.map_err(upload_failed)?,
        None => Default::default(),
    };
    let id = visit.service.import_rubric(&visit.actor, &file, None).await?;
    redirect(&with_query(&paths::rubrics::VERSION.with(id), &[("saved", true)]))
}
