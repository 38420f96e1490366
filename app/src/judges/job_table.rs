//! Models' jobs, in a list.

use leptos::prelude::*;
use stepmark_model::JudgingState;
use stepmark_model::paths::judges::JOB;
use stepmark_model::paths::runs::run_path;
use stepmark_service::ListedJudging;

use crate::ui::figures::{ProgressBar, Time};
use crate::ui::language::{name_of, say};
use crate::ui::numbers::count;
use crate::ui::tables::{Column, Table};

#[component]
pub fn StateBadge(state: JudgingState) -> AnyView {
    let needs_a_lead = matches!(state, JudgingState::Paused | JudgingState::Capped | JudgingState::Tried);
    view! {
        <span class="badge" class:warning=needs_a_lead>
            {name_of(state)}
        </span>
    }
    .into_any()
}

/// Nothing if there are none.
#[component]
pub fn ModelJobs(jobs: Vec<ListedJudging>) -> AnyView {
    if jobs.is_empty() {
        return ().into_any();
    }
    let columns = [
        Column::Text(t!("State", "状态")),
        Column::Text(t!("Job", "作业")),
        Column::Text(t!("Progress", "进度")),
        Column::Number(t!("Tokens", "Token 数")),
        Column::Text(t!("Started", "开始时间")),
    ];
    let rows = jobs.into_iter().map(|job| {
        let run = job.run.as_ref().map(|run| {
            view! {
                " · "
                <a href=run_path(run)>{run.clone()}</a>
            }
        });
        let reason = job.judging.reason.as_ref().map(|reason| view! { <p class="muted">{say(reason)}</p> });
        let failed = Some(job.counts.failed()).filter(|failed| *failed > 0);
        let failed = failed.map(|n| {
            view! {
                " "
                <span class="badge damaged">{tf!("{n} failed", "{n} 条失败")}</span>
            }
        });
        view! {
            <tr>
                <td class="nowrap">
                    <StateBadge state=job.state />
                </td>
                <td class="lines">
                    <a href=JOB.with(job.judging.id)>{say(&job.title())}</a>
                    {run}
                    {reason}
                </td>
                <td class="nowrap">
                    <ProgressBar progress=job.counts.progress() />
                    {failed}
                </td>
                <td class="number">{count(job.judging.tokens.total())}</td>
                <td class="nowrap">
                    <Time ms=job.judging.created_at />
                </td>
            </tr>
        }
    });
    view! {
        <h2>{t!("Models' jobs", "模型作业")}</h2>
        <Table columns>{rows.collect_view()}</Table>
    }
    .into_any()
}
