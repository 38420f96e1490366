//! Setting the least reward that passes in a run.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::Report;
use stepmark_http::{Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Role, paths};

use crate::ui::language::say;
use crate::ui::widgets::{hidden_field, number_field, seen_field};

/// `least` is what the field starts with, and `stored` what the run has now.
pub fn form(visit: &Visit, run: &str, least: Option<f64>, stored: Option<f64>) -> AnyView {
    view! {
        <form class="row end controls" method="post" action=paths::runs::PASS_AT data-inline>
            {hidden_field("run", run)} {seen_field(&stored)}
            {hidden_field("back", &visit.here)}
            {number_field(t!("Least reward that passes", "通过所需的最低奖励"), "pass_at", least)}
            <button>{t!("Set it for this run", "为此运行设定")}</button>
        </form>
    }
    .into_any()
}

/// For a report whose rewards do not look like 0 and 1.
pub fn notice(visit: &Visit, run: &str, report: &Report) -> Option<AnyView> {
    let doubt = report.doubts.rewards.as_ref()?;
    let form = visit.actor.has(Role::Lead).then(|| form(visit, run, doubt.suggestion(), report.pass_at));
    Some(
        view! { <div class="notice caution stack" id="rewards"><p>{say(&doubt.describe())}</p>{form}</div> }
            .into_any(),
    )
}

#[derive(Deserialize)]
pub struct PassAt {
    run: String,
    pass_at: Option<f64>,
    #[serde(default)]
    back: String,
}

pub async fn set_pass_at(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: PassAt = parse_fields(&body)?;
    visit.service.set_pass_at(&visit.actor, &form.run, parse_edit(&body, form.pass_at)?).await?;
    redirect(&form.back)
}
