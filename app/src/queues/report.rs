//! A lead's view of a queue: its failures, its disputes and its pace.

use leptos::prelude::*;
use stepmark_model::paths::themes::notes_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{Filter, Outcome, Progress, ReviewState, run_path};
use stepmark_service::{QueueReport, WorklistStatus};

use super::estimate::Estimate;
use crate::ui::figures::{Figure, Figures};
use crate::ui::numbers::{count, duration, fraction};

#[component]
pub fn QueueFigures<'a>(status: &'a WorklistStatus, report: &'a QueueReport) -> AnyView {
    let queue = &status.worklist;
    let (failed, judged) = report.raw;
    let failures = Filter {
        worklist: Some(queue.id),
        outcome: Some(Outcome::Failed),
        review: Some(ReviewState::Reviewed),
        ..Filter::default()
    };
    let overlaps = queue.overlap.reviews_each > 1 || queue.overlap.second_share > 0.0;
    let disputed = (overlaps || report.disputed > 0).then(|| {
        let name = t!("Disputed, for you to decide", "有分歧，待你裁定");
        view! { <Figure name value=count(report.disputed) link=queue.results_path() /> }
    });
    let failed = (judged > 0).then(|| {
        view! {
            <Figure
                name=t!("Failed in the queue", "队列内失败率")
                value=fraction(failed, judged)
                link=list_path(&failures)
            />
        }
    });
    let figures = view! {
        {failed}
        {disputed}
        {(status.progress.done > 0).then(|| view! { <PaceFigures progress=status.progress report /> })}
    };
    let run = queue.draw.as_ref().and_then(|draw| draw.filter.run.as_ref());
    let onwards = (status.progress.done > 0).then(|| {
        let notes = notes_path(&Filter { worklist: Some(queue.id), run: run.cloned(), ..Filter::default() });
        let report = run.map(|run| {
            view! {
                <a class="button" href=run_path(run)>
                    {t!("The run's report", "运行报告")}
                </a>
            }
        });
        view! {
            <div class="row">
                <a class="button" class:primary={status.progress.done == status.progress.total} href=notes>
                    {t!("Group its notes into themes", "将其备注归为失败模式")}
                </a>
                {report}
            </div>
        }
    });
    view! {
        {onwards}
        <Figures>{figures}</Figures>
        {queue.draw.as_ref().map(|draw| view! { <Estimate queue=queue.id draw report /> })}
    }
    .into_any()
}

#[component]
fn PaceFigures<'a>(progress: Progress, report: &'a QueueReport) -> AnyView {
    let pace = &report.pace;
    let reviews_left = progress.total - progress.done;
    let times = pace.active_ms.get(pace.active_ms.len() / 2).map(|&median| {
        let left = (reviews_left > 0).then(|| {
            let name = t!("Reviewing left, at that pace", "按此速度的剩余工时");
            view! { <Figure name value=duration(median * reviews_left) /> }
        });
        view! {
            <Figure name=t!("Median time per review", "每次评审用时中位数") value=duration(median) />
            {left}
        }
    });
    view! {
        <Figure name=t!("Reviews in the past 24 hours", "过去 24 小时的评审数") value=count(pace.in_a_day) />
        {times}
    }
    .into_any()
}
