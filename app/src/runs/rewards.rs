//! Setting the least reward that passes in a run.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::report::Report;
use stepmark_http::{Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Role, paths};

use crate::ui::fields::{HiddenField, NumberField, SeenField};
use crate::ui::language::say;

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

/// `least` is what the field starts with, and `stored` what the run has now.
#[component]
pub fn PassAtForm<'a>(run: &'a str, least: Option<f64>, stored: Option<f64>) -> AnyView {
    let value = least.map(|least| least.to_string());
    view! {
        <form class="row end controls" method="post" action=paths::runs::PASS_AT data-inline>
            <HiddenField name="run" value=run />
            <SeenField shown=stored />
            <HiddenField name="back" value={expect_context::<Visit>().here} />
            <NumberField label=t!("Least reward that passes", "通过所需的最低奖励") name="pass_at" value />
            <button>{t!("Set it for this run", "为此运行设定")}</button>
        </form>
    }
    .into_any()
}

/// For a report whose rewards do not look like 0 and 1.
#[component]
pub fn RewardsNotice<'a>(run: &'a str, report: &'a Report) -> AnyView {
    let Some(doubt) = &report.doubts.rewards else {
        return ().into_any();
    };
    let is_lead = expect_context::<Visit>().actor.has(Role::Lead);
    view! {
        <div class="notice caution stack" id="rewards">
            <p>{say(&doubt.describe())}</p>
            {is_lead.then(|| view! { <PassAtForm run least=doubt.suggestion() stored=report.pass_at /> })}
        </div>
    }
    .into_any()
}
