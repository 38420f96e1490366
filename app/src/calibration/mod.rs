//! From a round's reveal to the next round: its result, the discussion, verdicts and repairs to the rubric.

pub mod discussion;
pub mod items;
mod measure;
pub mod repair;
pub mod report;
mod sentences;
mod series;
pub mod summary;
pub mod verdict;

use leptos::prelude::*;
use stepmark_http::{Id, Reply, Visit, redirect};
use stepmark_model::paths;
use stepmark_service::WorklistStatus;

pub fn reveal_button(status: &WorklistStatus) -> AnyView {
    let question = match status.progress.total - status.progress.done {
        0 => t!("Show everyone's answers? This cannot be undone.", "要公开所有人的答案吗？此操作无法撤销。")
            .to_owned(),
        left => tf!(
            "Reviews not yet submitted: {left}. They will stay out of this round. Reveal anyway?",
            "还有 {left} 份评审未提交，它们将不计入本轮。仍要揭晓吗？"
        ),
    };
    view! {
        <form method="post" action=paths::calibration::REVEAL.with(status.worklist.id) data-inline data-confirm=question>
            <button class:primary={status.progress.done == status.progress.total}>{t!("Reveal", "揭晓")}</button>
        </form>
    }
    .into_any()
}

pub async fn reveal(visit: Visit, Id(id): Id) -> Reply {
    visit.service.reveal(&visit.actor, id).await?;
    redirect(&paths::calibration::ROUND.with(id))
}

pub async fn next_round(visit: Visit, Id(id): Id) -> Reply {
    redirect(&paths::calibration::ROUND.with(visit.service.next_round(&visit.actor, id).await?))
}
