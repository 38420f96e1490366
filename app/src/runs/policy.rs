//! The release gate's policy.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Reply, Visit, parse_edit, parse_fields, redirect};
use stepmark_model::{Policy, Role, paths};

use crate::ui::fields::{HiddenField, NumberField, PercentField, SeenField};

#[derive(Deserialize)]
struct PolicyFields {
    significance: f64,
    cost_rise: f64,
    /// In percent, as is `cost_rise`.
    min_pass_rate: Option<f64>,
    #[serde(default)]
    back: String,
}

pub async fn save(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let form: PolicyFields = parse_fields(&body)?;
    let policy = Policy {
        significance: form.significance,
        max_cost_rise: form.cost_rise / 100.0,
        min_pass_rate: form.min_pass_rate.map(|least| least / 100.0),
    };
    visit.service.save_policy(&visit.actor, parse_edit(&body, policy)?).await?;
    redirect(&form.back)
}

#[component]
pub fn PolicyForm(policy: Policy) -> AnyView {
    // Not a `PercentField`, since cost may rise by more than 100%.
    let cost_rise = (policy.max_cost_rise * 1e6).round() / 1e4;
    let explanation = t!(
        "Tasks' risks and forbidden tools are set in their suite. Low-risk tasks stay out of the drop.",
        "任务的风险等级和禁止的工具在任务集中设置。低风险任务不参与下降检验。"
    );
    view! {
        <h2 id="policy">{t!("Policy", "策略")}</h2>
        <form class="card row end" method="post" action=paths::runs::GATE data-inline>
            <HiddenField name="back" value={expect_context::<Visit>().here} />
            <SeenField shown=&policy />
            <PercentField
                label=t!("Least pass rate, %", "最低通过率（%）")
                name="min_pass_rate"
                share=policy.min_pass_rate
            />
            <NumberField
                label=t!("A drop blocks if p is below", "下降的 p 值低于此值即阻止")
                name="significance"
                value=policy.significance.to_string()
            />
            <NumberField
                label=t!("Most that cost may rise, %", "成本涨幅上限（%）")
                name="cost_rise"
                value=cost_rise.to_string()
            />
            <button>{t!("Save", "保存")}</button>
            <p class="muted">{explanation}</p>
        </form>
    }
    .into_any()
}
