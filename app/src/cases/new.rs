//! Making a case of a reviewed trajectory.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit, parse_fields, redirect};
use stepmark_model::paths::review::step_path;
use stepmark_model::{Case, CaseText, TrajectoryId, paths, phrase};

use super::text::{CaseTextFields, Duplicates};
use crate::ui::fields::{HiddenField, TextField};
use crate::ui::shell::Render;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewCase {
    trajectory: TrajectoryId,
    case_id: Option<String>,
}

pub async fn show(visit: Visit, Params(NewCase { trajectory, .. }): Params<NewCase>) -> Reply {
    let draft = visit.service.case_draft(&visit.actor, trajectory).await?;
    let alike = visit.service.similar_cases(&visit.actor, &draft.points_to, &draft.text).await?;
    Ok(visit.page(phrase!("New case", "新建案例"), || {
        view! { <NewCasePage trajectory case_id=draft.case_id text=draft.text alike /> }
    }))
}

pub async fn create(visit: Visit, body: Bytes) -> Reply {
    let NewCase { trajectory, case_id } = parse_fields(&body)?;
    let text = parse_fields(&body)?;
    let id = visit.service.create_case(&visit.actor, trajectory, case_id.as_deref(), Some(text)).await?;
    redirect(&paths::cases::CASE.with(id))
}

#[component]
fn NewCasePage(trajectory: TrajectoryId, case_id: String, text: CaseText, alike: Vec<Case>) -> AnyView {
    let explanation = t!(
        "Filled in from the record and its reviews, and redacted. Save it as it is, or edit it first.",
        "已根据记录和评审预填并脱敏。可直接保存，也可先行修改。"
    );
    view! {
        <div class="heading">
            <h1>{t!("New case", "新建案例")}</h1>
            <a href=step_path(trajectory, "")>{t!("Open the trajectory", "打开轨迹")}</a>
        </div>
        <p class="muted">{explanation}</p>
        <Duplicates alike />
        <form class="card stack" method="post" action=paths::cases::LIST data-inline>
            <HiddenField name="trajectory" value=trajectory.to_string() />
            <div class="row end">
                <TextField label=t!("Case id", "案例 ID") name="case_id" value=case_id />
                <button class="primary">{t!("Save the case", "保存案例")}</button>
            </div>
            <CaseTextFields text />
        </form>
    }
    .into_any()
}
