//! What a run lacks, and dismissing what it does not.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Reply, Visit, redirect};
use stepmark_model::paths::runs::run_path;
use stepmark_model::{MissingPart, Role, paths};

use crate::ui::fields::HiddenField;
use crate::ui::language::say;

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

/// For the top of a report, since every figure below is of only part of the run.
#[component]
pub fn MissingNotice<'a>(run: &'a str, part: &'a MissingPart) -> AnyView {
    let is_lead = expect_context::<Visit>().actor.has(Role::Lead);
    let import = match part {
        MissingPart::Lost(lost) if is_lead => {
            let path = paths::imports::IMPORT.with(lost.import);
            Some(view! {
                " "
                <a href=path>{t!("See the import", "查看导入记录")}</a>
            })
        }
        _ => None,
    };
    view! {
        <div class="notice caution stack">
            <p>
                <b>{t!("The figures are not of the whole run.", "以下数字不代表整个运行。")}</b>
                " "
                {say(&part.describe())}
                {import}
            </p>
            {is_lead.then(|| view! { <DismissButton run part /> })}
        </div>
    }
    .into_any()
}

/// Nothing if the part cannot be dismissed.
#[component]
fn DismissButton<'a>(run: &'a str, part: &'a MissingPart) -> AnyView {
    if !matches!(part, MissingPart::DeletedEarlier) {
        return part.dismissible_file().map(|file| view! { <DismissFileButton run file /> }).into_any();
    }
    view! {
        <form class="controls" method="post" action=paths::runs::DISMISS_DELETIONS data-inline>
            <HiddenField name="run" value=run />
            <button>{t!("The run lacks none of those", "此运行不缺少这些轨迹")}</button>
        </form>
    }
    .into_any()
}

#[component]
pub fn DismissFileButton<'a>(run: &'a str, file: &'a str) -> AnyView {
    view! {
        <form class="controls" method="post" action=paths::runs::DISMISS_FILE data-inline>
            <HiddenField name="run" value=run />
            <HiddenField name="file" value=file />
            <HiddenField name="back" value={expect_context::<Visit>().here} />
            <button>
                {tf!("The run lacks nothing from “{file}”", "此运行不缺少“{file}”中的内容")}
            </button>
        </form>
    }
    .into_any()
}
