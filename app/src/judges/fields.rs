//! Fields and notices that several of the judges' forms share.

use leptos::prelude::*;
use stepmark_http::Visit;
use stepmark_model::{Endpoint, EndpointId, Filter, Role, paths};

use crate::ui::selects::{Choice, Options};

#[component]
pub fn EndpointSelect<'a>(
    endpoints: &'a [Endpoint],
    #[prop(optional_no_strip)] chosen: Option<EndpointId>,
) -> AnyView {
    let choice = |each: &Endpoint| Choice { value: each.id.to_string(), label: each.settings.name.clone() };
    let choices = endpoints.iter().map(choice).collect();
    view! {
        <label>
            {t!("Model", "模型")} <select name="endpoint">
                <Options choices chosen=chosen.map(|id| id.to_string()) />
            </select>
        </label>
    }
    .into_any()
}

#[component]
pub fn TokenCapField(label: &'static str, cap: i64) -> AnyView {
    view! { <label>{label} <input type="number" name="token_cap" min="1" value=cap required /></label> }
        .into_any()
}

#[component]
pub fn NoModelNotice() -> AnyView {
    let way = if expect_context::<Visit>().actor.has(Role::Admin) {
        view! { <a href=paths::endpoints::LIST>{t!("Add one", "添加模型")}</a> }.into_any()
    } else {
        t!("An admin adds one under Calibration › Models.", "管理员可在“校准 › 模型”中添加。").into_any()
    };
    view! { <p class="notice">{t!("No model is set up. ", "尚未设置任何模型。")} {way}</p> }.into_any()
}

/// Says that what stands beside it is no person's.
#[component]
pub fn ModelBadge() -> AnyView {
    view! { <span class="badge by-model">{t!("A model", "模型")}</span> }.into_any()
}

/// Counts what a page leaves out for a lead who is a reviewer too.
#[component]
pub fn WithheldNotice(withheld: usize) -> AnyView {
    if withheld == 0 {
        return ().into_any();
    }
    let text = tf!(
        "Trajectories left out: {withheld}. A queue or round may yet ask you to review them, or hides their run.",
        "有 {withheld} 条轨迹未计入：队列或轮次可能还需要你评审它们，或隐藏了它们所属的运行。"
    );
    view! { <p class="notice">{text}</p> }.into_any()
}

#[component]
pub fn AskLink<'a>(filter: &'a Filter) -> AnyView {
    view! {
        <a class="button" href=paths::judges::new_job_path(filter)>
            {t!("Ask a model…", "询问模型…")}
        </a>
    }
    .into_any()
}
