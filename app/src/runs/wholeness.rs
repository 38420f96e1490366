//! What a run lacks, and dismissing what it does not.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Reply, Visit, redirect};
use stepmark_model::paths::runs::run_path;
use stepmark_model::{MissingPart, Role, Wholeness, paths};

use crate::ui::language::say;
use crate::ui::widgets::hidden_field;

/// For the top of a report, since every figure below is of only part of the run.
pub fn notices(visit: &Visit, run: &str, wholeness: &Wholeness) -> AnyView {
    let is_lead = visit.actor.has(Role::Lead);
    let notice = |part: &MissingPart| {
        let import = match part {
            MissingPart::Lost(lost) if is_lead => Some(
                view! { " " <a href=paths::imports::IMPORT.with(lost.import)>{t!("See the import", "查看导入记录")}</a> },
            ),
            _ => None,
        };
        let dismissal = match part {
            _ if !is_lead => None,
            MissingPart::DeletedEarlier => Some(dismissal_of_deletions(run)),
            _ => part.dismissible_file().map(|file| dismissal(visit, run, file)),
        };
        view! {
            <div class="notice caution stack">
                <p><b>{t!("The figures are not of the whole run.", "以下数字不代表整个运行。")}</b> " " {say(&part.describe())} {import}</p>
                {dismissal}
            </div>
        }
    };
    wholeness.missing.iter().map(notice).collect_view().into_any()
}

pub fn dismissal(visit: &Visit, run: &str, file: &str) -> AnyView {
    view! {
        <form class="controls" method="post" action=paths::runs::DISMISS_FILE data-inline>
            {hidden_field("run", run)}
            {hidden_field("file", file)}
            {hidden_field("back", &visit.here)}
            <button>{tf!("The run lacks nothing from “{file}”", "此运行不缺少“{file}”中的内容")}</button>
        </form>
    }
    .into_any()
}

fn dismissal_of_deletions(run: &str) -> AnyView {
    view! {
        <form class="controls" method="post" action=paths::runs::DISMISS_DELETIONS data-inline>
            {hidden_field("run", run)}
            <button>{t!("The run lacks none of those", "此运行不缺少这些轨迹")}</button>
        </form>
    }
    .into_any()
}

#[derive(Deserialize)]
pub struct DeletionsDismissal {
    run: String,
}

pub async fn dismiss_deletions(
    visit: Visit,
    Fields(DeletionsDismissal { run }): Fields<DeletionsDismissal>,
) -> Reply {
    visit.service.dismiss_earlier_deletions(&visit.actor, &run).await?;
    redirect(&run_path(&run))
}

#[derive(Deserialize)]
pub struct Dismissal {
    run: String,
    file: String,
    #[serde(default)]
    back: String,
}

pub async fn dismiss_file(visit: Visit, Fields(form): Fields<Dismissal>) -> Reply {
    visit.service.dismiss_file(&visit.actor, &form.run, &form.file).await?;
    redirect(&form.back)
}
