//! Rounds: listing, starting, showing and revealing them. In much else a round is a queue.

use leptos::prelude::*;
use stepmark_analysis::agreement::UNITS_FOR_INTERVAL;
use stepmark_http::{Id, Params, Reply, Visit, redirect};
use stepmark_model::{Filter, Progress, WorklistId, WorklistKind, paths, phrase};

use super::summary::{ResultSummary, Summary};
use crate::queues::list::show_all;
use crate::queues::new::{FormQuery, show_form};
use crate::queues::page::{WorklistDetail, WorklistPage};
use crate::trajectories::selection::Selection;
use crate::ui::pager::Page;
use crate::ui::shell::Render;

pub async fn show_rounds(visit: Visit) -> Reply {
    let purpose = phrase!(
        "In a round, everyone reviews the same trajectories blind. The reveal then shows how well they agree.",
        "在校准轮次中，所有人盲评同一批轨迹，揭晓后即可看到一致程度。"
    );
    show_all(visit, WorklistKind::Round, phrase!("Calibration rounds", "校准轮次"), purpose).await
}

pub async fn show_for_round(
    visit: Visit,
    Params(mut selection): Params<Selection>,
    Params(mut form): Params<FormQuery>,
) -> Reply {
    if selection.is_empty() {
        let filter = Filter { run: form.run.clone(), ..Filter::default() };
        let size = *form.size.get_or_insert(UNITS_FOR_INTERVAL);
        selection = Selection::of(visit.service.suggest_round(&visit.actor, &filter, size).await?);
    }
    show_form(visit, WorklistKind::Round, selection, form).await
}

pub async fn show(visit: Visit, Id(id): Id<WorklistId>, Params(page): Params<Page>) -> Reply {
    // The review screen leads here when nothing is left.
    if visit.actor.is_guest() {
        return redirect(paths::home::HOME);
    }
    let status = visit.service.worklist(&visit.actor, id).await?;
    let summary = match status.worklist.revealed_at {
        Some(_) => Some(Summary::load(&visit, id).await?),
        None => None,
    };
    let title = phrase!("{name}", "{name}", name = &status.worklist.name);
    let progress = status.progress;
    let detail = WorklistDetail::load(&visit, status, page.number()).await?;
    Ok(visit.page(title, || {
        let reveal_button = view! { <RevealButton round=id progress /> }.into_any();
        let results = summary.map(|summary| view! { <ResultSummary summary /> }).into_any();
        view! { <WorklistPage detail reveal_button results /> }
    }))
}

pub async fn reveal(visit: Visit, Id(id): Id<WorklistId>) -> Reply {
    visit.service.reveal(&visit.actor, id).await?;
    redirect(&paths::calibration::ROUND.with(id))
}

pub async fn next_round(visit: Visit, Id(id): Id<WorklistId>) -> Reply {
    redirect(&paths::calibration::ROUND.with(visit.service.next_round(&visit.actor, id).await?))
}

#[component]
fn RevealButton(round: WorklistId, progress: Progress) -> AnyView {
    let left = progress.total - progress.done;
    let question = if left == 0 {
        tf!("Show everyone's answers? This cannot be undone.", "要公开所有人的答案吗？此操作无法撤销。")
    } else {
        tf!(
            "Reviews not yet submitted: {left}. They will stay out of this round. Reveal anyway?",
            "还有 {left} 份评审未提交，它们将不计入本轮。仍要揭晓吗？"
        )
    };
    view! {
        <form method="post" action=paths::calibration::REVEAL.with(round) data-inline data-confirm=question>
            <button class:primary={left == 0}>{t!("Reveal", "揭晓")}</button>
        </form>
    }
    .into_any()
}
