//! The list of rubrics.

use leptos::prelude::*;
use stepmark_http::{Reply, Visit};
use stepmark_model::{Role, RubricVersion, ThingKind, paths, phrase};

use crate::ui::language::say;
use crate::ui::links::ArchiveLink;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show(visit: Visit) -> Reply {
    let versions = visit.service.offered_rubrics(&visit.actor).await?;
    let archived = visit.service.archived_keys(&visit.actor, ThingKind::Rubric).await?.len();
    let is_lead = visit.actor.has(Role::Lead);
    Ok(visit.page(phrase!("Rubrics", "评分标准"), || view! { <RubricList versions archived is_lead /> }))
}

#[component]
fn RubricList(versions: Vec<RubricVersion>, archived: usize, is_lead: bool) -> AnyView {
    let columns = [
        Column::Text(t!("Rubric", "评分标准")),
        Column::Number(t!("Criteria", "评分项")),
        Column::Text(t!("Versions", "版本")),
    ];
    let rubrics: Vec<&[RubricVersion]> = versions.chunk_by(|a, b| a.rubric_id == b.rubric_id).collect();
    let rows = rubrics.iter().map(|&versions| {
        let name = &versions[0].rubric.name;
        let shares_name = rubrics.iter().filter(|other| other[0].rubric.is_named(name)).count() > 1;
        view! { <RubricRow versions shares_name /> }
    });
    let rows = rows.collect_view();
    view! {
        <div class="heading">
            <h1>{t!("Rubrics", "评分标准")}</h1>
            {is_lead.then(|| view! { <ListActions archived /> })}
        </div>
        <Table columns>{rows}</Table>
    }
    .into_any()
}

#[component]
fn ListActions(archived: usize) -> AnyView {
    view! {
        <form class="row" method="post" action=paths::rubrics::LIST enctype="multipart/form-data" data-inline>
            <ArchiveLink archived />
            <label class="button file">
                {t!("Import a file", "导入文件")} <input type="file" name="file" data-autosubmit />
            </label>
            <a class="button primary" href=paths::rubrics::NEW>
                {t!("New rubric", "新建评分标准")}
            </a>
        </form>
    }
    .into_any()
}

/// `versions` are those of one rubric, the newest first.
#[component]
fn RubricRow<'a>(versions: &'a [RubricVersion], shares_name: bool) -> AnyView {
    let newest = &versions[0];
    let stale = newest.rubric.stale.len();
    let mut warnings = Vec::new();
    if stale > 0 {
        warnings.push(tf!("Translations that may be out of date: {stale}", "{stale} 处译文可能已过时"));
    }
    if shares_name {
        warnings.push(t!("Shares its name", "与其他评分标准同名").to_owned());
    }
    let warnings = warnings.into_iter().map(|text| {
        view! {
            " "
            <span class="badge warning">{text}</span>
        }
    });
    let links = versions.iter().map(|version| {
        let label = format!("v{}", version.version);
        view! {
            <a class="badge" href=paths::rubrics::VERSION.with(version.id)>
                {label}
            </a>
            " "
        }
    });
    view! {
        <tr>
            <td>
                <a href=paths::rubrics::VERSION.with(newest.id)>{say(&newest.rubric.name)}</a>
                {warnings.collect_view()}
            </td>
            <td class="number">{newest.rubric.criteria.len()}</td>
            <td>{links.collect_view()}</td>
        </tr>
    }
    .into_any()
}
