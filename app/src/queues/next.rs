//! Handing a reviewer their next trajectory.

use leptos::prelude::*;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::paths::review::review_path;
use stepmark_model::{ErrorKind, TrajectoryId, WorklistId, paths};
use stepmark_service::WorklistStatus;

pub async fn next(visit: Visit, Id(id): Id<WorklistId>) -> Reply {
    open(visit.service.next_trajectory(&visit.actor, id).await?, id)
}

fn open(next: Option<TrajectoryId>, worklist: WorklistId) -> Reply {
    match next {
        Some(trajectory) => redirect(&review_path(trajectory, Some(worklist), "")),
        None => redirect(paths::home::HOME),
    }
}

#[derive(serde::Deserialize)]
pub struct Skipped {
    trajectory: TrajectoryId,
    reason: String,
}

pub async fn skip(
    visit: Visit,
    Id(id): Id<WorklistId>,
    Fields(Skipped { trajectory, reason }): Fields<Skipped>,
) -> Reply {
    visit.service.skip(&visit.actor, id, trajectory, &reason).await?;
    let next = match visit.service.next_trajectory(&visit.actor, id).await {
        // The skip stands, though what is left does not open yet.
        Err(refusal) if refusal.kind == ErrorKind::Conflict => None,
        next => next?,
    };
    open(next, id)
}

/// Nothing unless the reader has something to review there.
#[component]
pub fn NextButton<'a>(status: &'a WorklistStatus) -> AnyView {
    if !status.awaits_actor() {
        return ().into_any();
    }
    let has_begun = status.own.is_some_and(|own| own.done > 0);
    view! { <NextForm worklist=status.worklist.id has_begun /> }.into_any()
}

#[component]
pub fn NextForm(worklist: WorklistId, has_begun: bool) -> AnyView {
    let label = if has_begun {
        t!("Continue reviewing", "继续评审")
    } else {
        t!("Start reviewing", "开始评审")
    };
    view! {
        <form method="post" action=paths::queues::NEXT.with(worklist) data-inline>
            <button class="primary">{label}</button>
        </form>
    }
    .into_any()
}
