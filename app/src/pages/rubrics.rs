//! The list of rubrics, the pages around the editor, and rubric files.

use axum::extract::Multipart;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_model::{Error, Role, Rubric, RubricVersion, phrase};

use super::upload::upload_failed;
use crate::language::say;
use crate::rubric::{RubricEditor, RubricPreview};
use crate::web::widgets::{download, redirect, rubric_title, table};
use crate::web::{Id, Params, Reply, Visit};

pub async fn show_all(visit: Visit) -> Reply {
    let versions = visit.service.rubric_versions(&visit.actor).await?;
    Ok(visit.page(phrase!("Rubrics", "评分标准"), || {
        let actions = visit.actor.has(Role::Lead).then(|| {
            view! {
                <form class="row" method="post" action="/rubrics" enctype="multipart/form-data" data-inline>
                    <label class="button file">{t!("Import a file", "导入文件")}<input type="file" name="file" data-autosubmit /></label>
                    <a class="button primary" href="/rubrics/new">{t!("New rubric", "新建评分标准")}</a>
                </form>
            }
        });
        let rows = versions.chunk_by(|a, b| a.rubric_id == b.rubric_id).map(row).collect_view();
        view! {
            <div class="heading"><h1>{t!("Rubrics", "评分标准")}</h1>{actions}</div>
            {table(&[t!("Rubric", "评分标准"), t!("#Criteria", "#评分项"), t!("Versions", "版本")], rows)}
        }
    }))
}

fn row(versions: &[RubricVersion]) -> AnyView {
    let path = |version: &RubricVersion| format!("/rubrics/{}", version.id);
    let newest = &versions[0];
    view! {
        <tr>
            <td><a href=path(newest)>{say(&newest.rubric.name)}</a></td>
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
    Ok(visit.page(version.rubric.name.clone(), || {
        let fixed = t!(
            "This version is in use, so saving a change makes a new version. Existing labels, queues and rounds stay on this one.",
            "此版本已在使用，保存修改将生成新版本。现有的标注、队列和轮次仍使用此版本。"
        );
        let title = rubric_title(&version);
        let body = if is_lead {
            view! { {in_use.then(|| view! { <p class="muted">{fixed}</p> })} <RubricEditor start=version.rubric based_on=Some(id) /> }.into_any()
        } else {
            view! { <div class="narrow"><RubricPreview rubric=version.rubric /></div> }.into_any()
        };
        view! {
            <div class="heading">
                <h1>{title}</h1>
                <div class="row">
                    {is_lead.then(|| view! { <a class="button" href=format!("/rubrics/new?copy={id}")>{t!("Copy as a new rubric", "复制为新评分标准")}</a> })}
                    <a class="button" href=format!("/rubrics/{id}/file")>{t!("Download as a file", "下载为文件")}</a>
                </div>
            </div>
            {opened.saved.then(|| view! { <p class="notice" role="status">{t!("Saved.", "已保存。")}</p> })}
            {body}
        }
    }))
}

pub async fn file(visit: Visit, Id(id): Id) -> Reply {
    let (version, _) = visit.service.rubric_version(&visit.actor, id).await?;
    let json = serde_json::to_string_pretty(&version.rubric).map_err(Error::unavailable)?;
    Ok(download(
        &format!("rubric-{}-v{}.json", version.rubric_id, version.version),
        "application/json",
        json + "\n",
    ))
}

pub async fn upload(visit: Visit, mut form: Multipart) -> Reply {
    // Decoding follows the file's byte-order mark, if it has one.
    let text = match form.next_field().await.map_err(upload_failed)? {
        Some(field) => field.text().await.map_err(upload_failed)?,
        None => String::new(),
    };
    let id = visit.service.import_rubric(&visit.actor, &text).await?;
    redirect(&format!("/rubrics/{id}?saved=true"))
}
