//! Letting a judge decide outcomes, and taking that back.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::judging::Standing;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::GraderId;
use stepmark_model::paths::judges::{APPROVAL, JUDGE};
use stepmark_service::JudgeReport;

use crate::ui::fields::HiddenField;
use crate::ui::figures::Time;
use crate::ui::language::say;

#[derive(Deserialize)]
pub struct Decision {
    /// The fingerprint of the figures in view. Without it, the approval is withdrawn.
    figures: Option<String>,
}

pub async fn decide(
    visit: Visit,
    Id(id): Id<GraderId>,
    Fields(Decision { figures }): Fields<Decision>,
) -> Reply {
    match figures {
        Some(seen) => visit.service.approve_judge(&visit.actor, id, &seen).await?,
        None => visit.service.withdraw_judge(&visit.actor, id).await?,
    }
    redirect(&JUDGE.with(id))
}

#[component]
pub fn ApprovalCard<'a>(report: &'a JudgeReport) -> AnyView {
    let JudgeReport { judge, decides, fingerprint, checks, .. } = report;
    let body = match &judge.approval {
        Some(approval) => {
            let text = tf!(
                "It decides the outcomes that people and code leave unknown, in reports and in the gate. Now that is {decides}.",
                "人工和代码都未判定的结果由它判定，并计入报告和发布门禁。目前有 {decides} 条。"
            );
            let question = tf!(
                "Withdraw it? Outcomes that become unknown again: {decides}.",
                "要撤回吗？将有 {decides} 个结果重新变为未知。"
            );
            let by = tf!("Approved by {name}, ", "由 {name} 批准，", name = &approval.by);
            view! {
                <p>{text}</p>
                <p class="muted">{by} <Time ms=approval.at /> " · " {say(&approval.figures)}</p>
                <div>
                    <button data-confirm=question>{t!("Withdraw the approval", "撤回批准")}</button>
                </div>
            }
            .into_any()
        }
        None => {
            let text = tf!(
                "It decides nothing. Once approved, this version decides the outcomes that people and code leave unknown, in reports and in the gate. Now that would be {decides}.",
                "它目前不判定任何结果。批准后，人工和代码都未判定的结果将由此版本判定，并计入报告和发布门禁。目前这样的轨迹有 {decides} 条。"
            );
            let is_good =
                checks.first().is_some_and(|(_, check)| matches!(check.standing, Standing::AsGood(_)));
            let question = (!is_good).then(|| {
                format!("{} {}", say(&report.sentence()), t!("Approve it all the same?", "仍要批准吗？"))
            });
            view! {
                <p>{text}</p>
                <HiddenField name="figures" value=fingerprint.clone() />
                <div>
                    <button class:primary=is_good data-confirm=question>
                        {t!("Approve this version", "批准此版本")}
                    </button>
                </div>
            }
            .into_any()
        }
    };
    view! {
        <h2>{t!("May it decide outcomes?", "它可以判定结果吗？")}</h2>
        <form id="approval" class="card stack" method="post" action=APPROVAL.with(judge.id) data-inline>
            {body}
        </form>
    }
    .into_any()
}
