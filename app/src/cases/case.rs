//! One case, and editing it.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Id, Params, Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Case, CaseId, CaseText, Role, Thing, ThingKind, phrase};
use stepmark_service::CaseDetail;

use super::regression::{Checklist, LaterRuns, PointAtTask};
use super::state::StateBadge;
use super::text::{CaseTextFields, Duplicates};
use crate::ui::fields::SeenField;
use crate::ui::figures::Time;
use crate::ui::links::ManageLink;
use crate::ui::shell::Render;

#[derive(Deserialize)]
pub struct CaseQuery {
    version: Option<i64>,
}

pub async fn show(
    visit: Visit,
    Id(id): Id<CaseId>,
    Params(CaseQuery { version }): Params<CaseQuery>,
) -> Reply {
    let detail = visit.service.case(&visit.actor, id).await?;
    let is_lead = visit.actor.has(Role::Lead);
    let is_archived = visit.service.is_archived(&visit.actor, &Thing::new(ThingKind::Case, id)).await?;
    let is_unmatched = visit.service.unmatched_cases(&visit.actor).await?.iter().any(|each| each.id == id);
    let title = phrase!("{id}", "{id}", id = &detail.versions[0].case_id);
    Ok(visit.page(title, || view! { <CasePage detail version is_lead is_archived is_unmatched /> }))
}

pub async fn edit(visit: Visit, Id(id): Id<CaseId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    visit.service.edit_case(&visit.actor, id, parse_edit::<CaseText>(&body, parse_fields(&body)?)?).await?;
    redirect(&paths::cases::CASE.with(id))
}

#[component]
fn CasePage(
    detail: CaseDetail,
    version: Option<i64>,
    is_lead: bool,
    is_archived: bool,
    is_unmatched: bool,
) -> AnyView {
    let CaseDetail { versions, state, conditions, near_duplicates, runs, .. } = detail;
    let newest = versions[0].clone();
    let shown = versions.iter().find(|each| Some(each.version) == version).unwrap_or(&newest).clone();
    let source = newest.trajectory_id.map(|trajectory| {
        view! { <a href=step_path(trajectory, "")>{t!("Open the trajectory", "打开轨迹")}</a> }
    });
    let thing = Thing::new(ThingKind::Case, newest.id);
    view! {
        <div class="heading">
            <h1>
                {newest.case_id.clone()} " " <span class="muted">{format!("v{}", shown.version)}</span> " "
                <StateBadge state />
            </h1>
            <div class="row">{source} {is_lead.then(|| view! { <ManageLink thing is_archived /> })}</div>
        </div>
        <Duplicates alike=near_duplicates />
        {is_unmatched.then(|| view! { <UnmatchedNotice /> })}
        <div class="with-aside">
            <EditForm newest=newest.clone() text=shown.text is_lead />
            <div class="stack">
                <Checklist case=newest.clone() conditions=conditions.to_vec() is_lead />
                {is_lead.then(|| view! { <PointAtTask case=newest.clone() is_open=is_unmatched /> })}
                <h2>{t!("In later runs", "后续运行")}</h2>
                <LaterRuns task=newest.points_to.task.clone() runs />
                <h2>{t!("Versions", "版本")}</h2>
                <Versions versions />
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn UnmatchedNotice() -> AnyView {
    let text = t!(
        "No run has this case's task, so it guards nothing. Point it at a task that is run.",
        "没有任何运行包含此案例的任务，因此它起不到把关作用。请将它指向实际运行的任务。"
    );
    view! { <p class="notice caution">{text}</p> }.into_any()
}

/// Saving an older version's `text` brings it back, on top of the newest that this page knew.
#[component]
fn EditForm(newest: Case, text: CaseText, is_lead: bool) -> AnyView {
    let label = tf!("Save as v{n}", "保存为 v{n}", n = newest.version + 1);
    view! {
        <form class="card" method="post" action=paths::cases::CASE.with(newest.id) data-inline>
            <SeenField shown=newest.text />
            <fieldset class="stack" disabled=!is_lead>
                <CaseTextFields text />
                {is_lead
                    .then(|| {
                        view! {
                            <div>
                                <button class="primary">{label}</button>
                            </div>
                        }
                    })}
            </fieldset>
        </form>
    }
    .into_any()
}

#[component]
fn Versions(versions: Vec<Case>) -> AnyView {
    let items = versions.into_iter().map(|case| {
        let path = with_query(&paths::cases::CASE.with(case.id), &[("version", case.version)]);
        view! {
            <li>
                <a href=path>{format!("v{}", case.version)}</a>
                " "
                {case.author}
                " "
                <span class="muted">
                    <Time ms=case.changed_at />
                </span>
            </li>
        }
    });
    view! { <ul class="plain">{items.collect_view()}</ul> }.into_any()
}
