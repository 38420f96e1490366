//! Retrying and cancelling.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Reply, Visit, redirect};
use stepmark_model::paths;
use stepmark_model::{JobId, RunId};
use stepmark_service::JobSelection;

use crate::ui::fields::HiddenField;

/// With neither, it is all that have failed.
#[derive(Deserialize)]
pub struct Selected {
    job: Option<JobId>,
    run: Option<RunId>,
}

impl From<Selected> for JobSelection {
    fn from(selected: Selected) -> JobSelection {
        match selected {
            Selected { job: Some(id), .. } => JobSelection::Job(id),
            Selected { run: Some(id), .. } => JobSelection::Run(id),
            _ => JobSelection::AllFailed,
        }
    }
}

pub async fn retry(visit: Visit, Fields(selected): Fields<Selected>) -> Reply {
    visit.service.retry_jobs(&visit.actor, selected.into()).await?;
    redirect(paths::jobs::LIST)
}

pub async fn cancel(visit: Visit, Fields(selected): Fields<Selected>) -> Reply {
    visit.service.cancel_jobs(&visit.actor, selected.into()).await?;
    redirect(paths::jobs::LIST)
}

#[component]
pub fn JobButton(
    action: &'static str,
    selection: JobSelection,
    label: &'static str,
    /// Asked first.
    #[prop(optional)]
    question: Option<&'static str>,
) -> AnyView {
    let field = match selection {
        JobSelection::Job(id) => Some(view! { <HiddenField name="job" value=id.to_string() /> }),
        JobSelection::Run(id) => Some(view! { <HiddenField name="run" value=id.to_string() /> }),
        JobSelection::AllFailed => None,
    };
    view! {
        <form method="post" action=action data-inline data-confirm=question>
            {field}
            <button>{label}</button>
        </form>
    }
    .into_any()
}
